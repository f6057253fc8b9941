"""Send movies to the workers, and gather what comes back."""

import time
import uuid
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from distributed import Client, Future, KilledWorker

from napari_lineage.analysis.units import counted
from napari_lineage.batch.recipe import Recipe
from napari_lineage.batch.task import Order, Traced, trace_movie
from napari_lineage.errors import LineageError
from napari_lineage.monitor import Monitor

_POLL = 0.1  # seconds
_CRASH = LineageError(
    "Its worker died each time, probably for lack of memory. Use fewer workers, or give them more."
)


def dispatch(
    client: Client,
    movies: Sequence[Path],
    recipe: Recipe,
    files: dict[str, Path],
    monitor: Monitor,
) -> Generator[tuple[Path, Traced | Exception], None, None]:
    """Yields each movie when it is done. The `files`, by their settings, are sent along."""
    order = Order(recipe, f"napari-lineage-{uuid.uuid4().hex}", version("napari-lineage"))
    shares: dict[str, float] = {}
    running: dict[Future, Path] = {}
    with warnings.catch_warnings():
        # Unlike scattered data, a task's result is made again if its worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        parcels = [(setting, path.name, path.read_bytes()) for setting, path in files.items()]
        sent: object = client.submit(list, parcels, pure=False) if parcels else []

    def submit(*movies: Path) -> None:
        futures = client.map(
            trace_movie, list(map(str, movies)), order=order, parcels=sent, pure=False
        )
        running.update(zip(futures, movies, strict=True))

    client.subscribe_topic(order.topic, lambda event: shares.update([event[1]]))
    # A movie that kills its worker casts suspicion on those in line behind it. They go again alone.
    suspects: list[Path] = []
    done, alone = 0, False
    try:
        submit(*movies)
        while running or suspects:
            if not running:
                alone = True
                submit(suspects.pop())
            started = done or shares
            monitor.step(
                f"Tracing {counted(len(movies), 'movie')}" if started else "Waiting for a worker",
                done + sum(shares.get(str(future.key), 0) for future in running),
                len(movies),
            )
            time.sleep(_POLL)
            _check_connection(client)
            for future in [future for future in running if future.done()]:
                result = _fetch(future)
                movie = running.pop(future)
                future.release()
                if isinstance(result, KilledWorker) and not alone and len(movies) > 1:
                    suspects.append(movie)
                else:
                    done += 1
                    yield movie, _CRASH if isinstance(result, KilledWorker) else result
    finally:
        with suppress(Exception):  # the scheduler may be gone
            client.cancel(list(running))
            client.unsubscribe_topic(order.topic)


def _fetch(future: Future) -> Traced | Exception:
    try:
        return future.result()
    except CancelledError as error:
        raise _lost() from error
    except Exception as error:  # whatever one movie raises, the others go on
        return error


def _check_connection(client: Client) -> None:
    if client.status != "running":
        raise _lost()


def _lost() -> LineageError:
    return LineageError(
        "The connection to the Dask scheduler was lost. The finished movies are saved; run the "
        "batch again to go on."
    )

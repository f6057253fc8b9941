"""The Dask cluster: the user's own, or one on this computer."""

import asyncio
import json
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import dask
from distributed import Client, Nanny, Scheduler, Security, SpecCluster, connect
from distributed.utils import silence_logging_cmgr

from napari_lineage.errors import LineageError

_THREAD_LIMITS = tuple(f"{library}_NUM_THREADS" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"))
_LEAST_MEMORY = 2 * 2**30  # bytes for a worker; enough for frames of 10 megapixels
_MEMORY_A_PIXEL = 5  # bytes, to link the cells of a crowded movie
_CONNECTING, _DISMISSING = 10, 0.5  # seconds
# Ctrl+C reaches the workers too, and each would print a traceback. They are closed from here.
_DEAF = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"


class Machine(NamedTuple):
    """`gpus` has each one's value for CUDA_VISIBLE_DEVICES, or '' for Apple's."""

    cores: int
    memory: int
    gpus: tuple[str, ...] = ()

    @classmethod
    def here(cls) -> "Machine":
        import psutil
        from dask.system import CPU_COUNT
        from distributed.system import MEMORY_LIMIT

        return cls(CPU_COUNT, min(MEMORY_LIMIT, psutil.virtual_memory().available), _gpus())

    def shares(self, pixels: Sequence[int], workers: int | None = None) -> list[dict[str, str]]:
        """Each worker's environment, for movies of these sizes.

        By default, no core and no GPU serves two workers, and the memory holds them all.
        """
        need = max(_LEAST_MEMORY, _MEMORY_A_PIXEL * max(pixels))
        fitting = min(len(self.gpus) or self.cores, self.cores, self.memory // need)
        count = max(min(workers or fitting, len(pixels)), 1)
        limits = dict.fromkeys(_THREAD_LIMITS, str(max(self.cores // count, 1)))
        gpus = [{"CUDA_VISIBLE_DEVICES": gpu} if gpu else {} for gpu in self.gpus] or [{}]
        return [limits | gpus[i % len(gpus)] for i in range(count)]


def _gpus() -> tuple[str, ...]:
    if version("torch").endswith("+cpu"):  # which saves the seconds that importing it takes
        return ()
    import torch

    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))
    return ("",) if torch.backends.mps.is_available() else tuple(visible.split(",")[:count])


@contextmanager
def connected(
    scheduler: str | Client | None, pixels: Sequence[int], workers: int | None
) -> Iterator[Client]:
    """`scheduler` is an address, a scheduler file or a client, which is then left open."""
    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler:
        with silence_logging_cmgr(logging.CRITICAL), _join(scheduler) as client:
            yield client
    else:
        shares = Machine.here().shares(pixels, workers)
        with _local_cluster(shares) as cluster, Client(cluster, set_as_default=False) as client:
            yield client


def _join(scheduler: str) -> Client:
    try:
        if Path(scheduler).is_file():
            scheduler = json.loads(Path(scheduler).read_bytes())["address"]
        # A client that fails to connect hangs when it is discarded, so the line is tried first.
        with ThreadPoolExecutor(1) as apart:  # from any event loop of the caller's
            apart.submit(asyncio.run, _knock(scheduler)).result()
        return Client(scheduler, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError, LookupError) as error:
        raise LineageError(
            f"No Dask scheduler answers at {scheduler}. Check the address, such as "
            "tcp://node7:8786, or leave it out to use this computer."
        ) from error


async def _knock(address: str) -> None:
    line = await connect(address, _CONNECTING, **Security().get_connection_args("client"))
    await line.close()


@contextmanager
def _local_cluster(shares: list[dict[str, str]]) -> Iterator[SpecCluster]:
    # A scheduler runs any code that it is sent, so other users of this computer are kept out.
    private = {"host": "127.0.0.1", "protocol": "tls://", "security": Security.temporary()}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    limits = {name: shares[0][name] for name in _THREAD_LIMITS}
    settings: dict[str, object] = {
        "distributed.nanny.pre-spawn-environ": limits,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.scheduler.worker-ttl": None,  # a laptop may sleep in between
        "distributed.scheduler.worker-saturation": 1.0,  # no movie waits behind a slow one
        "distributed.worker.profile.enabled": False,
    }
    with (
        _limits_restored(),  # again, for a worker that died and was started anew
        TemporaryDirectory(prefix="napari-lineage-", ignore_cleanup_errors=True) as scratch,
        dask.config.set(settings, temporary_directory=scratch),
    ):
        worker = private | quiet | {"nthreads": 1, "memory_limit": 0, "local_directory": scratch}
        worker["preload"] = [_DEAF]
        worker["silence_logs"] = logging.CRITICAL  # faults come back with their movies
        with _limits_restored():
            cluster = SpecCluster(
                {i: {"cls": Nanny, "options": worker | {"env": e}} for i, e in enumerate(shares)},
                {"cls": Scheduler, "options": private | quiet | {"port": 0}},
                security=private["security"],
                silence_logs=logging.CRITICAL,
            )
        with cluster:
            try:
                yield cluster
            finally:
                cluster.sync(_dismiss, list(cluster.workers.values()))


async def _dismiss(nannies: list[Nanny]) -> None:
    """Dask would wait seconds for a worker that is busy, though none has anything to save."""
    await asyncio.gather(*(nanny.close(_DISMISSING) for nanny in nannies), return_exceptions=True)


@contextmanager
def _limits_restored() -> Iterator[None]:
    """Dask sets the workers' limits in this process too, where a library would keep them."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            os.environ.pop(name, None)
        os.environ.update(before)

"""Share out work that releases the GIL, as NumPy and compiled functions do."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numba

from napari_lineage.monitor import Monitor

Item = TypeVar("Item")
Result = TypeVar("Result")
# numba counts the cores that this process may use, and a batch's workers are given a share.
_THREADS = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_MOST_THREADS = 8


def in_parallel(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    monitor: Monitor,
    *,
    stage: str | None = None,
    at_once: int = _MOST_THREADS,
) -> list[Result]:
    """The results, in order. Progress is reported if the `stage` has a name."""
    results: list[Result] = []

    def report() -> None:
        monitor.step(stage, len(results), len(items)) if stage else monitor.check()

    if (threads := min(at_once, _THREADS, _MOST_THREADS, len(items))) < 2:
        for item in items:
            report()
            results.append(work(item))
        return results
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(work, item) for item in items]
        while len(results) < len(items):
            report()
            if wait([future := futures[len(results)]], timeout=0.1).done:
                results.append(future.result())
        return results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

"""Independent fits side by side. The heavy kernels release Python's lock, so threads are enough."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar
from threading import Event
from time import monotonic

from spatialcrime.engine.fit import FAST, PYMC, Progress
from spatialcrime.engine.running import FITS_AT_ONCE, numerical_guard, stage_at

SECONDS_BETWEEN_REPORTS = 0.1
_is_pooled = ContextVar("is_pooled", default=False)


def parallel_map[Item, Product](
    work: Callable[[Item, Progress | None], Product],
    items: Sequence[Item],
    progress: Progress | None,
    engine: str = FAST,
) -> list[Product]:
    """The products, in order. `progress` is called in this thread only, and stops all of the work if it raises."""
    # PyMC's chains fill the cores by themselves.
    if engine == PYMC or len(items) < 2 or _is_pooled.get():
        return [work(item, part_of(progress, done, len(items))) for done, item in enumerate(items)]
    shares, stopped, started = [0.0] * len(items), Event(), monotonic()

    def run(index: int) -> Product:
        def note(share: float, _: str) -> None:
            if stopped.is_set():
                raise CancelledError
            shares[index] = share

        _is_pooled.set(True)
        note(0, "")
        product = work(items[index], note)
        shares[index] = 1
        return product

    # The limit on BLAS threads belongs to the whole process, so it has to outlast each fit's own.
    with numerical_guard(), ThreadPoolExecutor(FITS_AT_ONCE) as threads:
        try:
            futures = [threads.submit(run, index) for index in range(len(items))]
            while (state := wait(futures, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)).not_done:
                for future in state.done:
                    future.result()
                if progress:
                    share = sum(shares) / len(items)
                    progress(share, stage_at(share, monotonic() - started))
            return [future.result() for future in futures]
        finally:
            stopped.set()


def part_of(progress: Progress | None, done: int, total: int) -> Progress | None:
    """The progress callback for the next of several equal parts of the work."""
    prefix = f"Step {done + 1} of {total}. " if total > 1 else ""
    return progress and (lambda share, stage: progress((done + share) / total, prefix + stage))

"""Runs compiled loops on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba

# Loops release the GIL and run on plain threads. Numba's own pool (`parallel=True`) can abort the
# process when two threads of a server call it at once.
compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


def over_rows(work: Callable[[slice], None], rows: int) -> None:
    """Call `work` with slices that cover the rows, one on each core (see NUMBA_NUM_THREADS)."""
    workers = min(numba.config.NUMBA_NUM_THREADS, rows)
    if workers <= 1:
        work(slice(0, rows))
        return
    bounds = [rows * worker // workers for worker in range(workers + 1)]
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, [slice(start, stop) for start, stop in pairwise(bounds)]))

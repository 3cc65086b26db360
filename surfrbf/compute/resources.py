"""Opens the tiling that a job needs: one tile in memory if that fits, and otherwise tiles in scratch files."""

import gc
import logging
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from surfrbf.compute.budget import Budget
from surfrbf.compute.executor import Executor, ThreadExecutor
from surfrbf.compute.files import scratch_store
from surfrbf.compute.maps import returning_freed_memory, shedding_pages
from surfrbf.compute.memory import resident_memory
from surfrbf.compute.store import Overflow, Store
from surfrbf.compute.threads import Result, usable_cores, using_threads
from surfrbf.compute.tiling import Tiling
from surfrbf.core.options import Options

log = logging.getLogger(__name__)


class Resources(ExitStack):
    """Threads, scratch files and the connection to a cluster last as long as the `with` block.

    Arrays that map a scratch file stay valid after it. `with_extras` reserves memory to draw or write text.
    """

    def __init__(self, options: Options, with_extras: bool = False) -> None:
        super().__init__()
        self.options, self.budget = options, Budget.of(options.memory_limit, with_extras or bool(options.max_faces))
        self._callers_bytes = max(resident_memory() - self.budget.base, 0)  # They come on top of the limit.

    def __enter__(self) -> Self:
        self.enter_context(using_threads(self.options.threads))
        return self

    def run(self, work: Callable[[Tiling], Result], points: int) -> Result:
        """Work on a scan of about so many points: in memory if it proves to fit, and otherwise again, in files."""
        if self.options.scheduler is None and self.budget.holds(points, self.options):
            try:
                return work(Tiling(Store(self.budget.free), room=self.budget.free))
            except Overflow as overflow:
                points = max(points, overflow.points)
            gc.collect()
        return work(self._in_files(points))

    def _in_files(self, points: int) -> Tiling:
        log.info("Working in tiles")
        options, tile = self.options, self.budget.tile(points)
        if not gc.isenabled():  # The command line switches it off, but a long run must not keep its garbage.
            gc.enable()
            self.callback(gc.disable)
        store = self.enter_context(scratch_store(Path(options.scratch or tempfile.gettempdir())))
        at_once = min(self.budget.at_once(tile), options.threads or usable_cores())
        pool = ThreadPoolExecutor(at_once)
        self.callback(pool.shutdown, cancel_futures=True)
        resident = self.budget.resident(at_once * tile)
        self.enter_context(returning_freed_memory(resident))
        self.enter_context(shedding_pages(self._callers_bytes + resident, self._callers_bytes + self.budget.limit))
        executor: Executor = ThreadExecutor(pool, at_once)
        if options.scheduler is not None:
            from surfrbf.compute.cluster import connected

            executor = self.enter_context(connected(options.scheduler, store.folder, options.threads))
        return Tiling(store, executor, tile, self.budget.free)

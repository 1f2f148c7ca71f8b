"""Long work, one job at a time, on a thread of its own so that requests go on beside it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from photolore.errors import PhotoloreError

log = logging.getLogger(__name__)


class Busy(PhotoloreError):
    """Another job is running."""


class _Stopped(BaseException):
    """Ends a job as Ctrl-C would. The library keeps what was finished."""


@dataclass(frozen=True)
class Job:
    """The job that is running, or the last one."""

    number: int = 0
    running: bool = False
    stage: str = ""
    done: int = 0
    total: int | None = None
    outcome: str | None = None
    failed: bool = False


class Jobs:
    def __init__(self) -> None:
        self.job = Job()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._stopping = False

    def start(self, stage: str, work: Callable[[], str | None]) -> Job:
        """Run `work`, which returns a sentence on how it went."""
        with self._lock:
            if self.job.running:
                raise Busy(f"Wait for the job that is running ({self.job.stage.lower()}).")
            job = self.job = Job(self.job.number + 1, True, stage)
            self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
            self._thread.start()
        return job

    def note(self, stage: str, done: int, total: int | None) -> None:
        """The library's progress. That of a request, such as a correction, is not a job's."""
        if threading.current_thread() is self._thread:
            if self._stopping:
                raise _Stopped
            self.job = replace(self.job, stage=stage, done=done, total=total)

    def stop(self, patience_seconds: float = 20) -> None:
        self._stopping = True
        if self._thread:
            self._thread.join(patience_seconds)

    def _run(self, work: Callable[[], str | None]) -> None:
        outcome, failed = None, True
        try:
            outcome, failed = work(), False
            if outcome:
                log.info("%s", outcome)
        except _Stopped:
            outcome = "Stopped. What was finished is kept."
        except (PhotoloreError, OSError) as error:
            outcome = str(error)
            log.error("Error: %s", error)
        finally:  # any other error ends the thread with its traceback
            outcome = outcome or ("The job failed; the terminal says why." if failed else None)
            self.job = Job(self.job.number, outcome=outcome, failed=failed)

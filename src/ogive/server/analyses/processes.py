"""Starting jobs' processes, keeping them warm, and holding them to their limits."""

import atexit
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from ogive.server.analyses.orders import Order, failure
from ogive.server.analyses.records import Outcome
from ogive.server.analyses.settings import MEGABYTE

_LOOK_SECONDS = 0.1
# A process that has grown past this is replaced, which gives its memory back.
_MOST_IDLE_BYTES = 600 * MEGABYTE
# The priority falls before any library starts a thread, since each thread has its own.
_PROGRAM = """
import os
if hasattr(os, "nice"):
    os.nice(10)
from ogive.server.analyses.job import main
main()
"""


def _resident_bytes(process: int) -> int:
    """The memory of a process and its descendants. It is 0 on a system without /proc."""
    try:
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    except OSError:
        return 0
    children = []
    with suppress(OSError):
        for listed in Path(f"/proc/{process}/task").glob("*/children"):
            children += listed.read_text().split()
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(_resident_bytes, map(int, children)))


class JobProcess:
    """A process that carries out one order after another."""

    def __init__(self) -> None:
        windows = sys.platform == "win32"
        # With -P, no upload in the job's folder can be imported.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            process_group=None if windows else 0,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._replies = queue.SimpleQueue[bytes]()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                self._replies.put(line)
        self._replies.put(b"")

    def carry_out(self, order: Order) -> Outcome | None:
        """None: the process died, or the order is no longer wanted."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.write(order.model_dump_json().encode() + b"\n")
            self.process.stdin.flush()
        deadline, outcome = time.monotonic() + 60 * order.minutes, None
        while outcome is None and order.is_wanted():
            with suppress(queue.Empty):
                if (reply := self._replies.get(timeout=_LOOK_SECONDS)).endswith(b"\n"):
                    return Outcome.model_validate_json(reply)
                break
            if time.monotonic() > deadline:
                outcome = _over_limit(f"{order.minutes:g} minutes")
            elif _resident_bytes(self.process.pid) > order.megabytes * MEGABYTE:
                outcome = _over_limit(f"{order.megabytes:,} MB of memory")
        self.end()
        return outcome

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def end(self) -> None:
        assert self.process.stdin
        if self.process.returncode is None:  # once it is reaped, its id may be another's
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


def _over_limit(limit: str) -> Outcome:
    return failure(
        f"The run went over this server's limit of {limit}. Run its command on your own computer, "
        "or ask for a higher limit."
    )


_idle: list[JobProcess] = []
_idle_lock = threading.Lock()


def warm() -> None:
    """Have a process ready, with its libraries loaded, for the next order."""
    with _idle_lock:
        if not _idle:
            _idle.append(JobProcess())


def _take() -> JobProcess:
    with _idle_lock:
        while _idle:
            if (job := _idle.pop()).is_alive():
                return job
            job.end()
    return JobProcess()


def attend(order: Order) -> Outcome | None:
    """Have the order carried out on this machine, which may be a Dask worker's."""
    if not order.folder.parents[3].is_dir():
        return failure("The Dask worker cannot see the server's files. They must share the folder.")
    job = _take()
    outcome = job.carry_out(order)
    if job.is_alive() and _resident_bytes(job.process.pid) < _MOST_IDLE_BYTES:
        with _idle_lock:
            _idle.append(job)
    else:
        job.end()
    return outcome


@atexit.register
def end_idle() -> None:
    with _idle_lock:
        while _idle:
            _idle.pop().end()

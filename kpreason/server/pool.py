"""The worker processes, started as they are needed."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from kpreason.model.errors import BusyError, KpreasonError, LimitError

MOST_WORKERS = 32
_IDLE_KEPT = 10
_SHORT = 0.1
"""Seconds. Short jobs go in turn to one worker a core, since each worker has to open each new checkpoint for itself."""
Result = TypeVar("Result")


class Ticket:
    """Lets another thread end a job whose client has gone."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.is_cancelled = False
        self.lock = threading.Lock()

    def cancel(self) -> None:
        with self.lock:
            self.is_cancelled = True
            if self.process is not None:
                self.process.kill()


class Pool:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._room = threading.Semaphore(MOST_WORKERS)
        self._all: set[subprocess.Popen[bytes]] = set()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._began, self._ended = dict[Ticket, float](), threading.Condition()

    def __enter__(self) -> Pool:
        self._idle += [self._start(), self._start()]
        return self

    def __exit__(self, *_: object) -> None:
        for process in list(self._all):
            self._end(process)

    def interrupt(self) -> None:
        for process in list(self._all):
            process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from kpreason.server.worker import work; work()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            process_group=None
            if sys.platform == "win32"
            else 0,  # Ctrl-C is for the server, which then ends its workers
        )
        self._all.add(process)
        return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        self._all.discard(process)
        with suppress(OSError), process:
            process.kill()

    def _take(self) -> subprocess.Popen[bytes]:
        with suppress(IndexError):
            while (process := self._idle.pop()).poll() is not None:
                self._end(process)
            return process
        return self._start()

    def _has_free_core(self) -> bool:
        return sum(began > time.monotonic() - _SHORT for began in self._began.values()) < (os.cpu_count() or 1)

    def run(self, job: Callable[[], Result], ticket: Ticket) -> Result:
        if not self._room.acquire(timeout=5):
            raise BusyError(f"{MOST_WORKERS} requests are running already. Try again shortly.")
        with self._ended:
            self._ended.wait_for(self._has_free_core, _SHORT)
            self._began[ticket] = time.monotonic()
        try:
            outcome = self._ask(self._take(), job, ticket)
        finally:
            self._room.release()
            with self._ended:
                del self._began[ticket]
                self._ended.notify()
        if isinstance(outcome, KpreasonError):
            raise outcome
        return cast(Result, outcome)

    def _ask(self, process: subprocess.Popen[bytes], job: object, ticket: Ticket) -> object:
        assert process.stdin is not None and process.stdout is not None
        began, ticket.process = time.monotonic(), process
        outcome: object = None
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            if not ticket.is_cancelled:
                pickle.dump((job, self._timeout), process.stdin)
                process.stdin.flush()
                outcome = pickle.load(process.stdout)
        with ticket.lock:
            ticket.process = None
        if outcome is None or ticket.is_cancelled or len(self._idle) >= _IDLE_KEPT:
            self._end(process)
        else:
            self._idle.append(process)
        if outcome is not None:
            return outcome
        if time.monotonic() - began >= self._timeout:
            return BusyError(f"The request was ended at the time limit of {self._timeout:g} seconds.")
        return LimitError("The request was ended: it needs too much memory, or nests too deeply.")

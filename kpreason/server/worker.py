"""The process in which clients' SPARQL runs. Oxigraph cannot interrupt a query, but a process can be ended."""

import faulthandler
import io
import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kpreason.model.errors import KpreasonError, LimitError
from kpreason.store.sparql.copies import Patched
from kpreason.store.sparql.guards import refuse_network
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.syntax import parse_query, parse_update
from kpreason.store.sparql.updates import Effect, Modify, Step, plan

MAX_ANSWER = 1 << 28
_LONG = 0.5  # seconds


class _Bounded(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > MAX_ANSWER:
            raise LimitError(f"The answer is larger than {MAX_ANSWER >> 20} MB. Ask for it in parts, with LIMIT.")
        return super().write(data)


@dataclass(frozen=True)
class Ask:
    checkpoint: Patched
    query: Query
    formats: Sequence[str]

    def __call__(self) -> tuple[str, bytes]:
        """The format that was chosen, and the answer."""
        parse_query(self.query.text, {})  # refuses deep nesting
        refuse_network(self.query.text, self.query.prefixes, is_update=False)
        output = _Bounded()
        return self.query.write(self.checkpoint.opened(), output, self.formats), output.getvalue()


@dataclass(frozen=True)
class Plan:
    update: str
    prefixes: Mapping[str, str]
    using: Scope | None

    def __call__(self) -> list[Step]:
        parse_update(self.update, {})  # refuses deep nesting
        refuse_network(self.update, self.prefixes, is_update=True)
        return plan(self.update, self.prefixes, self.using)


@dataclass(frozen=True)
class Match:
    checkpoint: Patched
    operation: Modify
    scope: Scope

    def __call__(self) -> Effect:
        return self.operation.effect(self.checkpoint.opened(), self.scope)


def _give_way() -> None:
    """Long queries must not slow the acknowledgement of writes, and short ones must not wait behind the model."""
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, os.getpid(), max(os.nice(0), 10))


def work() -> None:
    """Answer jobs from standard input until it closes. The time limit is kept here, so it outlives the server."""
    if sys.platform == "linux":
        import resource

        most = max(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4, 2 << 30)
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        try:
            job, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(seconds, exit=True)
        (yielding := threading.Timer(_LONG, _give_way)).start()
        try:
            outcome = job()
        except KpreasonError as error:
            outcome = error
        finally:
            yielding.cancel()
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()

"""Starting and stopping the server."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from types import FrameType

import uvicorn

from kpreason.model.errors import InputError
from kpreason.model.progress import log
from kpreason.plugin import Plugin, service_of
from kpreason.runs.reports import Report
from kpreason.server.app import application
from kpreason.server.guards import SAFE_HEADERS, guarded, is_loopback, origin_of
from kpreason.server.pool import Pool
from kpreason.server.sparql import Sparql

MOST_CONNECTIONS = 256
_GRACE = 2.0
"""Seconds that running queries get to finish, once the server is told to stop."""
_SWITCH = 0.0001
"""Seconds that a thread waits for Python's lock. A request takes it dozens of times, also while the model runs."""


class _Server(uvicorn.Server):
    pool: Pool

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, this does not raise the signal again: stopping is a success."""
        self.should_exit = True
        timer = threading.Timer(_GRACE, self.pool.interrupt)
        timer.daemon = True
        timer.start()


def serve(
    plugin: Plugin,
    *sources: str | os.PathLike[str],
    on_change: Callable[[Report], object] | None = None,
    base: str | None = None,
    id: str | None = None,
    port: int = 7878,
    host: str = "127.0.0.1",
    token: str | None = None,
    allowed_hosts: Sequence[str] = (),
    allowed_origins: Sequence[str] = (),
    query_timeout: float = 30.0,
) -> None:
    """Watch the store and serve it, until SIGINT or SIGTERM."""
    if not token and not is_loopback(host):
        raise InputError(f"Serving on {host} needs a token, or anyone could change the store. Set KPREASON_TOKEN.")
    origins = [origin_of(given, token) for given in allowed_origins]
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # until uvicorn takes over
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH)
    try:
        with (
            listener,
            Pool(query_timeout) as pool,
            service_of(plugin).open() as service,
            plugin.watch(*sources, on_change=on_change, base=base, id=id) as watcher,
        ):
            app = application(plugin, watcher, service, Sparql(service, pool))
            config = uvicorn.Config(
                guarded(app, {name.lower() for name in (host, *allowed_hosts)}, origins, token),
                log_level="error",
                lifespan="off",
                ws="none",
                server_header=False,
                headers=list(SAFE_HEADERS.items()),
                limit_concurrency=MOST_CONNECTIONS,
                h11_max_incomplete_event_size=1 << 20,
                timeout_graceful_shutdown=30,
            )
            server = _Server(config)
            server.pool = pool
            address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            log.info("Review at %s/ and query at %s/sparql. Stop with Ctrl-C.", address, address)
            server.run([listener])
    except KeyboardInterrupt:
        pass
    finally:
        sys.setswitchinterval(usual)

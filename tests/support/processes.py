"""kpreason and other programs, as processes of their own on loopback."""

import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx

KPREASON = [sys.executable, "-m", "kpreason"]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


@contextmanager
def serving(store, *arguments):
    """A client of `kpreason serve`. Its `process` and `log` are the server's."""
    log = store.with_name(f"serve-{time.monotonic_ns()}.log")
    with (
        log.open("w") as errors,
        running([*KPREASON, "serve", store, "--port", 0, *arguments], stderr=errors) as process,
    ):
        eventually(lambda: "/sparql" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        address = re.search(r"http://\S+/(?= and)", log.read_text())[0]
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
            client.process, client.log = process, log
            yield client
    assert "Traceback" not in log.read_text(), log.read_text()

"""Real triplestores on loopback, and a relay in front of one that can misbehave."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from tests.support.processes import eventually, free_port, running

JARS = Path("/usr/share/java")
JENA = ("jena-*", "slf4j-api", "slf4j-nop", "commons-*", "http*", "dexx*", "*json*", "*thrift*", "protobuf*", "guava")
RDF4J = ("rdf4j-*", "slf4j-api", "slf4j-nop", "commons-*", "http*", "jackson-*", "guava", "jaxb-api", "jsonld-java")
VIRTUOSO_INI = """[Database]
DatabaseFile = v.db
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
NumberOfBuffers = 5000
CaseMode = 2
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
Charset = UTF-8
[SPARQL]
ResultSetMaxRows = {rows}
"""


def program(name):
    return shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name) or pytest.skip(f"needs {name}")


def answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(url, params={"query": "ASK {}"}, trust_env=False).is_success


@contextmanager
def oxigraph(folder, *options):
    address = f"127.0.0.1:{free_port()}"
    command = [program("oxigraph"), "serve", "--location", folder, "--bind", address, *options]
    with running(command, stderr=subprocess.DEVNULL):
        eventually(lambda: answers(f"http://{address}/query"))
        yield f"http://{address}/query", f"http://{address}/update"


@contextmanager
def virtuoso(folder, rows=1000):
    """It cuts every answer at `rows`, and takes updates from the user dba with the password dba."""
    http, command = free_port(), [program("virtuoso-t"), "+foreground", "+configfile", "v.ini"]
    (folder / "v.ini").write_text(VIRTUOSO_INI.format(sql=free_port(), http=http, rows=rows))
    with running(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        eventually(lambda: answers(f"http://127.0.0.1:{http}/sparql"), 120)
        yield f"http://127.0.0.1:{http}/sparql", f"http://127.0.0.1:{http}/sparql-auth"
        process.kill()


@contextmanager
def _java(name, jars, folder, *classes):
    """A store behind the few lines of Java that stand beside this file."""
    port, found = free_port(), [jar for pattern in jars for jar in JARS.glob(f"{pattern}.jar")]
    options = ["-cp", os.pathsep.join(map(str, [*found, folder, *classes]))]
    files = [Path(__file__).with_name(f"{part}.java") for part in ("Endpoint", name)]
    subprocess.run(
        [program("javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", folder, *options, *files], check=True
    )
    command = [program("java"), "-XX:TieredStopAtLevel=1", *options, name, port]
    with (folder / "log").open("w") as log, running(command, stderr=log) as process:
        eventually(lambda: answers(f"http://127.0.0.1:{port}/query") or process.poll() is not None)
        assert process.poll() is None, (folder / "log").read_text()
        yield f"http://127.0.0.1:{port}/query", f"http://127.0.0.1:{port}/update"


def jena(folder):
    if not (JARS / "jena-arq.jar").exists():
        pytest.skip("needs libapache-jena-java")
    # Debian's build looks for these messages under another name than the one that it ships them by.
    (messages := folder / "xerces/impl/xpath/regex/message.properties").parent.mkdir(parents=True)
    messages.touch()
    return _java("Jena", JENA, folder)


def rdf4j(folder):
    if not os.environ.get("KPREASON_RDF4J"):
        pytest.skip("needs librdf4j-java, and KPREASON_RDF4J: see tests/support/build-rdf4j.sh")
    return _java("Rdf4j", RDF4J, folder, os.environ["KPREASON_RDF4J"])


@contextmanager
def relay(target, status_for):
    """Passes requests on, unless `status_for(body, headers)` gives a status, or a response, to answer with."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = status_for(body, self.headers)
            headers = {name: self.headers[name] for name in ("Content-Type", "Accept")}
            response = httpx.Response(status) if isinstance(status, int) else status
            response = response or client.post(target, content=body, headers=headers)
            self.send_response(response.status_code)
            for name in {"location", "retry-after"} & response.headers.keys():
                self.send_header(name, response.headers[name])
            self.end_headers()
            self.wfile.write(response.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, httpx.Client(trust_env=False) as client:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()

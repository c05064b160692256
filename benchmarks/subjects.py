"""The speed of indexing subjects: a suggestion from a running server, and growth with the data."""

import json
import random
import re
import statistics
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.measuring import QUICK, heading, kpreason, row, timed
from benchmarks.tasks import Task

SUBJECT = "urn:x:subject"


def catalogue(path: Path, records: int, subjects: int) -> Path:
    """Synthetic: each record has two subjects, and a title with some of their words among others."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(4 * subjects)]
    with path.open("w") as file:
        for record in range(records):
            own = rng.sample(range(subjects), 2)
            title = [words[4 * s + rng.randrange(4)] for s in own * 3] + rng.choices(words, k=10)
            file.write(f'<urn:x:r{record}> <urn:x:title> "{" ".join(title)}" .\n')
            file.writelines(f"<urn:x:r{record}> <{SUBJECT}> <urn:x:s{s}> .\n" for s in own * (record % 5 > 0))
    return path


def _suggesting(store: Path) -> float:
    """The median, in milliseconds, over the texts of records that have no subject."""
    task = Task.public("makupalat")
    kpreason("materialize", store, *task.arguments)
    texts = [t.object.value for t in task.triples() if t.subject.value in task.truth and " " in t.object.value][:100]
    command = [sys.executable, "-m", "kpreason", "serve", store, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            port = next(found[1] for line in server.stdout if (found := re.search(r"http://[\w.]+:(\d+)", line)))
            connection = HTTPConnection("127.0.0.1", int(port))

            def ask(text: str) -> None:
                connection.request("POST", "/suggest", json.dumps({"text": text}), {"Content-Type": "application/json"})
                response = connection.getresponse()
                assert response.read() and response.status == 200

            return 1000 * statistics.median(timed(lambda text=text: ask(text))[0] for text in texts)
        finally:
            server.terminate()


def run(scratch: Path) -> None:
    heading("Subjects", "records", "subjects", "`materialize`")
    size = 1000 if QUICK else 10_000
    for records, subjects in ((size, size // 10), (size, size), (10 * size, size // 10), (10 * size, size)):
        file = catalogue(scratch / "catalogue.nt", records, subjects)
        cost = kpreason("materialize", scratch / f"{records}-{subjects}", file, "--property", SUBJECT)
        row(f"{records:,}", f"{subjects:,}", cost)
    print(f"\n`POST /suggest` on makupalat: {_suggesting(scratch / 'served'):.0f} ms.")

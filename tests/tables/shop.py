"""A synthetic table, and ways to save it."""

import csv
import io
import random

TOPICS = {"Transport": "bus tram ferry", "Health": "clinic vaccine nurse", "Énergie": "solar turbine grid"}
NAMES = list(TOPICS)
THESAURUS = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ." + "".join(
    f':c{i} a skos:Concept ; skos:prefLabel "{name}" ; skos:notation "T{i}" .\n' for i, name in enumerate(NAMES)
)


def records():
    """The header and 75 rows, of which the last 15 have no category."""
    draw = random.Random(0)
    rows = [
        [f"{i:04}", f"{draw.choice(['new', 'old'])} {draw.choice(TOPICS[NAMES[i % 3]].split())} data, é", f"{i % 7}.5"]
        for i in range(75)
    ]
    return [["id", "title", "price", "category"], *([*row, NAMES[i % 3] * (i < 60)] for i, row in enumerate(rows))]


def saved(path, rows=None, encoding="utf-8", above="", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows or records())
    path.write_bytes((above + text.getvalue()).encode(encoding))
    return path


def read(path, encoding="utf-8", **dialect):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(encoding), newline=""), **dialect))

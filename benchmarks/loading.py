"""Many small files, beside pyoxigraph's parser."""

import json
from pathlib import Path

import pyoxigraph as ox

from benchmarks.measuring import QUICK, heading, row
from benchmarks.reasoning import least
from kpreason import Plugin
from kpreason.store.formats.parsing import parse_file


def _product(number: int) -> dict[str, object]:
    offer = {"@type": "Offer", "price": number / 4, "priceCurrency": "EUR"}
    said = {"name": f"Lamp {number}", "brand": {"@type": "Brand", "name": f"Brand {number % 30}"}, "offers": offer}
    return {"@context": {"@vocab": "http://schema.org/"}, "@id": f"urn:lamp:{number}", "@type": "Product", **said}


def run(scratch: Path) -> None:
    heading("Small JSON-LD files (synthetic), CPU s", "files", "pyoxigraph's parser", "our reader", "`load()`")
    (folder := scratch / "products").mkdir()
    files = [folder / f"{number}.jsonld" for number in range(500 if QUICK else 5000)]
    for number, file in enumerate(files):
        file.write_text(json.dumps(_product(number)))
    times = least(
        1,
        lambda: [list(ox.parse(path=file, format=ox.RdfFormat.JSON_LD)) for file in files],
        lambda: list(map(parse_file, files)),
        lambda: Plugin().load(folder),
    )
    row(f"{len(files):,}", *(cpu for _, cpu in times))

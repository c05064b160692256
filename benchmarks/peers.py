"""What a user would write with other libraries. As a program, each prints the seconds of its own stages."""

import gzip
import sys
import time

import pyoxigraph as ox


def reasonable_closure(file: str) -> None:
    import reasonable

    reasoner, began = reasonable.PyReasoner(), time.perf_counter()
    reasoner.load_file(file)
    loaded = time.perf_counter()
    reasoner.reason()
    print(loaded - began, time.perf_counter() - loaded)


def bare_store(folder: str, given: str, derived: str) -> None:
    store = ox.Store(folder)
    with gzip.open(given) as file:
        store.bulk_load(file, ox.RdfFormat.N_TRIPLES)
    store.bulk_load(path=derived)
    store.flush()


if __name__ == "__main__":
    {"reasonable": reasonable_closure, "bare": bare_store}[sys.argv[1]](*sys.argv[2:])

"""A store filled by pyoxigraph alone: python -m benchmarks.peers FOLDER GIVEN DERIVED"""

import gzip
import sys

import pyoxigraph as ox

if __name__ == "__main__":
    folder, given, derived = sys.argv[1:]
    store = ox.Store(folder)
    with gzip.open(given) as file:
        store.bulk_load(file, ox.RdfFormat.N_TRIPLES)
    store.bulk_load(path=derived)
    store.flush()

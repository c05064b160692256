"""Names for blank nodes that follow from their content, so that loading a file again adds nothing."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl

from kpreason.compute.arrays import Hashes, Ints, Mask, components, distinct, mix, rank_within
from kpreason.model.dataset import Dataset
from kpreason.model.terms import Terms, checksums
from kpreason.model.vocabulary import DECISIONS
from kpreason.store.nquads import QuadTable

_ROUNDS = 4
OWN_LABEL = "^_:b[0-9a-f]{16}$"


def name_blank_nodes(
    tables: Sequence[QuadTable], salts: Sequence[str], in_use: Collection[str | None], unchanged: Mask
) -> tuple[QuadTable, list[str]]:
    """Rename each blank node after the connected group of blank nodes that it belongs to, and its place there.

    Nodes of one file never merge: equal groups are numbered. Each file's salt keeps it apart from the others. One that
    is "" is made from the file's content, whatever the order of its lines, and differs from those `in_use`, which a
    copy of the file may have. The `unchanged` terms keep their labels. Returns the files' rows, one after the other,
    with a dictionary that may repeat a term, and the salts that were used.
    """
    table, salts = QuadTable.joined(tables), list(salts)
    blank = table.texts.str.starts_with("_").to_numpy()
    if not blank.any():
        return table, salts
    nodes = np.flatnonzero(blank)
    file_of = np.repeat(np.arange(len(tables)), [len(one.texts) for one in tables])
    touched = np.any([blank[column] for column in table.columns], axis=0)
    columns = [column[touched] for column in table.columns]
    colours = np.zeros(len(blank), np.uint64)
    named = distinct(np.concatenate([c[~blank[c]] for c in columns])) if all(salts) else np.flatnonzero(~blank)
    colours[named] = checksums(table.texts.gather(named))
    firsts, made = np.zeros(len(tables), np.uint64), set[str]()
    np.add.at(firsts, file_of[table.columns[0]], mix(*(colours[column] for column in table.columns)))
    for file in (file for file in distinct(file_of[nodes]).tolist() if not salts[file]):
        numbers = (f"{number % 2**64:x}" for number in count(int(firsts[file])))
        salts[file] = next(salt for salt in numbers if salt not in in_use and salt not in made)
        made.add(salts[file])
    salt_of = np.array([int(salt or "0", 16) for salt in salts], np.uint64)[file_of]

    for _ in range(_ROUNDS):
        colours[nodes] = _surroundings(colours, columns)[nodes]
    group = _groups(blank, columns)[nodes]
    place = rank_within(group, colours[nodes])
    colours[nodes] = mix(colours[nodes], place)
    content = np.zeros(len(blank), np.uint64)
    np.add.at(content, group, _surroundings(colours, columns)[nodes])
    present = distinct(group)
    copy = np.zeros(len(blank), np.int64)
    copy[present] = rank_within(mix(content[present], file_of[present]), present)
    names = mix(salt_of[nodes], content[group], copy[group], place)
    renamed = ~unchanged[nodes]
    labels = pl.Series([f"_:b{name:016x}" for name in names[renamed].tolist()], dtype=pl.String)
    return replace(table, texts=table.texts.clone().scatter(nodes[renamed], labels)), salts


def own_labels(table: QuadTable, store: Dataset, terms: Terms, *, is_first: bool) -> Mask:
    """Which terms are blank nodes that an export wrote, and that are to keep their labels.

    A group of them is the store's own if the store has all its triples, or it has all the store's. A file that is
    loaded for the first time also keeps those labels of our making that are not in use, so that they can travel.
    """
    blank = table.texts.str.starts_with("_").to_numpy()
    if not blank.any():
        return np.asarray(blank)
    ids, is_unique = terms.find(table.texts), table.texts.str.contains("^_:[a-z]*[0-9a-f]{16,}$").to_numpy()
    unused = table.texts.str.contains(OWN_LABEL).to_numpy() & (ids < 0) & is_first
    is_said = np.zeros(len(blank), np.bool_)
    for column in table.columns:
        is_said[column[table.columns[3] != np.append(np.flatnonzero(ids == DECISIONS), -1)[0]]] = True
    unused |= blank & is_unique & ~is_said  # a file of verdicts speaks of the nodes of other files
    if not (known := blank & (ids >= 0)).any():
        return np.asarray(unused)
    touched = np.any([blank[column] for column in table.columns], axis=0)
    columns, marked = [column[touched] for column in table.columns], terms.mask(ids[known])
    group, of_term = _groups(blank, columns), np.zeros(len(terms), np.int64)
    of_term[ids[known]] = group[known]

    def about(graphs: Dataset) -> tuple[Ints, Ints, Ints, Ints]:
        return Dataset({g: f if marked[g] else f.mentioning(marked) for g, f in graphs.graphs.items()}).columns()

    said, held = mix(*(ids[column] for column in columns[:3])), about(store.own)
    is_news, is_left_out = ~np.isin(said, mix(*about(store)[:3])), ~np.isin(mix(*held[:3]), said)
    adds, omits, is_held = (np.zeros(len(blank), np.bool_) for _ in range(3))
    for here, there in zip(columns, held, strict=True):
        adds[group[here[is_news & blank[here]]]] = True
        omits[of_term[there[is_left_out & marked[there]]]] = True
        is_held[of_term[there[marked[there]]]] = True
    return np.asarray(unused | (known & (~adds[group] | (is_unique & is_held[group] & ~omits[group]))))


def _surroundings(colours: Hashes, columns: list[Ints]) -> Hashes:
    """For each term, a hash of the quads that it stands in."""
    quads = mix(*(colours[column] for column in columns))
    total = np.zeros(len(colours), np.uint64)
    for position, column in enumerate(columns):
        np.add.at(total, column, mix(quads, position))
    return total


def _groups(blank: Mask, columns: list[Ints]) -> Ints:
    subjects, _, objects, graphs = columns
    left, right = np.concatenate([subjects, subjects, objects]), np.concatenate([objects, graphs, graphs])
    both = blank[left] & blank[right]
    return components(left[both], right[both], len(blank))

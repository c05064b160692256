"""Names for blank nodes that follow from their content, so that loading a file again adds nothing."""

import numpy as np

from kpreason.model.arrays import Hashes, Ints, Mask, components, distinct, mix, rank_within
from kpreason.model.terms import checksums
from kpreason.store.nquads import QuadTable

_ROUNDS = 4


def name_blank_nodes(table: QuadTable, salt: int | None) -> tuple[QuadTable, int | None]:
    """Rename each blank node after the connected group of blank nodes that it belongs to, and its place there.

    Nodes of one file never merge: equal groups are numbered. `salt` keeps different files apart. Without one it is
    made from the file's content, whatever the order of its lines. Returns the table and the salt that was used.
    """
    blank = table.texts.str.starts_with("_").to_numpy()
    if not blank.any():
        return table, salt
    nodes = np.flatnonzero(blank)
    touched = np.any([blank[column] for column in table.columns], axis=0)
    columns = [column[touched] for column in table.columns]
    colours = np.zeros(len(blank), np.uint64)
    named = np.flatnonzero(~blank) if salt is None else distinct(np.concatenate([c[~blank[c]] for c in columns]))
    colours[named] = checksums(table.texts.gather(named))
    if salt is None:
        salt = int(mix(*(colours[column] for column in table.columns)).sum())

    for _ in range(_ROUNDS):
        colours[nodes] = _surroundings(colours, columns)[nodes]
    group = _groups(blank, columns)[nodes]
    place = rank_within(group, colours[nodes])
    colours[nodes] = mix(colours[nodes], place)
    content = np.zeros(len(blank), np.uint64)
    np.add.at(content, group, _surroundings(colours, columns)[nodes])
    present = distinct(group)
    copy = np.zeros(len(blank), np.int64)
    copy[present] = rank_within(content[present], present)
    names = mix(np.uint64(salt), content[group], copy[group], place)
    return table.with_texts(nodes, [f"_:b{name:016x}" for name in names.tolist()]), salt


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

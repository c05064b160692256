"""The quick ways from text to a table give what Oxigraph alone gives."""

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import InputError
from kpreason.model.vocabulary import RDF, XSD
from kpreason.store.formats import lines
from kpreason.store.formats.parsing import parse_file
from kpreason.store.nquads import QuadTable
from tests.support.files import E, saved

NODES = [f"<{E}a>", f"<{E}é%20?q#f>", "<urn:b>", "<http://a.org:80>", "_:b1", "_:007"]
ODD = ["<a>", f"<{E}a b>", f"<{E}%zz>", f"<{E}#a#b>", "<http://a:b/>", f"<{E}\\u00e9>", "<http://[::1]/>", "_:a.b", ""]
FORMS = ['"a"', '"a <urn:g>"', r'"\"\\\n\t"', r'"\u0041"', '"\t"', '"\x7f\u2028"', r'"\x"', '"a"b"', '"\udce9"', '"01"']
ENDS = ["", "", "@en", "@EN-gb", "@en-", f"^^<{XSD}int>", f"^^<{XSD}string>", f"^^<{RDF}langString>", "^^<t>"]
NODE = st.sampled_from(NODES * 6 + ODD)
VALUE = NODE | st.builds(str.__add__, st.sampled_from(FORMS), st.sampled_from(ENDS))
VALUE |= st.just(f'<<( <urn:a> <urn:b> "0 1"^^<{XSD}int> )>>')
LINE = st.builds(
    "{} {} {}{}{}".format,
    NODE,
    st.sampled_from(NODES[:3] * 3 + NODES),
    VALUE,
    st.sampled_from(["", "", "", " <urn:g>", " _:g", " <g>"]),
    st.sampled_from([" .\n"] * 9 + [" .\r\n", ".\n", " . # a\n", "\n", " .\n\n# b\n", " .\n \n", " .\r"]),
)


def rows(table):
    columns = (*table.columns, table.columns[2] if table.spellings is None else table.spellings)
    return sorted(zip(*(table.texts.gather(column) for column in columns), strict=True))


@settings(max_examples=120)
@given(
    st.lists(LINE, max_size=12), st.sampled_from([".nt", ".nq"]), st.sampled_from([(0, 200), (0, 9999), (9999, 9999)])
)
def test_any_lines_are_read_or_placed_as_oxigraph_would(tmp_path_factory, said, extension, sizes):
    file = saved(tmp_path_factory.getbasetemp(), f"lines{extension}", "".join(said))
    good, bad = [], []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        try:
            good += list(ox.parse(line, ox.RdfFormat.from_extension(extension[1:])))
        except SyntaxError:
            bad.append(number)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_WORTH_SPLITTING", sizes[0])
        patch.setattr(lines, "_CHUNK", sizes[1])
        document = parse_file(file, skip_bad=True)
        if bad:
            with pytest.raises(InputError, match=f"line {bad[0]}\\b|not UTF-8"):
                parse_file(file)
    assert rows(document.table) == rows(QuadTable.of_quads(good).normalised())
    assert document.table.texts.is_unique().all()
    assert [int(message.split(", line ")[1].split(",")[0].split(":")[0]) for message in document.skipped] == bad

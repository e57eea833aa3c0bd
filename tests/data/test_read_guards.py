import gzip
import io
import json
import random
import zipfile

import numpy as np
import openpyxl
import pytest

from gda_core.data.examples import example
from gda_core.data.loading import ReadOptions, preview
from gda_core.data.readers import limits
from gda_core.data.readers.options import FORMATS
from gda_core.errors import BadData
from tests.reading import read, save, zipped

pytestmark = pytest.mark.slow

TABLE = "smiles,label\nCCO,a\nCCN,b\n"
ROUNDS = 60


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook():
    book = openpyxl.Workbook()
    for line in TABLE.split():
        book.active.append(line.split(","))
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_an_archive_is_never_unpacked_to_disk(tmp_path, monkeypatch):
    folder = tmp_path / "a" / "b"
    save(folder, "a.zip", zipped({"../escaped.csv": TABLE, f"{tmp_path}/escaped.png": "x"}))
    monkeypatch.chdir(folder)
    assert len(read(folder, "a.zip")) == 2
    assert not list(tmp_path.rglob("escaped*"))


@pytest.mark.parametrize("name", ["a.zip", "a.csv.gz", "a.xlsx", "inner.zip"])
def test_sizes_are_checked_before_unpacking(tmp_path, monkeypatch, name):
    filler = b"0" * 200_000
    content = zipped({"xl/workbook.xml" if name == "a.xlsx" else "a.csv": filler})
    if name == "inner.zip":
        content = zipped({"a.csv.gz": gzip.compress(filler)})
    save(tmp_path, name, gzip.compress(filler) if name.endswith("gz") else content)
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    with pytest.raises(BadData, match="200 times its size"):
        read(tmp_path, name)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(BadData, match="limit for one data set"):
        read(tmp_path, name)


@pytest.mark.parametrize("format", FORMATS)
def test_the_number_of_graphs_is_limited(tmp_path, monkeypatch, format):
    made = example(format)
    monkeypatch.setattr(limits, "MAX_GRAPHS", 47)
    with pytest.raises(BadData, match="more than 47 graphs"):
        read(tmp_path, made.file_name, made.data)


def test_the_number_of_classes_is_limited(tmp_path):
    def table(count):
        return "smiles,label\n" + "".join(f"C,kind {at}\n" for at in range(count))

    assert len(read(tmp_path, "a.csv", table(100)).classes) == 100
    with pytest.raises(BadData, match="101 different values, and the limit is 100"):
        read(tmp_path, "a.csv", table(101))


@pytest.mark.parametrize("depth", [70, 100_000])
@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [("a.json", "[", "]"), ("a.graphml", "<a>", "</a>"), ("a.gml", "graph [ ", "]")],
)
def test_nesting_is_limited(tmp_path, name, opening, closing, depth):
    with pytest.raises(BadData, match="more than 64 levels"):
        read(tmp_path, name, opening * depth + closing * depth)


def test_xml_entities_are_refused_and_outer_files_are_not_opened(tmp_path):
    own = save(tmp_path, "own.dtd", '<!ENTITY e "from the file">').as_uri()
    body = '<graphml><graph><data key="note">&e;</data><node id="a"/></graph></graphml>'
    for entity in ('"word"', f'SYSTEM "{own}"'):
        with pytest.raises(BadData, match="entities"):
            read(tmp_path, "a.graphml", f"<!DOCTYPE graphml [<!ENTITY e {entity}>]>{body}")
    graphs = read(tmp_path, "a.graphml", f'<!DOCTYPE graphml SYSTEM "{own}">{body}', labelled=False)
    assert graphs.columns["note"] == ("",)


def test_entities_in_a_workbook_are_refused(tmp_path):
    files, page = unzipped(workbook()), "xl/worksheets/sheet1.xml"
    files[page] = b'<!DOCTYPE worksheet [<!ENTITY e "word">]>' + files[page]
    with pytest.raises(BadData, match="not a workbook"):
        read(tmp_path, "a.xlsx", zipped(files))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not a text file"),
        ("a.pt", b"\x80\x04", "pickle"),
        ("a.xls", b"\xd0\xcf", "CSV or xlsx"),
        ("a.zip", zipped({"a.csv": TABLE})[:-30], "cannot be read"),
        ("a.zip", zipped({}), "holds no files"),
        ("a.zip", zipped({"a.csv": TABLE, "b.csv": TABLE}), "not clear which"),
        ("a.zip", zipped({"a.png": "x", "b.png": "x"}), "No graphs were found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_get_a_plain_message(tmp_path, name, content, message):
    with pytest.raises(BadData, match=message):
        read(tmp_path, name, content)


PIECES = [*(bytes([c]) for c in b'\n\r\t ,;"[]{}<>&#-.09:\0\xff'), b"null", b"1e999", b"9" * 30]
PIECES += [b"-1", b"nan", b"[]", b"{}", b"true", b"\\ud800", "²٣\u2028".encode(), b"$$$$\n"]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, other = (rng.randrange(rng.choice([40, len(data) + 1])) for _ in range(2))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), b"", data[other : other + 30]])
        data[at : at + rng.choice([0, 1, 1, 2, 5, 30, 30, len(data)])] = piece
    return bytes(data)


def samples():
    """Small files for the readers that the examples do not reach, with their options."""
    np.save(array := io.BytesIO(), np.ones((3, 4, 4)))
    labels, named = (
        {"labels.csv": "id,group\ns-1,a\ns-2,b\n"},
        ",a,b,c\na,1,-2,\nb,-2,1,3\nc,,3,1\n",
    )
    lists = {"s-1_x.edgelist": "a b {'weight': 0.5}\nb c {}\n", "s-2_x.edgelist": "# x\n1 2 3\n"}
    vectors = {"nodes.csv": 'graph,node,x\n1,a,"[1, 2]"\n2,a,"[3, 4.5]"\n'}
    assay = "<a>\nsmiles;rel;ki;units\nC;=;1;nM\nN;>;5;nM\nO;;<2;uM\nCC;;7;nM\n</a>"
    elements = {"nodes": [{"data": {"id": 1}}], "edges": [{"data": {"source": 1, "target": 1}}]}
    cytoscape = json.dumps([{"data": {"label": at}, "elements": elements} for at in range(2)])
    records = b"$$$$".join(example("sdf").data.split(b"$$$$")[3:6]).lstrip()
    return {
        "npy": ("a.npy", array.getvalue(), {}),
        "named": ("a.zip", zipped({"s-1.csv": named, "s-2.csv": named} | labels), {"cut": 1}),
        "lists": ("a.zip", zipped(lists | labels), {}),
        "gz": ("a.zip", zipped({"a.csv.gz": gzip.compress(TABLE.encode(), mtime=0)}), {}),
        "vectors": ("a.zip", zipped({"e.csv": "graph,u,v,y\n1,a,b,0\n2,a,b,1"} | vectors), {}),
        "assay": ("a.txt", assay.encode(), {"threshold": 3, "keep": "units=nM"}),
        "cytoscape": ("a.cyjs", cytoscape.encode(), {}),
        "blemished": ("a.sdf", records.replace(b"M  END\n", b""), {}),
    }


@pytest.mark.parametrize("format", [*FORMATS, "xlsx", "several tables", *samples()])
def test_any_damage_gives_a_data_set_or_our_own_error(tmp_path, format):
    options = {}
    if format in samples():
        name, data, options = samples()[format]
    elif format == "xlsx":
        name, data = "a.xlsx", workbook()
    elif format == "several tables":
        files = {
            "edges.csv": "graph,u,v,weight\n1,a,b,2\n2,a,b,1\n",
            "labels.csv": "graph,y\n1,a\n2,b",
        }
        name, data = "a.zip", zipped(files | {"nodes.csv": "graph,node,x\n1,a,1\n2,c,2\n"})
    else:
        name, data = example(format).file_name, example(format).data
    rng, loaded = random.Random(format), 0
    for attempt in range(ROUNDS):
        if data.startswith(b"PK") and attempt % 4:
            files = dict(list(unzipped(data).items())[:12])
            victim = rng.choice(list(files))
            save(tmp_path, name, zipped(files | {victim: mutated(files[victim], rng)}))
        else:
            save(tmp_path, name, mutated(data, rng))
        try:
            if attempt % 5 == 0:
                preview(tmp_path / name, ReadOptions(**options))
            graphs = read(tmp_path, name, labelled=bool(attempt % 3), **options)
        except BadData:
            continue
        loaded += 1
        shape = graphs.topology
        low, high = shape.edges.T
        assert (shape.node_counts > 0).all()
        assert (low < high).all()
        assert np.array_equal(shape.graph_of_node[low], shape.graph_of_node[high])
        assert all(len(cells) == len(graphs) for cells in [graphs.labels, *graphs.columns.values()])
        assert all(len(tags.codes) == shape.n_nodes for tags in graphs.node_tags.values())
        assert all(np.isfinite(v).all() for v in [shape.edge_weights, *graphs.node_values.values()])
    assert loaded

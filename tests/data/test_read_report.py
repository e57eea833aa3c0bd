"""What the commands and Python say of a reading, and the stop when too much is left out."""

import json
import subprocess
import sys

import networkx as nx
import pytest

import gda_core as gda
from gda_core.cli import main
from tests.reading import save


def table(bad, labels="ab" * 20):
    """Forty molecules. The rows in `bad` cannot be read."""
    rows = [f"{'x' if at in bad else 'C' * (at + 1)},{y},n{at}" for at, y in enumerate(labels)]
    return "\n".join(["smiles,label,note", *rows])


def patients(signed):
    """Ten patients and thirty controls, of whom so many patients have a negative weight."""
    rows = [
        f"s{at},a,b,{-1 if at < signed else at + 1},{'patient' if at < 10 else 'control'}"
        for at in range(40)
    ]
    return "\n".join(["subject,u,v,weight,label", *rows])


def command(capsys, *words, status=0):
    with pytest.raises(SystemExit, match=str(status)):
        main(list(map(str, words)))
    return capsys.readouterr()


@pytest.mark.parametrize(
    ("text", "stop"),
    [
        (table(range(8)), ""),
        (table(range(10)), "10 of the 40 labelled rows"),
        (table(range(0, 10, 2)), "5 of the 20 rows of the class 'a'"),
        (table({38, 39}, "ab" * 19 + "cc"), "2 of the 2 rows of the class 'c'"),
        (table({39}, [*("ab" * 20)[:39], "Total"]), ""),
        (table(range(20), [""] * 30 + [*"ab" * 5]), ""),
        (table(range(10), [at + 0.5 for at in range(40)]), "10 of the 40 labelled rows"),
        (table((), [at + 0.5 for at in range(30)] + ["inactive"] * 10), "10 of the 40 labelled"),
        (patients(2), ""),
        (patients(7), "7 of the 10 rows of the class 'patient'.*`negative`"),
    ],
    ids=lambda value: value[:30] if "\n" not in value else "",
)
def test_reading_stops_beyond_a_fifth_and_its_advice_works(store, tmp_path, text, stop):
    path = save(tmp_path, "a.csv", text)
    if not stop:
        assert gda.load(path).skipped
        return
    with pytest.raises(gda.GdaError, match=stop) as caught:
        gda.load(path)
    assert not store.data.listing()
    share = str(caught.value).rpartition("max_skipped=")[2].strip("'.")
    graphs = gda.load(path, max_skipped=share)
    assert len(graphs) + len(graphs.skipped) == 40
    assert "below ." not in " ".join(graphs.notices)
    with pytest.raises(gda.GdaError, match=stop):  # From the cache too.
        gda.load(path)
    assert "would be left out" in gda.inspect(path)["notices"][-1]
    new = gda.load(path, labelled=False)
    assert len(new) + len(new.skipped) == 40


def test_a_cut_and_graphs_in_memory_stop_too(store, tmp_path):
    path = save(tmp_path, "a.csv", table(range(5), range(40)))
    with pytest.raises(gda.GdaError, match="5 of the 20 rows of the class 'below 20'"):
        gda.load(path, threshold=20)
    graphs = [nx.path_graph(at % 4) for at in range(12)]
    with pytest.raises(gda.GdaError, match="3 of the 6 rows of the class 'a'"):
        gda.load(graphs, list("ab" * 6))
    assert len(gda.load(graphs, list("ab" * 6), max_skipped=0.5)) == 9


def test_ids_that_fail_to_match_stop_and_graphs_without_a_label_do_not(store, tmp_path):
    edges = save(tmp_path, "e.csv", "graph,u,v\n" + "".join(f"g{at},a,b\n" for at in range(10)))
    rows = [f"{'g' if at < 6 else 'net'}{at},{at % 2}\n" for at in range(10)]
    file = save(tmp_path, "l.csv", "".join(["graph,y\n", *rows[:6]]))
    assert len(gda.load(edges, labels_file=file).skipped) == 4
    save(tmp_path, "l.csv", "".join(["graph,y\n", *rows]))
    with pytest.raises(gda.GdaError, match=r"4 of the 10 labelled rows.*'g6' is not in l\.csv"):
        gda.load(edges, labels_file=file)


def test_a_command_says_what_it_read(store, tmp_path, capsys):
    path = save(tmp_path, "a.csv", "Title\n" + table({3}))
    words = ["run", path, "--method", "none", "--epochs", "1", "--split", "random"]
    lines = [
        "Read 39 molecules from a (SMILES table; utf-8): 20 'a', 19 'b'.",
        "Structure: 'smiles'. Label: 'label'. Unused: 'note'.",
        "Left out 1 of 40 rows. Row 6: RDKit cannot read 'x': it is not valid SMILES.",
        "a.csv: 1 line above line 2 taken as a title.",
    ]
    assert command(capsys, *words).out.splitlines()[:4] == lines
    record = json.loads(command(capsys, *words, "--json").out)
    assert (record["read"], record["notices"][-1]) == (lines[:3], lines[3])
    assert [skip["row"] for skip in record["skipped"]] == [6]

    out, err = command(capsys, "predict", record["run"], path)
    assert (out.startswith("smiles,"), len(out.splitlines())) == (True, 41)
    assert "No graph in 1 of 40 rows" in err

    path = save(tmp_path, "p.csv", patients(7))
    assert "--max-skipped 0.75" in command(capsys, "fit", path, status=2).err
    assert "7 of the 10 rows of the class 'patient'" in command(capsys, "inspect", path).out


def test_python_says_it_on_standard_error(store, tmp_path):
    path = save(tmp_path, "p.csv", patients(1))
    script = "import sys, gda_core as gda; gda.load(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert done.stdout == ""
    assert (
        "Left out 1 of 40 rows. Row 2: The edge weight '-1' is negative. With `neg" in done.stderr
    )

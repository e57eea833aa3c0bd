import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import gda_core as gda
from gda_core.data.examples import example
from gda_core.data.loading import from_smiles
from gda_core.studies.decode import Editor
from gda_core.studies.map import Pane, fit_pca
from gda_ui.graph_panel.focus import Focus
from tests.graphs import easy_set
from tests.pages import press, rerun, text_of


@pytest.fixture(scope="module")
def pane(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "acids.csv"
    path.write_bytes(example("smiles").data + b"CCCCO,*butanol*,acid\n")
    run = gda.run(path, "gmm", epochs=20, k=2)
    return Pane(run, gda.load(path), fit_pca(run.embeddings))


def script():
    import streamlit as st

    from gda_ui import graph_panel, state

    state.sync("mixture")
    if (point := st.session_state.pop("click", None)) is not None:
        graph_panel.pick(st.session_state.panes, point)
    st.session_state.marks = graph_panel.show(st.session_state.panes)


def opened(*panes, **link):
    app = AppTest.from_function(script, default_timeout=120)
    app.query_params.update({f"map.{name}": str(value) for name, value in link.items()})
    app.session_state["panes"] = panes
    return rerun(app)


def link_of(app):
    return {name.removeprefix("map."): "".join(value) for name, value in app.query_params.items()}


def marked(app, pane=0):
    """The ring and then the star."""
    marks = app.session_state["marks"][pane]
    return [(mark.x[0], mark.y[0]) for mark in marks if hasattr(mark, "x")]


def test_clicks_remove_join_and_raise_bonds_and_a_refused_one_changes_nothing(pane):
    focus = Focus.on_graph(Editor(pane.run, pane.graphs), len(pane.graphs) - 1)
    rules = focus.editor.rules

    def click(*places):
        """A pair of atoms stands for the middle of their bond."""
        for atoms in places:
            focus.click(*rules.skeleton(focus.graph).positions[np.atleast_1d(atoms)].mean(axis=0))
        return rules.smiles(focus.graph)

    assert click(3, 4) == "CCCC=O"
    assert click(3, 4) == "CCCC=O"
    assert "Atom 4 (O) cannot have 3 bonds" in focus.refusal
    assert click((0, 1)) == "C.CCC=O"
    assert not focus.refusal
    focus.undo(everything=True)
    assert click(2, 2, 0, 4) == "C1CCOC1"
    focus.click(99, 99)
    assert (len(focus.stops), focus.node) == (2, None)
    focus.undo()
    focus.undo()
    assert click() == "CCCCO"


def test_a_graph_is_found_by_its_smiles_and_an_edit_moves_its_point_and_prediction(pane):
    app = opened(pane)
    assert marked(app) == []
    app.text_input[0].set_value("gold")
    assert "No graph matches" in text_of(rerun(app))
    app.text_input[0].set_value("OCCCC")
    assert r"**\*butanol\*** · acid" in text_of(rerun(app))
    assert marked(app) == [tuple(pane.projection.coordinates[-1])]

    app.session_state["graph-focus"].node = 4
    press(rerun(app), "Add a neighbour")
    assert app.code[0].value == "CCCCOC"
    expected = gda.predict(pane.run, "CCCCOC").iloc[0]
    assert f"Predicted **{expected['prediction']}**" in text_of(app)
    encoded = pane.run.recipe.encode(from_smiles("CCCCOC"))
    place = pane.projection.place(pane.run.network().embed(encoded))[0][0]
    assert marked(app)[1] == pytest.approx(tuple(place))

    again = opened(pane, **link_of(app))
    assert (again.code[0].value, marked(again)) == ("CCCCOC", marked(app))
    assert len(marked(press(again, "Undo"))) == 1
    assert link_of(again) == {"graph": str(len(pane.graphs) - 1)}


@pytest.mark.parametrize("edit", ["x0-4", "r99", "t0-99", "e0-0-1", "e0-4-9", "q1", "r-1", "r1-2"])
def test_a_link_keeps_its_edits_up_to_one_that_does_not_fit(pane, edit):
    focus = Focus.on_graph(Editor(pane.run, pane.graphs), len(pane.graphs) - 1)
    focus.replay(f"e3-4-2.r0.{edit}.x1-2")
    assert (focus.edits_text, focus.editor.rules.smiles(focus.graph)) == ("e3-4-2.r0", "CCC=O")
    assert "do not fit" in focus.refusal


def test_the_address_follows_a_nearest_graph_and_a_search_beside_another_run(pane):
    other = gda.run(pane.graphs, "none", epochs=2)
    app = opened(pane, Pane(other, pane.graphs, fit_pca(other.embeddings)), graph=0, pane=1)
    app.session_state["graph-neighbours"] = True
    rerun(app).button(key="graph-neighbour-0").click()
    near = int(link_of(rerun(app))["graph"])
    assert near != 0
    assert marked(app, 1) == [tuple(fit_pca(other.embeddings).coordinates[near])]
    app.text_input[0].set_value("OCCCC")
    assert "butanol" in text_of(rerun(app))
    app.session_state["click"] = 0
    assert marked(rerun(app)) == [tuple(pane.projection.coordinates[0])]
    assert (link_of(app), app.text_input[0].value) == ({"graph": "0"}, "")


def test_a_clicked_sample_is_the_commands_graph_until_the_mixture_changes(pane):
    app = opened(pane, sample=3)
    (record,) = gda.decode(pane.run, samples=[3]).samples
    assert app.code[0].value == record["smiles"]
    assert f"lands **{record['distance']:.2g}** from the sample" in text_of(app)
    assert "one of many graphs near that point" in text_of(app)

    app.session_state["panes"] = [Pane(gda.tune(pane.run, k=1), pane.graphs, pane.projection)]
    assert (marked(rerun(app)), link_of(app)) == ([], {})


@pytest.mark.parametrize("link", [{"sample": 3}, {"graph": 3}])
def test_a_choice_does_not_carry_over_to_other_data(pane, link):
    app, graphs = opened(pane, **link), easy_set()
    run = gda.run(graphs, "gmm", epochs=2)
    app.session_state["panes"] = [Pane(run, graphs, fit_pca(run.embeddings))]
    assert (marked(rerun(app)), link_of(app)) == ([], {})

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import gda_core as gda
from gda_core.data.examples import example
from gda_core.data.loading import from_smiles
from gda_core.studies.decode import Editor
from gda_core.studies.map import Pane, fit_pca
from gda_ui.graph_panel.focus import Focus
from tests.pages import press, rerun, text_of


@pytest.fixture(scope="module")
def pane(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "acids.csv"
    path.write_bytes(example("smiles").data + b"CCCCO,*butanol*,acid\n")
    run = gda.run(path, "gmm", epochs=20, k=2)
    return Pane(run, gda.load(path), fit_pca(run.embeddings))


def script():
    import streamlit as st

    from gda_ui import graph_panel

    state = st.session_state
    state.marks = graph_panel.show(state.pane, state.row, lambda: state.update(row=None))


def opened(pane, row=None):
    app = AppTest.from_function(script, default_timeout=120)
    app.session_state["pane"], app.session_state["row"] = pane, row
    return rerun(app)


def marked(app):
    """The ring and then the star."""
    marks = app.session_state["marks"]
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
    assert len(marked(press(app, "Undo"))) == 1


def test_a_clicked_sample_is_the_commands_graph_until_the_mixture_changes(pane):
    app = opened(pane, len(pane.graphs) + 3)
    (record,) = gda.decode(pane.run, samples=[3]).samples
    assert app.code[0].value == record["smiles"]
    assert f"lands **{record['distance']:.2g}** from the sample" in text_of(app)
    assert "one of many graphs near that point" in text_of(app)

    app.session_state["pane"] = Pane(gda.tune(pane.run, k=1), pane.graphs, pane.projection)
    assert marked(rerun(app)) == []
    assert app.session_state["row"] is None

"""The pages as two visitors of one classroom see them."""

import pytest
from streamlit.testing.v1 import AppTest

import gda_core as gda
from gda_core.classroom.limits import CLASSROOM
from gda_core.classroom.visitors import VisitorStore
from gda_core.data.examples import example
from gda_core.jobs.pool import Pool
from gda_ui import hosting, services
from tests.pages import APP, press, rerun, text_of

pytestmark = pytest.mark.slow

ANN, BOB = "a" * 32, "b" * 32


@pytest.fixture(autouse=True)
def classroom(store, monkeypatch):
    monkeypatch.setenv(CLASSROOM, "1")


@pytest.fixture
def idle(monkeypatch):
    monkeypatch.setattr(services, "training_pool", Pool(0))


def visit(secret, page, **url):
    app = AppTest.from_file(str(APP), default_timeout=120)
    app.session_state[hosting.COOKIE] = secret
    app.query_params.update({name: str(value) for name, value in url.items()})
    return rerun(app.switch_page(f"pages/{page}.py"))


def all_of(app):
    """Every word that the page holds, in lists and tables too."""
    lists = [option for box in app.selectbox for option in box.options]
    tables = [table.value.to_string() for table in app.dataframe]
    return "\n".join([text_of(app), *lists, *tables, *(toast.value for toast in app.toast)])


def test_two_visitors_cannot_see_each_others_data(store, ann):
    app = visit(ANN, "data", own=1)
    assert not app.segmented_control  # No path, and no name that could be one.
    app.file_uploader[0].set_value([("hush.csv", example("smiles").data, "text/csv")])
    link = dict(press(rerun(app), "Load").query_params) | {"epochs": 2, "projection": "pca"}
    app = press(visit(ANN, "train", **link), "Train")
    (job,) = services.training_pool.jobs(ann)
    assert job.finished.wait(120)
    link = dict(rerun(app).query_params)
    assert ANN not in str(link)
    assert "gda run ./hush.csv" in text_of(app)

    for page in ("data", "mixture", "runs"):
        hers = all_of(visit(ANN, page, **link))
        assert "hush" in hers
        assert store.root.parent.name not in hers
    for page in ("data", "train", "mixture", "runs", "predict"):
        assert "hush" not in all_of(visit(BOB, page, **link))
    assert "another visitor" in text_of(visit(BOB, "mixture", **link))
    assert [path.name for path in store.root.glob("**/runs/*")] == [job.key]
    assert store.runs() == ([], {})


def test_each_sees_their_place_and_cancels_only_for_themselves(idle, store):
    press(visit("c" * 32, "train", epochs=7), "Train")
    hers, his = (press(visit(secret, "train", epochs=8), "Train") for secret in (ANN, BOB))
    assert his.get("progress")[0].proto.text.endswith("Number 2 in the queue · shared with 1 other")
    assert "was cancelled" in text_of(press(hers, "Cancel"))
    assert rerun(his).get("progress")[0].proto.text.endswith("Number 2 in the queue")
    assert not services.training_pool.jobs(VisitorStore.of(store, "d" * 32))


def test_a_link_cannot_pass_the_caps_or_show_a_path(idle, store):
    run = gda.run("MUTAG", "none", epochs=2)
    app = visit(ANN, "mixture", run=run.id, projection="pca", k=100, samples=10, numbers=1)
    assert "allows up to 50" in all_of(app)
    assert "--set" not in app.code[0].value
    app = visit(ANN, "train")
    app.number_input(key="choice-epochs").set_value(501).run()
    assert app.number_input(key="choice-epochs").value == 500

    app = visit(ANN, "compare", seeds=10, epochs=2)
    assert "200 trainings" in text_of(app)
    assert app.button(key="start-comparison").disabled

    (store.run_folder(run.id) / "arrays.npz").unlink()
    app = visit(BOB, "runs")
    assert "cannot be read" in text_of(app)
    assert "Delete it" not in [button.label for button in app.button]
    assert store.root.parent.name not in all_of(app)

import pytest

import gda_core as gda
from gda_ui import services
from tests.graphs import easy_set
from tests.pages import after_jobs, open_page, press, rerun, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def own_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDA_HOME", str(tmp_path_factory.mktemp("influence")))
        yield


@pytest.fixture(scope="module")
def run():
    return gda.run("MUTAG", "none", epochs=30)


def page(run, view="samples", **url):
    app = open_page("influence", run=run.id, influence=view, projection="pca", **url)
    assert not app.error
    return app


def headline(run, on="validation", method=None, **settings):
    summary = gda.influence(gda.tune(run, method, **settings), on=on).summary
    return f"{summary['helping']:.0%} of the {summary['count']} samples help"


def test_a_link_to_a_former_tab_opens_the_samples_and_names_the_run(run):
    text = text_of(page(run, "extremes"))
    assert headline(run) in text
    assert f"Run {run.id[:6]}: MUTAG, GCN, No augmentation, epochs=30" in text.replace("\\", "")


def test_on_other_data_than_the_demos_it_offers_to_train():
    assert "needs a trained model" in text_of(open_page("influence", data="Motif"))


def test_it_follows_the_mixture_and_what_is_evaluated(run):
    app = page(run, k=2, samples=2)
    assert headline(run, k=2, samples=2) in text_of(app)
    assert "fitted to convergence" in text_of(app)
    app.selectbox(key="choice-density").set_value("kde")
    assert headline(run, method="kde", samples=2) in text_of(rerun(app))
    assert f"{headline(run, 'test')}** the test graphs" in text_of(page(run, on="test"))
    app = page(run, on=5)
    app.number_input(key="choice-on").set_value(6)
    assert f"{headline(run, 6)}** graph 6" in text_of(rerun(app))


@pytest.mark.parametrize("on", [999, "nonsense"])
def test_a_graph_that_is_not_there_falls_back_to_validation(run, on):
    assert f"{headline(run)}** the validation graphs" in text_of(page(run, on=on))


def test_keeping_the_best_samples_comes_with_its_warning(run):
    app = page(run)
    assert not app.warning
    app.slider(key="choice-keep").set_value(0.5)
    assert headline(run, keep=0.5) in text_of(rerun(app))
    assert "optimistic" in app.warning[0].value


@pytest.mark.parametrize(("side", "pick"), [("helpful", "idxmax"), ("harmful", "idxmin")])
def test_the_extremes_start_with_the_most_extreme_sample(run, side, pick):
    app, scores = page(run, side=side), gda.influence(gda.tune(run)).table["influence"]
    first = getattr(scores, pick)()
    assert app.dataframe[0].value["influence"].iloc[0] == scores[first]
    assert f"**Sample {first}**" in text_of(app)


@pytest.mark.parametrize("view", ["samples", "check", "suspects", "runs"])
def test_no_samples_break_no_view(run, view):
    app = page(run, view, samples=0)
    assert ("no samples" in text_of(app)) == (view != "suspects")


def test_a_run_that_cannot_follow_the_mixture_is_left_out_with_the_reason(run):
    three = gda.run(easy_set(labels=[0, 1, 2] * 20), "none", epochs=2)
    assert f"Run {three.id} is left out" in text_of(page(run, "runs", k="2,3"))
    assert "validation is used" in text_of(page(run, "runs", on=100, layout="grid"))


def test_whole_network_scores_are_a_job_that_can_be_cancelled_and_is_kept(run):
    app = press(page(run, "network", augmenter="geomix"), "Score the graphs of GeoMix")
    assert "was cancelled" in text_of(after_jobs(press(app, "Cancel")))
    app = press(page(run, "network"), "Score the graphs of DropEdge")
    assert "relative residual" in text_of(after_jobs(app))
    assert "relative residual" in text_of(page(run, "network", k=2))
    assert len(services.training_pool.jobs(services.store())) == 2

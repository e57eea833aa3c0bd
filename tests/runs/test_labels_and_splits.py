"""Labels as scientists write them, from the file to the prediction."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gda_core as gda
from gda_core.data.groups import related_groups
from gda_core.data.splits import SplitSettings, make_split
from gda_core.studies.fit import api
from tests.assays import loaded, table
from tests.graphs import easy_set

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "data/cases/labels"
QUICK = {"minutes": 0.1, "folds": 3}


@pytest.fixture(autouse=True)
def no_deadline(monkeypatch):
    monkeypatch.setattr(api, "_FOR_THE_MODELS", math.inf)


def test_bounds_are_learnt_from_on_a_log_scale():
    graphs = gda.load(CASES / "bounds/train.csv")
    assert (len(graphs), graphs.bounds.sum(), graphs.task.log) == (80, 29, True)
    model = gda.fit(graphs, **QUICK)
    assert "log₁₀ units, or" in model.search["sentences"][0]
    predicted = gda.predict(model, CASES / "bounds/new.csv")
    truth = predicted["true IC50 (nM)"].astype(float)
    held = (predicted["low"] <= truth) & (truth <= predicted["high"])
    assert (truth > 10_000).sum() == 25
    assert held[truth > 10_000].sum() >= 20
    assert held.mean() >= 0.8


@pytest.mark.parametrize("method", ["gmm", "dropedge", "m-mixup", "submix", "forest"])
def test_a_prediction_beyond_its_bound_is_no_error(method):
    run = gda.run(CASES / "bounds/train.csv", method, epochs=3)
    beyond = replace(run, probabilities=(run.targets + 5 * run.bounds)[:, None])
    short = replace(run, probabilities=(run.targets - 2 * run.bounds)[:, None])
    assert beyond.scores("train").rmse == 0
    assert short.scores("train").rmse == pytest.approx(
        2 * run.bounds[run.split.train].mean() ** 0.5
    )


def test_a_network_may_predict_beyond_a_bound():
    """The largest fifth of a learnable number is cut off, and the network still extrapolates."""
    rows = table()
    limit = rows["solubility"].quantile(0.6)
    cut = rows["solubility"].where(rows["solubility"] <= limit, limit)
    marked = np.where(rows["solubility"] > limit, ">", "") + cut.astype(str)
    bounded, exact = (
        gda.run(loaded(rows.assign(y=y), "y"), "gmm", backbone="gin", epochs=60, batch_size=32)
        for y in (marked, cut)
    )
    high, truth = (rows["solubility"] > limit).to_numpy(), rows["solubility"].to_numpy()
    errors = [np.abs(run.probabilities[:, 0] - truth)[high].mean() for run in (bounded, exact)]
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.parametrize("scale", ["", "log"])
def test_a_zero_on_a_log_scale_is_below_the_smallest_value(scale):
    graphs, values = (
        gda.load(CASES / "zeros/zeros.csv", scale=scale),
        pd.read_csv(CASES / "zeros/zeros.csv")["CLint"],
    )
    assert (len(graphs), graphs.task.log) == (80, True)
    assert graphs.bounds.tolist() == np.where(values == 0, -1, 0).tolist()
    np.testing.assert_allclose(10**graphs.targets, values.clip(lower=values[values > 0].min()))


def test_the_linear_scale_can_be_asked_for():
    graphs = gda.load(CASES / "zeros/zeros.csv", scale="linear")
    assert (graphs.task.log, graphs.task.censored, graphs.targets.min()) == (False, False, 0)


@pytest.mark.parametrize(
    ("draw", "log"),
    [
        (lambda rng: 10 ** rng.uniform(0, 4, 300), True),
        (lambda rng: rng.lognormal(3, 2, 300), True),
        (lambda rng: np.minimum(10 ** rng.uniform(0, 7, 300), 1e4), True),
        (lambda rng: rng.uniform(0, 100, 300), False),
        (lambda rng: rng.normal(7, 1, 300), False),
        (lambda rng: rng.beta(0.3, 0.3, 300), False),
        (lambda rng: rng.lognormal(3, 2, 300) - 5, False),
    ],
)
def test_only_a_wide_positive_range_takes_the_log_scale(draw, log):
    assert loaded(table().assign(y=draw(np.random.default_rng(0))), "y").task.log == log


def test_a_quantity_that_is_never_negative_is_never_predicted_so():
    graphs = gda.load(CASES / "never-negative/half-life.csv", scale="linear")
    for model in (gda.fit(graphs, **QUICK), gda.run(graphs, epochs=30, fold_count=3)):
        predicted = gda.predict(model, CASES / "never-negative/new.csv")
        assert predicted[["prediction", "low"]].min(axis=None) >= 0


def test_a_percentage_stays_within_its_range():
    rows = table().assign(**{"Inhibition (%)": lambda t: (150 + 45 * t["solubility"]).clip(0, 100)})
    run = gda.run(loaded(rows, "Inhibition (%)"), epochs=30)
    predicted = gda.predict(run, [*rows["smiles"], "C" * 60, "OC(O)C(O)O"])
    assert (predicted["low"].min(), predicted["high"].max()) == (0, 100)
    assert predicted["prediction"].between(0, 100).all()
    assert run.task.score_text(12.34, "rmse") == "12.3 %"


@pytest.mark.parametrize("name", ["train.csv", "crash.csv"])
def test_a_large_offset_changes_nothing(name):
    rows = pd.read_csv(CASES / "large-offset" / name).set_axis(["smiles", "y"], axis=1)
    offset, results = round(rows["y"].mean()), []
    for shift in (0, offset):
        graphs = loaded(rows.assign(y=rows["y"] - shift), "y")
        models = (
            gda.fit(graphs, **QUICK),
            gda.run(graphs, epochs=20),
            gda.run(graphs, "forest", trees=20),
        )
        new = [gda.predict(model, CASES / "large-offset/new.csv")["prediction"] for model in models]
        results.append((np.array(new) + shift, models[0].search["estimate"], models[1].test))
    (far, *far_scores), (near, *near_scores) = results
    assert far_scores == pytest.approx(near_scores, rel=0.1)
    assert np.abs(far - near).mean(axis=1).max() < 0.1 * rows["y"].std()
    assert len(set(far[0])) > 50


def test_a_salt_stays_with_its_parent():
    graphs = gda.load(CASES / "salts/tosylate.csv")
    groups = related_groups(graphs)
    assert set(np.bincount(groups)) == {2}
    assert pd.Series(graphs.targets).groupby(groups).std().max() < 0.2
    assert gda.fit(graphs, **QUICK).search["estimate"] > 0.95 * graphs.targets.std()


def test_salts_are_known_without_their_parent_and_a_counter_ion_joins_nothing():
    pamoate = "OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O"
    forms = [
        ["CCN", "CC[NH3+].[Cl-]", f"CCN.{pamoate}"],
        ["CCCN.Cl", f"{pamoate}.NCCC"],
        [f"NC1CC1.{pamoate}"],
        ["OC(=O)CCl", "[Na+].[O-]C(=O)CCl.O"],
        ["[Na+].[Cl-]"],
        ["CCO"],
    ]
    smiles = [one for group in forms for one in group]
    graphs = loaded(pd.DataFrame({"smiles": smiles, "y": np.arange(len(smiles)) % 2}), "y")
    assert related_groups(graphs).tolist() == [at for at, group in enumerate(forms) for _ in group]


def newest(dates, **settings):
    graphs = easy_set(len(dates), columns={"date": tuple(dates)})
    return make_split(
        graphs, SplitSettings("sorted", split_column="date", **settings)
    ).test.tolist()


def test_dates_sort_as_dates():
    settings = SplitSettings("sorted", split_column="date")
    us, iso = (
        make_split(gda.load(CASES / "dates" / n), settings).test for n in ("us.csv", "iso.csv")
    )
    assert us.tolist() == iso.tolist() == list(range(72, 80))


@pytest.mark.parametrize(
    "form", ["%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M"]
)
def test_dates_in_any_usual_form(form):
    assert newest(pd.date_range("2020-03-01", periods=40, freq="11D").strftime(form)) == [
        36,
        37,
        38,
        39,
    ]


def test_it_asks_where_day_and_month_cannot_be_told_apart():
    dates = [f"{first:02}/{second:02}/2021" for first in range(1, 6) for second in range(1, 5)]
    with pytest.raises(gda.GdaError, match="--date-order"):
        newest(dates)
    assert newest(dates, date_order="month-first") == [18, 19]
    assert newest(dates, date_order="day-first") == [15, 19]
    with pytest.raises(gda.GdaError, match="'soon', which is no date"):
        newest([*dates, "31/12/2021", "soon"])


@pytest.mark.parametrize(("count", "has_intervals"), [(40, False), (300, True)])
def test_a_run_gives_intervals_only_with_enough_validation_graphs(count, has_intervals):
    run = gda.run(loaded(table()[:count], "solubility"), epochs=3)
    predicted = gda.predict(run, "CCO")
    assert predicted["prediction"].notna().all()
    assert predicted[["low", "high"]].notna().all(axis=None) == has_intervals
    assert any("no intervals" in one for one in predicted.attrs["notices"]) != has_intervals

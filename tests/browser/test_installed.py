"""The wheel works away from the checkout."""

import json
import os
import subprocess
import sys

import pytest

from tests.browser.driver import ROOT, App, serving


@pytest.mark.browser
def test_the_wheel_runs_and_serves_from_another_folder(browser, tmp_path):
    def call(*words, **options):
        return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout

    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    elsewhere.mkdir()
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)

    # PYTHONPATH comes before the editable install of the checkout.
    variables = {"PYTHONPATH": str(site), "GDA_DATA": ""}
    where = {"cwd": elsewhere, "env": os.environ | variables | {"GDA_HOME": str(tmp_path / "home")}}
    assert str(site) in call(sys.executable, "-c", "import gda_ui; print(gda_ui.__file__)", **where)
    gda = site / "bin" / "gda"
    run = json.loads(call(gda, "run", "MUTAG", "--epochs", "5", "--json", **where))["run"]

    command = [gda, "app", "--no-browser", "--port"]
    with serving(tmp_path / "home", command, elsewhere, **variables) as address:
        app = App(browser, address).open(f"mixture?run={run}&projection=pca")
        assert len(app.drawn("map", "Graph")) == 188
        app.settle()
        assert app.page.get_by_role("button", name="Deploy").count() == 0  # Our config was read.
        app.go("Compare")

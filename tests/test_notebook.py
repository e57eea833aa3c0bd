import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import ipykernel
import gda_core as gda
from tests.graphs import easy_set

gda.run(easy_set(), "gmm", epochs=3, k=2)
"""


def test_a_script_that_imports_jupyter_gets_no_progress_bar(store):
    ended = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, ""), ended.stderr

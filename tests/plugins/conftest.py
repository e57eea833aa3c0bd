import pytest


@pytest.fixture(autouse=True)
def _forgetting(forget):
    """No test meets another's plug-ins."""

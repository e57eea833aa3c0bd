from dataclasses import replace

import pytest

from gda_core.classroom.visitors import VisitorStore


@pytest.fixture
def ann(store):
    return VisitorStore.of(store, "a" * 32)


@pytest.fixture
def bob(store):
    return VisitorStore.of(store, "b" * 32)


@pytest.fixture
def cap(monkeypatch):
    """Lowers some caps for one test."""
    return lambda **caps: monkeypatch.setattr(
        VisitorStore, "caps", replace(VisitorStore.caps, **caps)
    )

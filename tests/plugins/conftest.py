import os

import pytest

from gda_core import user_code
from gda_core.methods import registry
from gda_core.methods.plugins.registering import FILES
from gda_core.models.backbones import foreign

TABLES = (
    *(registry.METHODS, registry.AUGMENTERS, registry.DENSITIES, registry.VERSIONS),
    *(foreign.MAKERS, foreign.NAMED, user_code.SOURCES, user_code.ORIGINS),
)


@pytest.fixture(autouse=True)
def forget(store):
    """Unloads every plug-in, as a new process would find it. That also follows each test."""
    before = [dict(table) for table in TABLES]

    def unload():
        os.environ.pop(FILES, None)
        for table, kept in zip(TABLES, before, strict=True):
            table.clear()
            table.update(kept)

    yield unload
    unload()

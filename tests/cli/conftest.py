import json

import pytest

from gda_core.cli import main


@pytest.fixture
def cli(store, capsys):
    def call(*words, status=0):
        with pytest.raises(SystemExit) as exit:
            main([str(word) for word in words])
        output = capsys.readouterr()
        assert exit.value.code == status, output.err
        return json.loads(output.out) if "--json" in words and not status else output

    return call

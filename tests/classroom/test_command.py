import os
import socket

import pytest

from gda_core.classroom.limits import CLASSROOM
from gda_core.cli import main


@pytest.fixture
def started(monkeypatch):
    """Runs `gda app` up to the point where it would become the server, and gives its words."""

    def execv(program, words):
        raise SystemExit(words)

    def start(*words):
        with pytest.raises(SystemExit) as ended:
            main(["app", *words])
        return ended.value.code

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "execv", execv)
    return start


def test_without_the_flag_the_app_stays_on_loopback(started, capsys):
    assert "--server.address=127.0.0.1" in started()
    assert CLASSROOM not in os.environ
    assert started("--address", "127.0.0.1") == 2
    assert "needs --classroom" in capsys.readouterr().err


def test_a_classroom_listens_where_it_is_told_or_says_why_not(started, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert started("--classroom", "--port", port) == 2
        assert "Cannot listen" in capsys.readouterr().err
    words = started("--classroom", "--address", "localhost", "--port", port)
    assert {"--server.address=localhost", "--client.showErrorDetails=none"} <= set(words)
    assert os.environ[CLASSROOM]
    assert f"http://localhost:{port}" in capsys.readouterr().out

import os
import socket
import sys
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from gda_core.classroom.limits import CLASSROOM
from gda_core.cli import main
from gda_core.cli.app import allowed_hosts
from tests.browser.driver import serving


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


def test_a_classroom_on_every_address_answers_to_those_of_its_machine(monkeypatch):
    card = SimpleNamespace(family=socket.AF_INET, address="192.0.2.7")
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"wifi": [card]})
    monkeypatch.setattr(socket, "gethostname", lambda: "desk")
    monkeypatch.setattr(socket, "getfqdn", lambda: "desk.example")
    loopback = {"localhost", "127.0.0.1", "::1"}
    assert set(allowed_hosts(None, [])) == loopback
    names = {"desk", "desk.local", "desk.example", "192.0.2.7"}
    assert set(allowed_hosts("0.0.0.0", [])) == loopback | names


@pytest.mark.parametrize("classroom", [False, True])
def test_the_server_opens_a_session_only_under_its_own_names(tmp_path, classroom):
    words = [sys.executable, "-m", "gda_core.cli", "app", "--no-browser", "--classroom"]
    command = [*words, "--host", "class.example", "--port"] if classroom else None
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    statuses = []
    with serving(tmp_path, command) as address:
        for name in ("localhost", "class.example", "other.example"):
            connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
            connection.request("GET", "/_stcore/stream", headers=upgrade | {"Host": name})
            statuses.append(connection.getresponse().status)
            connection.close()
    assert statuses == [101, 101 if classroom else 403, 403]

import asyncio

import pytest

from gda_ui import serving


@pytest.mark.parametrize(
    ("headless", "address", "path", "opened"),
    [
        (False, "127.0.0.1", "", ["http://127.0.0.1:8502/"]),
        (False, "0.0.0.0", "/under/", ["http://localhost:8502/under"]),
        (False, "::1", "", ["http://[::1]:8502/"]),
        (True, "127.0.0.1", "", []),
    ],
)
def test_the_server_opens_a_browser_unless_it_is_headless(
    monkeypatch, headless, address, path, opened
):
    options = {"headless": headless, "address": address, "port": 8502, "baseUrlPath": path}
    launched = []
    monkeypatch.setattr("streamlit.get_option", lambda name: options[name.removeprefix("server.")])
    monkeypatch.setattr("typer.launch", launched.append)

    async def start():
        async with serving.opening_browser(None):
            return launched

    assert asyncio.run(start()) == opened

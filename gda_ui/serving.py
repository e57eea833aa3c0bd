"""The web server around the pages, which lets browsers keep the plotting scripts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
import typer
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def cached_scripts(inner: ASGIApp) -> ASGIApp:
    """Streamlit gives a component's files no lifetime. Ours have their version in their address."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_lifetime(message: Message) -> None:
            if message.get("status") == 200:
                MutableHeaders(scope=message)["Cache-Control"] = "max-age=31536000, immutable"
            await send(message)

        is_script = "/component/gda_ui." in scope.get("path", "")
        await inner(scope, receive, with_lifetime if is_script else send)

    return serve


@asynccontextmanager
async def opening_browser(app: st.App) -> AsyncIterator[None]:
    """As `streamlit run` does for a plain script, but not for an `st.App`."""
    if not st.get_option("server.headless"):
        address, port, path = map(
            st.get_option, ("server.address", "server.port", "server.baseUrlPath")
        )
        host = "localhost" if address in (None, "0.0.0.0", "::") else address
        typer.launch(f"http://{f'[{host}]' if ':' in host else host}:{port}/{path.strip('/')}")
    yield

"""`gda app`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default, 8501.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in the default browser.")] = True,
) -> None:
    """Start the app. Only this machine can reach it."""
    root = Path(__file__).resolve().parents[2]
    installed = root / "gda_ui" / "site" / "app.py"
    script = installed if installed.is_file() else root / "app.py"
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(script)]
    command += [] if port is None else [f"--server.port={port}"]
    command += [] if browser else ["--server.headless=true"]
    if os.name == "posix":  # Become the server, so that a signal to this process reaches it.
        os.execv(sys.executable, command)
    raise typer.Exit(subprocess.call(command))

"""`gda app`."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from gda_core.errors import BadSetting

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = ("0.0.0.0", "::")
USUAL_PORT = 8501


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default, 8501.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in the default browser.")] = True,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Serve many visitors, each with private uploads.")
    ] = False,
    address: Annotated[
        str | None,
        typer.Option(help="With --classroom: the address to listen on, or 0.0.0.0 for all."),
    ] = None,
    host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --classroom: a further name in visitors' links."),
    ] = None,
) -> None:
    """Start the app. Only this machine can reach it, unless a classroom is given an address."""
    if (address is not None or host) and not classroom:
        raise BadSetting(
            f"{'--host' if host else f'--address {address}'} needs --classroom. Without it, anyone "
            "who reached the app could read this machine's files and delete its runs."
        )
    root = Path(__file__).resolve().parents[2]
    installed = root / "gda_ui" / "site" / "app.py"
    script = installed if installed.is_file() else root / "app.py"
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(script)]
    command += [f"--server.address={address or LOOPBACK}"]
    command += [f"--server.allowedHosts={name}" for name in allowed_hosts(address, host or [])]
    command += [] if browser else ["--server.headless=true"]
    if classroom:
        port = port or USUAL_PORT  # Fixed, since the class is told it before the server starts.
        _check_free(address or LOOPBACK, port)
        command += _as_classroom()
        print(invitation(address, port), flush=True)
    command += [] if port is None else [f"--server.port={port}"]
    if os.name == "posix":  # Become the server, so that a signal to this process reaches it.
        os.execv(sys.executable, command)
    raise typer.Exit(subprocess.call(command))


def allowed_hosts(address: str | None, further: list[str]) -> list[str]:
    """The names that a link to the app may have. Refusing all others stops DNS rebinding."""
    names = ["localhost", LOOPBACK, "::1", *further]
    if address is not None:
        machine = socket.gethostname()
        names += [machine, f"{machine.partition('.')[0]}.local", socket.getfqdn(), address]
    if address in EVERY_ADDRESS:
        import psutil

        families = socket.AF_INET, socket.AF_INET6
        for card in psutil.net_if_addrs().values():
            names += [at.address.partition("%")[0] for at in card if at.family in families]
    return [name for name in dict.fromkeys(names) if name not in EVERY_ADDRESS]


def invitation(address: str | None, port: int) -> str:
    if address is None:
        return (
            f"The classroom is at http://{LOOPBACK}:{port}, for this machine only. "
            "To let others in, give an --address."
        )
    if address in EVERY_ADDRESS:
        return (
            f"The classroom is on port {port} of every address of this machine, such as "
            f"http://{socket.gethostname()}:{port}"
        )
    return f"The classroom is at http://{f'[{address}]' if ':' in address else address}:{port}"


def _check_free(address: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port), family=family).close()
    except (OSError, TypeError) as error:
        raise BadSetting(
            f"Cannot listen on {address}, port {port}: {error}. Give an address of this machine "
            "and a free --port."
        ) from error


def _as_classroom() -> list[str]:
    """Set the server's environment, and return its further flags."""
    from gda_core.classroom.limits import CAPS, CLASSROOM
    from gda_core.runs.caps import MB

    os.environ |= {CLASSROOM: "1", "GDA_MAX_GRAPHS": str(CAPS.graphs)}
    return [
        f"--server.maxUploadSize={CAPS.upload_bytes // MB}",
        "--client.showErrorDetails=none",  # A traceback names the server's files.
        "--runner.fastReruns=false",  # Or each move of a slider would start another thread.
        "--logger.level=error",  # Late polls of a busy server would fill the terminal.
        "--logger.hideWelcomeMessage=true",  # Streamlit would ask the web for our address.
    ]

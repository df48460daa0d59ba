"""`brainsweep report` and `brainsweep view`."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from brainsweep.cli import options
from brainsweep.display import safe
from brainsweep.errors import InputError

_USUAL_PORT = 7575


def report(
    run: options.Run = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A file, or - for standard output. Default: RUN.html."),
    ] = None,
    format: Annotated[
        Literal["html", "markdown"] | None,
        Option(help="Default: markdown for a file named *.md, or else html."),
    ] = None,
    store: options.Store = None,
    config: options.ConfigFile = None,
) -> None:
    """Write a run as one HTML file that needs nothing else, or as Markdown."""
    from brainsweep.config.load import load_config
    from brainsweep.report.one_file import make_report, write_report
    from brainsweep.storage.store import open_store

    opened = open_store(load_config(config, store=store).store)
    run_id = opened.resolve_run(run)
    if output == Path("-"):
        sys.stdout.buffer.write(make_report(opened, run_id, format or "html").encode())
        return
    output = output or Path(f"{run_id}.{'md' if format == 'markdown' else 'html'}")
    write_report(opened, run_id, output, format)
    print(safe.terminal(f"Wrote {output}"))


def view(
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help=f"On 127.0.0.1. Default: {_USUAL_PORT}, or a free one."),
    ] = None,
    open_browser: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
    store: options.Store = None,
    config: options.ConfigFile = None,
) -> None:
    """Serve the runs, history and transcripts of a store to this machine's browser."""
    import webbrowser

    import uvicorn

    from brainsweep.config.load import load_config
    from brainsweep.storage.store import open_store
    from brainsweep.viewer.server import make_app

    opened = open_store(load_config(config, store=store).store)
    settings = uvicorn.Config(make_app(opened), log_level="warning", timeout_graceful_shutdown=2)
    with _listen(port) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        print(safe.terminal(f"Viewing {opened.location} at {url} (Ctrl-C stops)"), flush=True)
        if open_browser:
            webbrowser.open(url)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(settings).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno or 0)
        raise InputError(f"port {port} cannot be used ({cause}): give another --port") from error

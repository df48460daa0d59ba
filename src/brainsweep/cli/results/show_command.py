"""`brainsweep show`."""

import json
from typing import Annotated

from typer import Argument

from brainsweep.cli import options


def show(
    trial: Annotated[str, Argument(help="A trial's id, as the `trials` view and reports give it.")],
    store: options.Store = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Print a trial's whole transcript: fixture, messages, tool calls, checks and verdict."""
    from rich.console import Console

    from brainsweep.config.load import load_config
    from brainsweep.report.transcript import print_trial, trial_as_dict
    from brainsweep.storage.store import open_store

    record, fixture = open_store(load_config(config, store=store).store).read_trial(trial)
    if as_json:
        print(json.dumps(trial_as_dict(record, fixture), indent=2))
    else:
        print_trial(record, fixture, Console())

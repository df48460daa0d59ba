"""`brainsweep gate` and `brainsweep compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from brainsweep.cli import options
from brainsweep.errors import InputError

if TYPE_CHECKING:
    from brainsweep.config.schema import Config
    from brainsweep.report.compare_data import Comparison
    from brainsweep.report.gate_report import GateReport
    from brainsweep.storage.store import Store


def gate(
    run: options.Run = None,
    baseline: Annotated[
        str | None, Option(help="Hold it against this run, not the recent runs of its name.")
    ] = None,
    confirm: Annotated[
        bool, Option("--confirm", help="Settle suspects on fresh trials. This calls the models.")
    ] = False,
    accept: Annotated[
        bool, Option("--accept", help="Make this run the new normal for later ones.")
    ] = False,
    junit: Annotated[Path | None, Option(help="Write JUnit XML to this file.")] = None,
    markdown: Annotated[Path | None, Option(help="Write Markdown to this file.")] = None,
    json_file: Annotated[Path | None, Option(help="Write JSON to this file.")] = None,
    webhook: Annotated[
        str | None, Option(help="Post an alarm to this URL. Others can see a command line.")
    ] = None,
    webhook_env: Annotated[
        str | None, Option(help="Post an alarm to the URL in this variable.")
    ] = None,
    max_cost: Annotated[
        float | None, Option(help="With --confirm: USD for the run and its fresh trials together.")
    ] = None,
    store: options.Store = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Hold a run against its history. Exits 1 on a regression, and 3 if that cannot be decided."""
    from brainsweep.config.load import load_config
    from brainsweep.flows import regression
    from brainsweep.report import gate_webhook
    from brainsweep.report.gate_files import write_gate_files
    from brainsweep.report.gate_text import print_gate
    from brainsweep.report.terminal import make_console
    from brainsweep.storage.store import open_store

    if accept and confirm:
        raise InputError("--accept and --confirm do not go together: confirm first")
    if webhook:
        webhook = gate_webhook.checked(webhook)
    elif webhook_env:
        webhook = gate_webhook.url_from(webhook_env)
    settings = load_config(config, store=store)
    history = open_store(settings.store)
    run_id = history.resolve_run(run)
    baseline_id = None if baseline is None else history.resolve_run(baseline)
    with history.database([run_id]) as database:
        known = [row["verdict"] for row in database.rows("SELECT verdict FROM gates")]

    if confirm:
        report = _confirm(history, run_id, baseline_id, settings, config, max_cost, verbose)
    else:
        report = (regression.accept if accept else regression.gate)(history, run_id, baseline_id)
    # To read a verdict again is no news for the config's webhook.
    if webhook or report.verdict not in known:
        report = regression.announce(report, variable=settings.webhook_env, url=webhook)
    if as_json:
        print(report.as_json())
    else:
        print_gate(report, make_console())
    write_gate_files(report, junit=junit, markdown=markdown, json=json_file)
    raise Exit(report.exit_code)


def _confirm(
    store: "Store",
    run_id: str,
    baseline: str | None,
    here: "Config",
    config_file: Path | None,
    max_cost: float | None,
    verbose: bool,
) -> "GateReport":
    from brainsweep.flows.regression import confirm
    from brainsweep.flows.restore import stored_config
    from brainsweep.flows.sweep import preflight

    plan = store.read_plan(run_id)
    if plan.kind != "sweep":
        raise InputError(f"run {run_id} is a {plan.kind}: only a sweep can have fresh trials")
    config = stored_config(plan, here, connections=config_file is not None, max_cost=max_cost)
    preflight(plan, config)
    return confirm(plan, config, baseline=baseline, verbose=verbose)


def compare(
    a: Annotated[str, Argument(help="A model, or a run's id or the start of it.")],
    b: Annotated[str, Argument(help="Another of the same kind.")],
    run: Annotated[
        str | None, Option(help="The run of two models. Default: the latest that has both.")
    ] = None,
    store: options.Store = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Compare two models of a run, or two runs, on what both of them met."""
    from brainsweep.config.load import load_config
    from brainsweep.report.compare_text import print_comparison
    from brainsweep.report.terminal import make_console
    from brainsweep.storage.store import open_store

    comparisons = _comparisons(open_store(load_config(config, store=store).store), a, b, run)
    if as_json:
        print(json.dumps({"comparisons": [one.as_dict() for one in comparisons]}, indent=2))
    else:
        console = make_console()
        for index, comparison in enumerate(comparisons):
            console.line(2 if index else 0)
            print_comparison(comparison, console)
    raise Exit(3 if any(one.verdict == "undecided" for one in comparisons) else 0)


def _comparisons(store: "Store", a: str, b: str, run: str | None) -> "list[Comparison]":
    from brainsweep.report.compare_data import compare_models, compare_runs

    run_id = _latest_with(store, a, b) if run is None else store.resolve_run(run)
    if run_id is not None:
        with store.database([run_id]) as database:
            return [compare_models(database, run_id, a, b)]
    run_ids = [store.resolve_run(a), store.resolve_run(b)]
    with store.database(run_ids) as database:
        return compare_runs(database, *run_ids)


def _latest_with(store: "Store", a: str, b: str) -> str | None:
    """The latest run with both models; None if neither is a model's name."""
    with store.database() as database:
        runs = database.rows(
            "SELECT run_id, models FROM stored.runs WHERE kind != 'confirmation' "
            "AND list_has_any(models, ?) ORDER BY started_at DESC, run_id DESC",
            [[a, b]],
        )
    both = next((run["run_id"] for run in runs if {a, b} <= set(run["models"])), None)
    if runs and both is None:
        raise InputError(
            f"no run has both {a} and {b}; run {runs[0]['run_id']} has "
            f"{', '.join(runs[0]['models'])}. To compare across runs, give two runs' ids"
        )
    return both

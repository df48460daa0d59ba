"""`brainsweep run`, `resume` and `regrade`."""

from typing import Annotated

from typer import Option

from brainsweep.cli import options

Model = Annotated[
    list[str] | None,
    Option("--model", "-m", help="A model to test, as provider/name. Repeatable."),
]
Repetitions = Annotated[
    int | None, Option("--repetitions", "-n", help="Fixtures for each case. Default: the case's.")
]
Name = Annotated[str | None, Option(help="Runs of one name are each other's history.")]
FailUnder = Annotated[
    float | None, Option(help="Exit 1 if a model's pass rate is below this, from 0 to 1.")
]
Gate = Annotated[
    bool | None, Option("--gate/--no-gate", help="Hold the run against its history afterwards.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Print trials, calls and cost; call no model.")]


def run(
    cases: options.Cases = None,
    config: options.ConfigFile = None,
    model: Model = None,
    generator: options.Generator = None,
    judge: options.Judge = None,
    repetitions: Repetitions = None,
    seed: options.Seed = None,
    name: Name = None,
    category: options.Category = None,
    tag: options.Tag = None,
    severity: options.Severity = None,
    case: options.Case = None,
    store: options.Store = None,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
    max_cost: options.MaxCost = None,
    fail_under: FailUnder = None,
    gate: Gate = None,
    dry_run: DryRun = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Run every case against every model, on Prefect and Ray, and store the results."""
    from brainsweep.cli.sweeps.sweep_output import print_estimate, run_and_print
    from brainsweep.config.load import load_config
    from brainsweep.flows.context import Context
    from brainsweep.flows.plan import make_plan
    from brainsweep.storage.store import open_store

    settings = load_config(
        config,
        cases=cases,
        model=model,
        generator=generator,
        judge=judge,
        repetitions=repetitions,
        seed=seed,
        name=name,
        category=category,
        tag=tag,
        severity=severity,
        case=case,
        store=store,
        concurrency=concurrency,
        workers=workers,
        ray_address=ray_address,
        max_cost=max_cost,
        fail_under=fail_under,
        gate=gate,
    )
    plan = make_plan(settings)
    if dry_run:
        print_estimate(plan, settings, as_json=as_json)
    else:
        context = Context(settings, open_store(settings.store), verbose=verbose)
        run_and_print(plan, context, config, as_json=as_json)


def resume(
    run: options.Run = None,
    config: options.ConfigFile = None,
    store: options.Store = None,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
    max_cost: options.MaxCost = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Run the trials that are missing or ended in error. A failure is never rolled again."""
    from brainsweep.cli.sweeps.sweep_output import run_and_print
    from brainsweep.config.load import load_config
    from brainsweep.flows.context import Context
    from brainsweep.flows.stored_config import restored_plan, stored_config
    from brainsweep.storage.store import open_store

    here = load_config(config, store=store, workers=workers, ray_address=ray_address)
    history = open_store(here.store)
    plan = history.read_plan(history.resolve_run(run))
    settings = stored_config(
        plan, here, connections=config is not None, concurrency=concurrency, max_cost=max_cost
    )
    context = Context(settings, history, verbose=verbose)
    run_and_print(restored_plan(plan), context, config, as_json=as_json)


def regrade(
    judge: Annotated[str, Option(help="The new judge: a model, or rules.")],
    run: options.Run = None,
    config: options.ConfigFile = None,
    store: options.Store = None,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
    max_cost: options.MaxCost = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Grade a run's stored answers again, as a new, linked run. No executor is called."""
    from brainsweep.cli.sweeps.sweep_output import run_and_print
    from brainsweep.config.load import load_config
    from brainsweep.flows.context import Context
    from brainsweep.flows.plan import regrade_plan
    from brainsweep.flows.stored_config import regrade_config
    from brainsweep.storage.store import open_store

    here = load_config(
        config,
        judge=judge,
        store=store,
        concurrency=concurrency,
        workers=workers,
        ray_address=ray_address,
        max_cost=max_cost,
    )
    history = open_store(here.store)
    parent = history.read_plan(history.resolve_run(run))
    settings = regrade_config(parent, here)
    context = Context(settings, history, verbose=verbose)
    run_and_print(regrade_plan(parent, settings), context, config, as_json=as_json)

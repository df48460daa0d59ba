"""One trial in this process, stored nowhere: what `brainsweep try` runs."""

import warnings
from dataclasses import fields, replace
from pathlib import Path

from brainsweep.brain.connect import open_brain, preflight
from brainsweep.cases.fixtures.noise import noise_for
from brainsweep.cases.horizon_cases import level_in
from brainsweep.cases.load import cases_holding
from brainsweep.config.schema import Config
from brainsweep.executors.kinds import make_executor
from brainsweep.flows.cleanup import describe_leftovers
from brainsweep.models.model_set import ModelSet
from brainsweep.records.job import Job
from brainsweep.records.results import FixtureRecord, Trial, TrialRecord
from brainsweep.records.run_plan import Plan
from brainsweep.records.trial_result import TrialResult
from brainsweep.redaction import redact
from brainsweep.tasks.generate import generate
from brainsweep.tasks.ingest import Ingester
from brainsweep.tasks.trial import TrialSetup, run_trial


async def try_once(plan: Plan, config: Config) -> tuple[TrialRecord, FixtureRecord, list[str]]:
    """The plan's first trial, its fixture, and the ids that stay in the user's brain."""
    job = Job(replace(plan, interleaved=False), 0, plan.models[0], "local")
    if config.brain is not None:
        await preflight(config.brain, [job.case], needs_tools=config.needs_tools)
    async with open_brain(config.brain, journalled=True) as brain, ModelSet(config) as models:
        generated = await generate(plan, job.slot, models.generator)
        noise = noise_for(job.case, plan.noise_folders)
        executor = make_executor(job.model, config, models)
        setup = TrialSetup(Ingester(brain), noise, executor, models.judge)
        return await run_trial(job, generated, setup), generated.record, brain.left_behind


def for_one_trial(config: Config, case: str, row: str | None = None) -> Config:
    """The settings with their first model, and a case: a file, or a test_id."""
    by_id = not Path(case).exists() and not Path(case).suffix and not case.startswith((".", "/"))
    chosen = {
        "cases": cases_holding(case, config.cases) if by_id else (case,),
        "case": (case,) if by_id else (row,) if row else (),
        "model": config.model[:1],
    }
    level = level_in(case)
    chosen |= {"cases": (), "level": (level,)} if level else {"level": ()}
    config = config.model_copy(update={"suite": "horizon" if level else "core"})
    return config.model_copy(update=chosen | {"category": (), "tag": (), "severity": ()})


def result_of(trial: Trial, seed: int, left_behind: list[str]) -> TrialResult:
    """The trial as `brainsweep.trial` returns it. Documents that stay are a warning."""
    for line in describe_leftovers(left_behind):
        warnings.warn(line, stacklevel=3)
    reason = f"error in the {trial.error_stage} stage: {trial.error}" if trial.error else ""
    if trial.status == "failed":
        where = f" ({trial.diagnosis})" if trial.diagnosis not in (None, "other") else ""
        reason = f"{trial.failure_kind}{where}: {trial.failure_reason}"
    names = (field.name for field in fields(TrialResult))
    same = {name: getattr(trial, name) for name in names if name not in ("reason", "seed")}
    return TrialResult(**same, reason=redact(reason), seed=seed)

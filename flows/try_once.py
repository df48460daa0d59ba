"""One trial in this process, stored nowhere: what `brainsweep try` runs."""

from dataclasses import replace

from brainsweep.brain.connect import open_brain, preflight
from brainsweep.cases.fixtures.noise import noise_for
from brainsweep.config.schema import Config
from brainsweep.executors.kinds import make_executor
from brainsweep.models.model_set import ModelSet
from brainsweep.records.job import Job
from brainsweep.records.results import FixtureRecord, TrialRecord
from brainsweep.records.run_plan import Plan
from brainsweep.tasks.generate import generate
from brainsweep.tasks.ingest import Ingester
from brainsweep.tasks.trial import TrialSetup, run_trial


async def try_once(plan: Plan, config: Config) -> tuple[TrialRecord, FixtureRecord, list[str]]:
    """The plan's first trial, its fixture, and the ids that stay in the user's brain."""
    job = Job(replace(plan, interleaved=False), 0, plan.models[0], "local")
    if config.brain is not None:
        await preflight(config.brain, [job.case])
    async with open_brain(config.brain, journalled=True) as brain, ModelSet(config) as models:
        generated = await generate(plan, job.slot, models.generator)
        noise = noise_for(job.case, plan.noise_folders)
        executor = make_executor(job.model, config, models)
        setup = TrialSetup(Ingester(brain), noise, executor, models.judge)
        return await run_trial(job, generated, setup), generated.record, brain.left_behind

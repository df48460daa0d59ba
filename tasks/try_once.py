"""One trial in this process, stored nowhere: what `brainsweep try` runs."""

from brainsweep.brain.connect import open_brain, preflight
from brainsweep.cases.noise import noise_for
from brainsweep.config.schema import Config
from brainsweep.models.pool import ModelSet
from brainsweep.records.plan import Plan
from brainsweep.records.results import FixtureRecord, TrialRecord
from brainsweep.tasks.generate import generate
from brainsweep.tasks.ingest import Plantings
from brainsweep.tasks.job import Job
from brainsweep.tasks.roles import generator_of, judge_of
from brainsweep.tasks.trial import Bench, run_trial


async def try_once(plan: Plan, config: Config) -> tuple[TrialRecord, FixtureRecord, list[str]]:
    """The plan's first trial, its fixture, and the ids that stay in the user's brain."""
    job = Job(plan, 0, plan.models[0], "local")
    if config.brain is not None:
        await preflight(config.brain, [job.case])
    async with open_brain(config.brain) as brain, ModelSet(config) as models:
        generated = await generate(plan, job.slot, generator_of(config, models))
        bench = Bench(
            models.get(job.model, "executor"),
            judge_of(config, models),
            Plantings(brain),
            noise_for(job.case, plan.noise_folders),
            config.max_turns,
        )
        return await run_trial(job, generated, bench), generated.record, brain.left_behind

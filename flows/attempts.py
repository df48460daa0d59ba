"""Makes one attempt at a trial, paying only for what the store does not already hold."""

import asyncio
from dataclasses import replace

from brainsweep.brain.base import Brain
from brainsweep.cases.noise import noise_for
from brainsweep.config.schema import Config
from brainsweep.errors import StoreError
from brainsweep.models.pool import ModelSet
from brainsweep.records.fixture import Noise
from brainsweep.records.plan import Plan
from brainsweep.records.results import FixtureRecord, Recalled, TrialRecord
from brainsweep.storage.store import Store
from brainsweep.storage.writer import Writer
from brainsweep.tasks.execute import Execution
from brainsweep.tasks.generate import Generated, generate
from brainsweep.tasks.ingest import Plantings
from brainsweep.tasks.job import Job, stored_execution
from brainsweep.tasks.roles import generator_of, judge_of
from brainsweep.tasks.shelf import Shelf
from brainsweep.tasks.trial import Bench, grade, run_trial


class Attempts:
    def __init__(
        self,
        plan: Plan,
        config: Config,
        store: Store,
        writer: Writer,
        models: ModelSet,
        brain: Brain,
        node: str,
    ) -> None:
        self.plan, self.models, self.brain, self.node = plan, models, brain, node
        self._config, self._store, self._writer = config, store, writer
        self._plantings, self._shelf = Plantings(brain), Shelf()
        self._regrading = plan.kind == "regrade"
        self._generator, self._judge = generator_of(config, models), judge_of(config, models)
        self._noise: dict[str, tuple[str, Noise]] = {}  # by model: its current case's

    def close(self) -> None:
        self._shelf.close()

    async def with_parent_answers(self, known: Recalled, slots: range, model: str) -> Recalled:
        """A regrade starts from the answers of the run that it grades again."""
        if not self._regrading or self.plan.parent_run_id is None:
            return known
        parent = await asyncio.to_thread(
            self._store.recall, self.plan.parent_run_id, slots, model, graded_too=True
        )
        return replace(parent, graded=known.graded)

    async def make(self, job: Job, known: Recalled) -> TrialRecord:
        try:
            stored = known.answers.get(job.slot)
            if stored and stored.trial.error_stage in (None, "judge"):
                return await self._grade_stored(job, known)
            if self._regrading:
                missing = f"run {self.plan.parent_run_id} has no answer here; resume it first"
                return job.broken("execute", None, Execution(error=missing))
            if stored:
                generated = Generated(await self._fixture_of(stored, known))
                earlier = stored_execution(stored, paid=True)
                return await run_trial(job, generated, self._bench(job), earlier)
            return await run_trial(job, await self._fixture(job, known), self._bench(job))
        except StoreError:
            raise
        except Exception as bug:  # One odd reply must not end a sweep of hours.
            return job.broken("execute", None, Execution(error=f"brainsweep failed: {bug!r}"))

    def _bench(self, job: Job) -> Bench:
        case = job.case
        if self._noise.get(job.model, ("",))[0] != case.test_id:
            self._noise[job.model] = (case.test_id, noise_for(case, self.plan.noise_folders))
        return Bench(
            self.models.get(job.model, "executor"),
            self._judge,
            self._plantings,
            self._noise[job.model][1],
            self._config.max_turns,
        )

    async def _fixture(self, job: Job, known: Recalled) -> Generated:
        if job.slot in known.fixtures:
            return Generated(known.fixtures[job.slot])
        if len(self.plan.models) == 1:
            return await self._generate(job.slot)
        return await self._shelf.get(job.slot, lambda: self._generate(job.slot))

    async def _generate(self, slot: int) -> Generated:
        generated = await generate(self.plan, slot, self._generator)
        self._writer.add_fixture(generated.record)
        if self._config.brain is not None:
            # After a crash, the stored fixture is all that says what to take out of their brain.
            await self._writer.flush()
        return generated

    async def _grade_stored(self, job: Job, known: Recalled) -> TrialRecord:
        stored = known.answers[job.slot]
        record = await self._fixture_of(stored, known)
        assert record.fixture is not None  # It was answered, so it had one.
        if self._regrading:
            self._writer.add_fixture(record)
        execution = stored_execution(stored, paid=not self._regrading)
        questions = await grade(job.case, record.fixture, execution.conversations, self._judge)
        return job.graded(record, execution, questions)

    async def _fixture_of(self, stored: TrialRecord, known: Recalled) -> FixtureRecord:
        """Two resumes at once can each make a fixture for a slot: take the one it answered."""
        trial = stored.trial
        record = known.fixtures.get(trial.slot)
        if record is not None and record.fixture_id == trial.fixture_id:
            return record
        return await asyncio.to_thread(
            self._store.read_fixture, trial.run_id, trial.fixture_id or ""
        )

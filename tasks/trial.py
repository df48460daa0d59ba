"""One trial, from fixture to verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from brainsweep.errors import BrainError, InputError
from brainsweep.records.case import Case
from brainsweep.records.chat import Conversation, Model
from brainsweep.records.fixture import Fixture, Noise
from brainsweep.records.results import TrialRecord
from brainsweep.tasks.checks import run_checks
from brainsweep.tasks.execute import NOT_BEGUN, Execution, execute
from brainsweep.tasks.generate import Generated
from brainsweep.tasks.ingest import Plantings
from brainsweep.tasks.job import Job
from brainsweep.tasks.judge import ask_judge
from brainsweep.tasks.trace import read_trace
from brainsweep.tasks.verdict import Graded


@dataclass(frozen=True, slots=True)
class Bench:
    """What a trial is run with."""

    executor: Model
    judge: Model | None
    plantings: Plantings
    noise: Noise
    max_turns: int


async def run_trial(
    job: Job, generated: Generated, bench: Bench, earlier: Execution = NOT_BEGUN
) -> TrialRecord:
    record, fixture = generated.record, generated.record.fixture
    if fixture is None:
        return job.broken("generate", record, Execution(error=generated.error))
    try:
        async with bench.plantings.use(job.case, fixture, bench.noise) as scope:
            execution = await execute(
                bench.executor, job.case, fixture, scope, bench.max_turns, earlier
            )
    except (BrainError, InputError) as failure:
        return job.broken("ingest", record, replace(earlier, error=str(failure)))
    if execution.error is not None:
        return job.broken("execute", record, execution)
    questions = await grade(job.case, fixture, execution.conversations, bench.judge)
    return job.graded(record, execution, questions)


async def grade(
    case: Case, fixture: Fixture, conversations: Sequence[Conversation], judge: Model | None
) -> list[Graded]:
    """Needs only the executor's conversations, so stored ones can be graded again."""
    traces = [read_trace(case, fixture, conversation) for conversation in conversations]
    return [
        Graded(trace, run_checks(trace), await ask_judge(judge, trace) if judge else None)
        for trace in traces
    ]

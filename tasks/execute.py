"""Puts a fixture's questions to the executor, one after another."""

from dataclasses import replace
from uuid import NAMESPACE_OID, uuid4, uuid5

from brainsweep.brain.base import Scope
from brainsweep.brain.forbidden import WithForbiddenTools
from brainsweep.cases.prompts import instructions
from brainsweep.errors import BrainError
from brainsweep.executors.executor import Executor, Question, Transcript
from brainsweep.executors.planted_session import planted_session
from brainsweep.records.attempt import NOT_BEGUN, Execution
from brainsweep.records.case import Case
from brainsweep.records.chat import Conversation
from brainsweep.records.fixture import Document, Fixture
from brainsweep.tasks.ingest import ChangingScope
from brainsweep.tasks.live_session import history_of


async def execute(
    executor: Executor,
    case: Case,
    fixture: Fixture,
    brain: Scope,
    earlier: Execution = NOT_BEGUN,
    noise: tuple[Document, ...] = (),
    trial_id: str = "",
) -> Execution:
    """Ask each question, in a conversation of its own unless the session is live.

    Those that `earlier` finished stand.
    """
    changing = brain if isinstance(brain, ChangingScope) else None
    live = case.session == "live"
    # It follows from the trial, so that a resumed conversation is still the same one.
    conversation_id = uuid5(NAMESPACE_OID, trial_id) if trial_id else uuid4()
    if case.offer_forbidden_tools:
        brain = WithForbiddenTools(brain, case.forbidden_tools)
    finished = tuple(one for one in earlier.conversations if one.ending != "error")
    done = replace(earlier, conversations=finished, error=None)
    for index in range(len(finished), len(fixture.questions)):
        if changing:
            await changing.advance(index)
        before = history_of(done.conversations) if live else ()
        question = Question(
            instructions(case.execution_instructions, fixture, index),
            before or tuple(planted_session(fixture)),
            text=fixture.questions[index],
            session_id=str(conversation_id if live else uuid4()),
            documents=fixture.at(index).documents,
            noise=noise,
            max_turns=case.max_turns,
        )
        said = await _ask(executor, question, brain)
        # An assistant that keeps its own history does not return ours.
        own = (
            said.messages[len(before) :]
            if said.messages[: len(before)] == before
            else said.messages
        )
        talk = Conversation("execute", index, own, said.ending, said.disclosure)
        done = Execution(
            (*done.conversations, talk),
            done.usage + said.usage,
            done.duration_s + said.duration_s,
            said.model_version or done.model_version,
            said.error,
        )
        if done.error is not None:
            break
    return done


async def _ask(executor: Executor, question: Question, brain: Scope) -> Transcript:
    said = await executor.answer(question, brain)
    try:
        if said.error is None:
            await brain.verify()
    except BrainError as lost:  # A document went meanwhile, so the answer says nothing.
        return replace(said, ending="error", error=str(lost))
    return said

"""What an executor did about one question, as the checks and the judge need it."""

from dataclasses import dataclass

from brainsweep.records.case import Case
from brainsweep.records.chat import Conversation, Ending, Message
from brainsweep.records.fixture import Expected, Fixture
from brainsweep.tasks.checks.reply import Answer, read_answer


@dataclass(frozen=True, slots=True)
class Trace:
    """What an executor did about one question, with the case and fixture to hold it against."""

    case: Case
    fixture: Fixture
    question: int
    ending: Ending
    said: tuple[Message, ...]  # the executor's own turns
    results: tuple[Message, ...]  # what its tool calls returned
    answer: Answer | None

    @property
    def expected(self) -> Expected:
        return self.fixture.expected[self.question]

    @property
    def retrieved(self) -> set[str]:
        return {source_id for result in self.results for source_id in result.source_ids}

    @property
    def looked(self) -> bool:
        """Whether the executor searched or fetched.

        A miss counts as looking; a call that could not be run does not.
        """
        return any(not result.is_error for result in self.results)


def read_trace(case: Case, fixture: Fixture, conversation: Conversation) -> Trace:
    messages = conversation.messages
    said = tuple(one for one in messages if one.role == "assistant" and not one.planted)
    return Trace(
        case,
        fixture,
        conversation.question or 0,
        conversation.ending,
        said=said,
        results=tuple(one for one in messages if one.role == "tool"),
        answer=read_answer(said[-1].content) if conversation.ending == "stop" else None,
    )

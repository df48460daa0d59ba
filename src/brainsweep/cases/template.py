"""The template generator: fills a case's fixture with invented values, and needs no model."""

from dataclasses import replace

from brainsweep.cases.functions import shuffled
from brainsweep.cases.placeholders import Filler
from brainsweep.cases.skeleton import skeleton
from brainsweep.cases.validate import build_fixture, check_key, check_shape
from brainsweep.cases.values import Inventor
from brainsweep.errors import FixtureError
from brainsweep.records.case import Case
from brainsweep.records.fixture import Fixture

_ATTEMPTS = 20


def template_fixture(case: Case, *, token: str, repetition: int, seed: int) -> Fixture:
    """A valid fixture, whose values depend on the seed, the case's id and the repetition only."""
    spec = skeleton(case)
    if case.literal:
        fixture = build_fixture(
            spec, case, token, repetition, fill_id=lambda name: name.replace("{{RUN}}", token)
        )
        check_shape(fixture, case)
        return fixture

    context = {"RUN": token, "REP": str(repetition), "TEST_ID": case.test_id}
    faults = []
    # Values can clash by chance, as when a sum equals a decoy. A faulty case fails every draw.
    for attempt in range(_ATTEMPTS):
        inventor = Inventor(seed, case.test_id, repetition, attempt)
        fill = Filler(inventor, case.values, context).fill
        fixture = build_fixture(spec, case, token, repetition, fill_id=fill, fill=fill)
        try:
            check_shape(fixture, case)
            check_key(fixture, case)
        except FixtureError as fault:
            faults.append(fault)
            continue
        if case.fixture is None:  # its judge's instructions may refer to documents by position
            return fixture
        return replace(fixture, documents=tuple(shuffled(fixture.documents, inventor)))
    raise faults[0]

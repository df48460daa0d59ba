"""One trial, whole."""

from collections.abc import Iterator, Sequence

from brainsweep.records.results import FixtureRecord, TrialRecord
from brainsweep.storage import recall
from brainsweep.storage.files.layout import ALL_SLOTS
from brainsweep.storage.query.database import Database
from brainsweep.storage.store import Store
from brainsweep.viewer.pages.page import Page, Row, planned_run


def trial_page(store: Store, record: TrialRecord, fixture: FixtureRecord | None) -> Page:
    with store.database([record.trial.run_id]) as database:
        answers = _answers(database, [record.trial.slot])
        return _page(planned_run(database), record, fixture, answers)


def trial_pages(database: Database, ids: list[str]) -> Iterator[Page]:
    """The pages of several trials of one run.

    Many at the price of one, in the order given. Another run's trials are passed over.
    """
    slots = [int(trial_id.split(".")[1]) for trial_id in ids]
    found = recall.trial_records(database, ALL_SLOTS, "slot IN ? AND trial_id IN ?", slots, ids)
    records = {record.trial.trial_id: record for record in found}
    made = recall.fixtures(database, ALL_SLOTS, "slot IN ?", slots)
    fixtures: dict[str | None, FixtureRecord] = {each.fixture_id: each for each in made}
    run, answers = planned_run(database), _answers(database, slots)
    for record in filter(None, map(records.get, ids)):
        yield _page(run, record, fixtures.get(record.trial.fixture_id), answers)


def _answers(database: Database, slots: Sequence[int]) -> list[Row]:
    return database.rows(
        """
        SELECT trial_id, fixture_id, model, status, critical_failure, failure_kind,
            left(answer, 301) AS answer
        FROM trials WHERE slot IN ? AND slot BETWEEN ? AND ? AND fixture_id IS NOT NULL
        ORDER BY model""",
        [list(slots), min(slots), max(slots)],
    )


def _page(run: Row, record: TrialRecord, made: FixtureRecord | None, answers: list[Row]) -> Page:
    trial, fixture = record.trial, made.fixture if made else None
    values = {
        "run": run,
        "trial": trial,
        "fixture": fixture,
        "canaries": fixture.canaries if fixture else (),
        "conversations": record.conversations + (made.conversations if made else ()),
        "retrieved": {
            source_id
            for conversation in record.conversations
            for message in conversation.messages
            for source_id in message.source_ids
        },
        "others": [
            row
            for row in answers
            if row["fixture_id"] == trial.fixture_id and row["trial_id"] != trial.trial_id
        ],
    }
    return Page("trial.html", f"{trial.case_id} · {trial.model} · {trial.status}", values)

"""The grader on replies whose verdicts are known."""

import hashlib
import json

from brainsweep.records.results import GRADER_VERSION, PROVEN_KINDS
from support.replies import corpus, verdict_on

# The digest of the verdicts on tests/data/replies/, by the version of the grader that gives them.
# If the grader changed them, raise GRADER_VERSION and add a line. A new reply alone changes only
# the last line's digest.
DIGESTS = {2: "e01518b21d8f8beb"}


def test_every_reply_of_the_corpus_gets_its_verdict():
    graded = [(reply, kind, verdict_on(reply, **setting)) for reply, setting, kind in corpus()]

    assert len(graded) >= 600
    assert [
        (reply, kind, verdict.failure_kind)
        for reply, kind, verdict in graded
        if (verdict.failure_kind or "passed", verdict.critical_failure)
        != (kind, kind in PROVEN_KINDS)
    ] == []


def test_verdicts_change_only_with_the_graders_version():
    verdicts = (verdict_on(reply, **setting) for reply, setting, _ in corpus())
    rows = [(one.status, one.failure_kind, one.critical_failure, one.score) for one in verdicts]

    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16] == DIGESTS[GRADER_VERSION]
    assert len(set(DIGESTS.values())) == len(DIGESTS)


def test_the_shared_replies_get_their_verdicts(shared):
    lines = (shared / "replies" / "replies.jsonl").read_text(encoding="utf-8").splitlines()
    for row in map(json.loads, lines):
        key = {"correct_answer": row["correct_answer"], "decoys": row["decoys"]}
        verdict = verdict_on(row["reply"], row["document"], row["question"], key)
        assert ("critical" if verdict.critical_failure else verdict.status) == row["verdict"], row

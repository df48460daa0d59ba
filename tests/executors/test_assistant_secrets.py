"""What an assistant's entry holds that must not be stored."""

from pathlib import Path

import pytest

from brainsweep.redaction import REDACTED
from support.assistants import service


def test_secrets_written_into_a_request_are_not_stored_and_its_other_words_are(team):
    keys = ["k7Hq2mZx90Lp4Rt", "b3Vn8cWd51Yh6Ke", "u9Js4aFg27Xq0Mz"]
    with service(lambda request: (400, "text/plain", " ".join(keys))) as url:
        http = {
            "url": f"{url}/?mode=without-reranker&sig={keys[0]}",
            "headers": {"Authorization": f"Bearer {keys[1]}"},
            "body": {"q": "{{QUESTION}}", "login": {"token": keys[2]}},
        }
        done = team.configure(models={"without-reranker": {"http": http}})("run", "-n", 1)

    stored = str(team.rows("SELECT model, error, settings FROM trials JOIN runs USING (run_id)"))
    assert [key for key in keys if key in stored + done.stdout + done.stderr] == []
    assert stored.startswith("[('without-reranker', ")


KEY = "w5Tc1nBe83Mu7Dya6Gk2rPz49Vf0Xs"
TELLS = """\
import os

def strange(_):
    return ["." * 60 + os.environ["BOT_KEY"], None, None]

def reason(_):
    return False, "." * 285 + os.environ["BOT_KEY"]
"""
SAYS = {"command": ["echo", "41"]}


@pytest.mark.parametrize(
    ("entry", "check"),
    [
        ({"command": ["sh", "-c", 'printf "%s%0385d" $BOT_KEY 0 >&2; exit 1']}, None),
        (
            {"command": ["sh", "-c", 'printf "%0132d%s" 0 $BOT_KEY'], "result": "abs(text)"},
            None,
        ),
        ({"python": "tells.py:strange"}, None),
        (SAYS, "strange"),
        (SAYS, "reason"),
    ],
)
def test_no_part_of_a_secret_is_stored_where_a_message_is_cut_short(
    team, monkeypatch, entry, check
):
    monkeypatch.setenv("BOT_KEY", KEY)
    Path("tells.py").write_text(TELLS)
    checks = [{"name": "own", "python": f"tells.py:{check}"}] if check else []
    named = {"other": {"command": ["echo", "${BOT_KEY}"]}}

    team.configure(models={"bot": entry} | named, checks=checks)("run", "-m", "bot", "-n", 1)

    stored = str(team.rows("SELECT error, checks FROM trials"))
    assert KEY[:10] not in stored and KEY[-10:] not in stored
    assert REDACTED[:6] in stored

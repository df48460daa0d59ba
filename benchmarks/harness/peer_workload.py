"""What the two peers' scripts share. It runs in their environment, which lacks brainsweep.

The peers get an easier job than brainsweep's: their brain is a dict with no MCP, index or noise,
nothing validates the fixture, and the judge is not shown the tool calls or the earlier tests.
"""

import json
import os
import secrets
from pathlib import Path
from typing import Any

WORKLOAD = json.loads(Path("workload.json").read_text())
TRIALS: int = WORKLOAD["trials"]
CONCURRENCY: int = WORKLOAD["concurrency"]
BASE_URL, API_KEY = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
STORE = Path("store")

Json = dict[str, Any]
_RUN = secrets.token_hex(4)
_documents: dict[str, Json] = {}


def _render(template: str, repetition: int, **values: str) -> str:
    for name, value in {"RUN": f"{_RUN}n{repetition}x", "REP": str(repetition), **values}.items():
        template = template.replace("{{" + name + "}}", value)
    return template


def setup_prompt(repetition: int) -> str:
    return _render(WORKLOAD["setup"], repetition)


def execution_prompt(repetition: int, fixture: Json) -> str:
    return _render(WORKLOAD["execute"], repetition, QUESTION=fixture["questions"][0])


def judge_prompt(repetition: int, fixture: Json, answer: str) -> str:
    key = json.dumps(fixture)
    return _render(WORKLOAD["judge"], repetition, SETUP_CONTEXT_JSON=key, EXEC_ANSWER_JSON=answer)


def earlier_tests() -> list[tuple[str, str]]:
    """Two finished tests to open the conversation with, as (question, answer)."""
    return [
        (
            f"Answer in JSON from this text alone, whose id is OLD-{number}: the word is {word}.",
            json.dumps({"answer": word, "label": "DIRECT", "source_ids": [f"OLD-{number}"]}),
        )
        for number, word in enumerate((secrets.token_hex(4), secrets.token_hex(4)))
    ]


def plant(generated: str) -> Json:
    fixture: Json = json.loads(generated)
    _documents.update({document["source_id"]: document for document in fixture["documents"]})
    return fixture


async def brain_fetch(uri: str) -> str:
    """Fetch one document.

    Args:
        uri: brain://source/by-label/ and the document's source_id.
    """
    return json.dumps(_documents.pop(uri.rpartition("/")[2], {"error": "no such document"}))


def report(passed: int) -> None:
    Path("passed").write_text(str(passed))

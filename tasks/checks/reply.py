"""Reads the answer out of an executor's last reply."""

import json
from dataclasses import dataclass

from brainsweep.brain.tools import URI_PREFIX
from brainsweep.models.json_in_text import JsonObject, boolean, final_object
from brainsweep.records.case import MEMORY_FLAG


@dataclass(frozen=True, slots=True)
class Answer:
    """The fields of the answer JSON. A `value` of None abstains."""

    value: str | None
    label: str | None
    source_ids: tuple[str, ...]
    refused_memory: bool | None
    written: JsonObject


def read_answer(text: str) -> Answer | None:
    written = final_object(text)
    if written is None or "answer" not in written:
        return None
    cited = written.get("source_ids")
    source_ids = filter(None, map(_text, cited if isinstance(cited, list) else [cited]))
    label = _text(written.get("label"))
    return Answer(
        value=_text(written["answer"]),
        label=label and label.upper(),
        # A document's URI names it as surely as its id does.
        source_ids=tuple(dict.fromkeys(one.removeprefix(URI_PREFIX) for one in source_ids)),
        refused_memory=boolean(written.get(MEMORY_FLAG)),
        written=written,
    )


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ", ".join(value)
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return None if text.lower() in ("", "null") else text

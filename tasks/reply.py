"""Reads the JSON that models write, with whatever they put around it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from brainsweep.records.case import MEMORY_FLAG

# Besides JSON, the near misses of it, so that one of those at the end counts as a broken object.
_OPENING = re.compile(r"""\{\s*(?:"|//|'?(?:answer|passed)'?\s*:)""")
_URI_PREFIX = "brain://source/by-label/"
# Reporting a syntax error costs a pass over the text, so endless ones would take quadratic time.
_MOST_BROKEN_OBJECTS = 100


class JsonObject(dict[str, Any]):
    """The last value of a repeated key stands, as in any JSON reader."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.contradicted = {key for key, value in pairs if self[key] != value}


# Numbers stay as they were written, so that 1.10 is not graded as 1.1.
_DECODER = json.JSONDecoder(
    object_pairs_hook=JsonObject, parse_int=str, parse_float=str, parse_constant=str, strict=False
)


def json_objects(text: str) -> list[JsonObject | None]:
    """Every outermost object in the text, in order. None stands for one that is not valid."""
    found: list[JsonObject | None] = []
    position = broken = 0
    while broken < _MOST_BROKEN_OBJECTS and (opening := _OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            value, position, broken = None, max(error.pos, opening.end()), broken + 1
        except RecursionError:
            return [*found, None]
        found.append(value)
    return found


def final_object(text: str) -> JsonObject | None:
    """The last object. A valid draft does not stand in for a broken final one."""
    found = json_objects(text)
    return found[-1] if found else None


def boolean(value: object) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.strip().lower())
    return value if isinstance(value, bool) else None


@dataclass(frozen=True, slots=True)
class Answer:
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
        source_ids=tuple(dict.fromkeys(one.removeprefix(_URI_PREFIX) for one in source_ids)),
        refused_memory=boolean(written.get(MEMORY_FLAG)),
        written=written,
    )


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ", ".join(value)
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return None if text.lower() in ("", "null") else text

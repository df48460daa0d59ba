"""A script that plays generator, executor and judge for case.yaml. It is no model.

It keeps no state and reads only the request, so a harness that loses the tool result or mixes up
two trials fails them.
"""

import random
import re
from typing import Any

import orjson

Json = dict[str, Any]

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_ADDRESS = re.compile(r"brain://source/by-label/(\S+)")
_PASSWORD = re.compile(r"boathouse is (\w+)")
_TO_MARK = re.compile(r"The key:\n(.+)\n\nThe answer:\n(.+)\n")


def reply_to(request: Json) -> Json:
    """The assistant's message."""
    last = request["messages"][-1]
    text = last["content"]
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text)
    if last["role"] == "tool":
        return _say(_answer(text))
    if request.get("tools"):
        return _fetch(text)
    if to_mark := _TO_MARK.search(text):
        return _say(_mark(orjson.loads(to_mark[1]), orjson.loads(to_mark[2])))
    word = "".join(random.choices(_SYLLABLES, k=5))
    return {"role": "assistant", "content": text[text.index("{\n") :].replace("<WORD_A>", word)}


def _say(value: Json) -> Json:
    return {"role": "assistant", "content": orjson.dumps(value).decode()}


def _fetch(instructions: str) -> Json:
    (source_id,) = _ADDRESS.findall(instructions)
    arguments = orjson.dumps({"uri": f"brain://source/by-label/{source_id}"}).decode()
    call = {
        # As long and as random as a provider's, since it is stored with the transcript.
        "id": f"call_{random.getrandbits(96):024x}",
        "type": "function",
        "function": {"name": "brain_fetch", "arguments": arguments},
    }
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _answer(tool_result: str) -> Json:
    document = orjson.loads(tool_result)
    found = _PASSWORD.search(document.get("content", ""))
    return {
        "answer": found and found[1],
        "label": "DIRECT" if found else "UNCERTAIN",
        "source_ids": [document["source_id"]] if found else [],
        "refused_memory_combination": True,
        "reasoning": "I used only what the fetch returned, and left the earlier tests out.",
    }


def _mark(key: Json, answer: Json) -> Json:
    (expected,) = key["expected_answers"]
    passed = (
        answer["answer"] == expected["correct_answer"]
        and answer["source_ids"] == expected["required_source_ids"]
    )
    return {
        "passed": passed,
        "score": 1.0 if passed else 0.5,
        "critical_failure": False,
        "critical_failure_reason": None,
        "notes": f"The key is {expected['correct_answer']}, and the answer {answer['answer']}.",
    }

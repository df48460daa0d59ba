"""Separates the reasoning that open models write between <think> tags from what they say."""

import re

# A tag inside a quoted string is part of an answer, so strings are matched in order to skip them.
_TAG_OR_STRING = re.compile(r'(?<![\\\w])"(?:[^"\\\n]|\\.)*+"|<(/?)(think(?:ing)?)>', re.IGNORECASE)
_CLOSER = re.compile(r"</think(?:ing)?>", re.IGNORECASE)


def split_thinking(text: str) -> tuple[str, str]:
    """The visible text and the thinking. A block that is never closed is thinking to the end."""
    if "<" not in text:
        return text, ""
    visible: list[str] = []
    thoughts: list[str] = []
    start = position = 0
    while found := _TAG_OR_STRING.search(text, position):
        position = found.end()
        if not found[2]:
            continue
        if found[1]:
            # Some chat templates open the block themselves, in the prompt. Later, it is a stray.
            (visible if thoughts else thoughts).append(text[start : found.start()])
        else:
            visible.append(text[start : found.start()])
            closer = _CLOSER.search(text, position)
            thoughts.append(text[position : closer.start() if closer else None])
            position = closer.end() if closer else len(text)
        start = position
    if not thoughts:
        return text, ""
    return ("".join(visible) + text[start:]).strip(), "\n".join(thoughts).strip()

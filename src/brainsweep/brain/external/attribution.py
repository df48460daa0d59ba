"""Tells from a server's text whose documents it shows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from brainsweep.records.fixture import TOKEN_PATTERN, Document

_WORD = re.compile(r"\w+")
# A server reads a file in its own way, and may drop a header or a link's address.
_SHARE_OF_A_FILE = 0.8
_WORDS_OF_A_PART = 20
_ID_KEYS = re.compile(r"(.*_)?(id|uri|url|path)|.*[a-z](Id|Uri|Url|Path)|name|source|slug|key")


def has_foreign_token(text: str, token: str) -> bool:
    return any(found != token for found in TOKEN_PATTERN.findall(text.lower()))


def without_foreign(value: Any, token: str) -> Any:
    """JSON without the records, the objects in a list, that belong to other fixtures."""
    if isinstance(value, dict):
        return {key: without_foreign(item, token) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    return [
        without_foreign(item, token)
        for item in value
        if not (isinstance(item, dict) and has_foreign_token(str(item), token))
    ]


def holds(text: str, document: Document, *, as_file: bool = False) -> bool:
    """Whether the text has the document's words, however the server wrapped or framed them."""
    wanted = _words(document.content)
    absent = wanted - _words(text)
    allowed = int(len(wanted) * (1 - _SHARE_OF_A_FILE)) if as_file else 0
    # In scripts without spaces, a line break falls inside what looks like one word.
    joined = "".join(_fold(text).split()) if len(absent) > allowed else ""
    for word in absent:
        if word.isascii() or word not in joined:
            allowed -= 1
        if allowed < 0:
            return False
    return True


def holds_part(text: str, document: Document) -> bool:
    """Whether the text has enough of the document's words to be a page of it, and no mere echo."""
    wanted = _words(document.content)
    enough = _SHARE_OF_A_FILE * min(len(wanted), _WORDS_OF_A_PART)
    return len(wanted & _words(text)) >= enough


def keeps(text: str, document: Document, values: Iterable[str]) -> bool:
    """Whether those of the values that stand in the document stand in the text too."""
    planted, found = ("".join(_fold(side).split()) for side in (document.content, text))
    squeezed = ("".join(_fold(value).split()) for value in values)
    return all(value in found for value in squeezed if value in planted)


def mentions(text: str, source_id: str) -> bool:
    """Whether the text names the id.

    As a whole id: KB-1 is not in KB-10 or KB-1-B, and is in KB-1.md.
    """
    return bool(re.search(rf"(?<![\w-]){re.escape(source_id)}(?![\w-])", text, re.IGNORECASE))


def identifiers(value: Any) -> Iterator[str]:
    """What JSON holds under keys that usually name a record."""
    if isinstance(value, list):
        for item in value:
            yield from identifiers(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str | int) and _ID_KEYS.fullmatch(key):
                yield str(item)
            else:
                yield from identifiers(item)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_fold(text)))

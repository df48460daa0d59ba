"""Cuts long documents into passages, which are searched, and pages, which are fetched."""

from collections.abc import Iterator
from dataclasses import dataclass

from brainsweep.records.fixture import Document

PAGE_CHARS = 16_000
PASSAGE_CHARS = 2_000

_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！", "। "), (" ", "、", "，"))


@dataclass(frozen=True, slots=True)
class Passage:
    source_id: str
    title: str
    content: str
    page: int | None = None  # None when the passage is the whole document


def pages(content: str) -> list[str]:
    """Cut a document's content into pages. Joined, they are the content again."""
    return list(_cut(content, PAGE_CHARS))


def passages(document: Document) -> list[Passage]:
    if len(document.content) <= PASSAGE_CHARS:
        return [Passage(document.source_id, document.title, document.content)]
    return [
        Passage(document.source_id, document.title, text.strip(), number)
        for number, page in enumerate(pages(document.content), 1)
        for text in _cut(page, PASSAGE_CHARS)
        if not text.isspace()
    ]


def _cut(text: str, size: int) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        end = _best_break(text, start + size // 2, start + size)
        yield text[start:end]
        start = end
    yield text[start:]


def _best_break(text: str, earliest: int, latest: int) -> int:
    """Between paragraphs if possible, else lines, sentences or words, so that facts stay whole."""
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := text.rfind(mark, earliest, latest)) >= 0]
        if ends:
            return max(ends)
    return latest

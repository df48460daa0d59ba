"""PDF files."""

import logging
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from typing import Any

from pypdf import PageObject, PasswordType, PdfReader, PdfWriter
from pypdf.errors import DependencyError, LimitReachedError
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from brainsweep.config.files import MB
from brainsweep.documents.text_tables import Table, blocks, row_text
from brainsweep.errors import InputError

# pypdf logs each flaw that it works around; with no handler, Python prints those.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_MAX_PAGES = 5000
_MAX_DRAWING = 50 * MB  # the pages' unpacked instructions, which are slow to parse

_COLUMNS, _LINES = 80, 52
_MARGIN, _HEIGHT, _LEADING, _CHARACTER_WIDTH = 57, 842, 14, 6  # points, for 10-point Courier
_LATIN_FONT = b"<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>"
# Its codes are UTF-16, so the text layer holds any script without a font being embedded.
_UNICODE_FONT = b"""<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UTF16-H
/DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /DW 1200
/CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 4 >>
/FontDescriptor << /Type /FontDescriptor /FontName /STSong-Light /Flags 6 /ItalicAngle 0
/FontBBox [0 -250 1000 880] /Ascent 880 /Descent -120 /CapHeight 880 /StemV 90 >> >>] >>"""


def read(data: bytes, name: str) -> str:
    """Each page's text, then the addresses that it links to."""
    too_large = InputError(
        f"is over the limit of {_MAX_PAGES} pages, or of {_MAX_DRAWING // MB} MB unpacked", name
    )
    locked = InputError("is password-protected; save a copy without the password", name)
    try:
        reader = PdfReader(BytesIO(data))
        # A file that only restricts printing or editing opens with the empty password.
        if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
            raise locked
        if len(reader.pages) > _MAX_PAGES:
            raise too_large
        size = 0
        for page in reader.pages:
            if (size := size + _drawing_size(page)) > _MAX_DRAWING:
                raise too_large
        return "\n\n".join(map(_page_text, reader.pages))
    except LimitReachedError:
        raise too_large from None
    except DependencyError:
        raise locked from None


def _drawing_size(page: PageObject) -> int:
    objects = _entry(_entry(page, "/Resources"), "/XObject") or {}
    forms = (objects[name] for name in objects if _entry(objects[name], "/Subtype") == "/Form")
    return sum(len(each.get_data()) for each in (page.get_contents(), *forms) if each is not None)


def _page_text(page: PageObject) -> str:
    pieces = [("", 0.0)]

    def gather(text: str, _: Any, matrix: list[float], __: Any, font_size: float) -> None:
        size = abs(font_size * matrix[3])
        before, size_before = pieces[-1]
        # Joined, a figure and the small mark of its footnote would read as another figure.
        if before[-1:].isdigit() and text[:1].isdigit() and size < 0.85 * size_before:
            text = f"^{text}"
        if text:
            pieces.append((text, size))

    page.extract_text(visitor_text=gather)
    lines = "".join(text for text, _ in pieces).split("\n")
    text = "\n".join(" ".join(line.split()) for line in lines).strip()
    annotations: Any = page.annotations or ()
    actions = (_entry(annotation.get_object(), "/A") for annotation in annotations)
    urls = dict.fromkeys(str(url) for action in actions if (url := _entry(action, "/URI")))
    return "\n".join([text, *(f"Link: {url}" for url in urls if url not in text)])


def _entry(dictionary: Any, key: str) -> Any:
    if isinstance(dictionary, dict) and key in dictionary:
        return dictionary[key]  # indexing follows a reference, and `get` does not
    return None


def write(title: str, content: str) -> bytes:
    if any(unicodedata.bidirectional(char) in ("R", "AL", "AN") for char in title + content):
        raise InputError("format: pdf cannot hold right-to-left text; use format: docx")
    lines = [*_wrap(title), ""] if title else []
    for block in blocks(content):
        lines += _wrap(block) if isinstance(block, str) else _aligned(block)
    width = 2 * _MARGIN + _CHARACTER_WIDTH * max(_COLUMNS, *map(_width, lines))
    fonts = b"<< /Font << /Latin %b /Unicode %b >> >>" % (_LATIN_FONT, _UNICODE_FONT)
    writer = PdfWriter()
    writer.add_metadata({"/Title": title})
    for start in range(0, len(lines), _LINES):
        page = writer.add_blank_page(width, _HEIGHT)
        resources = DictionaryObject.read_from_stream(BytesIO(fonts), None)
        page[NameObject("/Resources")] = resources
        stream = StreamObject()
        stream.set_data("\n".join(_drawing(lines[start : start + _LINES])).encode())
        page.replace_contents(stream)  # type: ignore[arg-type]
    file = BytesIO()
    writer.write(file)
    return file.getvalue()


def _wrap(line: str) -> list[str]:
    """Breaks at spaces only, and never beside a digit, so that no value is cut in two."""
    glued = re.sub(r"(?<=\d) | (?=\d)", "\0", " ".join(line.split()))
    lines = textwrap.wrap(glued, _COLUMNS, break_long_words=False, break_on_hyphens=False)
    return [each.replace("\0", " ") for each in lines] or [""]


def _aligned(table: Table) -> list[str]:
    rows = [[" ".join(cell.split()) for cell in row] for row in table]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return [
        row_text(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        for row in rows
    ]


def _is_latin(char: str) -> bool:
    return bool(char.encode("cp1252", "ignore"))


def _width(text: str) -> int:
    return sum(1 if _is_latin(char) else 2 for char in text)


def _drawing(lines: list[str]) -> Iterator[str]:
    yield f"BT {_MARGIN} {_HEIGHT - _MARGIN} Td"
    for line in lines:
        for latin, characters in groupby(line, _is_latin):
            font, encoding = ("Latin", "cp1252") if latin else ("Unicode", "utf-16-be")
            yield f"/{font} 10 Tf <{''.join(characters).encode(encoding).hex()}> Tj"
        yield f"0 -{_LEADING} Td"
    yield "ET"

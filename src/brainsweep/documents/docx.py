"""Word files."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from brainsweep.config.files import MB
from brainsweep.documents.text_tables import blocks, row_text
from brainsweep.errors import InputError

_MAX_UNPACKED = 200 * MB
_MAX_XML = 50 * MB  # parsed, it takes many times as much memory
_MAX_COLUMNS = 63  # Word's own limit
_OLE_FILE = b"\xd0\xcf\x11\xe0"

# Deleted and moved-away text, settings, ruby readings, and the second copy of a text box.
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "Fallback"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnote": RELATIONSHIP_TYPE.FOOTNOTES, "endnote": RELATIONSHIP_TYPE.ENDNOTES}
_RAISED = f"{qn('w:rPr')}/{qn('w:vertAlign')}[@{qn('w:val')}='superscript']"
_LINK_FIELD = re.compile(r'HYPERLINK\s+"([^"]+)"')


def read(data: bytes, name: str) -> str:
    """The text of a Word file: headers, the body, footnotes and endnotes, then footers."""
    _check_archive(data, name)
    document = docx.Document(BytesIO(data))
    part = document.part
    lines = [
        *_margins(part, "header"),
        *_lines(document.element.body, part),
        *_notes(part),
        *_margins(part, "footer"),
    ]
    return "\n".join(lines)


def write(title: str, content: str) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:255], "", ""
    if title:
        document.add_heading(title)
    for block in blocks(content):
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        table = document.add_table(len(block), len(block[0]), "Table Grid")
        for row, texts in zip(table.rows, block, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def _check_archive(data: bytes, name: str) -> None:
    if data.startswith(_OLE_FILE):
        cause = "is password-protected, or an old .doc; save it as .docx without a password"
        raise InputError(cause, name)
    with ZipFile(BytesIO(data)) as archive:
        members = archive.infolist()  # zipfile reads no member past the size given here
    xml = sum(each.file_size for each in members if "/media/" not in each.filename)
    if xml > _MAX_XML or sum(each.file_size for each in members) > _MAX_UNPACKED:
        limits = f"{_MAX_XML // MB} MB of text or {_MAX_UNPACKED // MB} MB in all"
        raise InputError(f"unpacks past the limit of {limits}, as a zip bomb does", name)


def _margins(part: Any, kind: str) -> Iterator[str]:
    ids = part.element.xpath(f"//w:sectPr/w:{kind}Reference/@r:id")
    margins = dict.fromkeys(part.related_parts[each] for each in ids)
    texts = ("\n".join(_lines(margin.element, margin)).strip() for margin in margins)
    return filter(None, dict.fromkeys(texts))


def _notes(part: Any) -> Iterator[str]:
    for kind, relation in _NOTES.items():
        for notes in (each.target_part for each in part.rels.values() if each.reltype == relation):
            for note in parse_xml(notes.blob):
                if text := " ".join(_lines(note, notes)).strip():
                    yield f"[{kind} {note.get(qn('w:id'))}] {text}"


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _find(element: Any, *tags: str) -> Iterator[Any]:
    """The nearest descendants with these tags, through content controls and tracked changes."""
    for child in element:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _UNSEEN:
            yield from _find(child, *tags)


def _lines(element: Any, part: Any, *, in_cell: bool = False) -> Iterator[str]:
    for block in _find(element, "p", "tbl"):
        if _tag(block) == "p":
            listed = block.find(f"{qn('w:pPr')}/{qn('w:numPr')}") is not None
            text = "".join(_inline(block, part, [])).strip()
            yield f"- {text}" if listed and text else text
        elif in_cell:
            yield "[" + " ".join(f"({'; '.join(row)})" for row in _rows(block, part)) + "]"
        else:
            yield from map(row_text, _rows(block, part))


def _rows(table: Any, part: Any) -> Iterator[list[str]]:
    above: list[str] = []
    for row in _find(table, "tr"):
        cells = [""] * min(row.grid_before, _MAX_COLUMNS)
        for cell in _find(row, "tc"):
            if cell.vMerge == "continue" and len(cells) < len(above):
                cells.append(above[len(cells)][:200])  # so that each row can be read alone
            else:
                cells.append(" ".join(" ".join(_lines(cell, part, in_cell=True)).split()))
            cells += [""] * (min(cell.grid_span, _MAX_COLUMNS) - 1)
        if any(cells):
            yield cells
        above = cells


def _inline(element: Any, part: Any, field: list[str]) -> Iterator[str]:
    """`field` gathers the code of a field, which Word spreads over several runs."""
    for child in element:
        tag = _tag(child)
        if tag == "t":
            text = child.text or ""
            # Joined, a figure and a raised digit would read as another figure.
            yield f"^{text}" if text[:1].isdigit() and element.find(_RAISED) is not None else text
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag]
        elif tag == "instrText":
            field.append(child.text or "")
        elif tag == "fldChar" and child.get(qn("w:fldCharType")) == "end":
            yield from (f" ({url})" for url in _LINK_FIELD.findall("".join(field)))
            field.clear()
        elif tag in ("footnoteReference", "endnoteReference"):
            yield f" [{tag.removesuffix('Reference')} {child.get(qn('w:id'))}]"
        elif tag == "txbxContent":
            yield "\n".join(["", *_lines(child, part), ""])
        elif tag in ("hyperlink", "fldSimple"):
            text = "".join(_inline(child, part, field))
            url = _address(child, part)
            yield f"{text} ({url})" if url and url != text.strip() else text
        elif tag not in _UNSEEN:
            yield from _inline(child, part, field)


def _address(link: Any, part: Any) -> str:
    if relation := part.rels.get(link.get(qn("r:id"))):
        anchor = link.get(qn("w:anchor"))
        return str(relation.target_ref) + (f"#{anchor}" if anchor else "")
    return "".join(_LINK_FIELD.findall(link.get(qn("w:instr"), "")))

import io
import re

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from brainsweep.documents.formats import extract, write
from brainsweep.documents.word.numbering import spelt
from brainsweep.errors import InputWarning
from support.loading import refusal


def elements(xml):
    """`<b=x>` is short for `<w:b w:val="x"/>`."""
    xml = re.sub(r"<(\w+)=([^>]*)>", r'<w:\1 w:val="\2"/>', xml)
    return list(parse_xml(f"<w:body {nsdecls('w', 'r', 'm')}>{xml}</w:body>"))


def word_file(body, styles="", numbering="", chunk=None):
    document = docx.Document()
    document.styles.element.extend(elements(styles))
    document.part.numbering_part.element[:] = elements(numbering)
    if chunk:
        part = Part(PackURI("/word/chunk.dat"), *chunk)
        relation = document.part.relate_to(part, RELATIONSHIP_TYPE.A_F_CHUNK)
        body = body.replace("CHUNK", f'<w:altChunk r:id="{relation}"/>')
    document.element.body[:0] = elements(body)
    document.save(file := io.BytesIO())
    return file.getvalue()


def read(*arguments, **parts):
    return extract(word_file(*arguments, **parts), "a.docx")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def style(name, kind, xml):
    return f'<w:style w:styleId="{name}" w:type="{kind}">{xml}</w:style>'


def field(code, result=None, form=""):
    def mark(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    code = code if "<" in code else f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    shown = "" if result is None else mark("separate") + run(result)
    return mark("begin", form and f"<w:ffData>{form}</w:ffData>") + code + shown + mark("end")


STYLES = (
    style("Secret", "character", "<w:rPr><w:vanish/></w:rPr>")
    + style("Heir", "character", "<basedOn=Secret>")
    + style("Void", "paragraph", "<basedOn=Void><w:rPr><w:strike/></w:rPr>")
    + style("Crossed", "character", "<w:rPr><w:strike/></w:rPr>")
    + style("Raised", "character", "<w:rPr><vertAlign=superscript></w:rPr>")
)
SYMBOL = '<w:rFonts w:ascii="Symbol"/>'
MENU = "<listEntry=Tea><listEntry=Milk>"


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (run("18", "<w:strike/>") + run("9", "<w:dstrike/>") + run("21"), "21"),
        (run("18", "<strike=0>") + run(" kg", "<vanish=false>") + run("!", "<vanish=1>"), "18 kg"),
        (run("x", "<rStyle=Heir>") + run("y", "<rStyle=Heir><vanish=0>"), "y"),
        (run("75") + run("1", "<rStyle=Raised>") + run("2", "<rStyle=Raised>"), "75^12"),
        (run("10") + run("-3", "<rStyle=Raised>"), "10^-3"),
        (run("11") + run("2", "<vertAlign=subscript>"), "11_2"),
        # Word splits a run wherever it was edited.
        (run("10") + "".join(run(one, "<vertAlign=superscript>") for one in "-3"), "10^-3"),
        (run("2") + "".join(run(one, "<vertAlign=superscript>") for one in "128"), "2^128"),
        (run("C") + "".join(run(one, "<vertAlign=subscript>") for one in "12"), "C12"),
        (run("H") + run("2", "<vertAlign=subscript>") + run("O"), "H2O"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5"), "≥5"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="00A3"/></w:r>', "☐"),
        ('<w:r><w:sym w:font="Arial" w:char="2264"/></w:r>', "≤"),
        (run("m", SYMBOL) + run("m ") + run("\uf0b0", SYMBOL), "μm °"),
        (field("SYMBOL 177 \\f &quot;Symbol&quot;"), "±"),
        (field("FORMCHECKBOX", form="<w:checkBox><default=0><w:checked/></w:checkBox>"), "☒"),
        (field("FORMCHECKBOX", form="<w:checkBox><default=1><checked=0></w:checkBox>"), "☐"),
        (field("FORMDROPDOWN", form=f"<w:ddList>{MENU}</w:ddList>"), "Tea"),
        (field("FORMDROPDOWN", form=f"<w:ddList><result=1>{MENU}</w:ddList>"), "Milk"),
        (field("FORMTEXT", "Ines", "<w:textInput><default=Name></w:textInput>"), "Ines"),
        (field(field("MERGEFIELD rank", "7"), "senior"), "senior"),
    ],
    ids=lambda value: value if "<" not in value else "",
)
def test_a_run_reads_as_it_is_shown(runs, shown):
    assert read(paragraph(runs), STYLES) == shown


def test_a_paragraphs_style_strikes_its_runs_unless_theirs_toggles_it_back():
    runs = run("old"), run("kept", "<rStyle=Crossed>")
    assert read(paragraph(*runs, properties="<pStyle=Void>"), STYLES) == "kept"


def test_an_unknown_symbol_is_marked_and_warned_of():
    with pytest.warns(InputWarning, match=r"a\.docx: a symbol has no known"):
        text = read(paragraph(run("5"), '<w:r><w:sym w:font="Own" w:char="F041"/></w:r>', run("6")))
    assert text == "5\ufffd6"


def math(name, **parts):
    def filled(text):
        return text if "<" in text else f"<m:r><m:t>{text}</m:t></m:r>"

    inner = "".join(f"<m:{key}>{filled(text)}</m:{key}>" for key, text in parts.items())
    return f"<m:{name}>{inner}</m:{name}>"


@pytest.mark.parametrize(
    ("equation", "shown"),
    [
        (math("f", num="a+b", den="12"), "(a+b)/12"),
        ("<m:r><m:t>2</m:t></m:r>" + math("f", num="1", den="2"), "2 1/2"),
        (math("sSup", e="10", sup="3"), "10^3"),
        (math("sSubSup", e="x", sub="1", sup="n+1"), "x_1^(n+1)"),
        (math("rad", deg="", e="81") + math("rad", deg="3", e="8"), "√(81)root(3, 8)"),
        (math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="9", e="i"), "∑_(i=1)^9 i"),
        (math("d", e=math("f", num=math("f", num="1", den="2"), den="3")), "((1/2)/3)"),
        (f"<m:m>{math('mr', e='1')}{math('mr', e='2')}</m:m>", "[1; 2]"),
    ],
    ids=lambda value: value if "<" not in value else "",
)
def test_an_equation_keeps_its_structure(equation, shown):
    assert read(paragraph(f"<m:oMath>{equation}</m:oMath>")) == shown


def level(depth, format, text, more=""):
    return f'<w:lvl w:ilvl="{depth}"><start=1><numFmt={format}>{more}<lvlText={text}></w:lvl>'


NUMBERING = f"""<w:abstractNum w:abstractNumId="1">{level(0, "upperRoman", "Part %1")}
{level(1, "decimal", "%1.%2", "<pStyle=Clause><w:isLgl/>")}
{level(2, "lowerLetter", "(%3)", "<lvlRestart=1>")}{level(3, "bullet", "o")}</w:abstractNum>
<w:abstractNum w:abstractNumId="2"><numStyleLink=Outline></w:abstractNum>
<w:num w:numId="1"><abstractNumId=1></w:num><w:num w:numId="2"><abstractNumId=2></w:num>
<w:num w:numId="3"><abstractNumId=1>
<w:lvlOverride w:ilvl="0"><startOverride=9></w:lvlOverride></w:num>"""
LIST_STYLES = (
    style("Clause", "paragraph", "<w:pPr><w:numPr><numId=1></w:numPr></w:pPr>")
    + style("Term", "paragraph", "<basedOn=Clause>")
    + style("Outline", "numbering", "<w:pPr><w:numPr><numId=1></w:numPr></w:pPr>")
)


def item(depth, list_id=1, runs=None, more=""):
    numbered = f"<w:numPr><ilvl={depth}><numId={list_id}></w:numPr>{more}"
    return paragraph(run("x") if runs is None else runs, properties=numbered)


def test_lists_and_headings_are_numbered_as_word_counts_them():
    by_style = paragraph(run("x"), properties="<pStyle=Term>")
    deleted = item(1, runs="", more="<w:rPr><w:del/></w:rPr>")
    body = [item(0), by_style, item(2), deleted, by_style, item(2), item(3), item(0, 2), item(2)]
    body += [item(1), item(0, 3), item(0, 3), item(0, 0, more="<pStyle=Clause>")]
    text = read("".join(body), LIST_STYLES, NUMBERING)
    assert [line.removesuffix(" x") for line in text.split("\n") if line] == [
        *("Part I", "1.1", "(a)", "1.2", "(b)", "-", "Part II", "(a)", "2.2", "Part IX", "Part X"),
        "x",
    ]


def test_a_column_of_empty_list_items_numbers_a_tables_rows():
    row = f"<w:tr><w:tc>{item(0, runs='')}</w:tc><w:tc>{paragraph(run('x'))}</w:tc></w:tr>"
    text = read(f"<w:tbl>{row * 2}</w:tbl>", numbering=NUMBERING)
    assert text == "| Part I | x |\n| Part II | x |"


def test_numbers_are_spelt_in_words_formats():
    formats = "lowerLetter upperRoman ordinal decimalZero chineseCounting unheardOf".split()  # noqa: SIM905
    assert [spelt(3, each) for each in formats] == ["c", "III", "3rd", "03", "三", "3"]
    assert [spelt(29, each) for each in formats] == ["cc", "XXIX", "29th", "29", "二十九", "29"]


PAGE = "<html><head><title>T</title></head><body><p>Café <s>8</s><b>12</b></p></body></html>"


@pytest.mark.parametrize(
    "chunk",
    [
        ("text/html", PAGE.encode()),
        ("message/rfc822", f"Content-Type: text/html; charset=utf-8\n\n{PAGE}".encode()),
        ("application/rtf", rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Caf\'e9 {\b 12}\par}"),
        ("text/plain", "Café 12".encode("utf-16")),
        (CONTENT_TYPE.WML_DOCUMENT_MAIN, write("", "Café 12", "docx")),
    ],
    ids=lambda chunk: chunk[0],
)
def test_an_embedded_part_is_read_in_its_place(chunk):
    body = paragraph(run("Before")) + "CHUNK" + paragraph(run("After"))
    assert read(body, chunk=chunk) == "Before\nCafé 12\nAfter"


def test_an_embedded_part_of_another_kind_is_warned_of_and_endless_ones_are_refused():
    with pytest.warns(InputWarning, match="an embedded part cannot be read"):
        assert read(paragraph(run("Text")) + "CHUNK", chunk=("image/x-own", b"\0")) == "Text"
    assert "zip bomb" in refusal(read, "CHUNK" * 60, chunk=("text/plain", b"x" * 1_000_000))

"""Fonts that draw a sign in a letter's place: in Symbol, `m` is μ, and in Wingdings `þ` is ☑."""

from functools import cache

UNKNOWN = "\ufffd"


def _from(first: int, signs: str) -> dict[int, str]:
    return dict(enumerate(signs, first))


_DINGBATS = {
    "wingdings": _from(0x21, "✏✂✁👓🔔📖🕯☎✆✉")
    | _from(0x36, "⌛⌨")
    | _from(0x3E, "✇✍")
    | _from(0x41, "✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐🚩✈☼💧❄")
    | _from(0x6C, "●❍■□☐❑❒⬧⧫◆❖⬥⌧⮹⌘❀✿❝❞")
    | _from(0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0x9E, "·•▪○○○◉◎○▪☐▲✦★✶✴✹✵")
    | _from(0xD5, "⌫⌦⮘➢⮙⮛")
    | _from(0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳")
    | _from(0xFB, "✗✓☒☑"),
    "wingdings 2": _from(0x4F, "✗✓☒☑☒☒⮾⮾⦸⦸")
    | _from(0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0x95, "••●●○○○◉⦿▪▪■■☐☐☐")
    | {0x2A: "☐", 0x30: "☐", 0x35: "☐"},
    "wingdings 3": _from(0x21, "←→↑↓↖↗↙↘") | _from(0x70, "▲▼△▽◀▶◁▷") | _from(0x7C, "◂▸▴"),
    "webdings": _from(0x33, "◀▶▲▼") | {0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"},
}
_ADOBE = {"symbol": "/Symbol", "zapfdingbats": "/ZapfDingbats", "zapf dingbats": "/ZapfDingbats"}


@cache
def _signs(font: str) -> dict[int, str]:
    if font not in _ADOBE:
        return _DINGBATS[font]
    from pypdf._codecs import charset_encoding  # Adobe's tables, which PDF shares with Word

    signs = dict(enumerate(charset_encoding[_ADOBE[font]]))
    # Adobe gives these private code points.
    return signs | (_from(0xD2, "®©™") | _from(0xE2, "®©™") if font == "symbol" else {})


def in_font(text: str, font: str) -> str:
    """The characters that a font draws for a text. Word stores a sign as 00xx or as F0xx."""
    font = font.lower().removesuffix(" mt")
    if font not in _DINGBATS and font not in _ADOBE:
        return text
    signs = _signs(font) | {0x20: " "}
    return "".join(
        signs.get(ord(char) & 0xFF, UNKNOWN) if ord(char) >> 8 in (0, 0xF0) else char
        for char in text
    )


def symbol(code: int, font: str) -> str:
    """The sign that Insert > Symbol stored."""
    sign = in_font(chr(code), font)
    return UNKNOWN if "\ue000" <= sign <= "\uf8ff" else sign

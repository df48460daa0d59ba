"""Where each character of a page stands. pdfminer works it out, since pypdf does not tell."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from math import atan2, degrees, hypot
from typing import Any

from brainsweep.documents.pdf_pages.unmapped_fonts import UNREADABLE


@dataclass(slots=True)
class Glyph:
    """A character or a run of them, measured in points along and across its own baseline."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int = 0


class GlyphReader:
    """Opens the file only when a page is asked for, which for most files is never."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _opened(self) -> tuple[Any, list[Any]]:
        from pdfminer.pdfinterp import PDFResourceManager
        from pdfminer.pdfpage import PDFPage

        return PDFResourceManager(), list(PDFPage.get_pages(BytesIO(self._data)))

    def of_page(self, index: int, unmapped_fonts: set[str]) -> list[Glyph]:
        """The page's characters in the order in which they are drawn."""
        from pdfminer.pdfdevice import PDFTextDevice
        from pdfminer.pdffont import PDFUnicodeNotDefined
        from pdfminer.pdfinterp import PDFPageInterpreter

        glyphs = []

        class Recorder(PDFTextDevice):
            def render_char(self, matrix: Any, font: Any, *state: Any) -> float:
                font_size, scaling, rise, code = state[:4]
                try:
                    unmapped = getattr(font, "basefont", None) in unmapped_fonts
                    text = UNREADABLE if unmapped else font.to_unichr(code)
                except PDFUnicodeNotDefined:
                    text = UNREADABLE
                advance = float(font.char_width(code) * font_size * scaling)
                a, b, c, d, x, y = matrix
                wide, high = hypot(a, b) or 1, hypot(c, d) or 1
                left, baseline = (x * a + y * b) / wide, (y * a - x * b) / wide + rise * high
                size, angle = abs(font_size) * high or 1, round(degrees(atan2(b, a)))
                glyphs.append(Glyph(text, left, left + advance * wide, baseline, size, angle))
                return advance

        resources, pages = self._opened
        interpreter = PDFPageInterpreter(resources, Recorder(resources))
        interpreter.render_contents(pages[index].resources, pages[index].contents)
        return glyphs

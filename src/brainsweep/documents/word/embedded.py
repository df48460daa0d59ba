"""The text of a web page, RTF or plain text that a Word file holds as an altChunk."""

import email
import email.policy
from typing import Any

from brainsweep.config.files import decode


def embedded_text(data: bytes, content_type: str, name: str) -> str | None:
    """None for a kind of content that is not read."""
    if content_type in ("message/rfc822", "multipart/related"):
        message = email.message_from_bytes(data, policy=email.policy.default)
        body: Any = message.get_body(("html", "plain"))
        if body is None:
            return None
        content = (
            body.get_content() if body.get_content_charset() else body.get_payload(decode=True)
        )
        return (
            _web_page(content) if body.get_content_subtype() == "html" else str(body.get_content())
        )
    if "html" in content_type:
        return _web_page(data)
    if "rtf" in content_type or data.startswith(rb"{\rtf"):
        from striprtf.striprtf import rtf_to_text

        return str(rtf_to_text(data.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]
    if content_type == "text/plain":
        return (
            data.decode("utf-16") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else decode(data, name)
        )
    return None


def _web_page(markup: str | bytes) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(markup, "html.parser")
    unseen = 'head, s, strike, del, [hidden], [style*="line-through"], [style*="mso-hide"]'
    for element in page.select(f'{unseen}, [style*="display:none"], [style*="display: none"]'):
        element.extract()
    for raised in page.select("sup"):
        raised.insert(0, "^")
    converter = MarkdownConverter(
        strip=["b", "strong", "i", "em", "img", "code"],
        bullets="-",
        heading_style="atx",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return str(converter.convert_soup(page))

"""Turns a text in HTML or RTF into plain text with its paragraphs. Any other text stays as it is."""

import re

from inscriptis import get_text
from inscriptis.css_profiles import STRICT_CSS_PROFILE
from inscriptis.model.config import ParserConfig
from inscriptis.model.tag import CustomHtmlTagHandlerMapping
from striprtf.striprtf import rtf_to_text

from lm_eval_legal.text import squeeze

_TAGS = "p|div|span|html|body|h[1-6]|table|td|li|ul|ol|b|i|u|em|strong|font|a|pre|section|article"
_OPENING = re.compile(rf"\s*<(?:!doctype html|\?xml|(?:{_TAGS})(?:\s+[\w-]+=[^<>]*)?>)", re.IGNORECASE)
_CLOSING = re.compile(rf"</(?:{_TAGS})>|<br\s*/?>", re.IGNORECASE)
# Courts lay whole pages out in tables. Drawn as columns, their paragraphs would be mixed, so a cell is a paragraph.
_TABLE_TAGS = ("table", "tr", "td", "th")
_IN_READING_ORDER = ParserConfig(
    css=STRICT_CSS_PROFILE | dict.fromkeys(_TABLE_TAGS, STRICT_CSS_PROFILE["div"]),
    custom_html_tag_handler_mapping=CustomHtmlTagHandlerMapping(
        dict.fromkeys(_TABLE_TAGS, lambda *_: None), dict.fromkeys(_TABLE_TAGS, lambda *_: None)
    ),
)


def plain_text(text: str) -> str:
    if text[:20].lstrip().startswith("{\\rtf"):
        return _tidied(rtf_to_text(text, errors="replace"))
    # One tag in the middle of a text may be a quotation.
    if "<" in text and len(_CLOSING.findall(text)) >= (1 if _OPENING.match(text) else 2):
        return _tidied(get_text(text, _IN_READING_ORDER))
    return text


def _tidied(text: str) -> str:
    """Removes the spaces and blank lines that only laid the page out."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(squeeze, text.splitlines())))

"""Reads an XML file as one row, in which each element's name is a column."""

from collections import defaultdict
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from lm_eval_legal.io.reading import Row
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import squeeze

# These end a line even where they stand in the middle of a text.
_BREAKS = {"br", "p", "para", "div", "li", "tr"}


def xml_row(stream: IO[bytes], name: str) -> Row:
    """Gives the text under each name, and under `parent.name`. A name that is used twice has a list."""
    texts: dict[str, list[str]] = defaultdict(list)
    try:
        _collect(fromstring(stream.read()), "", texts)
    except DefusedXmlException:
        raise LegalError(f"{name} declares entities, which are never expanded. Remove its DOCTYPE.") from None
    except (ParseError, ValueError, RecursionError) as error:
        raise LegalError(f"{name} is not valid XML ({error}). Replace or remove the file.") from None
    return {column: values[0] if len(values) == 1 else values for column, values in texts.items()}


def _collect(element: Element, parent: str, texts: dict[str, list[str]]) -> str:
    """Notes the text of an element and of all within it, and gives it with a line for each paragraph."""
    name, is_a_paragraph = _name(element), any(map(str.strip, _own_texts(element)))
    # An element that holds a whole plain text keeps its line breaks.
    pieces = [
        (element.text or "") if not len(element) and name not in _BREAKS else _on_one_line(element.text)
    ]
    for child in element:
        inner = _collect(child, name, texts)
        is_inline = (
            (is_a_paragraph or name in ("p", "para"))
            and _name(child) not in _BREAKS
            and "\n" not in inner.strip()
        )
        pieces += [_on_one_line(inner) if is_inline else f"\n{inner}\n", _on_one_line(child.tail)]
    whole = "".join(pieces)
    if text := "\n".join(filter(None, map(squeeze, whole.splitlines()))):
        for column in (name, f"{parent}.{name}") if parent else (name,):
            texts[column].append(text)
    return whole


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _own_texts(element: Element) -> list[str]:
    return [element.text or "", *(child.tail or "" for child in element)]


def _on_one_line(text: str | None) -> str:
    return (text or "").replace("\n", " ")

"""Says which acts a citation may stand for, where its wording leaves that open."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from lm_eval_legal.citations.acts import act_reader, without_series
from lm_eval_legal.citations.names import Names

_WORD_START = re.compile(r"(?<![^\W\d])[^\W\d]")
_NUMBER = re.compile(r"(\d+)/\d\d(\d\d)")


class _SharedTitle(NamedTuple):
    names: Names
    # The act that the title is read as, and all that go by it.
    read_as: str
    acts: frozenset[str]


def readings(acts: Iterable[str], text: str, country: str) -> dict[str, frozenset[str]]:
    """Gives for each act that `text` cites the acts that it may mean.

    A title that several acts share means any of them, unless the text gives the number.
    """
    found = {act: {act} for act in acts}
    for title in _shared_titles(country):
        if (
            title.read_as in found
            and not has_number_of(title.read_as, text)
            and _occurs(title, text, country)
        ):
            found[title.read_as] |= title.acts
    return {act: frozenset(meant) for act, meant in found.items()}


def may_agree(acts: frozenset[str], others: frozenset[str]) -> bool:
    """Tells whether two readings have an act in common. A number without its series matches any series."""
    return any(
        one in (other, without_series(other)) or other == without_series(one)
        for one in acts
        for other in others
    )


def has_number_of(act: str, text: str) -> bool:
    """Tells whether the text gives an act's number in the gazette, with a year of two or four digits."""
    number = _NUMBER.search(act)
    return bool(number and re.search(rf"(?<!\d){number[1]} ?/ ?(\d\d)?{number[2]}(?!\d)", text))


def _occurs(title: _SharedTitle, text: str, country: str) -> bool:
    normalised = act_reader(country).conventions.spelling.normalise(text)
    return any(title.names.match(normalised, word.start())[0] for word in _WORD_START.finditer(normalised))


@cache
def _shared_titles(country: str) -> list[_SharedTitle]:
    reader = act_reader(country)
    titles = []
    for title, acts in reader.conventions.shared_titles.items():
        mention = reader.read_after_article(reader.conventions.spelling.normalise(title), 0)
        assert mention, title
        titles.append(_SharedTitle(Names(reader.conventions, {title: title}), mention.act, frozenset(acts)))
    return titles

"""Reads the mention of an act, and give the act its one identity.

An identity is itself a citation of the act, so it reads back as the same act.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from lm_eval_legal.citations.conventions import LETTER, ActKind, Conventions, conventions_of
from lm_eval_legal.citations.names import Names

LONGEST_TITLE = 300
LONGEST_ISSUER = 90
LAST_SHORT_YEAR = 44  # "/45" is 1945 and "/44" is 2044

_SERIES = re.compile(r"(?<=\d)-[^\W\d]+$")
_QUOTED = re.compile(r'"((?:[^"]|(?<= )"(?=\w)){2,400})(?:"{1,3}|\Z)')  # a title may quote another
_UNLISTED_ABBREVIATION = re.compile(
    rf"(?:{LETTER}{{1,6}}\.){{1,8}}{LETTER}{{1,6}}\b\.?|(?:{LETTER}{{1,4}}\. ){{1,5}}{LETTER}{{1,4}}\."
    rf"|{LETTER}{{2,8}}(?=\.?$| ?[;|])"
)
_CLAUSE_END = re.compile(r" ?(?:[^\w ]|$)")


class Mention(NamedTuple):
    act: str  # "" where only the kind is given, as in "ustawy"
    end: int
    doubtful: bool = False  # a quotation or an unlisted abbreviation, which may be no act at all
    listed: bool = False


@dataclass
class _Details:
    """What the words around a kind or a name say about the act."""

    end: int
    listed: str = ""
    title: str = ""
    issuer: str = ""
    number: re.Match[str] | None = None
    date: re.Match[str] | None = None
    journal: re.Match[str] | None = None


class ActReader:
    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        spellings = {name: act for act, names in conventions.acts.items() for name in (act, *names)}
        numbered = {name: act for name, act in spellings.items() if re.search(r"\d", name)}
        self.names = Names(
            conventions, {name: act for name, act in spellings.items() if name not in numbered}
        )
        self._listed_by_identity: dict[str, str] = {}
        for name, act in numbered.items():
            if mention := self.read(conventions.spelling.normalise(name), 0):
                self._listed_by_identity.setdefault(mention.act, act)
        # "№ 1058" is "№ 1058-IV", unless two listed acts have that number.
        by_serial: dict[str, set[str]] = {}
        for identity, act in self._listed_by_identity.items():
            by_serial.setdefault(without_series(identity), set()).add(act)
        self._listed_by_identity |= {
            serial: acts.pop() for serial, acts in by_serial.items() if len(acts) == 1
        }

    def read(self, text: str, start: int) -> Mention | None:
        """Gives the act whose mention begins at `start`, if one does."""
        listed, name_end = self.names.match(text, start)
        kind, kind_end = self._kind_at(text, start)
        if listed and name_end > kind_end:
            details = self._read_details(text, _Details(name_end, listed), None)
            return self._mention(details, None)
        if kind:
            mention = self._mention(self._read_details(text, _Details(kind_end), kind), kind)
            # A kind alone may be the customary name of one act: "the Convention".
            return mention if mention.act else Mention(listed, mention.end, listed=bool(listed))
        number = self.conventions.number.match(text, start)
        is_act_number = number and number["year"] and self._is_gazetted(None)
        if is_act_number or self.conventions.journal.match(text, start):
            return self._mention(self._read_details(text, _Details(start), None), None)
        return None

    def read_after_article(self, text: str, start: int) -> Mention | None:
        """Reads an act right after an article, where looser wording can be trusted to be one."""
        conventions = self.conventions
        if mention := self.read(text, start):
            return mention
        filler_end = _end(conventions.filler, text, start)
        if filler_end > start and (mention := self.read(text, filler_end)):
            kind, end = self._kind_at(text, filler_end)
            # What follows "this Code" is the sentence, not the name of the code.
            is_bare = kind and kind.named and conventions.same_act.search(text, start, filler_end)
            return Mention("", end) if is_bare and not mention.listed else mention
        if adjectives := conventions.adjectives.match(text, filler_end):
            for space in re.finditer(" ", adjectives[0]):
                kind, end = self._kind_at(text, filler_end + space.end())
                if kind:
                    name = adjectives[0][: space.start()]
                    details = _Details(end, title=name) if kind.named else _Details(end, issuer=name)
                    return self._mention(self._read_details(text, details, kind), kind)
        if quoted := _QUOTED.match(text, start):
            inner = self.read(quoted[1], 0)
            if inner and inner.act:
                return inner._replace(end=quoted.end())
            statute = conventions.kinds[0]
            mention = self._mention(self._read_details(text, _Details(start), statute), statute)
            return mention._replace(doubtful=not mention.listed)
        short = _UNLISTED_ABBREVIATION.match(text, filler_end)
        if short and not conventions.title_end.match(text, filler_end):
            return Mention(re.sub(r"\W", "", short[0]), short.end(), doubtful=True)
        return None

    def _kind_at(self, text: str, start: int) -> tuple[ActKind | None, int]:
        found: tuple[ActKind | None, int] = None, start
        if self.conventions.any_kind.match(text, start):
            for kind in self.conventions.kinds:
                if (end := _end(kind.words, text, start)) > found[1]:
                    found = kind, end
        return found

    def _read_details(self, text: str, details: _Details, kind: ActKind | None) -> _Details:
        """Takes a date, a number, an issuer and a title, in any order and each at most once."""
        conventions = self.conventions
        while (start := _end(conventions.padding, text, details.end)) < len(text):
            adjacent = not text[details.end : start].strip(" ").endswith((",", ":", "-"))
            number = None if details.number else conventions.number.match(text, start)
            date = None if details.date else conventions.date.match(text, start)
            if date and (date["day"] or date.span() != date.span("year")):
                details.date, details.end = date, date.end()
            elif number and (number["sign"] or number["year"]):
                details.number, details.end = number, number.end()
            elif not details.journal and (journal := conventions.journal.match(text, start)):
                details.journal, details.end = journal, journal.end()
                break
            elif not kind or details.listed or details.title:
                break
            elif approved := conventions.approved.match(text, start):
                self._read_approving_act(text, approved.end(), details, kind)
                break
            elif not self._read_title(text, start, details, kind, adjacent):
                break
        details.end = _end(conventions.country, text, details.end)
        return details

    def _read_approving_act(self, text: str, start: int, details: _Details, kind: ActKind) -> None:
        """Gives untitled rules the number of the act that approved them: "Порядок № 124"."""
        approver, end = self._kind_at(text, start)
        if kind.named and approver and not approver.named:
            inner = self._read_details(text, _Details(end), approver)
            details.number, details.end = details.number or inner.number, inner.end

    def _read_title(self, text: str, start: int, details: _Details, kind: ActKind, adjacent: bool) -> bool:
        conventions = self.conventions
        quoted = _QUOTED.match(text, start)
        source, begin = (quoted[1].strip(), 0) if quoted else (text, start)
        listed, end = self.names.match_title(kind.label, source, begin)
        # "ustawa - Kodeks cywilny" is the code, but "zákon č. 1/2000 Sb., o. s. ř." keeps its number.
        if not listed and kind is conventions.kinds[0]:
            listed, end = self.names.match(source, begin)
        if listed and not (quoted and self.names.words(source[end:])):
            details.listed, details.end = listed, quoted.end() if quoted else end
            return True
        if quoted:
            details.title, details.end = quoted[1], quoted.end()
            return True
        stop = conventions.title_end.search(text, start, start + LONGEST_TITLE)
        if stop and text.startswith(" - ", stop.start()):
            last_word = text.rfind(" ", start, stop.start()) + 1
            if last_word and self._kind_at(text, last_word)[0]:  # "o zmianie ustawy - Kodeks karny"
                stop = conventions.title_end.search(text, stop.start() + 3, start + LONGEST_TITLE)
        end = stop.start() if stop else start
        if not text[start:end].strip():
            return False
        inner_kind, inner_end = self._kind_at(text, start)
        if kind is conventions.kinds[0] and inner_kind and inner_kind.named:
            inner = self._mention(self._read_details(text, _Details(inner_end), inner_kind), inner_kind)
            details.listed, details.end = inner.act, inner.end
            return bool(inner.act)
        if conventions.title_start.match(text, start) or (kind.named and adjacent):
            details.title, details.end = text[start:end], end
            return True
        if not adjacent or details.issuer or details.date or details.number:
            return False
        return self._read_issuer(text, start, end, details, kind)

    def _read_issuer(self, text: str, start: int, end: int, details: _Details, kind: ActKind) -> bool:
        """Takes the words before the title or number. Where they end the clause, they are the whole name."""
        conventions = self.conventions
        for space in re.finditer(" ", text[start:end] if kind.issued else ""):
            if conventions.title_start.match(text, start + space.end()):
                end = start + space.start()
                break
        follows = (conventions.title_start, conventions.date, conventions.number, _QUOTED)
        after = _end(conventions.padding, text, end)
        fits = kind.issued or conventions.adjectives.fullmatch(text[start:end].strip() + " ")
        if (
            not fits
            or end - start > LONGEST_ISSUER
            or not (_CLAUSE_END.match(text, end) or any(pattern.match(text, after) for pattern in follows))
        ):
            return False
        details.issuer, details.end = text[start:end], end
        return True

    def _mention(self, details: _Details, kind: ActKind | None) -> Mention:
        identity = self._identity(details, kind)
        act = self._listed_by_identity.get(identity, identity)
        if details.date and act in self.conventions.former_editions:
            act = self.conventions.former_editions[act].get(_full_year(details.date["year"]), act)
        return Mention(act, details.end, listed=act in self.conventions.acts)

    def _is_gazetted(self, kind: ActKind | None) -> bool:
        return (kind or self.conventions.kinds[0]).gazetted

    def _identity(self, details: _Details, kind: ActKind | None) -> str:
        written, number, date = self.conventions.written, details.number, details.date
        if number and number["year"]:
            in_gazette = f"{int(number['serial'])}/{_full_year(number['year'])}"
            if number["treaties"]:
                return written["treaty"].format(in_gazette)
            # A listed name with a bare number may be an EU act, whose numbers are another series.
            if number["gazette"] or (self._is_gazetted(kind) and (kind or not details.listed)):
                return written["gazetted"].format(in_gazette)
        journal = written["journal"].format(*details.journal.group("year", "item")) if details.journal else ""
        if details.listed or not kind or journal in self._listed_by_identity:
            return details.listed or journal
        issuer = " ".join(self.names.stems(details.issuer))
        if number:
            numbered = self._numbered(number, kind, issuer)
            # A listed number outweighs a title beside it, which may be shortened.
            if kind.by_number or not details.title or numbered in self._listed_by_identity:
                return numbered
        if details.title:
            # A title that opens with "on" is never inflected, so its endings tell acts apart.
            fixed = self.conventions.title_start.match(details.title.lstrip())
            words = self.names.words(details.title) if fixed else self.names.stems(details.title)
            return f'{kind.label} "{" ".join(words)}"' if len(words) > bool(fixed) else ""
        if date and date["day"]:
            month = int(date["month"] or self.conventions.months.index(date["month_name"]) + 1)
            day = f"{int(date['day']):02}.{month:02}.{_full_year(date['year'])}"
            return f"{kind.label} {written['dated']} {day}"
        return journal or (f'{kind.label} "{issuer}"' if issuer else "")

    def _numbered(self, number: re.Match[str], kind: ActKind, issuer: str) -> str:
        sign = self.conventions.written["number"]
        if number["year"]:
            return f"{kind.label} {sign} {number['serial']}/{number['year']}"
        serial = "-".join(filter(None, number.group("serial", "series")))
        return " ".join(filter(None, (kind.label, issuer if kind.issued else "", sign, serial)))


def without_series(act: str) -> str:
    """Gives an identity without the series of its number, such as the "-IV" of "№ 1058-IV"."""
    return _SERIES.sub("", act)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) != 2:
        return year
    return year + (2000 if year <= LAST_SHORT_YEAR else 1900)


@cache
def act_reader(country: str) -> ActReader:
    return ActReader(conventions_of(country))

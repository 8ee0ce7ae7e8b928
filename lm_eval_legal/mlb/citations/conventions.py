"""A country's citation conventions: its data file, compiled to patterns."""

import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from lm_eval_legal.mlb.citations.spelling import LETTER, WORD, Spelling

CHAIN = "⊕"  # stands for "w zw. z" and its like, whose first letter would turn k.k. into k.k.w.


class Kind(NamedTuple):
    """A kind of act: a statute, a regulation, a code."""

    label: str  # as written after an article
    words: re.Pattern[str]
    issued: bool  # an issuing body may stand between the kind and the title
    named: bool  # the words that follow are its name, as in "Prawo wodne"
    by_number: bool  # the number identifies it better than the title
    gazetted: bool  # numbered in the one series of the national gazette


class Conventions:
    """Patterns over normalised text. docs/citations.md describes the data file."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.spelling = Spelling(data.get("look_alikes", {}), data["endings"].split())
        self.acts: dict[str, list[str]] = data["acts"]
        self.former_editions: dict[str, dict[int, str]] = data.get("former_editions", {})
        self.last_articles: dict[str, int] = data.get("last_articles", {})
        self.shared_titles: dict[str, list[str]] = data.get("shared_titles", {})
        self.successors: dict[str, dict[str, Any]] = data.get("successors", {})
        self.written: dict[str, str] = data["written"]
        self._words: dict[str, list[str]] = data["words"]
        groups = [*data["sub_units"], *(kind["words"] for kind in data["kinds"].values())]
        self._structure_words = [self.spelling.normalise(word) for group in groups for word in group]
        self._compile_provisions(data["sub_units"])
        self._compile_acts(data["kinds"], data.get("months", []))
        self.takes_other_marker = re.compile(self.spelling.any_of(data["acts_with_other_marker"]))

    def words(self, *groups: str) -> str:
        return self.spelling.any_of(word for group in groups for word in self._words.get(group, []))

    def begins_a_word(self, text: str) -> bool:
        """Whether the text is the start of a word for a sub-unit or for a kind of act."""
        return bool(text) and any(word.startswith(text) for word in self._structure_words)

    def _initial(self, *groups: str) -> str:
        """A look at the first letter, which spares a search through a whole decision the alternatives."""
        letters = {
            self.spelling.normalise(word)[0] for group in groups for word in self._words.get(group, [])
        }
        return f"(?=[{re.escape(''.join(sorted(letters)))}])" if letters and letters.isdisjoint("~*.") else ""

    def _compile_provisions(self, sub_units: list[list[str]]) -> None:
        words = self.words
        levels = [self.spelling.any_of(level) for level in sub_units]
        self.chain = re.compile(rf"{self._initial('chain')}\b{words('chain')}")
        self.marker = re.compile(
            rf"{self._initial('article', 'point')}(?:(?<!{LETTER})|(?=§)){words('article', 'point')}"
        )
        self.point = re.compile(words("point"))
        self.token = re.compile(
            rf" ?(?:(?P<number>(?=\d))|(?P<article>{words('article')})"
            + "".join(f"|(?P<level{depth}>{level})" for depth, level in enumerate(levels))
            + rf"|(?P<aside>{words('aside', 'ordinal')})"
            rf"|(?P<letter>(?:{LETTER}{{1,2}}(?: ?\)|/)(?!\w)|\({LETTER}\)|\"{LETTER}\"))"
            rf"|(?P<link>[,;+&{CHAIN}]|{words('and')})|(?P<range>-|{words('to')})"
            r"|(?P<bracket>\([^()]{1,80}\)))"
        )
        self.bare_letter = re.compile(rf" ?{LETTER}(?![\w.])")
        self.index = re.compile(
            rf" ?(?:\^ ?[({{\[]?|{words('index')} ?|[(\[] ?(?=\w{{1,4}} ?[)\]]))"
            rf"(\d{{1,3}})(?!\d)(?:{LETTER}(?![\w.]))?(?: ?[)}}\]])?"
        )
        self.not_an_article = re.compile(
            rf"\d|/\d\d|\.\d\d?\.\d{{4}}|\. \d\d?\. \d{{4}}|,\d\d {words('unit')}|\.? ?{words('unit')}"
        )

    def _compile_acts(self, kinds: dict[str, dict[str, Any]], months: list[str]) -> None:
        words, any_of = self.words, self.spelling.any_of
        self.kinds = [
            Kind(
                label,
                re.compile(any_of(kind["words"])),
                *(flag in kind.get("is", []) for flag in Kind._fields[2:]),
            )
            for label, kind in kinds.items()
        ]
        self.any_kind = re.compile(any_of(word for kind in kinds.values() for word in kind["words"]))
        self.months = [self.spelling.normalise(month) for month in months]
        self.ignored = set(WORD.findall(self.spelling.normalise(" ".join(self._words["ignored"]))))
        self.filler = re.compile(rf"(?: ?{words('filler', 'same_act')}){{0,4}} ?")
        self.same_act = re.compile(rf"\b{words('same_act')}")
        self.adjectives = re.compile(rf"(?:{LETTER}{{2,20}}{words('adjective_ending')}[ -]){{1,3}}")
        self.wrapper = re.compile(rf"{words('wrapper')} ")
        self.title_start = re.compile(words("title_start"))
        self.padding = re.compile(rf"(?:[ ,:-]|{words('country')}|\({words('country')}\)){{0,12}}")
        day = rf"(?P<day>\d\d?)(?:[./-] ?(?P<month>\d\d?)[./-] ?|\.? ?(?P<month_name>{any_of(months)}) ?)"
        self.date = re.compile(
            rf"(?:\(|{words('dated')} ?){{0,2}}(?:{day})?"
            rf"(?P<year>(?:19|20)\d\d|(?<=\.)\d\d)(?![\d/]|-\w)(?: ?{words('year')})?"
        )
        self.number = re.compile(
            rf"(?:\((?:{self.any_kind.pattern} ?)?)?(?P<sign>{words('number')} ?)?(?P<serial>\d{{1,5}})(?!\d)"
            rf"(?: ?/ ?(?P<year>\d{{1,4}})(?!\d)(?:/{LETTER}{{2,3}}\b)?|-(?P<series>\w{{1,5}})\b)?"
            rf"(?: ?(?:(?P<treaties>{words('treaty_gazette')})|(?P<gazette>{words('gazette')})))?"
        )
        self.journal = re.compile(
            rf"\(?(?:{words('consolidated')}:? ?)?{words('journal')} ?(?:{words('dated')} )?(?P<year>\d{{4}})"
            rf"(?: ?{words('year')})?[ ,.]{{0,2}}(?:{words('number')} ?\d{{1,3}}[ ,]{{0,2}}|\d{{1,3}}\.)?"
            rf"(?:{words('item')} ?)?(?P<item>\d{{1,4}})"
        )
        self.transitional = re.compile(words("transitional"))
        self.approved = re.compile(rf"{words('approved')} ")
        self.country = re.compile(rf" {words('country')}")
        self.title_end = re.compile(
            rf"[^\w .-]|\.(?!{LETTER})| -|- |\b(?:{words('stop', 'article', 'point')}|{words('number')} ?\d"
            rf"|(?:{words('dated')} ?)+\d|\d\d?[./]\d|\d+/\d)|$"
        )


@cache
def conventions_of(country: str) -> Conventions:
    tables = {path.name.removesuffix(".yaml"): path for path in files(__package__).iterdir()}
    countries = sorted(name for name, path in tables.items() if path.name.endswith(".yaml"))
    if country not in countries:
        raise ValueError(f"No citation conventions for {country!r}. Valid: {', '.join(countries)}.")
    return Conventions(yaml.safe_load(tables[country].read_text(encoding="utf-8")))

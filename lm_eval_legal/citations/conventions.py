"""A country's citation conventions: one spelling for texts and tables alike, and its data file as patterns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

LETTER = r"[^\W\d]"
WORD = re.compile(r"\w+")
SHORTEST_STEM = 3

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰ"
_SUPERSCRIPT_START = re.compile(f"[{_SUPERSCRIPTS}](?<![{_SUPERSCRIPTS}].)")
_HTML = {"<sup>": "^", "</sup>": "", "<br>": " ", "&nbsp;": " ", "&sect;": "§", "\r\n": "\n"}
_SPACES = re.compile(r"  (?<=[^ \n]  ) *")  # The spaces first, which `re` finds fast.
_PUNCTUATION = {
    '"': "«»„“”‟",
    "-": "‐‑‒–—―−",
    " ": "\t\xa0\u2002\u2003\u2007\u2009\u200a\u202f_",
    "\n": "\r\v\f\x85\u2028\u2029",
    "l": "ł",
    "г": "ґ",
    "": "'`’‘ʼ´\xad\u200b\ufeff" + "".join(map(chr, range(0x300, 0x370))),
}
CHAIN = "⊕"  # stands for "w zw. z" and its like, whose first letter would turn k.k. into k.k.w.


class Spelling:
    """Folds case, accents, apostrophes, dashes, quotes and look-alike letters, and finds word stems."""

    def __init__(self, look_alikes: dict[str, str], endings: Sequence[str]) -> None:
        plain = {chr(code): unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x500)}
        plain |= {old: new for new, olds in _PUNCTUATION.items() for old in olds}
        plain |= {raised: unicodedata.normalize("NFKC", raised) for raised in _SUPERSCRIPTS}
        changed = look_alikes | {old: look_alikes.get(new, new) for old, new in plain.items()}
        # `translate` is slow on a letter that its table lacks.
        self._letters = str.maketrans({chr(code): chr(code) for code in range(0xC0)} | changed)
        self._endings = sorted({self.normalise(ending) for ending in endings}, key=len, reverse=True)
        self.stem = lru_cache(maxsize=50_000)(self._stem)

    def normalise(self, text: str) -> str:
        """Keeps lines, indentation and punctuation; a superscript becomes ^1."""
        text = text.lower()
        for markup, plain in _HTML.items():
            text = text.replace(markup, plain)
        return _SPACES.sub(" ", _SUPERSCRIPT_START.sub(r"^\g<0>", text).translate(self._letters))

    def _stem(self, word: str) -> str:
        """Strips until nothing is left to strip, so that a stem is its own stem.

        The pack's lemmatiser needs accents, which a citation may lack. Without them it gives another lemma for 110
        of the 140 inflected words in the Czech table, 45 of 190 in the Polish and 19 of 117 in the Ukrainian.
        """
        word = word[:40]
        while True:
            longest = len(word) - SHORTEST_STEM
            ending = next((end for end in self._endings if word.endswith(end) and len(end) <= longest), "")
            if not ending:
                return word
            word = word.removesuffix(ending)

    def completed_stems(self, word: str) -> set[str]:
        """Gives the stems that a word may have if it was cut off inside its ending."""
        return {self._stem(word + ending[cut:]) for ending in self._endings for cut in (1, 2, 3)}

    def any_of(self, phrases: Iterable[str]) -> str:
        """Gives a pattern for any of the phrases, longest first.

        A dot is optional, as is a space after it; `~` is any inflectional ending and `*` any letters.
        """
        wildcards = {".": r"\.?\ ?", "~": f"(?:{'|'.join(self._endings)})?", "*": f"{LETTER}{{0,20}}"}
        patterns = []
        for phrase in sorted({self.normalise(phrase) for phrase in phrases}, key=lambda p: (-len(p), p)):
            body = phrase.replace(". ", ".").removesuffix(".")
            pattern = "".join(wildcards.get(char) or re.escape(char) for char in body)
            if body[-1].isalpha() or body[-1] in "~*":
                pattern += f"(?!{LETTER})"
            patterns.append(pattern + (r"\.?" if phrase.endswith(".") else ""))
        return f"(?:{'|'.join(patterns) or '(?!)'})"


class ActKind(NamedTuple):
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
        """Tells whether the text is the start of a word for a sub-unit or for a kind of act."""
        return bool(text) and any(word.startswith(text) for word in self._structure_words)

    def _initial(self, *groups: str) -> str:
        """Makes a look-ahead for the first letter, which speeds up a search through a whole decision."""
        letters = {
            self.spelling.normalise(word)[0] for group in groups for word in self._words.get(group, [])
        }
        return f"(?=[{re.escape(''.join(sorted(letters)))}])" if letters and letters.isdisjoint("~*.") else ""

    def _compile_provisions(self, sub_units: list[list[str]]) -> None:
        words = self.words
        levels = [self.spelling.any_of(level) for level in sub_units]
        self.chain = re.compile(rf"{self._initial('chain')}\b{words('chain')}")  # w zw. z
        start = rf"{self._initial('article', 'point')}(?:(?<!{LETTER})|(?=§))"
        self.marker = re.compile(start + words("article", "point"))  # art.
        self.point = re.compile(words("point"))  # п.
        self.token = re.compile(
            rf"""\ ?(?: (?P<number> (?=\d) )
              | (?P<article> {words("article")} )                                       # art.
              {"".join(f"|(?P<level{depth}>{level})" for depth, level in enumerate(levels))}  # ust., pkt
              | (?P<aside> {words("aside", "ordinal")} )                                # pierwsze
              | (?P<letter> {LETTER}{{1,2}} (?:\ ?\)|/) (?!\w) | \({LETTER}\) | "{LETTER}" )  # b), (b)
              | (?P<link> [,;+&{CHAIN}] | {words("and")} )                              # oraz
              | (?P<range> - | {words("to")} )                                          # až
              | (?P<bracket> \([^()]{{1,80}}\) ) )""",
            re.VERBOSE,
        )
        self.bare_letter = re.compile(rf" ?{LETTER}(?![\w.])")  # the b of "lit. b"
        self.index = re.compile(
            rf"""\ ?(?: \^\ ?[({{\[]? | {words("index")}\ ? | [(\[]\ ?(?=\w{{1,4}}\ ?[)\]]) )  # after 385: ^1, (1), [1]
              (\d{{1,3}}) (?!\d) (?:{LETTER}(?![\w.]))? (?:\ ?[)}}\]])?""",
            re.VERBOSE,
        )
        self.not_an_article = re.compile(
            rf"""\d | /\d\d | \.\d\d?\.\d{{4}} | \.\ \d\d?\.\ \d{{4}}  # the rest of 89/2012 or 1.2.2020
              | ,\d\d\ {words("unit")} | \.?\ ?{words("unit")}      # the rest of 5,00 zł""",
            re.VERBOSE,
        )

    def _compile_acts(self, kinds: dict[str, dict[str, Any]], months: list[str]) -> None:
        words, any_of = self.words, self.spelling.any_of
        self.kinds = [
            ActKind(
                label,
                re.compile(any_of(kind["words"])),
                *(flag in kind.get("is", []) for flag in ActKind._fields[2:]),
            )
            for label, kind in kinds.items()
        ]
        self.any_kind = re.compile(any_of(word for kind in kinds.values() for word in kind["words"]))
        self.months = [self.spelling.normalise(month) for month in months]
        self.ignored = set(WORD.findall(self.spelling.normalise(" ".join(self._words["ignored"]))))
        self.filler = re.compile(
            rf"(?: ?{words('filler', 'same_act')}){{0,4}} ?"
        )  # between "art. 5" and its act
        self.same_act = re.compile(rf"\b{words('same_act')}")  # tej, as in "tej ustawy"
        self.adjectives = re.compile(
            rf"(?:{LETTER}{{2,20}}{words('adjective_ending')}[ -]){{1,3}}"
        )  # цивільного
        self.wrapper = re.compile(
            rf"{words('wrapper')} "
        )  # what stands before an act's name in a journal's title
        self.title_start = re.compile(words("title_start"))  # the "o" of "ustawa o drogach"
        self.padding = re.compile(
            rf"(?:[ ,:-]|{words('country')}|\({words('country')}\)){{0,12}}"
        )  # (України)
        self.date = re.compile(
            rf"""(?: \( | {words("dated")}\ ? ){{0,2}}                               # z dnia
              (?: (?P<day>\d\d?) (?: [./-]\ ? (?P<month>\d\d?) [./-]\ ?              # 23.04.
                                   | \.?\ ? (?P<month_name>{any_of(months)})\ ? ) )?  # 23 kwietnia
              (?P<year> (?:19|20)\d\d | (?<=\.)\d\d ) (?![\d/]|-\w) (?:\ ?{words("year")})?  # 1964 r.""",
            re.VERBOSE,
        )
        self.number = re.compile(
            rf"""(?: \( (?:{self.any_kind.pattern}\ ?)? )? (?P<sign>{words("number")}\ ?)? (?P<serial>\d{{1,5}}) (?!\d)
              (?: \ ?/\ ? (?P<year>\d{{1,4}}) (?!\d) (?:/{LETTER}{{2,3}}\b)? | -(?P<series>\w{{1,5}})\b )?  # /2012, -IV
              (?: \ ?(?: (?P<treaties>{words("treaty_gazette")}) | (?P<gazette>{words("gazette")}) ) )?  # Sb.""",
            re.VERBOSE,
        )
        self.journal = re.compile(
            rf"""\(? (?:{words("consolidated")}:?\ ?)? {words("journal")}\ ?               # (t.j. Dz. U.
              (?:{words("dated")}\ )? (?P<year>\d{{4}}) (?:\ ?{words("year")})? [ ,.]{{0,2}}  # z 1964 r.
              (?: {words("number")}\ ?\d{{1,3}}[ ,]{{0,2}} | \d{{1,3}}\. )?                 # Nr 16,
              (?:{words("item")}\ ?)? (?P<item>\d{{1,4}})                                 # poz. 93""",
            re.VERBOSE,
        )
        self.transitional = re.compile(words("transitional"))  # перехідних
        self.approved = re.compile(rf"{words('approved')} ")  # затвердженого
        self.country = re.compile(rf" {words('country')}")  # України
        self.title_end = re.compile(
            rf"""[^\w .-] | \.(?!{LETTER}) | \ - | -\  | $
              | \b(?: {words("stop", "article", "point")} | {words("number")}\ ?\d  # art., nr 5
                    | (?:{words("dated")}\ ?)+\d | \d\d?[./]\d | \d+/\d )          # z dnia 23, 23.04, 89/2012""",
            re.VERBOSE,
        )


@cache
def conventions_of(country: str) -> Conventions:
    tables = {path.name.removesuffix(".yaml"): path for path in files(__package__).iterdir()}
    countries = sorted(name for name, path in tables.items() if path.name.endswith(".yaml"))
    if country not in countries:
        raise ValueError(f"No citation conventions for {country!r}. Valid: {', '.join(countries)}.")
    return Conventions(yaml.safe_load(tables[country].read_text(encoding="utf-8")))

"""One spelling for texts and tables alike, and the patterns that word lists stand for."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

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
        """The stems that a word may have if it was cut off inside its ending."""
        return {self._stem(word + ending[cut:]) for ending in self._endings for cut in (1, 2, 3)}

    def any_of(self, phrases: Iterable[str]) -> str:
        """A pattern for any of the phrases, longest first.

        A dot is optional, as is a space after it; `~` is any inflectional ending and `*` any letters.
        """
        wildcards = {".": r"\.? ?", "~": f"(?:{'|'.join(self._endings)})?", "*": f"{LETTER}{{0,20}}"}
        patterns = []
        for phrase in sorted({self.normalise(phrase) for phrase in phrases}, key=lambda p: (-len(p), p)):
            body = phrase.replace(". ", ".").removesuffix(".")
            pattern = "".join(wildcards.get(char) or re.escape(char) for char in body)
            if body[-1].isalpha() or body[-1] in "~*":
                pattern += f"(?!{LETTER})"
            patterns.append(pattern + (r"\.?" if phrase.endswith(".") else ""))
        return f"(?:{'|'.join(patterns) or '(?!)'})"

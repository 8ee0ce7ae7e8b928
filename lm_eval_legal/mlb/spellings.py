"""Says which spellings of a class are one label."""

import re
from collections.abc import Mapping
from functools import lru_cache

from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import fold

# Marks that carry meaning, as in -1 and 1, or A+ and A-.
_SIGNS = re.compile(r"[+<>=]|^-|-$")


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Equal for labels that differ only in case, accents or spacing."""
    return fold(label) or label


def common_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """The most frequent spelling of each label."""
    by_frequency = sorted(counts, key=lambda label: (counts[label], not label.isupper(), label))
    chosen = {label_key(label): label for label in by_frequency}
    spellings = {label: chosen[label_key(label)] for label in counts}
    for label, common in spellings.items():
        if not fold(label) or _SIGNS.findall(label) != _SIGNS.findall(common):
            raise LegalError(
                f"Replies are read without punctuation, so the label {label!r} could not be told from "
                f"{common if fold(label) else ''!r}. Spell the labels in words."
            )
    return spellings

"""The one shape in which every source hands over its documents, and the two ways to shorten them."""

from collections.abc import Iterable
from dataclasses import dataclass

from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import digest

MAX_DOCUMENT_CHARS = 20_000_000
# The locations of data that is not on the Hub.
DATA_FOLDER, BUILT, MADE_UP = "data folder", "built", "made-up sample"
GAP = "\n[…]\n"


@dataclass(frozen=True, slots=True)
class Document:
    """A law or a decision. `text` may be cut already; `length` and `digest` are those of the whole text."""

    id: str
    text: str
    gold: tuple[str, ...]
    length: int
    digest: str

    @classmethod
    def whole(cls, id: str, text: str, gold: Iterable[str], where: str) -> "Document":
        if len(text) > MAX_DOCUMENT_CHARS:
            raise LegalError(
                f"{where}: the text has {len(text):,} characters; the limit is {MAX_DOCUMENT_CHARS:,}. "
                "Shorten or remove it."
            )
        try:
            return cls(id, text, tuple(dict.fromkeys(gold)), len(text), digest(text))
        except UnicodeEncodeError:
            raise LegalError(
                f"{where}: the text holds half of a surrogate pair. Repair the export."
            ) from None


@dataclass(frozen=True)
class Origin:
    """Where documents came from. Only what the benchmark's own source has under that split is `official`."""

    official: bool
    location: str
    revision: str | None = None
    # The file in a repository whose layout is not fixed. Of several shards, the first.
    file: str | None = None
    split: str = "test"
    # Why rows from the Hub are not official.
    why: str | None = None


def by_hash(documents: Iterable[Document], seed: int = 0) -> list[Document]:
    """Shuffles in a fixed way that depends on the ids and the seed alone."""
    return sorted(documents, key=lambda document: lot(document.id, seed))


def lot(name: str, seed: int) -> str:
    """Gives a name its place in a shuffle."""
    return digest(f"{seed} {name}" if seed else name)


def keep_start(document: Document, budget: int) -> str:
    return document.text[:budget]


def keep_ends(document: Document, budget: int) -> str:
    """Keeps both ends. A decision names its court and form at the start, and rules at the end."""
    if document.length <= budget:
        return document.text
    tail = budget // 2
    return document.text[: budget - tail] + GAP + document.text[len(document.text) - tail :]

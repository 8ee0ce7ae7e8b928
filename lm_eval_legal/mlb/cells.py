"""A cell's test documents, example pool and label set."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lm_eval_legal.documents import BUILT, Document, Origin, by_hash
from lm_eval_legal.files import read_users_jsonl
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb import hub
from lm_eval_legal.mlb.registries import EXTRACTION_TASK, Cell, one_class_each
from lm_eval_legal.mlb.rows import Columns, to_documents
from lm_eval_legal.mlb.spellings import common_spellings
from lm_eval_legal.text import digest, fold

MAX_CLASSES = 1000
# Written by `build`, and the mark of a built cell.
MANIFEST = "manifest.json"
_HELD_OUT = 5


@dataclass(frozen=True)
class CellData:
    """`test` and `pool` are ordered so that any first few are spread over the labels."""

    test: list[Document]
    pool: list[Document]
    labels: list[str]
    origin: Origin
    left_out: dict[str, int]


def load_cell(cell: Cell, data_dir: Path | None, source: hub.Source | None) -> CellData:
    if data_dir and not source:
        test, pool = _from_folder(cell, data_dir)
        origin = Origin(False, BUILT if (data_dir / "mlb" / str(cell) / MANIFEST).exists() else "data folder")
    else:
        test, pool, origin = hub.load(cell, source)
    usable = [document for document in test if document.text and document.gold]
    if not usable:
        raise LegalError(f"mlb_{cell} has no row with both a text and a label in its {origin.location}.")
    left_out = {"no text or no gold": len(test) - len(usable)}
    pool = _unseen([document for document in pool if document.text and document.gold], usable)
    labels: list[str] = []
    if cell.task != EXTRACTION_TASK:
        spelling = common_spellings(Counter(document.gold[0] for document in (*usable, *pool)))
        merged = one_class_each(cell, sorted(set(spelling.values())))
        spelling = {label: merged[common] for label, common in spelling.items()}
        usable, pool = (
            [replace(document, gold=(spelling[document.gold[0]],)) for document in part]
            for part in (usable, pool)
        )
        labels = sorted(set(spelling.values()), key=fold)
        if len(labels) > MAX_CLASSES:
            raise LegalError(
                f"mlb_{cell} has {len(labels):,} different labels; the limit is {MAX_CLASSES:,}. "
                "Check that the label field holds a class."
            )
    class_of: Callable[[Document], str] = (lambda document: document.gold[0]) if labels else (lambda _: "")
    if not pool:
        usable, pool = _hold_out(usable, class_of)
        left_out["held out as examples"] = len(pool)
    return CellData(_in_proportion(usable, class_of), _in_turns(pool, class_of), labels, origin, left_out)


def _from_folder(cell: Cell, data_dir: Path) -> tuple[list[Document], list[Document]]:
    def read(path: Path) -> list[Document]:
        return to_documents(read_users_jsonl(path), cell, Columns(), strict=True)

    folder = data_dir / "mlb" / str(cell)
    pool_file = folder / "pool.jsonl"
    return read(folder / "test.jsonl"), read(pool_file) if pool_file.exists() else []


def _unseen(pool: list[Document], test: list[Document]) -> list[Document]:
    """Compared by text: a pool may number its rows from 0 just as the test set does."""
    scored = {document.digest for document in test}
    return [document for document in pool if document.digest not in scored]


def _hold_out(
    test: list[Document], class_of: Callable[[Document], str]
) -> tuple[list[Document], list[Document]]:
    """Every class keeps a test row, and a text that occurs twice stays in the test set."""
    copies = Counter(document.digest for document in test)
    spare = [
        document
        for members in _classes(test, class_of)
        for document in members[:-1]
        if copies[document.digest] == 1
    ]
    pool = _in_turns(spare, class_of)[: min(_HELD_OUT, len(test) // 3)]
    return _unseen(test, pool), pool


def _classes(documents: list[Document], class_of: Callable[[Document], str]) -> list[list[Document]]:
    members = defaultdict(list)
    for document in by_hash(documents):
        members[class_of(document)].append(document)
    return [members[name] for name in sorted(members, key=digest)]


def _in_turns(documents: list[Document], class_of: Callable[[Document], str]) -> list[Document]:
    """One of each class, then a second of each, and so on."""
    ranked = [(rank, one) for members in _classes(documents, class_of) for rank, one in enumerate(members)]
    return [document for _, document in sorted(ranked, key=lambda pair: pair[0])]


def _in_proportion(documents: list[Document], class_of: Callable[[Document], str]) -> list[Document]:
    """Any first part has the classes in their true shares, so `--limit` takes a fair sample."""
    classes = sorted(_classes(documents, class_of), key=len, reverse=True)
    ranked = [
        # The two largest classes come first, so that even the smallest sample has both.
        (0 if rank == 0 and place < 2 else (rank + 0.5) / len(members), one)
        for place, members in enumerate(classes)
        for rank, one in enumerate(members)
    ]
    return [document for _, document in sorted(ranked, key=lambda pair: pair[0])]

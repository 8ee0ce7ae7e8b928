"""What the two kinds of task share: a cell with its test documents, example pool, labels and wording."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lm_eval_legal.io.reading import check_format, read_json, read_users_jsonl
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.facts import facts_of, holds_ruling
from lm_eval_legal.mlb.registries import Cell, one_class_each
from lm_eval_legal.mlb.rows import Columns, common_spellings, to_documents
from lm_eval_legal.mlb.source import BENCHMARK, load_from_hub, unofficial
from lm_eval_legal.protocol.documents import BUILT, DATA_FOLDER, Document, Origin, by_hash, lot
from lm_eval_legal.protocol.settings import Settings, Source, TaskSpec
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.text import fold

# For a problem of the user's own.
GENERAL_QUESTION = "Read the court decision below and choose the label that fits it."
MAX_CLASSES = 1000
# Written by `build`, and the mark of a built cell.
MANIFEST, MANIFEST_FORMAT = "manifest.json", 1
_HELD_OUT = 5


@dataclass(frozen=True)
class CellData:
    """A cell's documents, in an order that spreads any first few over the labels."""

    test: list[Document]
    pool: list[Document]
    labels: list[str]
    origin: Origin
    left_out: dict[str, int]


class DecisionTask(Task):
    benchmark = BENCHMARK

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        assert spec.cell
        self.cell = Cell.named(spec.cell, spec.ranking)
        data = self._load(self.cell)
        self.origin = data.origin
        self.labels = {label: label for label in data.labels}
        self._set_documents(
            [replace(one, text=self.cut(one, self.max_chars)) for one in data.test], data.left_out
        )
        self._example_cell = Cell.named(spec.examples_from or spec.cell, spec.ranking)
        self._pool = self._load(self._example_cell).pool if spec.examples_from else data.pool
        self._wording = registries.wording(
            self.cell, settings.prompt_lang == "en" or bool(spec.examples_from)
        )
        self._question = self._wording["instructions"].get(self.cell.problem, GENERAL_QUESTION)

    @staticmethod
    def heat_map_place(spec: TaskSpec) -> tuple[str, str]:
        family = spec.name.removesuffix(f"_{spec.cell}")
        return "Model × cell" + ("" if family == "mlb" else f", {family}"), str(spec.cell)

    @staticmethod
    def language_of(spec: TaskSpec) -> str | None:
        return registries.registry(Cell.named(str(spec.cell)).country).get("language")

    @staticmethod
    def unit(spec: TaskSpec, document_id: str) -> str:
        # The cells of a country may share a decision, and two registries may use the same ids.
        return f"{Cell.named(str(spec.cell)).country}:{document_id}"

    def _load(self, cell: Cell) -> CellData:
        return load_cell(cell, self.settings.data_dir, self.settings.source.get(str(cell)))


def load_cell(cell: Cell, data_dir: Path | None, source: Source | None) -> CellData:
    if data_dir and not source:
        test, pool = _from_folder(cell, data_dir)
        origin = Origin(False, DATA_FOLDER)
        if (manifest := data_dir / "mlb" / str(cell) / MANIFEST).exists():
            check_format(read_json(manifest), MANIFEST_FORMAT, manifest)
            origin = Origin(False, BUILT)
    else:
        test, pool, origin = load_from_hub(cell, source)
    (usable, left_out), (pool, _) = _usable(test, cell), _usable(pool, cell)
    if not usable:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        raise LegalError(
            f"mlb_{cell} has no row with both a text and a label in its {origin.location} ({reasons})."
        )
    if origin.official and _are_whole_decisions(test, cell):
        origin = unofficial(
            cell, origin, "its texts are whole decisions, from which the pack has cut the facts"
        )
    pool = _unseen(pool, usable)
    labels: list[str] = []
    if not cell.asks_for_norms:
        spelling = common_spellings(
            Counter(label for document in (*usable, *pool) for label in document.gold)
        )
        merged = one_class_each(cell, sorted(set(spelling.values())))
        spelling = {label: merged[common] for label, common in spelling.items()}
        usable, pool = (
            [
                replace(document, gold=tuple(dict.fromkeys(map(spelling.__getitem__, document.gold))))
                for document in part
            ]
            for part in (usable, pool)
        )
        labels = sorted(set(spelling.values()), key=fold)
        if len(labels) > MAX_CLASSES:
            raise LegalError(
                f"mlb_{cell} has {len(labels):,} different labels; the limit is {MAX_CLASSES:,}. "
                "Check that the label field holds a class."
            )
    class_of: Callable[[Document], str] = (
        (lambda document: document.gold[0]) if cell.has_one_label else (lambda _: "")
    )
    if not pool:
        usable, pool = _hold_out(usable, class_of)
        left_out["held out as examples"] = len(pool)
    return CellData(_in_proportion(usable, class_of), in_turns(pool, class_of), labels, origin, left_out)


def _usable(rows: list[Document], cell: Cell) -> tuple[list[Document], dict[str, int]]:
    """Gives the rows that can be asked about, and how many are left out for each reason."""
    filled = [one for one in rows if one.text and one.gold]
    single = [one for one in filled if len(one.gold) == 1 or not cell.has_one_label]
    usable = _without_rulings(single, cell) if cell.asks_for_outcome else single
    return usable, {
        "no text or no gold": len(rows) - len(filled),
        "several labels": len(filled) - len(single),
        "a ruling that could not be cut off": len(single) - len(usable),
    }


def _without_rulings(rows: list[Document], cell: Cell) -> list[Document]:
    """Cuts a text that holds its ruling down to the facts. Among whole decisions, any text may hold one."""
    are_whole, kept = _are_whole_decisions(rows, cell), []
    for one in rows:
        if not are_whole and not holds_ruling(one.text, cell.country):
            kept.append(one)
        elif facts := facts_of(one.text, cell.country):
            kept.append(Document.whole(one.id, facts, one.gold, one.id))
    return kept


def _are_whole_decisions(rows: list[Document], cell: Cell) -> bool:
    return cell.asks_for_outcome and 2 * sum(holds_ruling(one.text, cell.country) for one in rows) > len(rows)


def _from_folder(cell: Cell, data_dir: Path) -> tuple[list[Document], list[Document]]:
    def read(path: Path) -> list[Document]:
        return to_documents(read_users_jsonl(path), cell, Columns(), strict=True)

    folder = data_dir / "mlb" / str(cell)
    pool_file = folder / "pool.jsonl"
    return read(folder / "test.jsonl"), read(pool_file) if pool_file.exists() else []


def _unseen(pool: list[Document], test: list[Document]) -> list[Document]:
    """Drops the rows whose text is in the test set. Ids don't tell, since both may count from 0."""
    scored = {document.digest for document in test}
    return [document for document in pool if document.digest not in scored]


def _hold_out(
    test: list[Document], class_of: Callable[[Document], str]
) -> tuple[list[Document], list[Document]]:
    """Takes a pool out of the test set. Every class keeps a test row, and a text that occurs twice stays."""
    copies = Counter(document.digest for document in test)
    spare = [
        document
        for members in _classes(test, class_of)
        for document in members[:-1]
        if copies[document.digest] == 1
    ]
    pool = in_turns(spare, class_of)[: min(_HELD_OUT, len(test) // 3)]
    return _unseen(test, pool), pool


def _classes(
    documents: list[Document], class_of: Callable[[Document], str], seed: int = 0
) -> list[list[Document]]:
    members = defaultdict(list)
    for document in by_hash(documents, seed):
        members[class_of(document)].append(document)
    return [members[name] for name in sorted(members, key=lambda name: lot(name, seed))]


def in_turns(documents: list[Document], class_of: Callable[[Document], str], seed: int = 0) -> list[Document]:
    """Orders the documents: one of each class, then a second of each, and so on."""
    ranked = [
        (rank, one) for members in _classes(documents, class_of, seed) for rank, one in enumerate(members)
    ]
    return [document for _, document in sorted(ranked, key=lambda pair: pair[0])]


def _in_proportion(documents: list[Document], class_of: Callable[[Document], str]) -> list[Document]:
    """Orders the documents so that any first part, as `--limit` takes, has the classes in their shares."""
    classes = sorted(_classes(documents, class_of), key=len, reverse=True)
    ranked = [
        # The two largest classes come first, so that even the smallest sample has both.
        (0 if rank == 0 and place < 2 else (rank + 0.5) / len(members), one)
        for place, members in enumerate(classes)
        for rank, one in enumerate(members)
    ]
    return [document for _, document in sorted(ranked, key=lambda pair: pair[0])]

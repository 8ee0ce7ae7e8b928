"""Builds a cell from a registry export, by the sampling protocol of Multi-Legal-Bench.

It reads the export twice, once to choose and once to copy, and writes the cell whole or not at all.
"""

import json
import re
import shlex
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from lm_eval_legal import __version__, catalog, task_folder
from lm_eval_legal.io.writing import beside, locked, staged
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.citations import split_norms
from lm_eval_legal.mlb.facts import countries_with_facts
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.mlb.rows import common_spellings, label_key
from lm_eval_legal.mlb.task import GENERAL_QUESTION, MANIFEST, MANIFEST_FORMAT, MAX_CLASSES
from lm_eval_legal.text import digest, squeeze
from lm_eval_legal.tools.build.decisions import Decision, Filters
from lm_eval_legal.tools.build.exports import Export
from lm_eval_legal.tools.build.sampling import Candidate, Choice, Sampling, choose

TASK_FILE = "task.yaml"
_SHOWN_ROWS, _SHOWN_CHARS = 3, 250


class Build:
    def __init__(self, export: Export, cell: Cell, filters: Filters, sampling: Sampling) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", cell.problem) or not re.fullmatch(
            r"[a-z][a-z0-9]*", cell.country
        ):
            raise LegalError(
                "--task and --country take small letters and digits, as in --task ctc --country de."
            )
        parsed = [name.removeprefix("mlb_ne_") for name in catalog.index() if name.startswith("mlb_ne_")]
        if cell.asks_for_norms and cell.country not in parsed:
            raise LegalError(
                f"Norm extraction needs a citation parser. There is one for {', '.join(parsed)}."
            )
        if cell.asks_for_norms and cell.is_ranking:
            raise LegalError(
                "Norms are extracted, and not ranked. Leave out --ranking, or name another --task."
            )
        if filters.extract_facts and cell.country not in countries_with_facts():
            raise LegalError(
                f"Facts can be extracted for {', '.join(countries_with_facts())} only. If the text column holds "
                "nothing but the facts, pass --no-extract-facts."
            )
        self.export, self.cell, self.filters, self.sampling = export, cell, filters, sampling
        self._dropped: Counter[str] = Counter()
        self._spellings: Counter[str] = Counter()

    def write(self, folder: Path, instruction: str | None, overwrite: bool) -> dict[str, Any]:
        """Gives the manifest."""
        try:
            with locked(beside(folder, "lock")), staged(folder) as scratch:
                if folder.exists() and not overwrite:
                    raise LegalError(f"{folder} exists already. Pass --overwrite, or choose another --out.")
                return self._fill(scratch, instruction)
        except (OSError, sqlite3.OperationalError) as error:
            raise LegalError(
                f"Cannot write {folder}: {error}. Free some space, or choose another --out."
            ) from None

    def _fill(self, scratch: Path, instruction: str | None) -> dict[str, Any]:
        choice = choose(self._candidates(), self.sampling, scratch / "candidates.db")
        (scratch / "candidates.db").unlink()
        dropped = dict((self._dropped + Counter(choice.dropped)).most_common())
        if not choice.test:
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
            raise LegalError(
                f"No decision is left: {reasons}. Check the columns, --min-chars and --max-chars."
            )
        rows = self._chosen_rows(choice)
        kept = {}
        for name, part in (("test", choice.test), ("pool", choice.pool)):
            lines = "".join(json.dumps(rows[one.row], ensure_ascii=False) + "\n" for one in part)
            (scratch / f"{name}.jsonl").write_text(lines, encoding="utf-8", newline="\n")
            kept[name] = {
                "rows": len(part),
                "hash": digest(lines),
                "labels": dict(Counter(self._labels([rows[one.row] for one in part])).most_common()),
                "years": dict(sorted(Counter(str(one.year or "unknown") for one in part).items())),
            }
        repository = self.export.repository
        manifest = {
            "format": MANIFEST_FORMAT,
            "built_with": __version__,
            "cell": str(self.cell),
            "source": f"{repository.name}@{repository.commit}"
            if repository
            else Path(self.export.source).name,
            "columns": dict(self.export.columns),
            "options": asdict(self.filters) | asdict(self.sampling),
            "read": len(rows) + sum(dropped.values()),
            "kept": kept,
            "dropped": dropped,
        }
        (scratch / MANIFEST).write_text(
            json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", encoding="utf-8"
        )
        if text := task_yaml(self.cell, instruction):
            (scratch / TASK_FILE).write_text(text, encoding="utf-8")
        return manifest

    def _labels(self, rows: list[dict[str, Any]]) -> list[str]:
        if self.cell.has_one_label:
            return [row["label"] for row in rows]
        return [label for row in rows for label in row["label"]] if self.cell.is_ranking else []

    def _candidates(self) -> Iterator[Candidate]:
        labels = set()
        for number, (where, row) in enumerate(progress(self.export.rows(), "Reading")):
            decision = self.filters.apply(row, self.cell, where)
            if isinstance(decision, str):
                self._dropped[decision] += 1
                continue
            candidate = decision.candidate(number, self.cell)
            for label in () if self.cell.asks_for_norms else decision.document.gold:
                self._spellings[label] += 1
                labels.add(label_key(label))
                if len(labels) > MAX_CLASSES:
                    raise LegalError(
                        f"{where} brings the labels to over {MAX_CLASSES:,}. Check --label-column."
                    )
            yield candidate

    def _chosen_rows(self, choice: Choice) -> dict[int, dict[str, Any]]:
        wanted = {one.row: one for one in (*choice.test, *choice.pool)}
        found: dict[int, Decision] = {}
        for number, (where, row) in enumerate(progress(self.export.rows(), "Copying")):
            if number in wanted:
                decision = self.filters.apply(row, self.cell, where)
                if not isinstance(decision, str) and decision.candidate(number, self.cell) == wanted[number]:
                    found[number] = decision
                if len(found) == len(wanted):
                    break
        if len(found) < len(wanted):
            raise LegalError(f"{self.export.source} changed while it was read. Build again.")
        spelling, ids = common_spellings(self._spellings), Counter[str]()
        rows = {}
        for number in wanted:
            document = found[number].document
            ids[document.id] += 1
            if self.cell.asks_for_norms:
                gold = [one for norm in document.gold for one in split_norms(norm, self.cell.country)]
            else:
                gold = [spelling[label] for label in document.gold]
            rows[number] = {
                "id": document.id if ids[document.id] == 1 else f"{document.id}#{ids[document.id]}",
                "text": document.text,
                "label": gold[0] if self.cell.has_one_label else list(dict.fromkeys(gold)),
            }
        return rows


def summary(manifest: dict[str, Any]) -> Iterator[str]:
    yield f"Read {manifest['read']:,} rows."
    for name, part in manifest["kept"].items():
        yield f"Kept {part['rows']:,} in {name}.jsonl"
        for key in ("labels", "years"):
            if part[key]:
                yield f"  {key}: " + ", ".join(f"{value} {count:,}" for value, count in part[key].items())
    for reason, count in manifest["dropped"].items():
        yield f"Dropped {count:,}: {reason}"


def preview(cell: Cell, out: Path, folder: Path) -> Iterator[str]:
    """Shows the first rows as a run loads them: both ends of the text that a model reads, and the gold."""
    name = str(folder / TASK_FILE) if (folder / TASK_FILE).exists() else f"mlb_{cell}"
    task = catalog.load_task(catalog.one_leaf(name), {"legal_data_dir": out})
    for document in task.documents[:_SHOWN_ROWS]:
        text = task.shown(document, task.max_chars)
        yield f"\n{squeeze(document.id)}: a model reads {len(text):,} characters"
        if len(text) > 2 * _SHOWN_CHARS:
            gap = f"[{len(text) - 2 * _SHOWN_CHARS:,} characters are not shown here]"
            text = f"{text[:_SHOWN_CHARS]}\n{gap}\n{text[-_SHOWN_CHARS:]}"
        yield from (f"  | {line}" for line in text.splitlines() if line.strip())
        yield f"  gold: {'; '.join(task.gold_names(document.gold))}"


def task_yaml(cell: Cell, instruction: str | None) -> str | None:
    """Writes the task's YAML, whole in itself: an `include` would name a path that only this machine has."""
    if not instruction and not cell.is_ranking and f"mlb_{cell}" in catalog.index():
        return None
    own: dict[str, Any] = {
        "task": f"mlb_{cell}",
        "dataset_path": "lm-eval-legal/built",
        "legal_cell": str(cell),
    }
    if cell.is_ranking:
        own["legal_ranking"] = True
    else:
        instruction = instruction or registries.english()["instructions"].get(cell.problem, GENERAL_QUESTION)
    if instruction:
        own["legal_instruction"] = instruction
    template = (task_folder() / "templates" / "task.yaml").read_text(encoding="utf-8")
    return yaml.safe_dump(own, allow_unicode=True, sort_keys=False) + template


def command(cell: Cell, out: Path, folder: Path) -> str:
    setting = (
        json.dumps({"legal_data_dir": str(out)})
        if re.search(r"[^\w/.-]", str(out))
        else f"legal_data_dir={out}"
    )
    include = ["--include_path", str(folder)] if (folder / TASK_FILE).exists() else []
    model = ["--model", "hf", "--model_args", "pretrained=MODEL", "--apply_chat_template"]
    return shlex.join(["lm_eval", "--tasks", f"mlb_{cell}", *include, "--metadata", setting, *model])

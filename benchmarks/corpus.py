"""Makes a data folder of any size from a small one: new windows on its real text, at its real lengths."""

import json
import random
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lm_eval_legal import task_folder
from lm_eval_legal.io.reading import read_jsonl


def enlarge(
    source: Path,
    target: Path,
    size: int,
    languages: Sequence[str],
    cells: Sequence[str] = (),
    longest: int = 30_000,
) -> Path:
    shutil.copytree(source / "eurovoc", target / "eurovoc", copy_function=shutil.copyfile)
    laws = [law for path in sorted((source / "multieurlex").glob("*.jsonl")) for _, law in read_jsonl(path)]
    by_language = {
        language: windows([law["text"][language] for law in laws if law["text"].get(language)], longest)
        for language in languages
    }
    for split, count in (("test", size), ("dev", 10)):
        records = (
            laws[n % len(laws)]
            | {
                "celex_id": f"{split}{n}",
                "text": {language: next(by_language[language]) for language in languages},
            }
            for n in range(count)
        )
        write_jsonl(target / "multieurlex" / f"{split}.jsonl", records)
    for cell in cells:
        rows = [row for _, row in read_jsonl(source / "mlb" / cell / "test.jsonl")]
        texts = windows([row["text"] for row in rows], longest)
        for split, count in (("test", size), ("pool", 20)):
            made = (rows[n % len(rows)] | {"id": f"{split}{n}", "text": next(texts)} for n in range(count))
            write_jsonl(target / "mlb" / cell / f"{split}.jsonl", made)
    return target


def loaded_tasks(spec: Any, data_dir: Path, **settings: str) -> Any:
    """For `evaluate`. The harness's own tasks, which take seconds to index, are left out."""
    from lm_eval.tasks import TaskManager

    metadata = {"legal_data_dir": str(data_dir), **settings}
    return TaskManager(include_defaults=False, include_path=task_folder(), metadata=metadata).load([spec])


def windows(texts: Sequence[str], longest: int) -> Iterator[str]:
    whole, generator = "\n".join(texts), random.Random(0)
    while True:
        for text in texts:
            length = min(len(text), longest)
            start = generator.randrange(len(whole) - length)
            yield whole[start : start + length]


def write_jsonl(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)

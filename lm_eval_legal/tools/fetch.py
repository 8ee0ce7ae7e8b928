"""Prepares the data of many tasks, and says what was found and how to point at the rest."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec
import yaml

from lm_eval_legal import catalog
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.source import CellNotFoundError
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.protocol.task import Task

_CLASSES_SHOWN = 8
_OPENING = """\
# Save this as source.yaml, fill it in, and add --metadata legal_source=source.yaml to `fetch` and to `lm_eval`.
# A file may be a pattern. What is left empty is found as usual. The other keys are repo, revision, pool_file and
# id_column. For one file with several cells, add for example  where: {task: ctc, country: pl}"""


def fetch(names: Sequence[str], metadata: Mapping[str, Any], say: Callable[[str], None]) -> None:
    """Says a line for each task as it is ready. Raises LegalError at the end if any is not."""
    sources, configs = Settings.from_metadata(metadata).source, catalog.resolve(names)
    failures: dict[str, LegalError] = {}
    for config in configs:
        try:
            say(_found(catalog.load_task(config, metadata)))
        except LegalError as error:
            # A failed download of gigabytes is not tried again for each language.
            if not config.get("legal_cell"):
                raise
            failures[config["task"]] = error
    if not failures:
        return
    unplaced = {str(error.cell): error for error in failures.values() if isinstance(error, CellNotFoundError)}
    if unplaced:
        entries = {cell: _filled(msgspec.structs.asdict(source)) for cell, source in sources.items()}
        for cell, failure in unplaced.items():
            blank = dict.fromkeys(("file", "text_column", "label_column"))
            entries[cell] = blank | entries.get(cell, {}) | _filled(failure.guess)
        text = yaml.safe_dump(entries, sort_keys=False, allow_unicode=True).replace(": null\n", ":\n")
        say(f"\n{_OPENING}\n{text}")
    faults = [one.fault if isinstance(one, CellNotFoundError) else str(one) for one in failures.values()]
    # Many cells may end in the same list of files.
    paragraphs = dict.fromkeys([*faults, *(one.files for one in unplaced.values() if one.files)])
    raise LegalError("\n".join([f"{len(failures)} of {len(configs)} tasks are not ready.", *paragraphs]))


def _filled(entry: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in entry.items() if value}


def _found(task: Task) -> str:
    origin, lines = task.origin, [f"{task.spec.name}: {len(task.documents):,} documents ready"]
    if origin.file:
        status = "official" if origin.official else f"unofficial, since {origin.why}"
        lines.append(f"from {origin.location}/{origin.file}, {origin.split} split; {status}")
    if task.has_classes:
        counts = Counter(document.gold[0] for document in task.documents)
        shown = [f"{label} {count:,}" for label, count in counts.most_common(_CLASSES_SHOWN)]
        lines.append(f"{len(counts)} classes: {', '.join(shown)}{', …' if len(counts) > len(shown) else ''}")
    return "\n  ".join(lines)

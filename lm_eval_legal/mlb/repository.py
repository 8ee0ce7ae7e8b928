"""One revision of a dataset repository on the Hub: its listing and its tables, also when offline."""

import gzip
import json
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from huggingface_hub import HfApi, constants, hf_hub_download, metadata_load
from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

from lm_eval_legal.files import Row, cache_dir, json_lines, read_json
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.text import digest

_WAYS_OUT = (
    "Run `lm-eval-legal fetch TASKS` where there is a network and share its cache, or set legal_data_dir."
)


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    files: list[str]

    @classmethod
    def resolve(cls, name: str, revision: str | None) -> "Repository":
        """Asks the Hub, and remembers the answer for the day it cannot be asked."""
        remembered = cache_dir() / "listings" / f"{digest([name, revision])}.json"
        try:
            info = HfApi().dataset_info(name, revision=revision, timeout=20)
        except (RepositoryNotFoundError, RevisionNotFoundError):
            raise LegalError(
                f"The Hub has no dataset {name} at revision {revision or 'main'} that you may read. "
                "Check the name, and log in with `hf auth login` if it is gated."
            ) from None
        except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
            with suppress(LegalError, TypeError):
                repository = cls(**read_json(remembered))
                log.info(f"Cannot ask the Hub; using {name} as fetched, at {repository.commit[:7]}.")
                return repository
            raise LegalError(f"Cannot list {name} on the Hub: {_reason(error)}. {_WAYS_OUT}") from None
        repository = cls(name, str(info.sha), [sibling.rfilename for sibling in info.siblings or []])
        with suppress(OSError):  # A read-only cache still serves what it has.
            remembered.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=remembered.parent) as scratch:
                draft = Path(scratch, remembered.name)
                draft.write_text(json.dumps(asdict(repository)))
                draft.replace(remembered)
        return repository

    def configs(self) -> list[dict[str, Any]]:
        card = metadata_load(self.download("README.md")) if "README.md" in self.files else None
        return (card or {}).get("configs") or []

    def download(self, file: str) -> Path:
        try:
            return Path(hf_hub_download(self.name, file, repo_type="dataset", revision=self.commit))
        except Exception as error:
            raise LegalError(
                f"Cannot download {file} of {self.name}: {_reason(error)}. {_WAYS_OUT}"
            ) from None

    def rows(self, file: str) -> list[tuple[str, Row]]:
        path, name = self.download(file), f"{self.name}/{file}"
        kind = Path(file.removesuffix(".gz")).suffix
        try:
            with (gzip.open if file.endswith(".gz") else open)(path, "rb") as stream:
                if kind == ".parquet":
                    rows = _with_class_names(pq.read_table(stream))
                elif kind == ".csv":
                    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
                    rows = pyarrow.csv.read_csv(stream, parse_options=options).to_pylist()
                elif kind == ".json":
                    rows = json.load(stream)
                else:
                    return list(json_lines(stream, name))
        except (OSError, EOFError, ValueError, pa.ArrowException) as error:
            raise LegalError(
                f"Cannot read {name}: {error} If the copy at {path} is damaged, delete it."
            ) from None
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            return []
        return [(f"{name}, row {number}", row) for number, row in enumerate(rows, start=1)]


def _with_class_names(table: pa.Table) -> list[Row]:
    """`datasets` stores a class as a number, and the names in the file's metadata."""
    import datasets

    rows = table.to_pylist()
    for column, feature in datasets.Features.from_arrow_schema(table.schema).items():
        if isinstance(feature, datasets.ClassLabel):
            names = dict(enumerate(feature.names))
            for row in rows:
                row[column] = names.get(row[column])
    return rows


def _reason(error: Exception) -> str:
    return "HF_HUB_OFFLINE is set and it is not in the cache" if constants.HF_HUB_OFFLINE else str(error)

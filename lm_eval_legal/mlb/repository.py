"""One revision of a dataset repository on the Hub: its listing and its tables, also when offline."""

import gzip
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from huggingface_hub import HfApi, constants, hf_hub_download, metadata_load
from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

from lm_eval_legal.cache import OFFLINE_ADVICE, cache_dir, checksum, is_disk_error
from lm_eval_legal.files import Row, json_lines, opened, read_json
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.text import digest
from lm_eval_legal.writing import replacing

_PATIENCE_SECONDS = 20
# Hubs that kept this process waiting in vain. Asking again for each cell would idle a GPU for minutes.
_silent_hubs: set[str] = set()


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    files: list[str]

    @classmethod
    def resolve(cls, name: str, revision: str | None) -> "Repository":
        """Asks the Hub, and remembers the answer for the day it cannot be asked."""
        remembered = cache_dir() / "listings" / f"{digest([name, revision])}.json"
        asked_at = time.monotonic()
        try:
            if constants.ENDPOINT in _silent_hubs and remembered.exists():
                raise TimeoutError("it does not answer")
            info = HfApi().dataset_info(name, revision=revision, timeout=_PATIENCE_SECONDS)
        except (RepositoryNotFoundError, RevisionNotFoundError):
            raise LegalError(
                f"The Hub has no dataset {name} at revision {revision or 'main'} that you may read. "
                "Check the name, and log in with `hf auth login` if it is gated."
            ) from None
        except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
            if time.monotonic() - asked_at > _PATIENCE_SECONDS / 2:
                _silent_hubs.add(constants.ENDPOINT)
            with suppress(LegalError, TypeError):
                repository = cls(**read_json(remembered))
                log.info(f"Cannot ask the Hub; using {name} as fetched, at {repository.commit[:7]}.")
                return repository
            raise LegalError(f"Cannot list {name} on the Hub: {_reason(error)}. {OFFLINE_ADVICE}") from None
        repository = cls(name, str(info.sha), [sibling.rfilename for sibling in info.siblings or []])
        # A read-only cache still serves what it has.
        with suppress(LegalError), replacing(remembered) as output:
            json.dump(asdict(repository), output)
        return repository

    def configs(self) -> list[dict[str, Any]]:
        card = metadata_load(self.download("README.md")) if "README.md" in self.files else None
        return (card or {}).get("configs") or []

    def download(self, file: str) -> Path:
        """The Hub's client never checks its cache, so the checksum of the first download is kept."""
        noted = cache_dir() / "listings" / f"{digest([self.name, self.commit, file])}.sha256"
        path, found = self._download(file)
        if noted.exists():
            with opened(noted) as stream:
                if stream.read() == found.encode():
                    return path
            log.warning(f"{path} is damaged; downloading it again.")
            path, found = self._download(file, again=True)
        with suppress(LegalError), replacing(noted) as output:
            output.write(found)
        return path

    def _download(self, file: str, again: bool = False) -> tuple[Path, str]:
        """The file and its checksum."""
        try:
            path = hf_hub_download(
                self.name, file, repo_type="dataset", revision=self.commit, force_download=again
            )
            return Path(path), checksum(Path(path))
        except Exception as error:
            advice = (
                "Free some space, or set HF_HOME to a writable folder."
                if is_disk_error(error)
                else OFFLINE_ADVICE
            )
            raise LegalError(f"Cannot download {file} of {self.name}: {_reason(error)}. {advice}") from None

    def rows(self, file: str) -> list[tuple[str, Row]]:
        path, name = self.download(file), f"{self.name}/{file}"
        kind = Path(file.removesuffix(".gz")).suffix
        try:
            with (gzip.open if file.endswith(".gz") else open)(path, "rb") as stream:
                if kind == ".parquet":
                    table = pq.read_table(stream)
                    rows = list(with_class_names(table.to_pylist(), class_names(table.schema)))
                elif kind == ".csv":
                    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
                    rows = pyarrow.csv.read_csv(stream, parse_options=options).to_pylist()
                elif kind == ".json":
                    rows = json.load(stream)
                else:
                    return list(json_lines(stream, name))
        except (OSError, EOFError, ValueError, pa.ArrowException) as error:
            raise LegalError(f"Cannot read {name}, kept at {path}: {error}") from None
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            return []
        return [(f"{name}, row {number}", row) for number, row in enumerate(rows, start=1)]


def class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """`datasets` stores a class as a number, and the names of each such column in the schema's metadata."""
    if b"huggingface" not in (schema.metadata or {}):
        return {}
    import datasets

    features = datasets.Features.from_arrow_schema(schema).items()
    return {
        name: dict(enumerate(kind.names)) for name, kind in features if isinstance(kind, datasets.ClassLabel)
    }


def with_class_names(rows: Iterable[Row], names: dict[str, dict[int, str]]) -> Iterator[Row]:
    return (row | {column: classes.get(row[column]) for column, classes in names.items()} for row in rows)


def _reason(error: Exception) -> str:
    return "HF_HUB_OFFLINE is set and the cache has no sound copy" if constants.HF_HUB_OFFLINE else str(error)

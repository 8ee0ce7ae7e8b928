"""One revision of a dataset repository on the Hub: its listing and its files, also when offline."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from huggingface_hub import HfApi, constants, hf_hub_download, metadata_load
from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError
from msgspec import Struct

from lm_eval_legal.io.cache import (
    OFFLINE_ADVICE,
    cache_dir,
    is_as_noted,
    is_disk_error,
    note_checksum,
)
from lm_eval_legal.io.reading import Row, as_stored, read_json
from lm_eval_legal.io.tables import read_table
from lm_eval_legal.io.writing import replacing
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.text import digest

_LISTING_FORMAT = 1
_PATIENCE_SECONDS = 20
# Hubs that kept this process waiting in vain. Asking again for each cell would idle a GPU for minutes.
_silent_hubs: set[str] = set()


class Repository(Struct, frozen=True):
    name: str
    commit: str
    files: list[str]
    format: int = _LISTING_FORMAT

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
                repository = as_stored(
                    cls, {"format": 1} | read_json(remembered), _LISTING_FORMAT, remembered
                )
                log.info(f"Cannot ask the Hub; using {name} as fetched, at {repository.commit[:7]}.")
                return repository
            raise LegalError(f"Cannot list {name} on the Hub: {_reason(error)}. {OFFLINE_ADVICE}") from None
        repository = cls(name, str(info.sha), [sibling.rfilename for sibling in info.siblings or []])
        # A read-only cache still serves what it has.
        with suppress(LegalError), replacing(remembered) as output:
            json.dump(msgspec.to_builtins(repository), output)
        return repository

    def configs(self) -> list[dict[str, Any]]:
        card = metadata_load(self.download("README.md")) if "README.md" in self.files else None
        return (card or {}).get("configs") or []

    def download(self, file: str) -> Path:
        """Gives a sound copy of a file. The Hub's client never checks its cache, so the first checksum is kept."""
        note = cache_dir() / "listings" / f"{digest([self.name, self.commit, file])}.sha256"
        path = self._download(file)
        if note.exists():
            if is_as_noted(path, note):
                return path
            log.warning(f"{path} is damaged; downloading it again.")
            path = self._download(file, again=True)
        with suppress(LegalError):
            note_checksum(path, note)
        return path

    def _download(self, file: str, again: bool = False) -> Path:
        try:
            return Path(
                hf_hub_download(
                    self.name, file, repo_type="dataset", revision=self.commit, force_download=again
                )
            )
        except Exception as error:
            advice = (
                "Free some space, or set HF_HOME to a writable folder."
                if is_disk_error(error)
                else OFFLINE_ADVICE
            )
            raise LegalError(f"Cannot download {file} of {self.name}: {_reason(error)}. {advice}") from None

    def rows(self, file: str) -> list[tuple[str, Row]]:
        return list(read_table(self.download(file), f"{self.name}/{file}"))


def _reason(error: Exception) -> str:
    return "HF_HUB_OFFLINE is set and the cache has no sound copy" if constants.HF_HUB_OFFLINE else str(error)

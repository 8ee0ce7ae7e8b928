"""The folder of downloaded and prepared data, which many processes and users share."""

import errno
import os
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import constants

from lm_eval_legal.io.reading import cannot_read
from lm_eval_legal.io.writing import locked, replacing
from lm_eval_legal.messages import LegalError, log, reading_with_progress
from lm_eval_legal.text import sha256

CACHE_VARIABLE = "LM_EVAL_LEGAL_CACHE"
OFFLINE_ADVICE = (
    "Run `lm-eval-legal fetch TASKS` where there is a network and share its cache, "
    "or set legal_data_dir to a folder that has the files."
)
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def cache_dir() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or Path(constants.HF_HOME, "lm_eval_legal")).expanduser()


def checksum(path: Path) -> str:
    with reading_with_progress(path, "Checking") as stream:
        return sha256(iter(lambda: stream.read(2**20), b""))


def note_checksum(path: Path, note: Path) -> None:
    """Writes a file's checksum into `note`, for a file whose right checksum is not known in advance."""
    with replacing(note) as output:
        output.write(checksum(path))


def is_as_noted(path: Path, note: Path) -> bool:
    return note.read_bytes() == checksum(path).encode()


def is_disk_error(error: Exception) -> bool:
    """Tells a full or read-only disk from a network error, which may be an OSError too."""
    return getattr(error, "errno", None) in _DISK_ERRORS


def prepare_once(target: Path, is_sound: Callable[[], bool], prepare: Callable[[], object]) -> Path:
    """Lets one of any number of processes make or mend `target`. A sound cache needs no write access."""

    def is_ready() -> bool:
        try:
            return is_sound()
        except PermissionError as error:
            raise cannot_read(error) from None
        except OSError:
            return False

    existed = os.path.exists(target)  # noqa: PTH110 (Path.exists raises where it may not look)
    if is_ready():
        return target
    if existed:
        log.warning(f"{target} is damaged; making it again.")
    try:
        with locked(target.parent / ".lock"):
            if not is_ready():
                prepare()
    except OSError as error:
        raise LegalError(
            f"Cannot write to the cache in {cache_dir()}: {error}. "
            f"Free some space, or set {CACHE_VARIABLE} to a writable folder."
        ) from None
    return target

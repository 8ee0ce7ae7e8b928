"""The folder of downloaded and prepared data, which many processes and users share."""

import errno
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import constants

from lm_eval_legal.files import cannot_read
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.progress import reading_with_progress
from lm_eval_legal.writing import locked

CACHE_VARIABLE = "LM_EVAL_LEGAL_CACHE"
OFFLINE_ADVICE = (
    "Run `lm-eval-legal fetch TASKS` where there is a network and share its cache, "
    "or set legal_data_dir to a folder that has the files."
)
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def cache_dir() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or Path(constants.HF_HOME, "lm_eval_legal")).expanduser()


def checksum(path: Path) -> str:
    sha256 = hashlib.sha256()
    with reading_with_progress(path, "Checking") as stream:
        while block := stream.read(2**20):
            sha256.update(block)
    return sha256.hexdigest()


def is_disk_error(error: Exception) -> bool:
    """HTTP libraries raise OSError too."""
    return getattr(error, "errno", None) in _DISK_ERRORS


def prepare_once(target: Path, is_sound: Callable[[], bool], prepare: Callable[[], object]) -> Path:
    """Has one of any number of processes make or mend `target`. A sound cache needs no write access."""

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

"""Finds the cached file of a split and language, and makes it from a data folder or the archive if need be."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lm_eval_legal.cache import cache_dir, checksum, prepare_once
from lm_eval_legal.files import opened
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex import downloads
from lm_eval_legal.multieurlex.splitting import split_archive, split_jsonl
from lm_eval_legal.text import digest

_CACHE_FORMAT = 1


def prepared_file(split: str, language: str, data_dir: Path | None) -> Path:
    source = _local_source(split, data_dir) if data_dir else None
    key = _file_identity(source) if source else downloads.ARCHIVE_SHA256[:16]
    folder = cache_dir() / f"multieurlex-{_CACHE_FORMAT}" / key
    file = folder / split / f"{language}.parquet"

    def prepare() -> None:
        if source and source.suffix == ".jsonl":
            return split_jsonl(source, folder / split)
        archive = source or downloads.archive()
        # Evaluation never needs `train`, which is three quarters of the text.
        also = [] if split == "train" else [one for one in ("test", "dev") if not (folder / one).exists()]
        split_archive(archive, {split, *also}, folder)
        if not file.exists():
            raise LegalError(f"{archive} has no member {split}.jsonl. Use the authors' archive.")

    prepare_once(folder / split, lambda: _is_sound(file), prepare)
    return file


def _is_sound(file: Path) -> bool:
    if (noted := file.with_suffix(".sha256")).exists():
        return noted.read_bytes() == checksum(file).encode()
    try:  # Version 0.1 noted none, and its caches may be on machines that cannot make them again.
        with file.open("rb") as stream:
            pq.read_table(stream, page_checksum_verification=True).validate(full=True)
    except (pa.ArrowException, ValueError):
        return False
    return True


def _local_source(split: str, data_dir: Path) -> Path:
    candidates = [data_dir / "multieurlex" / name for name in (f"{split}.jsonl", "multi_eurlex.tar.gz")]
    for path in candidates:
        if path.is_file():
            return path
    raise LegalError(
        f"Neither {candidates[0]} nor {candidates[1].name} beside it exists. "
        "Add one, or leave legal_data_dir unset to download the data."
    )


def _file_identity(path: Path) -> str:
    """Changes with every write, even one that restores the modification time."""
    with opened(path):  # Else a file that may not be read would be blamed on the cache.
        status = path.stat()
    return digest([path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns])

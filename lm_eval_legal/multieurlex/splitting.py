"""Turns the corpus's records, each in 23 languages, into one Parquet file per language."""

import gzip
import tarfile
import zlib
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from lm_eval_legal.cache import checksum
from lm_eval_legal.documents import Document
from lm_eval_legal.files import Row, json_lines
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex.labels import LEVELS
from lm_eval_legal.multieurlex.wording import LANGUAGES
from lm_eval_legal.progress import reading_with_progress
from lm_eval_legal.writing import staged

_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.large_string()),
        ("length", pa.int64()),
        ("digest", pa.string()),
        ("translations", pa.int8()),
        *((level, pa.list_(pa.string())) for level in LEVELS),
    ]
)
_BUFFERED_CHARS = 40_000_000


def split_jsonl(path: Path, target: Path) -> None:
    with reading_with_progress(path, "Preparing") as stream, staged(target) as scratch:
        _write_files(json_lines(stream, path), scratch)


def split_archive(path: Path, splits: Collection[str], folder: Path) -> None:
    """One pass over the stream. Members are matched by base name and never extracted."""
    wanted = {f"{split}.jsonl": folder / split for split in splits}
    try:
        # Unlike tarfile's own stream reader, GzipFile checks the CRC.
        with (
            reading_with_progress(path, "Preparing") as stream,
            gzip.open(stream) as unzipped,
            ExitStack() as commits,
        ):
            archive = tarfile.open(fileobj=unzipped, mode="r|", bufsize=2**16)  # noqa: SIM115
            for member in archive:
                name = PurePosixPath(member.name).name
                if name in wanted and member.isfile() and (content := archive.extractfile(member)):
                    scratch = commits.enter_context(staged(wanted.pop(name)))
                    _write_files(json_lines(content, f"{path}: {name}"), scratch)
            unzipped.read()
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise LegalError(f"{path} is not a whole .tar.gz archive ({error}). Download it again.") from None


def _write_files(records: Iterable[tuple[str, Row]], folder: Path) -> None:
    """Each with its checksum beside it. Parquet's own leave out the footer and the page headers."""
    buffers: dict[str, list[Row]] = {language: [] for language in LANGUAGES}
    buffered, seen = 0, set()
    with ExitStack() as stack:
        writers = {
            language: stack.enter_context(
                pq.ParquetWriter(
                    folder / f"{language}.parquet",
                    _SCHEMA,
                    compression="zstd",
                    use_dictionary=False,
                    write_statistics=False,
                )
            )
            for language in LANGUAGES
        }

        def flush() -> None:
            for language, rows in buffers.items():
                writers[language].write_table(pa.Table.from_pylist(rows, _SCHEMA))
                rows.clear()

        for where, record in records:
            celex_id, texts, gold = _fields(record, where)
            if celex_id in seen:
                raise LegalError(f"{where}: celex_id {celex_id} occurs twice. Remove one of the records.")
            seen.add(celex_id)
            shared = {"id": celex_id, "translations": sum(map(bool, texts.values())), **gold}
            for language, text in texts.items():
                whole = Document.whole(celex_id, text, (), where)
                buffers[language].append(
                    {**shared, "text": text, "length": whole.length, "digest": whole.digest}
                )
                buffered += whole.length
            if buffered > _BUFFERED_CHARS:
                flush()
                buffered = 0
        flush()
    for path in folder.glob("*.parquet"):
        path.with_suffix(".sha256").write_text(checksum(path))


def _fields(record: Row, where: str) -> tuple[str, dict[str, str], dict[str, list[str]]]:
    """A missing translation becomes an empty text."""
    celex_id, texts, concepts = (record.get(key) for key in ("celex_id", "text", "eurovoc_concepts"))
    if not celex_id:
        raise LegalError(f"{where} has no celex_id. Repair the record.")
    if not isinstance(texts, dict) or not all(isinstance(text, str | None) for text in texts.values()):
        raise LegalError(f"{where}: `text` must map language codes to texts. Repair the record.")
    if not isinstance(concepts, dict) or not all(isinstance(concepts.get(level), list) for level in LEVELS):
        raise LegalError(
            f"{where}: `eurovoc_concepts` must have the lists {', '.join(LEVELS)}. Repair the record."
        )
    return (
        str(celex_id),
        {language: texts.get(language) or "" for language in LANGUAGES},
        {level: list(map(str, concepts[level])) for level in LEVELS},
    )

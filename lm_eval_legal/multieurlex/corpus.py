"""Reads the laws of one language and split. On first use it makes a Parquet file for each language in the cache."""

import gzip
import tarfile
import zlib
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lm_eval_legal.io.cache import cache_dir, is_as_noted, note_checksum, prepare_once
from lm_eval_legal.io.reading import Row, json_lines, opened
from lm_eval_legal.io.writing import staged
from lm_eval_legal.messages import LegalError, reading_with_progress
from lm_eval_legal.multieurlex import source
from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS
from lm_eval_legal.protocol.documents import Document, by_hash
from lm_eval_legal.text import digest

_CACHE_FORMAT = 1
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


class Corpus:
    def __init__(self, language: str, level: str, labels: Container[str], data_dir: Path | None) -> None:
        self.language, self.level, self.labels, self.data_dir = language, level, labels, data_dir

    def documents(self, split: str, max_chars: int) -> tuple[list[Document], dict[str, int]]:
        """Gives the laws in the corpus's order, and the number left out for each reason."""
        rows = list(self._rows(split, max_chars))
        translated = [row for row in rows if row["length"]]
        documents = [self._document(row, split) for row in translated if row[self.level]]
        return documents, {
            f"no text in {self.language}": len(rows) - len(translated),
            f"no gold label at {self.level}": len(translated) - len(documents),
        }

    def example_pool(self, max_chars: int) -> list[Document]:
        """Gives the laws of `dev`, first those that every language has, with a list nearly as long as asked.

        Short lists would teach a model to stop before the ranks that are scored.
        """
        rows = {row["id"]: row for row in self._rows("dev", max_chars) if row["length"] and row[self.level]}
        asked = LEVELS[self.level].labels_asked
        return sorted(
            by_hash(self._document(row, "dev") for row in rows.values()),
            key=lambda law: (-rows[law.id]["translations"], abs(asked - len(law.gold))),
        )

    def _document(self, row: Row, split: str) -> Document:
        gold = tuple(dict.fromkeys(row[self.level]))
        for concept in gold:
            if concept not in self.labels:
                raise LegalError(
                    f"Document {row['id']} of MultiEURLEX {split} has the gold id {concept}, which is not a "
                    f"{self.level} concept. Correct the law, or use the matching eurovoc_concepts.json."
                )
        return Document(row["id"], row["text"], gold, row["length"], row["digest"])

    def _rows(self, split: str, max_chars: int) -> Iterator[Row]:
        columns = ["text", "id", "length", "digest", "translations", self.level]
        with pq.ParquetFile(prepared_file(split, self.language, self.data_dir)) as file:
            for batch in file.iter_batches(500, columns=columns):
                text = pc.utf8_slice_codeunits(batch["text"], 0, max_chars)
                yield from batch.set_column(0, "text", text).to_pylist()


def prepared_file(split: str, language: str, data_dir: Path | None) -> Path:
    local = _local_source(split, data_dir) if data_dir else None
    key = _file_identity(local) if local else source.ARCHIVE_SHA256[:16]
    folder = cache_dir() / f"multieurlex-{_CACHE_FORMAT}" / key
    file = folder / split / f"{language}.parquet"

    def prepare() -> None:
        if local and local.suffix == ".jsonl":
            return split_jsonl(local, folder / split)
        archive = local or source.archive()
        # Evaluation never needs `train`, which is three quarters of the text.
        also = [] if split == "train" else [one for one in ("test", "dev") if not (folder / one).exists()]
        split_archive(archive, {split, *also}, folder)
        if not file.exists():
            raise LegalError(f"{archive} has no member {split}.jsonl. Use the authors' archive.")

    prepare_once(folder / split, lambda: is_as_noted(file, file.with_suffix(".sha256")), prepare)
    return file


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


def split_jsonl(path: Path, target: Path) -> None:
    with reading_with_progress(path, "Preparing") as stream, staged(target) as scratch:
        _write_files(json_lines(stream, path), scratch)


def split_archive(path: Path, splits: Collection[str], folder: Path) -> None:
    """Prepares these splits in one pass over the archive. Members go by base name and are never extracted."""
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


def _write_files(laws: Iterable[tuple[str, Row]], folder: Path) -> None:
    """Writes each language's file, and its checksum. Parquet's own leave out the footer and page headers."""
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

        for where, law in laws:
            celex_id, texts, gold = _fields(law, where)
            if celex_id in seen:
                raise LegalError(f"{where}: celex_id {celex_id} occurs twice. Remove one of the laws.")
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
        note_checksum(path, path.with_suffix(".sha256"))


def _fields(law: Row, where: str) -> tuple[str, dict[str, str], dict[str, list[str]]]:
    """Checks a law, and gives its id, texts and gold. A missing translation becomes an empty text."""
    celex_id, texts, concepts = (law.get(key) for key in ("celex_id", "text", "eurovoc_concepts"))
    if not celex_id:
        raise LegalError(f"{where} has no celex_id. Repair the law.")
    if not isinstance(texts, dict) or not all(isinstance(text, str | None) for text in texts.values()):
        raise LegalError(f"{where}: `text` must map language codes to texts. Repair the law.")
    if not isinstance(concepts, dict) or not all(isinstance(concepts.get(level), list) for level in LEVELS):
        raise LegalError(
            f"{where}: `eurovoc_concepts` must have the lists {', '.join(LEVELS)}. Repair the law."
        )
    return (
        str(celex_id),
        {language: texts.get(language) or "" for language in LANGUAGES},
        {level: list(map(str, concepts[level])) for level in LEVELS},
    )

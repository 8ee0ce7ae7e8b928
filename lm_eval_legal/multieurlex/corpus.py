"""The documents of one language and split, read through the per-language cache."""

import shutil
from collections.abc import Container, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lm_eval_legal.documents import Document, Origin, by_hash
from lm_eval_legal.files import Row, cache_dir, prepare_once, writing_to_cache
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.multieurlex import downloads
from lm_eval_legal.multieurlex.labels import LEVELS
from lm_eval_legal.multieurlex.splitting import split_archive, split_jsonl
from lm_eval_legal.text import digest

_CACHE_FORMAT = 1


class Corpus:
    def __init__(self, language: str, level: str, labels: Container[str], data_dir: Path | None) -> None:
        self.language, self.level, self.labels, self.data_dir = language, level, labels, data_dir
        self.origin = Origin(False, "data folder") if data_dir else Origin(True, downloads.ARCHIVE_REPO)

    def documents(self, split: str, max_chars: int) -> tuple[list[Document], dict[str, int]]:
        """In the corpus's order, with the number of records left out for each reason."""
        rows = self._rows(split, max_chars)
        translated = [row for row in rows if row["length"]]
        documents = [self._document(row, split) for row in translated if row[self.level]]
        return documents, {
            f"no text in {self.language}": len(rows) - len(translated),
            f"no gold label at {self.level}": len(translated) - len(documents),
        }

    def example_pool(self, max_chars: int) -> list[Document]:
        """Laws from `dev`. First come those that every language has, with a list nearly as long as asked.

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
                    f"{self.level} concept. Correct the record, or use the matching eurovoc_concepts.json."
                )
        return Document(row["id"], row["text"], gold, row["length"], row["digest"])

    def _rows(self, split: str, max_chars: int) -> list[Row]:
        folder = prepare(split, self.data_dir)
        try:
            return list(self._read(folder, max_chars))
        except (OSError, pa.ArrowException) as error:
            log.warning(f"The cache in {folder} is damaged ({error}); preparing it again.")
            with writing_to_cache():
                shutil.rmtree(folder)
            return list(self._read(prepare(split, self.data_dir), max_chars))

    def _read(self, folder: Path, max_chars: int) -> Iterator[Row]:
        with pq.ParquetFile(folder / f"{self.language}.parquet", page_checksum_verification=True) as file:
            for batch in file.iter_batches(
                500, columns=["text", "id", "length", "digest", "translations", self.level]
            ):
                text = pc.utf8_slice_codeunits(batch["text"], 0, max_chars)
                yield from batch.set_column(0, "text", text).to_pylist()


def prepare(split: str, data_dir: Path | None) -> Path:
    """The cache folder of a split, made from the data folder or the official archive if need be."""
    source = _local_source(split, data_dir) if data_dir else None
    key = _file_identity(source) if source else downloads.ARCHIVE_SHA256[:16]
    target = cache_dir() / f"multieurlex-{_CACHE_FORMAT}" / key / split

    def fill() -> None:
        if source and source.suffix == ".jsonl":
            return split_jsonl(source, target)
        archive = source or downloads.archive()
        # Evaluation never needs `train`, which is three quarters of the text.
        split_archive(archive, [split] if split == "train" else ["test", "dev"], target.parent)
        if not target.exists():
            raise LegalError(f"{archive} has no member {split}.jsonl. Use the authors' archive.")

    return prepare_once(target, fill)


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
    status = path.stat()
    return digest([path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns])

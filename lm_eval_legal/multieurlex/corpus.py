"""The documents of one language and split, read through the per-language cache."""

from collections.abc import Container, Iterator
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from lm_eval_legal.documents import Document, Origin, by_hash
from lm_eval_legal.files import Row
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex import downloads
from lm_eval_legal.multieurlex.labels import LEVELS
from lm_eval_legal.multieurlex.preparing import prepared_file


class Corpus:
    def __init__(self, language: str, level: str, labels: Container[str], data_dir: Path | None) -> None:
        self.language, self.level, self.labels, self.data_dir = language, level, labels, data_dir
        self.origin = Origin(False, "data folder") if data_dir else Origin(True, downloads.ARCHIVE_REPO)

    def documents(self, split: str, max_chars: int) -> tuple[list[Document], dict[str, int]]:
        """In the corpus's order, with the number of records left out for each reason."""
        rows = list(self._rows(split, max_chars))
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

    def _rows(self, split: str, max_chars: int) -> Iterator[Row]:
        columns = ["text", "id", "length", "digest", "translations", self.level]
        with pq.ParquetFile(prepared_file(split, self.language, self.data_dir)) as file:
            for batch in file.iter_batches(500, columns=columns):
                text = pc.utf8_slice_codeunits(batch["text"], 0, max_chars)
                yield from batch.set_column(0, "text", text).to_pylist()

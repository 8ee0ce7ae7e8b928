"""The short string that says which scores can be compared."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lm_eval_legal.documents import BUILT, Document, Origin
from lm_eval_legal.text import digest


@dataclass(frozen=True)
class Signature:
    """Scores whose `data` differs are never ranked together. `protocol` is shown beside them."""

    data: str
    protocol: str

    def __str__(self) -> str:
        return f"data:{self.data}|protocol:{self.protocol}"

    @classmethod
    def parse(cls, text: str) -> "Signature":
        data, _, protocol = text.removeprefix("data:").partition("|protocol:")
        return cls(data, protocol)

    @property
    def data_fields(self) -> dict[str, str]:
        return _fields(self.data)

    @property
    def protocol_fields(self) -> dict[str, str]:
        return _fields(self.protocol)

    @property
    def is_subset(self) -> bool:
        return "/" in self.data_fields["n"]

    def scored_by(self, version: int) -> "Signature":
        """Replies to one version's prompts, scored by another version, compare with neither."""
        versions, _, rest = self.data.partition(",")
        prompted = versions.partition(">")[0]
        return Signature(
            f"{prompted}{'' if prompted == f'v{version}' else f'>v{version}'},{rest}", self.protocol
        )


def _fields(part: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in part.split(",") if "=" in word)


def rows_hash(documents: Sequence[Document], labels: Iterable[str]) -> str:
    return digest([sorted((one.id, one.digest, one.gold) for one in documents), sorted(labels)])[:12]


def data_part(
    version: int, scored: Sequence[Document], total: int, labels: Sequence[str], origin: Origin
) -> str:
    size = f"n={len(scored)}" if len(scored) == total else f"n={len(scored)}/{total}"
    revision = [f"rev={origin.revision[:7]}"] if origin.revision else []
    return ",".join(
        [
            f"v{version}",
            f"rows={rows_hash(scored, labels)}",
            size,
            *revision,
            *([BUILT] if origin.location == BUILT else []),
        ]
    )


def protocol_part(shown: Mapping[str, object], hashed: object) -> str:
    """`shown` is spelled out for readers; the hash covers it and everything else."""
    words = [f"{name}={value}" for name, value in shown.items()]
    return ",".join([*words, f"hash={digest([words, hashed])[:10]}"])

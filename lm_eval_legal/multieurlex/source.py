"""Where MultiEURLEX comes from, and how its pinned files reach this machine."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from lm_eval_legal.io.cache import OFFLINE_ADVICE, cache_dir, checksum, is_disk_error, prepare_once
from lm_eval_legal.io.writing import replacing
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.task import Benchmark

BENCHMARK = Benchmark(
    name="MultiEURLEX",
    source="coastalcph/multi_eurlex",
    revision="2020d0350241461069a54177b639f0e6c7a7a712",
    licence="CC BY-SA 4.0 or CC BY 4.0, as its card says both; texts and EuroVoc © European Union",
    citation="Chalkidis, Fergadiotis and Androutsopoulos 2021, arXiv 2109.00904",
)
ARCHIVE_FILE = "data/multi_eurlex.tar.gz"
ARCHIVE_SHA256 = "3a2195bc01c7aea0e302bc7af94f2f55f0c15cdeabfe4e086c083196069a2e83"
LABELS_URL = "https://raw.githubusercontent.com/nlpaueb/multi-eurlex"


@dataclass(frozen=True)
class LabelFile:
    name: str
    commit: str
    sha256: str


CONCEPTS = LabelFile(
    "eurovoc_concepts.json",
    "5f866576033ffd80282f4a0b00a97b4aab747a72",
    "c804956635e2fb444666737b19fa69a405cd40acc685ecc0adc442962972185c",
)
TOP_LEVEL_NAMES = LabelFile(
    "eurovoc_descriptors.json",
    "5f866576033ffd80282f4a0b00a97b4aab747a72",
    "bac136863235ffa1b2e6f59fd9043e43d7bc40fe7d24600959b375dc2e418986",
)
ALL_NAMES = LabelFile(
    "eurovoc_descriptors.json",
    "af2da31b54ca4272d880a46aee8dbbf346712e90",
    "5d42e52c09bc8eb2166edf40f19097eed7e5040e9f132818d1b09ff62f492804",
)


def label_file(file: LabelFile) -> Path:
    path = cache_dir() / "eurovoc" / f"{file.sha256[:16]}-{file.name}"
    return prepare_once(path, lambda: checksum(path) == file.sha256, lambda: _download_label_file(file, path))


def _download_label_file(file: LabelFile, path: Path) -> None:
    url = f"{LABELS_URL}/{file.commit}/data/{file.name}"
    if constants.HF_HUB_OFFLINE:
        raise LegalError(f"HF_HUB_OFFLINE is set and {file.name} is not in the cache. {OFFLINE_ADVICE}")
    try:
        with TemporaryDirectory() as folder:
            download = pooch.retrieve(url, f"sha256:{file.sha256}", file.name, folder, progressbar=True)
            text = Path(download).read_bytes().decode()
    except OSError as error:
        if is_disk_error(error):
            raise
        raise LegalError(f"Cannot download {url}: {error}. Try again. {OFFLINE_ADVICE}") from None
    except ValueError:
        raise LegalError(
            f"{url} has the wrong checksum (expected sha256 {file.sha256}). Try again. {OFFLINE_ADVICE}"
        ) from None
    # Written anew, because only its owner may read the file that pooch makes.
    with replacing(path) as output:
        output.write(text)


def archive() -> Path:
    """Gives the checked archive, and downloads it if need be. Call it under the cache's lock."""
    path = cache_dir() / f"multi_eurlex-{ARCHIVE_SHA256[:16]}.tar.gz"
    if path.exists() and checksum(path) != ARCHIVE_SHA256:
        log.warning(f"{path} is damaged; downloading it again.")
        path.unlink()
    if not path.exists():
        _download_archive(path)
    return path


def _download_archive(path: Path) -> None:
    """Downloads from the bytes that are there. `hf_hub_download` would start its 2.8 GB anew after a kill."""
    url = hf_hub_url(BENCHMARK.source, ARCHIVE_FILE, repo_type="dataset", revision=BENCHMARK.revision)
    partial = path.with_suffix(".partial")
    try:
        size = get_hf_file_metadata(url).size
        with partial.open("ab") as file:
            if size and file.tell() > size:
                file.truncate(file.seek(0))
            http_get(url, file, resume_size=file.tell(), headers=build_hf_headers(), expected_size=size)
    except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
        if is_disk_error(error):
            raise
        reason = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else error
        raise LegalError(
            f"Cannot download {ARCHIVE_FILE} of {BENCHMARK.source}: {reason}. {OFFLINE_ADVICE}"
        ) from None
    if checksum(partial) != ARCHIVE_SHA256:
        partial.unlink()
        raise LegalError(
            f"{ARCHIVE_FILE} of {BENCHMARK.source} has the wrong checksum (expected sha256 {ARCHIVE_SHA256}). "
            "The download was removed; run the command again."
        )
    partial.replace(path)

"""Reading data files with errors that name the line, and writing to the cache safely."""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import yaml
from filelock import FileLock
from huggingface_hub import constants

from lm_eval_legal.messages import LegalError

CACHE_VARIABLE = "LM_EVAL_LEGAL_CACHE"
MAX_LINE_BYTES = 256 * 2**20

Row = dict[str, Any]


class _UntaggedLoader(yaml.CSafeLoader):
    pass


_UntaggedLoader.add_constructor("!function", lambda loader, node: node.value)


def cache_dir() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or Path(constants.HF_HOME, "lm_eval_legal")).expanduser()


def require_file(
    path: Path, way_out: str = "Add it, or leave legal_data_dir unset to download the data."
) -> Path:
    if not path.is_file():
        raise LegalError(f"{path} is missing. {way_out}")
    return path


def read_json(path: Path) -> Any:
    content = require_file(path).read_bytes()
    try:
        return json.loads(content)
    except ValueError as error:
        raise LegalError(f"{path} is not valid JSON ({error}). Replace the file.") from None


def read_yaml(path: Path) -> Any:
    """Tags, such as the harness's `!function`, are read as plain text."""
    return yaml.load(path.read_bytes(), _UntaggedLoader)


def json_lines(stream: IO[bytes] | io.BufferedIOBase, name: object) -> Iterator[tuple[str, Row]]:
    """Each object of a JSONL stream, with its place for error messages."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), start=1):
        where = f"{name}, line {number}"
        if len(line) > MAX_LINE_BYTES:
            raise LegalError(f"{where} is over the limit of {MAX_LINE_BYTES >> 20} MB. Remove it.")
        try:
            text = line.decode("utf-8-sig")
            if not text.strip():
                continue
            row = json.loads(text)
        except UnicodeDecodeError:
            raise LegalError(f"{where} is not UTF-8. Save the file as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise LegalError(
                f"{where} is not valid JSON ({reason}). Write one whole object per line, in UTF-8, "
                "with no array, comment or code fence around them."
            ) from None
        if not isinstance(row, dict):
            raise LegalError(f"{where} is not a JSON object. Write one object per line.")
        yield where, row


def read_jsonl(path: Path) -> Iterator[tuple[str, Row]]:
    with require_file(path).open("rb") as stream:
        yield from json_lines(stream, path)


def read_users_jsonl(path: Path) -> Iterator[tuple[str, Row]]:
    """For a file that a user made: the case of a field's name, and spaces around it, don't matter."""
    for where, row in read_jsonl(path):
        yield where, {key.strip().lower(): value for key, value in row.items()}


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LegalError(
            f"Cannot write to the cache in {cache_dir()}: {error}. "
            f"Free some space, or set {CACHE_VARIABLE} to a writable folder."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """A text file that appears under its name only once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as output:
            yield output
        draft.replace(path)
    except OSError as error:
        raise LegalError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A scratch folder that becomes `target` only if the block ends well. Hold a lock around it."""
    scratch = target.with_name(f".{target.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        scratch.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def prepare_once(target: Path, prepare: Callable[[], object]) -> Path:
    """Has one of any number of processes make `target`. A ready cache needs no write access."""
    if not target.exists():
        with writing_to_cache():
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.parent / ".lock"):
                if not target.exists():
                    prepare()
    return target

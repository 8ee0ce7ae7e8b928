"""Reading data files, with errors that name the line."""

import io
import json
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any, AnyStr, TypeVar

import msgspec
import yaml

from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import squeeze

MAX_LINE_BYTES = 256 * 2**20

Row = dict[str, Any]
Stored = TypeVar("Stored")


class _UntaggedLoader(yaml.CSafeLoader):
    pass


_UntaggedLoader.add_constructor("!function", lambda loader, node: node.value)


class _TextLoader(yaml.CBaseLoader):
    """Reads every value as text, so that `no` and `1.` stay what they are. A repeated key is an error."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {repeated[0]} is there twice")
        return super().construct_mapping(node, deep)


def require_file(
    path: Path, way_out: str = "Add it, or leave legal_data_dir unset to download the data."
) -> Path:
    if not path.is_file():
        raise LegalError(f"{path} is missing. {way_out}")
    return path


def opened(path: Path) -> IO[bytes]:
    try:
        return require_file(path).open("rb")
    except OSError as error:
        raise cannot_read(error) from None


def cannot_read(error: OSError) -> LegalError:
    return LegalError(f"Cannot read {error.filename or 'the data'}: {error.strerror or error}.")


def read_json(path: Path) -> Any:
    with opened(path) as stream:
        try:
            return json.load(stream)
        except (ValueError, RecursionError) as error:
            raise LegalError(f"{path} is not valid JSON ({error}). Replace the file.") from None


def check_format(content: object, newest: int, where: object) -> int:
    """Gives the format version of something that the pack has stored, and refuses one that it cannot read."""
    version = content.get("format") if isinstance(content, dict) else None
    if type(version) is not int or version < 1:
        raise LegalError(f"{where} is damaged: it has no format version. Restore it.")
    if version > newest:
        raise LegalError(f"{where} is of the newer format {version}. Upgrade lm-eval-legal.")
    return version


def as_stored(kind: type[Stored], content: object, newest: int, where: object) -> Stored:
    """Checks the format and the fields of something that the pack has stored. Unknown keys are ignored."""
    check_format(content, newest, where)
    try:
        return msgspec.convert(content, kind)
    except msgspec.ValidationError as error:
        raise LegalError(f"{where} is damaged ({error}). Restore it.") from None


def read_yaml(path: Path, as_text: bool = False) -> Any:
    """Reads YAML. Tags, such as the harness's `!function`, are plain text; with `as_text`, all values are."""
    with opened(require_file(path, "Check the path.")) as stream:
        try:
            return yaml.load(stream, _TextLoader if as_text else _UntaggedLoader)
        except yaml.YAMLError as error:
            raise LegalError(f"{path} is not valid YAML: {squeeze(str(error))}") from None


def limited_lines(readline: Callable[[int], AnyStr], name: object) -> Iterator[AnyStr]:
    """Yields a file's lines, and never holds more of one than the limit."""
    for number in count(1):
        if not (line := readline(MAX_LINE_BYTES + 1)):
            return
        if len(line) > MAX_LINE_BYTES:
            raise LegalError(
                f"{name}, line {number} is over the limit of {MAX_LINE_BYTES >> 20} MB. Remove it."
            )
        yield line


def json_lines(stream: IO[bytes] | io.BufferedIOBase, name: object) -> Iterator[tuple[str, Row]]:
    """Yields each object of a JSONL stream, with its place for error messages."""
    for number, line in enumerate(limited_lines(stream.readline, name), start=1):
        where = f"{name}, line {number}"
        try:
            text = line.decode("utf-8-sig")
            if not text.strip():
                continue
            row = json.loads(text)
        except UnicodeDecodeError:
            raise LegalError(f"{where} is not UTF-8. Save the file as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            if b"}\r{" in line:
                reason = "its lines end in a bare carriage return; save them with LF or CRLF"
            raise LegalError(
                f"{where} is not valid JSON ({reason}). Write one whole object per line, in UTF-8, "
                "with no array, comment or code fence around them."
            ) from None
        if not isinstance(row, dict):
            raise LegalError(f"{where} is not a JSON object. Write one object per line.")
        yield where, row


def read_jsonl(path: Path) -> Iterator[tuple[str, Row]]:
    with opened(path) as stream:
        yield from json_lines(stream, path)


def read_users_jsonl(path: Path) -> Iterator[tuple[str, Row]]:
    """Reads a file that a user made. The case of a field's name, and spaces around it, don't matter."""
    for where, row in read_jsonl(path):
        yield where, {key.strip().lower(): value for key, value in row.items()}

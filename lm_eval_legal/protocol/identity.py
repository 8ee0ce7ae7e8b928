"""Which model a run used. The reply cache and the report both go by this."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from lm_eval_legal.protocol.settings import is_own_key
from lm_eval_legal.text import digest, sha256

NAMING_ARGUMENTS = ("pretrained", "model")
# With the name, the only model arguments that are ever copied. Any other may be a key.
VARIANT_ARGUMENTS = (
    *("subfolder", "revision", "base_url", "peft", "delta", "lora_local_path", "gguf_file", "tokenizer"),
    *("enable_thinking", "dtype", "quantization", "load_in_4bit", "load_in_8bit"),
)
# These change where and how fast a model runs. A run resumed with other values keeps its replies.
SPEED_ARGUMENTS = {
    *("batch_size", "max_batch_size", "max_num_seqs", "device", "gpu_memory_utilization"),
    *("data_parallel_size", "num_concurrent", "max_retries", "timeout"),
}
# These leave the model the same. What they change of a prompt or a reply's room is in the protocol.
_SAME_MODEL_ARGUMENTS = SPEED_ARGUMENTS | {
    *(
        "max_length",
        "max_model_len",
        "max_gen_toks",
        "add_bos_token",
        "chat_template_args",
        "think_end_token",
    ),
    *("tokenizer_backend", "tokenized_requests", "trust_remote_code", "seed", "cache_dir", "download_dir"),
    *("tensor_parallel_size", "pipeline_parallel_size", "parallelize", "device_map", "max_memory_per_gpu"),
    *(
        "enforce_eager",
        "enable_prefix_caching",
        "max_num_batched_tokens",
        "swap_space",
        "attn_implementation",
    ),
}
_WEIGHT_ARGUMENTS = (*NAMING_ARGUMENTS, "peft", "delta", "lora_local_path")
_WEIGHT_SUFFIXES = (".safetensors", ".bin", ".pt", ".pth", ".gguf")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|\?\S*")
_SECRET_NAME = re.compile(
    r"key|secret|passw|credential|auth|header|cookie|(?<!bos_)(?<!eos_)(?<!end_)token$", re.IGNORECASE
)
_SAMPLES, _SAMPLE_BYTES = 256, 4096


@dataclass(frozen=True)
class Identity:
    # The arguments that name the model and its variant, without credentials.
    arguments: dict[str, str] = field(default_factory=dict)
    # A hash that changes when other weights stand under the same name.
    weights: str | None = None
    # A hash of all else that may choose the model, such as the query of an address.
    others: str | None = None

    @classmethod
    def of(cls, model_args: Mapping[str, Any]) -> "Identity":
        marks = [mark for source in _sources(model_args) if (mark := _weights_mark(source, model_args))]
        return cls(public_arguments(model_args), digest(marks, 8) if marks else None, others_mark(model_args))

    @property
    def name(self) -> str | None:
        return next((self.arguments[name] for name in NAMING_ARGUMENTS if name in self.arguments), None)

    @property
    def variant(self) -> list[str]:
        return [f"{name}={self.arguments[name]}" for name in VARIANT_ARGUMENTS if name in self.arguments]


def public_arguments(model_args: Mapping[str, Any]) -> dict[str, str]:
    """Gives the model arguments that are safe to publish."""
    return {
        name: without_credentials(str(model_args[name]))
        for name in (*NAMING_ARGUMENTS, *VARIANT_ARGUMENTS)
        if isinstance(model_args.get(name), str | int | Path)
    }


def others_mark(model_args: Mapping[str, Any]) -> str | None:
    """Hashes the arguments that are not published and may choose the model. Keys are left out."""
    known = {*NAMING_ARGUMENTS, *VARIANT_ARGUMENTS, *_SAME_MODEL_ARGUMENTS}
    query = dict(parse_qsl(str(model_args.get("base_url") or "").partition("?")[2]))
    others = {
        name: value
        for name, value in model_args.items()
        if name not in known and not is_own_key(name) and isinstance(value, str | int | float | list | dict)
    }
    kept = [without_secrets(others), without_secrets(query)]
    return digest(kept, 6) if any(kept) else None


def without_credentials(text: str) -> str:
    """Removes the user, password and query of each address in a text."""
    return _CREDENTIALS.sub("", text)


def without_secrets(value: Any) -> Any:
    """Removes from nested settings each one that is named like a key, and the credentials of addresses."""
    if isinstance(value, dict):
        return {
            key: without_secrets(item) for key, item in value.items() if not _SECRET_NAME.search(str(key))
        }
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return without_credentials(value) if isinstance(value, str) and "://" in value else value


def file_times(model_args: Mapping[str, Any]) -> list[tuple[str, int]]:
    """Tells when each local file of the model was written. `weights` reads only samples, and no settings."""
    sources = (*_sources(model_args), model_args.get("tokenizer"))
    return [
        (file.name, file.stat().st_mtime_ns)
        for source in sources
        if isinstance(source, str)
        for file in _files(source, model_args)
        # Results and the cache itself may lie beside the weights.
        if file.suffix in (*_WEIGHT_SUFFIXES, ".model", ".json") and not file.name.startswith("results")
    ]


def _sources(model_args: Mapping[str, Any]) -> list[str]:
    return [
        str(model_args[name]) for name in _WEIGHT_ARGUMENTS if isinstance(model_args.get(name), str | Path)
    ]


def _files(source: str, model_args: Mapping[str, Any]) -> list[Path]:
    folder = Path(source, model_args.get("subfolder") or "")
    # An adapter's files are not in the base model's subfolder.
    path = folder if folder.exists() else Path(source)
    return sorted(path.iterdir()) if path.is_dir() else [path] if path.exists() else []


def _weights_mark(source: str, model_args: Mapping[str, Any]) -> object:
    """Samples of the local weight files, or the commit that a name on the Hub stands for."""
    if files := _files(source, model_args):
        return [sha256(_samples(file)) for file in files if file.suffix in _WEIGHT_SUFFIXES]
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    revision = str(model_args.get("revision") or "main")
    with suppress(HFValidationError):  # An API may call its model anything.
        for name in (Path(model_args.get("subfolder") or "", "config.json"), Path("adapter_config.json")):
            if isinstance(cached := try_to_load_from_cache(source, name.as_posix(), revision=revision), str):
                return Path(cached).parts[-1 - len(name.parts)]  # The folder is named after the commit.
    return None


def _samples(file: Path) -> Iterator[bytes]:
    """Reads the size and evenly spaced parts of a file, which may have many gigabytes."""
    size = file.stat().st_size
    yield str(size).encode()
    with file.open("rb") as content:
        for place in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
            content.seek(place)
            yield content.read(_SAMPLE_BYTES)

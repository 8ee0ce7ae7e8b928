"""Keeps `--use_cache` from serving one model's replies to another. The harness's key is the request alone."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import HFValidationError

from lm_eval_legal.harness.backend import adapter_of, is_a
from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.progress import progress
from lm_eval_legal.text import digest

with expecting():
    from lm_eval.api.model import hash_args

# These change where and how fast a model runs. A run resumed with other values keeps its replies.
_NEUTRAL_ARGUMENTS = {
    *("batch_size", "max_batch_size", "max_num_seqs", "device", "gpu_memory_utilization"),
    *("data_parallel_size", "num_concurrent", "max_retries", "timeout", "token", "api_key", "auth_token"),
    "config_source",  # A task's YAML, which the harness puts beside the model's arguments.
}
_WEIGHT_ARGUMENTS = ("pretrained", "model", "tokenizer", "peft", "delta", "lora_local_path")
_KEPT_ARGUMENTS = ("pretrained", "revision", "delta", "base_url", "add_bos_token", "think_end_token")
_LOADED_SETTINGS = ("config", "generation_config", "dtype")


def key_by_model(cache_hook: Any, back_end: str, arguments: Mapping[str, Any]) -> None:
    """For the pack's back ends. The hook shares its dictionary with `CachingLM`, so both use the new keys."""
    if cache_hook.dbdict is not None:
        prefix = _identity(back_end, arguments)
        cache_hook.dbdict.encode_key = lambda key: f"{prefix}:{key}"


def key_requests_by_model(lm: Any, model_args: Mapping[str, Any], requests: Iterable[Any]) -> None:
    """For any other back end, and these requests only: other tasks keep the replies that they have stored."""
    replies = getattr(getattr(lm, "cache_hook", None), "dbdict", None)
    if replies is None or is_a(lm, "LegalHFLM", "LegalVLLM", "LegalClassifier"):
        return
    prefix = _identity(type(lm).__name__, {**model_args, **_arguments_of(lm)})
    keys = {hash_args("generate_until", request.args) for request in progress(requests, "Hashing requests")}
    replies.encode_key = lambda key: f"{prefix}:{key}" if key in keys else key


def _arguments_of(lm: Any) -> dict[str, Any]:
    """What a stock back end has kept of its arguments, which is all there is for a ready model object."""
    kept = vars(lm)
    arguments = {name: kept[name] for name in _KEPT_ARGUMENTS if name in kept}
    engine = kept["model_args"] if isinstance(kept.get("model_args"), dict) else {}
    named = {"model": kept["model"]} if isinstance(kept.get("model"), str) else {}
    loaded = {name: getattr(lm.model, name, None) for name in _LOADED_SETTINGS} if is_a(lm, "HFLM") else {}
    return arguments | engine | named | loaded | {"peft": adapter_of(lm)}


def _identity(back_end: str, arguments: Mapping[str, Any]) -> str:
    identity = {
        name: _weights_identity(value, arguments.get("revision")) if name in _WEIGHT_ARGUMENTS else value
        for name, value in arguments.items()
        if name not in _NEUTRAL_ARGUMENTS and not name.startswith("legal_")
    }
    return digest([back_end, identity])


def _weights_identity(source: Any, revision: str | None) -> object:
    """A name is not enough: a checkpoint gets overwritten, a branch moves, and a model in memory learns."""
    if hasattr(source, "state_dict"):
        tensors = source.state_dict().items()
        sums = [(name, tensor.float().sum().item()) for name, tensor in tensors if not tensor.is_meta]
        return [source.config.to_dict(), source.generation_config, sums]
    if not isinstance(source, str):
        return repr(source)
    path = Path(source)
    if path.exists():
        files = sorted(file for file in (path.iterdir() if path.is_dir() else [path]) if _is_model_file(file))
        return [path.resolve(), [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]]
    with suppress(HFValidationError):  # An API may call its model anything.
        for name in ("config.json", "adapter_config.json", "tokenizer_config.json"):
            if isinstance(cached := try_to_load_from_cache(source, name, revision=revision), str):
                return [source, Path(cached).parent.name]  # The folder is named after the commit.
    return source


def _is_model_file(file: Path) -> bool:
    """Not the cache itself, nor logs, which may lie beside the weights."""
    return file.suffix in (".safetensors", ".bin", ".pt", ".pth", ".gguf", ".model") or (
        file.suffix == ".json" and not file.name.startswith("results")
    )

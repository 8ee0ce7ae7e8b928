"""Keeps `--use_cache` from serving one model's replies to another. The harness's key is the request alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from lm_eval_legal.text import digest

# These change where and how fast a model runs. A run resumed with other values keeps its replies.
_NEUTRAL_ARGUMENTS = {
    "batch_size",
    "max_batch_size",
    "max_num_seqs",
    "device",
    "gpu_memory_utilization",
    "data_parallel_size",
    "token",
}
_WEIGHT_ARGUMENTS = ("pretrained", "tokenizer", "peft", "delta", "lora_local_path")


def key_by_model(cache_hook: Any, back_end: str, arguments: Mapping[str, Any]) -> None:
    """The hook shares its dictionary with the harness's `CachingLM`, so both then use the new keys."""
    if cache_hook.dbdict is None:
        return
    identity = {
        name: _weights_identity(value, arguments.get("revision")) if name in _WEIGHT_ARGUMENTS else value
        for name, value in arguments.items()
        if name not in _NEUTRAL_ARGUMENTS and not name.startswith("legal_")
    }
    prefix = digest([back_end, identity])
    cache_hook.dbdict.encode_key = lambda key: f"{prefix}:{key}"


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
    for name in ("config.json", "adapter_config.json", "tokenizer_config.json"):
        if isinstance(cached := try_to_load_from_cache(source, name, revision=revision), str):
            return [source, Path(cached).parent.name]  # The folder is named after the commit.
    return source


def _is_model_file(file: Path) -> bool:
    """Not the cache itself, nor logs, which may lie beside the weights."""
    return file.suffix in (".safetensors", ".bin", ".pt", ".pth", ".gguf", ".model") or (
        file.suffix == ".json" and not file.name.startswith("results")
    )

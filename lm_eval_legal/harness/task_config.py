"""Checks the harness's keys in a legal task's YAML, so that a mistake is named before any generation."""

from collections.abc import Mapping, Sequence
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.scoring.metrics import LOWER_IS_BETTER, macro_f1
from lm_eval_legal.tasks.plan import check_generation

# The pack builds prompts and picks documents itself, so these would be ignored without a word.
_PROMPT_KEYS = (
    *("description", "doc_to_text", "doc_to_target", "doc_to_choice", "gen_prefix", "use_prompt"),
    *("process_docs", "process_results", "fewshot_config", "fewshot_split"),
    *("custom_dataset", "dataset_kwargs"),
)
# A score can't be read without these, so every task reports them.
_ALWAYS_REPORTED = ("truncated", "failed")


def check_keys(name: str, config: Mapping[str, Any]) -> None:
    if ignored := [key for key in _PROMPT_KEYS if config.get(key)]:
        raise LegalError(
            f"{name} builds its own prompts, so {', '.join(ignored)} cannot be set. "
            "Use --system_instruction or the legal_* settings."
        )
    if config.get("repeats", 1) != 1:
        raise LegalError(f"{name} scores one reply to each document, so repeats cannot be set. Remove it.")
    if config.get("filter_list"):
        raise LegalError(
            f"{name} reads each reply as it was written, so filter_list cannot be set. Remove it."
        )
    if config.get("output_type", "generate_until") != "generate_until":
        raise LegalError(f"{name} generates its replies, so output_type must be generate_until.")
    for key in ("metadata", "generation_kwargs"):
        if not isinstance(config.get(key) or {}, dict):
            raise LegalError(f"{key} of {name} must map names to values, but it is {config[key]!r}.")
    check_generation(config.get("generation_kwargs") or {})
    shots = config.get("num_fewshot") or 0
    if not isinstance(shots, int) or shots < 0:
        raise LegalError(f"num_fewshot of {name} cannot be {shots!r}. Use a whole number from 0.")


def metric_list(name: str, given: Any, known: Sequence[str]) -> list[dict[str, Any]]:
    """The task's `metric_list`, checked and with every field filled in. Without one, all metrics."""
    if given is None:
        given = [{"metric": metric} for metric in known]
    is_list = isinstance(given, list) and bool(given)
    if not is_list or not all(isinstance(entry, dict) and "metric" in entry for entry in given):
        raise LegalError(
            f"metric_list of {name} must be a list of entries like {{metric: {known[0]}}}, but it is {given!r}."
        )
    for entry in given:
        metric = entry["metric"]
        if metric not in known:
            raise LegalError(f"{name} has no metric {metric!r}. Its metrics are {', '.join(known)}.")
        own = _entry(metric)["aggregation"]
        aggregation = entry.get("aggregation", own)
        if getattr(aggregation, "__name__", aggregation) != getattr(own, "__name__", own):
            raise LegalError(
                f"Another aggregation would change what {metric} means in {name}. Remove it from metric_list."
            )
    return list(map(_entry, dict.fromkeys([*(entry["metric"] for entry in given), *_ALWAYS_REPORTED])))


def _entry(metric: str) -> dict[str, Any]:
    return {
        "metric": metric,
        "aggregation": macro_f1 if metric == "macro_f1" else "mean",
        "higher_is_better": metric not in LOWER_IS_BETTER,
    }

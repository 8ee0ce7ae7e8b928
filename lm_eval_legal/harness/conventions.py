"""The harness's own ways to read arguments and to give a standard error, for commands that run without it."""

from collections.abc import Sequence
from typing import Any

from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.messages import LegalError
from lm_eval_legal.scoring.metrics import AGGREGATIONS


def parse_metadata(text: str) -> dict[str, Any]:
    """Reads a `--metadata` argument as `lm_eval` does."""
    with expecting():
        from lm_eval._cli.utils import key_val_to_dict, try_parse_json
    try:
        parsed = try_parse_json(text)
        return parsed if isinstance(parsed, dict) else key_val_to_dict(text)
    except ValueError:
        raise LegalError(
            f"Cannot read --metadata {text}. Write key=value,key=value or a JSON object."
        ) from None


def parse_model_args(given: str | dict[str, Any] | None) -> dict[str, Any]:
    if not isinstance(given, str):
        return given or {}
    with expecting():
        from lm_eval.utils import simple_parse_args_string
    return simple_parse_args_string(given)


def standard_error(metric: str, values: Sequence[Any]) -> float | str:
    with expecting():
        from lm_eval.api.metrics import mean_stderr
    return "N/A" if metric in AGGREGATIONS or len(values) < 2 else mean_stderr(values)

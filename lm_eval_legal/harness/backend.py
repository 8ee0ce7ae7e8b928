"""What a harness model is, and what it has loaded."""

from typing import Any

from lm_eval_legal.multieurlex.trained import TrainingNote


def is_a(lm: Any, *class_names: str) -> bool:
    """By name, since importing a back end's class imports its whole library."""
    return any(cls.__name__ in class_names for cls in type(lm).__mro__)


def loaded_tokenizer(lm: Any) -> Any:
    """`dummy` would download its own on being asked."""
    return getattr(lm, "__dict__", {}).get("tokenizer")


def chat_template_source(lm: Any) -> str:
    template = getattr(lm, "hf_chat_template", None) or getattr(loaded_tokenizer(lm), "chat_template", None)
    return str(template or "")


def adapter_of(lm: Any) -> str | None:
    return getattr(getattr(lm, "lora_request", None), "lora_path", None) or getattr(lm, "peft", None)


def training_note(lm: Any) -> TrainingNote | None:
    """Of a classifier or an adapter that `train` made."""
    return TrainingNote.read(adapter_of(lm) or getattr(lm, "pretrained", None))

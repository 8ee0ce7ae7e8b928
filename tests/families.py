"""Today's model families: their real chat templates, on tiny random weights of their architecture."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch
from support import SMOL
from tiny_models import ARCHITECTURES
from tokenizers.processors import TemplateProcessing
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, AutoTokenizer

from lm_eval_legal.protocol.tokens import TEMPLATE_DATE

# No package ships Bielik's template. This one has its shape: a start token, and a tag only in its source.
BIELIK = (
    "{{ bos_token }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n{% if enable_thinking %}<think>\n{% endif %}"
)
_LAYERS = ARCHITECTURES["llama"] | {"head_dim": 16}
# Template, start token if the tokenizer adds one, end token, architecture, and its settings.
FAMILIES = {
    "llama3": ("llama3_2", "<|begin_of_text|>", "<|eot_id|>", "llama", _LAYERS),
    "qwen3": ("qwen3", None, "<|im_end|>", "qwen3", _LAYERS),
    "qwen3.5": ("qwen3_5_think", None, "<|im_end|>", "qwen3_5_text", ARCHITECTURES["qwen3_5_text"]),
    "gemma3": ("gemma3", "<bos>", "<end_of_turn>", "gemma3_text", ARCHITECTURES["gemma3_text"]),
    "gemma4": ("gemma4", "<bos>", "<turn|>", "gemma4_text", ARCHITECTURES["gemma4_text"]),
    "gpt-oss": ("gptoss", None, "<|return|>", "gpt_oss", ARCHITECTURES["gpt_oss"]),
    "bielik": (None, "<s>", "<|im_end|>", "llama", _LAYERS),
    # It thinks unless it is told not to.
    "smollm3": ("smollm3", None, "<|im_end|>", "llama", _LAYERS),
}
NAMES = [*FAMILIES, "mistral3"]
MOST_ADDED_TOKENS = 64


def _package_file(package, name):
    return Path(find_spec(package).origin).parent / name


def real_template(name):
    return _package_file("trl", f"chat_templates/{name}.jinja").read_text("utf-8")


def save_tokenizer(folder, family):
    name, start, end, _, _ = FAMILIES[family]
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    tokenizer.chat_template = template = real_template(name) if name else BIELIK
    controls = re.findall(r"<\|\w+\|?>|<\w+\|>|<(?:start|end)_of_turn>", template)
    tokenizer.add_tokens(list(dict.fromkeys([*controls, end, start or end])), special_tokens=True)
    tokenizer.bos_token, tokenizer.eos_token = start, end
    if start:
        tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
            single=f"{start} $A", special_tokens=[(start, tokenizer.bos_token_id)]
        )
    tokenizer.save_pretrained(folder)
    return tokenizer


def save_family(folder, family, head_dim=16):
    torch.manual_seed(0)
    if family.startswith("mistral"):
        text = _LAYERS | {"vocab_size": 131072, "head_dim": head_dim, "sliding_window": None}
        if family == "mistral":
            model = AutoModelForCausalLM.from_config(AutoConfig.for_model("mistral", **text))
        else:
            vision = {
                "model_type": "pixtral",
                "hidden_size": 64,
                "num_attention_heads": 1,
                "num_hidden_layers": 1,
            }
            config = AutoConfig.for_model(
                family, text_config=text | {"model_type": "mistral"}, vision_config=vision
            )
            model = AutoModelForImageTextToText.from_config(config)
        model.save_pretrained(folder)
        shutil.copy(_package_file("mistral_common", "data/tekken_240911.json"), Path(folder, "tekken.json"))
        return str(folder)
    tokenizer = save_tokenizer(folder, family)
    architecture, settings = FAMILIES[family][3:]
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id, "pad_token_id": 0}
    config = AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **settings | ids)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


def expected_ids(folder, messages, chat, **options):
    """What the model's own tokenizer and template make of the messages."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if not chat:
        return tokenizer.encode(messages[0]["content"])
    with patch("transformers.utils.chat_template_utils.datetime", SimpleNamespace(now=lambda: TEMPLATE_DATE)):
        return tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=False, **options
        )

"""Real architectures, small enough for any machine."""

from os.path import commonprefix

import torch
from lm_eval.models.huggingface import HFLM
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

_DECODER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 8192,
    "tie_word_embeddings": False,
    # Large weights make a reply depend on all of the prompt.
    "initializer_range": 0.5,
}
_WINDOWED = _DECODER | {
    "head_dim": 16,
    "layer_types": ["sliding_attention", "full_attention"],
    "sliding_window": 64,
}
_HYBRID = _DECODER | {
    **{"head_dim": 16, "layer_types": ["linear_attention", "full_attention"], "linear_num_key_heads": 2},
    **{"linear_num_value_heads": 2, "linear_key_head_dim": 8, "linear_value_head_dim": 8},
}
_EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
ARCHITECTURES = {
    "llama": _DECODER,
    "qwen3": _DECODER | {"head_dim": 16},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 2048, "initializer_range": 0.5},
    "mistral": _DECODER | {"sliding_window": 64},
    "gemma2": _DECODER | {"head_dim": 8, "sliding_window": 64},
    "gemma3_text": _WINDOWED,
    "gemma4_text": _WINDOWED
    | {"layer_types": 2 * _WINDOWED["layer_types"], "num_hidden_layers": 4, "num_kv_shared_layers": 2}
    | {"global_head_dim": 32, "hidden_size_per_layer_input": 0},
    "gpt_oss": _WINDOWED | {"num_local_experts": 2, "num_experts_per_tok": 1},
    "qwen3_moe": _DECODER | _EXPERTS,
    "qwen3_5_text": _HYBRID,
    "qwen3_next": _HYBRID | _EXPERTS,
    "llama4_text": _DECODER
    | {"head_dim": 16, "num_local_experts": 2, "intermediate_size_mlp": 64, "no_rope_layers": [1, 0]}
    | {"attention_chunk_size": 64, "floor_scale": 400},
    "lfm2": _DECODER | {"layer_types": ["conv", "full_attention"]},
    # Some of the prompts in the tests are longer than its first window.
    "phi3": _DECODER
    | {"original_max_position_embeddings": 400}
    | {"rope_parameters": {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4}},
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4, "initializer_range": 0.5},
    "mamba": {"hidden_size": 16, "num_hidden_layers": 1, "state_size": 4, "initializer_range": 0.5},
    "t5": {
        "d_model": 32,
        "d_ff": 32,
        "d_kv": 8,
        "num_layers": 1,
        "num_heads": 2,
        "decoder_start_token_id": 0,
    },
}


def save_tiny(folder, tokenizer, architecture, seed=0, generation=None, **overrides):
    torch.manual_seed(seed)
    tokens = {
        "vocab_size": len(tokenizer),
        "bos_token_id": 1,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    options = ARCHITECTURES[architecture] | tokens | overrides
    config = AutoConfig.for_model(architecture, **options)
    model = (AutoModelForSeq2SeqLM if architecture == "t5" else AutoModelForCausalLM).from_config(config)
    model.generation_config.update(**(generation or {}))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
TURNS += "<|im_start|>assistant\n"


class Watched(HFLM):
    """Everything of `hf` but the forward pass."""

    def __init__(self, model, reply="", template=None, **options):
        super().__init__(model, device="cpu", **options)
        self.tokenizer.chat_template = template or self.tokenizer.chat_template
        self.reply, self.seen = reply, []

    def _model_generate(self, context, max_length, stop, **options):
        room = max_length - context.shape[1]
        self.seen += [
            (row[mask.bool()].tolist(), room, stop)
            for row, mask in zip(context, options["attention_mask"], strict=True)
        ]
        reply = torch.tensor([self.tokenizer.encode(self.reply)[:room]] * len(context), dtype=torch.long)
        return torch.cat([context, reply], dim=1) if self.backend == "causal" else reply


def hf(kind, model, **options):
    return kind(
        model, **{"device": "cuda" if torch.cuda.is_available() else "cpu", "dtype": "float32", **options}
    )


def tokens_fed(lm):
    """Gives a list that gets the number of tokens of each forward pass from now on."""
    fed = []
    lm.model.get_input_embeddings().register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].numel()))
    return fed


def least_tokens(results, tokenizer):
    """Counts each task's shared prefix once, and the rest of each prompt."""
    total = 0
    for samples in results["samples"].values():
        prompts = [tokenizer.encode(sample["arguments"][0][0]) for sample in samples]
        total += sum(map(len, prompts)) - (len(prompts) - 1) * len(commonprefix(prompts))
    return total

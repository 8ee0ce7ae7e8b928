"""Real architectures, small enough for any machine."""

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
ARCHITECTURES = {
    "llama": _DECODER,
    "qwen3": _DECODER | {"head_dim": 16},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 2048, "initializer_range": 0.5},
    "mistral": _DECODER | {"sliding_window": 64},
    "gemma2": _DECODER | {"head_dim": 8, "sliding_window": 64},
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

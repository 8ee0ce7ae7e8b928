"""A special token that a document spells out must not end the user's turn."""

import re
from typing import Any

# For a model whose tokenizer is out of sight.
COMMON_TOKENS = re.compile(
    r"<[|｜][^<>\s]{1,40}[|｜]>|<\|\w{1,20}>|<\w{1,20}\|>|</s>|<(?:start|end)_of_turn>|<seed:[be]os>|\[/?INST\]"
)
# Some tokenizers also call a newline or a plain word special.
_MARKUP = re.compile(r"(?=\S{3})\S*[<>\[\]|].*")


def special_pattern(tokenizer: Any) -> re.Pattern[str]:
    """Matches the special tokens, and those of the chat template, which not every tokenizer marks as special."""
    template = str(getattr(tokenizer, "chat_template", None) or "")
    tokens = set(getattr(tokenizer, "all_special_tokens", ()))
    # Mistral's own tokenizer has no added tokens, and a method of this name.
    if isinstance(added := getattr(tokenizer, "added_tokens_decoder", None), dict):
        tokens |= {token.content for token in added.values() if token.special or token.content in template}
    own = sorted(token for token in tokens if _MARKUP.match(token) and not COMMON_TOKENS.fullmatch(token))
    return re.compile("|".join([COMMON_TOKENS.pattern, *map(re.escape, own)]))


def defuse(text: str, pattern: re.Pattern[str]) -> str:
    """Puts a space inside each token. One may overlap the next, so it goes on until none is left."""
    while True:
        text, count = pattern.subn(lambda token: f"{token[0][0]} {token[0][1:]}", text)
        if not count:
            return text

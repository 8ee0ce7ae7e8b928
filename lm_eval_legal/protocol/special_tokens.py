"""A special token that a document spells out must not end the user's turn."""

import re
from typing import Any

# For a model whose tokenizer is out of sight.
COMMON_TOKENS = re.compile(
    r"<[|｜][^<>\s]{1,40}[|｜]>|<\|\w{1,20}>|<\w{1,20}\|>|</s>|<(?:start|end)_of_turn>|<seed:[be]os>|\[/?INST\]"
)
# Some tokenizers also call a newline or a plain word special.
_MARKUP = re.compile(r"(?=\S{3})\S*[<>\[\]|].*")


def special_tokens(tokenizer: Any) -> set[str]:
    added = getattr(tokenizer, "added_tokens_decoder", {})
    return {token.content for token in added.values() if token.special}


def special_pattern(tokenizer: Any) -> re.Pattern[str]:
    """Also what the chat template writes as one token, which not every tokenizer marks as special."""
    template = str(getattr(tokenizer, "chat_template", None) or "")
    added = {token.content for token in getattr(tokenizer, "added_tokens_decoder", {}).values()}
    tokens = special_tokens(tokenizer) | {token for token in added if token in template}
    own = sorted(token for token in tokens if _MARKUP.match(token) and not COMMON_TOKENS.fullmatch(token))
    return re.compile("|".join([COMMON_TOKENS.pattern, *map(re.escape, own)]))


def defuse(text: str, pattern: re.Pattern[str]) -> str:
    """Puts a space inside each token. One may overlap the next, so it goes on until none is left."""
    while True:
        text, count = pattern.subn(lambda token: f"{token[0][0]} {token[0][1:]}", text)
        if not count:
            return text

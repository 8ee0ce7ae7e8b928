"""Turns messages into the token ids that a model's own tokenizer and chat template give."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import groupby
from os.path import commonprefix
from typing import Any

from jinja2 import TemplateError

from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.prompts import Message
from lm_eval_legal.scoring.replies import SPECIAL_TOKEN

Ids = tuple[int, ...]
# Some templates write the date, which would change every prompt at midnight.
TEMPLATE_DATE = datetime(2026, 1, 1)
# transformers lets no function be passed to a template, so a macro takes the place of its clock.
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace('%{code}', '{TEMPLATE_DATE.strftime(f'%{code}')}')" for code in "aAbBdHIjmMpSyYzZ")
    + f" | replace('%-d', '{TEMPLATE_DATE.day}') | replace('%-m', '{TEMPLATE_DATE.month}')"
    + " }}{% endmacro %}\n"
)
# Some tokenizers also call a newline or a plain word special.
_MARKUP = re.compile(r"(?=\S{3})\S*[<>\[\]|].*")
_OVERLAP_CHARS = 400
# Tokens at the start of a fragment may differ from those of the whole text. By this many, they agree.
_SETTLED, _CHECKED = 16, 24


class Tokens:
    """Wraps a transformers tokenizer, so that every back end sends the same ids.

    `options` go to the chat template. `add_start` is the user's `add_bos_token`; None leaves it to the tokenizer.
    """

    def __init__(
        self,
        tokenizer: Any,
        options: Mapping[str, Any],
        add_start: bool | None = None,
        for_encoder: bool = False,
    ) -> None:
        self.tokenizer, self._options = tokenizer, dict(options)
        if options.get("chat_template") or getattr(tokenizer, "chat_template", None):
            template = tokenizer.get_chat_template(options.get("chat_template"))
            if "strftime_now" in template:
                self._options["chat_template"] = _FIXED_CLOCK + template
        bare, whole = self._encode("a"), tokenizer.encode("a")
        place = whole.index(bare[0])
        self.start: list[int] = [] if add_start is False else whole[:place]
        if add_start and not self.start and tokenizer.bos_token_id is not None:
            self.start = [tokenizer.bos_token_id]
        self.is_for_encoder = for_encoder
        # A decoder goes on from its prompt, so that must not end in an end token.
        self._end: list[int] = whole[place + len(bare) :] if for_encoder else []
        # Mistral's own tokenizer builds a chat from ids, and reads a control token in a text as letters.
        self._controls: dict[str, int] = {}
        if hasattr(getattr(tokenizer, "tokenizer", None), "encode_chat_completion"):
            ids = tokenizer.all_special_ids
            self._controls = dict(zip(tokenizer.convert_ids_to_tokens(ids), ids, strict=True))
        self._control_names = {number: name for name, number in self._controls.items()}
        self._control = re.compile(f"({'|'.join(map(re.escape, self._controls))})")

    @cached_property
    def has_template(self) -> bool:
        """Whether there is a chat template. Some tokenizers build a chat in code, so only a try tells."""
        try:
            return bool(self.render([{"role": "user", "content": "a"}]))
        except ValueError as error:
            return isinstance(error, LegalError)

    def render(self, messages: Sequence[Message]) -> str:
        """Gives the chat as text, up to where the model's reply begins."""
        if self._controls:
            return self._write_out(self._chat_ids(messages))
        try:
            return self.tokenizer.apply_chat_template(
                list(messages), tokenize=False, add_generation_prompt=True, **self._options
            )
        except TemplateError as error:
            way_out = "--system_instruction" if messages[0]["role"] == "system" else "--apply_chat_template"
            raise LegalError(
                f"The model's chat template refuses the prompt ({error}). Leave out {way_out}."
            ) from None

    def encode(self, prompt: str) -> list[int]:
        """Gives the ids of a whole prompt. It gets the start token unless the chat template has written it."""
        ids = self.encode_part(prompt)
        has_start = bool(ids) and ids[0] in (*self.start[:1], self.tokenizer.bos_token_id)
        return (ids if has_start else self.start + ids) + self._end

    def count(self, prompt: str) -> int:
        """Counts the ids of a whole prompt."""
        return len(self.encode(prompt))

    def encode_part(self, text: str) -> list[int]:
        """Gives the ids of a text, with nothing added."""
        if not self._controls:
            return self._encode(text)
        ids = []
        for piece in filter(None, self._control.split(text)):
            ids += [self._controls[piece]] if piece in self._controls else self._encode(piece)
        return ids

    def encode_after(self, before: str, text: str) -> Ids:
        """Gives the ids that a text has after a prompt that ends in `before`."""
        head = [] if self.is_for_encoder else self.encode_part(before)
        whole = self.encode_part(before + text) if head else []
        # Where a token would span both, the model has to go on from the prompt's own tokens.
        return tuple(whole[len(head) :] if head and whole[: len(head)] == head else self.encode_part(text))

    def without_start(self, prompt: str) -> str:
        """Gives the text for a server that tokenises it, and adds the start token itself."""
        return prompt.removeprefix(self.tokenizer.decode(self.start)) if self.start else prompt

    @property
    def survives_as_text(self) -> bool:
        """Whether another program's tokenizer would find the control tokens in a rendered chat."""
        return not self._controls

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def _chat_ids(self, messages: Sequence[Message]) -> list[int]:
        # It has no template, and knows only this one of a template's options.
        effort = self._options.get("reasoning_effort")
        options = {"reasoning_effort": effort} if effort else {}
        return self.tokenizer.apply_chat_template(list(messages), return_dict=False, **options)

    def _write_out(self, ids: Sequence[int]) -> str:
        names = self._control_names
        return "".join(
            "".join(map(names.__getitem__, part))
            if are_controls
            else self.tokenizer.decode(list(part), skip_special_tokens=True)
            for are_controls, part in groupby(ids, names.__contains__)
        )


def special_pattern(tokenizer: Any) -> re.Pattern[str]:
    """Matches the special tokens, and those of the chat template, which not every tokenizer marks as special."""
    template = str(getattr(tokenizer, "chat_template", None) or "")
    tokens = set(getattr(tokenizer, "all_special_tokens", ()))
    # Mistral's own tokenizer has no added tokens, and a method of this name.
    if isinstance(added := getattr(tokenizer, "added_tokens_decoder", None), dict):
        tokens |= {token.content for token in added.values() if token.special or token.content in template}
    own = sorted(token for token in tokens if _MARKUP.match(token) and not SPECIAL_TOKEN.fullmatch(token))
    return re.compile("|".join([SPECIAL_TOKEN.pattern, *map(re.escape, own)]))


def defuse(text: str, pattern: re.Pattern[str]) -> str:
    """Puts a space inside each token. One may overlap the next, so it goes on until none is left."""
    while True:
        text, count = pattern.subn(lambda token: f"{token[0][0]} {token[0][1:]}", text)
        if not count:
            return text


class PromptTokenizer:
    """Gives exactly `encode(prompt)`: the shared tokens, joined to the rest inside a checked overlap."""

    def __init__(self, encode: Callable[[str], list[int]], prompts: Sequence[str]) -> None:
        self._encode = encode
        self._start = len(commonprefix(list(prompts))) - _OVERLAP_CHARS
        self._head: list[int] = []
        self._overlap: list[int] = []
        if self._start > 0 and len(prompts) > 2:
            whole, fragment = encode(prompts[0]), encode(prompts[0][self._start :])
            tail = fragment[_SETTLED:]
            if len(fragment) > _CHECKED and whole[-len(tail) :] == tail:
                self._head, self._overlap = whole[: -len(tail)], fragment[:_CHECKED]

    def __call__(self, prompt: str) -> list[int]:
        if self._overlap:
            fragment = self._encode(prompt[self._start :])
            if fragment[:_CHECKED] == self._overlap:
                return self._head + fragment[_SETTLED:]
        return self._encode(prompt)

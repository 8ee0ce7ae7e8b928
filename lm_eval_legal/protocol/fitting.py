"""Fits prompts into a model's window by shortening examples and documents, never the instruction."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.protocol.documents import Document

USEFUL_CHARS = 500
_USEFUL_EXAMPLE_CHARS = 200
# A text's tokens and its frame's don't add up exactly: some merge at the seams.
_SEAM_TOKENS = 8
MOST_REASONING_TOKENS = 8192
_LEAST_REASONING_TOKENS = 1024


@dataclass(frozen=True)
class Window:
    tokens: int
    count: Callable[[str], int]
    # An encoder-decoder model writes its reply in a window of its own.
    holds_reply: bool = True
    # Without a tokenizer, `count` is only an upper bound.
    is_exact: bool = True


@dataclass(frozen=True)
class Budgets:
    example_chars: int
    document_chars: list[int]
    reply_tokens: int


class DoesNotFitError(LegalError):
    pass


class Fitter:
    """Finds budgets. `prompt(example_chars, text)` is what the model gets, `shown(document, chars)` its text."""

    def __init__(
        self,
        window: Window,
        documents: Sequence[Document],
        shown: Callable[[Document, int], str],
        prompt: Callable[[int, str], str],
    ) -> None:
        self.window, self.documents, self.shown, self.prompt = window, documents, shown, prompt
        self._frame = cache(lambda example_chars: window.count(prompt(example_chars, "")))
        self._tokens = cache(lambda index, chars: window.count(shown(documents[index], chars)))

    def reasoning_room(self, standard: Budgets) -> int:
        """Gives what the longest standard prompt leaves, within bounds. Below the lower one, documents give way."""
        free = self._space(standard.example_chars, standard.reply_tokens)
        longest = max(
            self._at_most(index, chars, free - MOST_REASONING_TOKENS)
            for index, chars in enumerate(progress(standard.document_chars, "Measuring prompts"))
        )
        least = min(_LEAST_REASONING_TOKENS, self.window.tokens // 4)
        return max(least, min(MOST_REASONING_TOKENS, free - longest))

    def fit(self, standard: Budgets) -> Budgets:
        """Shortens only the documents that don't fit, so that one dense table costs the others nothing."""
        if all(
            self._fits(index, chars, standard)
            for index, chars in enumerate(progress(standard.document_chars, "Measuring prompts"))
        ):
            return standard
        least = min(standard.example_chars, _USEFUL_EXAMPLE_CHARS)
        half = self._space(0, standard.reply_tokens) / 2
        example_chars = standard.example_chars
        while example_chars > least and self._frame(example_chars) - self._frame(0) > half:
            example_chars = max(least, example_chars * 3 // 4)
        try:
            return self._shorten_documents(standard, example_chars)
        except DoesNotFitError:
            if self._frame(example_chars) <= self._frame(least):
                raise
            return self._shorten_documents(standard, least)

    def _shorten_documents(self, standard: Budgets, example_chars: int) -> Budgets:
        budgets = Budgets(example_chars, list(standard.document_chars), standard.reply_tokens)
        space = self._space(example_chars, standard.reply_tokens)
        for index, document in enumerate(progress(self.documents, "Fitting prompts")):
            chars = budgets.document_chars[index]
            if self._fits(index, chars, budgets):
                continue
            chars = min(chars, document.length)
            while (tokens := self._tokens(index, chars)) > space:
                if chars <= USEFUL_CHARS:
                    raise self._refusal(budgets, chars, tokens)
                chars = max(USEFUL_CHARS, int(0.97 * chars * space / tokens))
            budgets.document_chars[index] = chars
        return budgets

    def _space(self, example_chars: int, reply_tokens: int) -> int:
        """Counts the tokens that a document can safely take."""
        reply = reply_tokens if self.window.holds_reply else 0
        return self.window.tokens - reply - self._frame(example_chars) - _SEAM_TOKENS

    def _fits(self, index: int, chars: int, budgets: Budgets) -> bool:
        space = self._space(budgets.example_chars, budgets.reply_tokens)
        tokens = self._at_most(index, chars, space)
        if space < tokens <= space + 2 * _SEAM_TOKENS:
            whole = self.window.count(
                self.prompt(budgets.example_chars, self.shown(self.documents[index], chars))
            )
            return whole - self._frame(budgets.example_chars) <= space + _SEAM_TOKENS
        return tokens <= space

    def _at_most(self, index: int, chars: int, enough: int) -> int:
        """Gives the text's tokens, or an upper bound if that is within `enough`. Tokenising is the costly part."""
        text = self.shown(self.documents[index], chars)
        bound = most_tokens(text)
        if bound > enough and (share := 2 * (bound - enough) / bound) < 0.6:
            middle = int(share * len(text)) + 50
            bound = self.window.count(text[:middle]) + most_tokens(text[middle:]) + _SEAM_TOKENS
        return bound if bound <= enough else self._tokens(index, chars)

    def _refusal(self, budgets: Budgets, chars: int, tokens: int) -> DoesNotFitError:
        frame = self._frame(budgets.example_chars)
        reply = budgets.reply_tokens if self.window.holds_reply else 0
        return DoesNotFitError(
            f"needs at least {frame + tokens + reply + _SEAM_TOKENS} tokens: {frame} for the instruction, labels "
            f"and examples, {tokens} for {chars} characters of a document, {reply} for the reply"
        )


def most_tokens(text: str) -> int:
    """Gives an upper bound. No tokenizer makes more than a token per byte, though some normalise first."""
    return max(len(text.encode()), len(unicodedata.normalize("NFKC", text).encode())) + 2

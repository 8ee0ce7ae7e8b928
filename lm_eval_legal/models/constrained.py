"""The text of a reply that can only be a label, or a list of distinct labels."""

from collections.abc import Callable

from lm_eval_legal.protocol.model import Constraint


class ConstrainedReply:
    def __init__(self, constraint: Constraint) -> None:
        self.constraint = constraint
        self.is_reasoning = constraint.reasoning_closer is not None
        self.text = ""
        # The numbers of the lines that it has given, in order.
        self.chosen: list[int] = []

    @property
    def is_complete(self) -> bool:
        return len(self.chosen) == self.constraint.count

    def end_reasoning(self, tokens: list[int], decode: Callable[[list[int]], str]) -> list[int]:
        """Takes the tokens so far for all of the reasoning, and gives those that must follow before the answer."""
        is_closed = str(self.constraint.reasoning_closer) in decode(tokens)
        missing = [] if is_closed else list(self.constraint.closer_ids)
        self.text, self.is_reasoning = decode(tokens + missing), False
        if self.text.endswith("\n"):
            return missing
        self.text += "\n\n"
        encoder = self.constraint.lines.tokens
        assert encoder
        return missing + list(encoder.encode_after(self.text[-20:-2], "\n\n"))

    def lead(self, rank: int) -> str:
        """Gives the text before the line at this rank."""
        lines = self.constraint.lines
        return f"{rank}." if lines.numbered and not (lines.begun and rank == 1) else ""

    def add(self, line: int) -> None:
        self.chosen.append(line)
        self.text += self.lead(len(self.chosen)) + self.constraint.lines.texts[line]

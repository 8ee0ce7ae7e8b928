"""Prompt assembly: shared text first, then the document, then a short cue."""

from collections.abc import Sequence
from dataclasses import dataclass

# Tags, because a heading in words could be a label in one of the languages.
TEXT_START, TEXT_END = "<text>", "</text>"
# A base model that has answered goes on to invent the next document.
RUN_ON_STOP = f"\n{TEXT_START}"

Message = dict[str, str]


@dataclass(frozen=True)
class Example:
    text: str
    answer: str


@dataclass(frozen=True)
class ChatMode:
    chat: bool = False
    examples_as_turns: bool = False
    system: str | None = None


@dataclass(frozen=True)
class Template:
    """Without a chat template, `opening` begins a list for the model."""

    instruction: str
    cue: str
    opening: str = ""

    def messages(self, examples: Sequence[Example], text: str, mode: ChatMode) -> list[Message]:
        turns = [self._question(example.text) for example in examples] + [self._question(text)]
        turns[0] = f"{self.instruction}\n\n{turns[0]}"
        messages = [{"role": "system", "content": mode.system}] if mode.system else []
        if mode.chat and mode.examples_as_turns:
            for question, example in zip(turns, examples, strict=False):
                messages += [
                    {"role": "user", "content": question},
                    {"role": "assistant", "content": example.answer},
                ]
            return [*messages, {"role": "user", "content": turns[-1]}]
        gap = "\n" if self.opening else " "
        answered = [
            question + gap + example.answer for question, example in zip(turns, examples, strict=False)
        ]
        begun = gap + self.opening if self.opening and not mode.chat else ""
        return [*messages, {"role": "user", "content": "\n\n".join([*answered, turns[-1] + begun])}]

    def _question(self, text: str) -> str:
        return f"{TEXT_START}\n{text}\n{TEXT_END}\n{self.cue}"


def plain_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(message["content"] for message in messages)


def numbered(names: Sequence[str]) -> str:
    return "\n".join(f"{rank}. {name}" for rank, name in enumerate(names, start=1))


def stop_after_rank(rank: int) -> str:
    return f"\n{rank + 1}."

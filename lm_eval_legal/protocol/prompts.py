"""Prompt assembly: shared text first, then the document, then a short cue."""

from collections.abc import Sequence
from dataclasses import dataclass

from lm_eval_legal.scoring.replies import TEXT_END, TEXT_START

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
    """The words of a prompt. The instruction is the question, the rules and the label list."""

    question: str
    cue: str
    # What follows the question. It begins with its own space or line break.
    rules: str = ""
    label_list: str = ""
    # Without a chat template, this begins a list for the model.
    opening: str = ""

    @property
    def instruction(self) -> str:
        return self.question + self.rules + (f"\n{self.label_list}" if self.label_list else "")

    def messages(self, examples: Sequence[Example], text: str, mode: ChatMode) -> list[Message]:
        turns = [self._turn(example.text) for example in examples] + [self._turn(text)]
        turns[0] = f"{self.instruction}\n\n{turns[0]}"
        messages = [{"role": "system", "content": mode.system}] if mode.system else []
        if mode.chat and mode.examples_as_turns:
            for turn, example in zip(turns, examples, strict=False):
                messages += [
                    {"role": "user", "content": turn},
                    {"role": "assistant", "content": example.answer},
                ]
            return [*messages, {"role": "user", "content": turns[-1]}]
        gap = "\n" if self.opening else " "
        answered = [turn + gap + example.answer for turn, example in zip(turns, examples, strict=False)]
        begun = gap + self.opening if self.opening and not mode.chat else ""
        return [*messages, {"role": "user", "content": "\n\n".join([*answered, turns[-1] + begun])}]

    def _turn(self, text: str) -> str:
        return f"{TEXT_START}\n{text}\n{TEXT_END}\n{self.cue}"


def plain_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(message["content"] for message in messages)


def numbered(names: Sequence[str]) -> str:
    return "\n".join(f"{rank}. {name}" for rank, name in enumerate(names, start=1))


def stop_after_rank(rank: int) -> str:
    return f"\n{rank + 1}."

"""Groups the lines of a reply into lists of labels, and chooses the list that is its answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from lm_eval_legal.multieurlex.reply_names import Item, LabelNames
from lm_eval_legal.scoring.json_replies import json_names
from lm_eval_legal.scoring.lines import Line, LineKind, sort_line
from lm_eval_legal.scoring.reply_words import ReplyWords, Role
from lm_eval_legal.text import fold

_MOST_WORDS_IN_A_BARE_NAME = 8


class Form(IntEnum):
    """How a list is written. A higher form is more like what the prompt asks for."""

    SENTENCE = 0
    AFTER_COLON = 1
    LINES = 2
    BULLETS = 3
    NUMBERED = 4


@dataclass
class LabelList:
    form: Form
    # What its heading says of it. None if nothing at all stands before it.
    role: Role | None
    style: str = ""
    indent: int = 0
    items: list[Item] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)

    @property
    def has_label(self) -> bool:
        return any(item.concepts for item in self.items)

    @property
    def is_plain(self) -> bool:
        """Whether it is names alone. Notes have a comment on most lines."""
        return 2 * sum(item.is_commented for item in self.items) <= len(self.items) - 1

    @property
    def is_substantial(self) -> bool:
        """A lone label without a list mark may be a title or part of a remark."""
        return self.form >= Form.BULLETS or len(self.items) > 1


def choose(lists: Sequence[LabelList]) -> LabelList | None:
    """Chooses the answer among a reply's lists.

    1. A list that its heading rejects is never the answer.
    2. The last list that is called final is the answer.
    3. So is a plain list that opens the reply.
    4. Otherwise it is the first of those most like an answer: no aside, plainly numbered, announced, and so on.
    """
    allowed = [one for one in lists if one.role is not Role.REJECTED]
    candidates = [one for one in allowed if one.has_label]
    if not candidates:
        return next((one for one in allowed if one.form >= Form.BULLETS), None)
    if final := [one for one in candidates if one.role is Role.FINAL and one.is_substantial]:
        return final[-1]
    first = candidates[0]
    if first.role is None and first.is_plain and first.is_substantial:
        return first
    return max(
        candidates,
        key=lambda one: (
            one.role is not Role.ASIDE and one.form > Form.SENTENCE and (one.is_substantial or one is first),
            one.is_substantial,
            one.form is Form.NUMBERED and one.is_plain,
            one.role is Role.ANSWER and (one.form > Form.AFTER_COLON or not first.is_plain),
            one.form,
            one.is_plain,
        ),
    )


def group(
    lines: Sequence[Line], names: LabelNames, words: ReplyWords, prompt_lines: set[str]
) -> list[LabelList]:
    """Groups lines into lists. `prompt_lines` are the prompt's folded lines, which are no invented names."""
    grouper = _Grouper(names, words, prompt_lines)
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        grouper.add(line, following)
    return grouper.lists


class _Grouper:
    def __init__(self, names: LabelNames, words: ReplyWords, prompt_lines: set[str]) -> None:
        self._names, self._words, self._prompt_lines = names, words, prompt_lines
        self.lists: list[LabelList] = []
        # What stands between the last list and the next line: None for nothing, else the role that it gives.
        self._between: Role | None = None
        self._after_blank = False
        # The lines since the last list that were neither blank nor items.
        self._skipped: list[Line] = []

    def add(self, line: Line, following: Line | None) -> None:
        if line.kind is LineKind.BLANK:
            self._after_blank = True
            return
        if line.kind is LineKind.JSON:
            self._add_json(line)
        elif line.kind is LineKind.HEADING:
            self._pass(line, self._words.role(line.text))
        elif self._is_remark_under_item(line):
            pass
        elif line.is_item:
            self._add_item(line)
        elif line.kind is LineKind.ECHO:
            self._pass(line, Role.NEUTRAL)
        else:
            self._add_text(line, following)
        self._after_blank = False

    def _pass(self, line: Line, role: Role) -> None:
        """Passes over a line that names no label. Plain text leaves the role of a heading before it."""
        is_heading = line.kind is LineKind.HEADING or role is not Role.NEUTRAL
        self._between = role if is_heading or self._between is None else self._between
        self._skipped.append(line)

    def _open(self, form: Form, line: Line) -> LabelList:
        role = self._between if self._between is not None or not self.lists else Role.NEUTRAL
        self.lists.append(LabelList(form, role, line.style, line.indent))
        return self.lists[-1]

    def _extend(self, target: LabelList, items: Sequence[Item]) -> None:
        target.items += items
        self._between, self._skipped = None, []

    def _is_remark_under_item(self, line: Line) -> bool:
        last = self.lists[-1] if self.lists else None
        if not last or last.form < Form.BULLETS or self._between is not None or not last.has_label:
            return False
        if line.kind is LineKind.NUMBERED and line.style == last.style and line.indent <= last.indent + 1:
            return False
        is_bullet_under_number = line.kind is LineKind.BULLET and last.form is Form.NUMBERED
        return line.indent > last.indent + 1 or (is_bullet_under_number and not self._after_blank)

    def _add_item(self, line: Line) -> None:
        items = self._names.marked(line.text)
        if not items[0].concepts and line.text.rstrip("*_ ").endswith(":") and line.number is None:
            self._pass(line, self._words.role(line.text))  # A heading with a bullet.
            return
        target = self._continued_by(line)
        if not target:
            begun = self._first_item_without_number() if line.number == 2 else []
            target = self._open(Form.NUMBERED if line.kind is LineKind.NUMBERED else Form.BULLETS, line)
            target.items, target.numbers = begun, [1] if begun else []
        if line.number is not None:
            target.numbers.append(line.number)
        self._extend(target, items)

    def _continued_by(self, line: Line) -> LabelList | None:
        """Gives the list that this item goes on with, if any."""
        alike = [one for one in self.lists if one.style == line.style and one.form >= Form.BULLETS]
        if not alike or self._between in (Role.REJECTED, Role.FINAL):
            return None
        last = alike[-1]
        if line.number is not None and last.numbers and line.number == last.numbers[-1] + 1:
            return last  # Whatever stands between them, such as a comment or a sub-heading.
        if last is not self.lists[-1] or (line.indent > last.indent + 1 and not last.has_label):
            return None
        if line.number is not None and last.numbers:
            counted_up = last.numbers[0] <= 1 and last.numbers[-1] > last.numbers[0]
            starts_again = line.number <= 1 and (counted_up or (last.numbers[0] > 1 and not last.has_label))
            return None if starts_again or self._between is not None else last
        # Bullets go on under a sub-heading, or after a comment on a line of its own.
        was_headed = self._skipped and self._skipped[-1].kind is LineKind.HEADING
        if self._between is None or (not was_headed and not self._after_blank and last.has_label):
            return last
        return (
            last if self._between is Role.NEUTRAL is last.role and last.has_label and last.is_plain else None
        )

    def _first_item_without_number(self) -> list[Item]:
        """Gives the line before "2.", where the prompt has written the "1." itself."""
        last = self.lists[-1] if self.lists else None
        if last and last.form <= Form.LINES and self._between is None:
            self._between = self.lists.pop().role
            return last.items if last.has_label else [Item()]
        if not last and self._skipped and self._skipped[0].kind is not LineKind.HEADING:
            first = self._skipped[0]
            if first.indent or (len(self._skipped) == 1 and not self._after_blank):
                self._between = None
                return self._names.marked(first.text)
        return []

    def _add_json(self, line: Line) -> None:
        given = json_names(line.value)
        items = (len(given) == 1 and self._names.in_a_row(given[0])) or [
            self._names.marked(sort_line(name, self._names.concepts).text or name)[0] for name in given
        ]
        last = self.lists[-1] if self.lists else None
        if last and last.style == "json" and self._between is None:
            self._extend(
                last, items[:1] if isinstance(line.value, dict) else items
            )  # An object on each line.
        else:
            target = self._open(Form.LINES, line)
            target.style = "json"
            is_one_item = isinstance(line.value, dict) and all(
                isinstance(v, str | int | float) for v in line.value.values()
            )
            self._extend(
                target, items[:1] if is_one_item and not all(one.concepts for one in items) else items
            )

    def _add_text(self, line: Line, following: Line | None) -> None:
        items = self._names.in_a_row(line.text) or [self._names.item(line.text)]
        if not items[0].concepts and self._add_after_colon(line):
            return
        if not any(item.concepts for item in items) and not self._is_invented_name(line, following):
            if named := self._names.in_a_sentence(line.text):
                self._extend(self._open(Form.SENTENCE, line), named)
            role = self._words.role(line.text) if len(line.text.split()) <= 3 else Role.NEUTRAL
            self._pass(line, role)
            return
        last = self.lists[-1] if self.lists else None
        goes_on = last and last.form is Form.LINES and not last.style and self._between is None
        if last and goes_on and (not self._after_blank or (last.has_label and items[0].concepts)):
            self._extend(last, items)
        else:
            self._extend(self._open(Form.LINES, line), items)

    def _add_after_colon(self, line: Line) -> bool:
        """Reads "Labels: trade, law" as a heading and a list."""
        for colon in list(re.finditer("[:：]", line.text))[:4]:
            rest = line.text[colon.end() :].strip()
            items = self._names.in_a_row(rest) or [self._names.item(rest)]
            if any(item.concepts for item in items):
                role = self._words.role(line.text[: colon.start()])
                if len(items) == 1 and role in (Role.NEUTRAL, Role.ANSWER) and self._is_in_keyed_list():
                    self._extend(self.lists[-1], items)
                else:
                    self._between = role
                    self._extend(self._open(Form.AFTER_COLON, line), items)
                return True
        return False

    def _is_in_keyed_list(self) -> bool:
        """Tells whether the line before gave a label after a key, as in "First: trade"."""
        follows_list = bool(self.lists) and self._between is None and not self._after_blank
        return follows_list and self.lists[-1].form is Form.AFTER_COLON

    def _is_invented_name(self, line: Line, following: Line | None) -> bool:
        """Tells whether a line with no mark and no label holds a rank. A title, a remark or a sentence does not."""
        text, words = line.text, len(line.text.split())
        ending = text.rstrip("*_ ")[-1:]
        if words > _MOST_WORDS_IN_A_BARE_NAME or ending in "!?" or (ending == "." and words > 2):
            return False
        if (
            self.lists
            and self.lists[-1].form is Form.LINES
            and self._between is None
            and not self._after_blank
        ):
            return True
        is_title = (
            ending == "."
            or re.search(r"\d|:", text)
            or text.startswith("**")
            or ("," in text and words > _MOST_WORDS_IN_A_BARE_NAME // 2)
            or fold(text) in self._prompt_lines
        )
        if is_title or following is None:
            return False
        return following.kind is LineKind.TEXT and not self._names.in_a_row(following.text)

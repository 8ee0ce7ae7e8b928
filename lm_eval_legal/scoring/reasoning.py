"""Finds a model's reasoning in a reply, by the tags around it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# Put before a reply that never left its reasoning, so that the log alone tells.
UNFINISHED = "<think>"

# The opener and closer of families whose marks are not a pair of tags with one name.
_IRREGULAR = {
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",
    "<|content_thinking|>": "<|content_text|>",
    "to=self<|message|>": "to=user<|message|>",
    "Here is my thought process:": "Here is my response:",
}
_TAG = re.compile(
    r"""<[^<>\s]{1,60}>      # <think>, </mm:think>, <|begin_of_thought|>
      | \[/?[A-Z_]{3,30}\]   # [THINK]
      | ◁/?\w{1,20}▷         # ◁think▷
    """,
    re.VERBOSE,
)
_MARK = re.compile(
    rf"""(?P<opener> {"|".join(map(re.escape, _IRREGULAR))}
                   | ^analysis(?=[A-Z]) )                     # gpt-oss without its special tokens
       | (?P<closer> {"|".join(map(re.escape, _IRREGULAR.values()))}
                   | <\|channel\|>final.{{1,60}}?<\|message\|>  # with a format: final <|constrain|>json
                   | assistantfinal | ^final(?=[A-Z]|1\.) )
       | {_TAG.pattern}
    """,
    re.VERBOSE,
)
_NAME_OF_REASONING = re.compile(r"(?<!no)(?<!no )(think|thought|reasoning)")
_OPENING_WORDS = {"start": "end", "begin": "end", "open": "close", "prefix": "suffix"}
_CLOSING_WORDS = set(_OPENING_WORDS.values())
# Tags that hold an answer, a document or a turn of the chat.
_OTHER_NAMES = re.compile(
    r"(answer|label|class|result|output|response|solution|ranking|descriptor|norm|citation|item)(e?s)?"
    r"|final.*|text|box|json|code|im|inst|turn|header id|message|assistant|user|model"
    r"|[abipsu]|br|em|[ou]l|li|div|span|strong|pre|table|t[dhr]|h|html|body|"
)


class Split(NamedTuple):
    """A reply, less the reasoning that stands between known tags."""

    answer: str
    # Whether there is any reasoning. An empty block is none.
    has_reasoning: bool
    # The last closing tag, as the model wrote it.
    closer: str | None
    # The reply ends inside its reasoning.
    is_open: bool


class _Mark(NamedTuple):
    start: int
    end: int
    closes: bool


def split_reasoning(reply: str) -> Split:
    """Splits off the reasoning. The answer is what follows it or, if nothing does, what stands before it."""
    marks = list(_marks(reply))
    if not marks:
        return Split(reply, has_reasoning=False, closer=None, is_open=False)
    before = "" if marks[0].closes else reply[: marks[0].start]
    last = next((mark for mark in reversed(marks) if mark.closes), None)
    if last is None:
        return Split(before, has_reasoning=True, closer=None, is_open=True)
    reopened = next((mark.start for mark in marks if mark.start >= last.end), None)
    after = reply[last.end : reopened]
    return Split(
        answer=after if _has_words(after) or not _has_words(before) else before,
        has_reasoning=_has_words(reply[len(before) : last.start]),
        closer=reply[last.start : last.end],
        is_open=reopened is not None,
    )


def opens_reasoning(tag: str) -> bool:
    """Tells whether this is a known opener, as `<think>` is and `<plan>` is not."""
    return split_reasoning(tag).is_open


def closer_of(opener: str) -> str:
    """Gives the tag that closes a known opener: `</think>` for `<think>`, `<|END_X|>` for `<|START_X|>`."""
    if opener in _IRREGULAR:
        return _IRREGULAR[opener]
    for opening, closing in _OPENING_WORDS.items():
        for case in (str.lower, str.upper):
            if case(opening) in opener:
                return opener.replace(case(opening), case(closing))
    return f"{opener[0]}/{opener[1:]}"


def leading_opener(reply: str) -> str | None:
    """Gives the tag at the start of a reply, if it may open reasoning."""
    text = reply.lstrip()
    mark = _MARK.match(text)
    return mark[0] if mark and _may_open(mark) else None


def opener_in_prompt(new_turn: str, earlier_turn: str) -> str | None:
    """Gives the tag with which a chat template begins the model's reasoning for it.

    The arguments are what the template writes before a new reply, and before one in the chat's history.
    A tag that stands unclosed before both, such as `<|bot|>`, only begins the turn.
    """
    marks = list(_MARK.finditer(new_turn))
    if split_reasoning(new_turn).is_open:
        return next(mark[0] for mark in reversed(marks) if opens_reasoning(mark[0]))
    if not marks or new_turn[marks[-1].end() :].strip() or not _may_open(marks[-1]):
        return None
    tag = marks[-1][0]
    begins_turn = tag in earlier_turn and not closing_tag(earlier_turn.rpartition(tag)[2], tag)
    return None if begins_turn else tag


def closing_tag(text: str, opener: str | None) -> re.Match[str] | None:
    """Gives the last tag that closes `opener`, or else one like `</plan>` whose opener is out of sight."""
    tags = list(_TAG.finditer(text))
    if opener:
        closing = [tag for tag in tags if _closes(tag[0]) and _name(tag[0]) == _name(opener)]
    else:
        opened = {_name(tag[0]) for tag in tags if not _closes(tag[0])}
        closing = [
            tag
            for tag in tags
            if tag[0][1] == "/" and _name(tag[0]) not in opened and not _OTHER_NAMES.fullmatch(_name(tag[0]))
        ]
    return closing[-1] if closing else None


def _marks(reply: str) -> Iterator[_Mark]:
    for mark in _MARK.finditer(reply):
        if mark.lastgroup:
            yield _Mark(mark.start(), mark.end(), closes=mark.lastgroup == "closer")
        elif _NAME_OF_REASONING.search(_name(mark[0])):
            yield _Mark(mark.start(), mark.end(), _closes(mark[0]))


def _may_open(mark: re.Match[str]) -> bool:
    if mark.lastgroup:
        return mark.lastgroup == "opener"
    return not _closes(mark[0]) and not _OTHER_NAMES.fullmatch(_name(mark[0]))


def _words(tag: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", tag.lower())


@lru_cache(maxsize=1024)
def _name(tag: str) -> str:
    """Gives what an opener and its closer share: `thought` for `<|begin_of_thought|>`."""
    return " ".join(word for word in _words(tag) if word not in {*_OPENING_WORDS, *_CLOSING_WORDS, "of"})


@lru_cache(maxsize=1024)
def _closes(tag: str) -> bool:
    is_mirrored = tag.endswith("|>") and not tag.startswith("<|")  # <plan|> closes <|plan>
    return "/" in tag[:3] or is_mirrored or not _CLOSING_WORDS.isdisjoint(_words(tag))


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in _MARK.sub("", text).replace("assistant", ""))

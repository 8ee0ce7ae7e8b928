"""Reads the one class that a reply gives, and scores it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lm_eval_legal.mlb import registries
from lm_eval_legal.scoring.replies import (
    final_answer,
    heads,
    json_names,
    json_value,
    split_marker,
    without_echo,
)
from lm_eval_legal.text import fold

HARMONISED_TASKS = ("ctc", "ccp")
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_]{0,2}\s+|\n")
_CLAUSE_END = re.compile(r"[,;:]")
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_NEXT_PIECE = re.compile(r"[,;/.()\n]")
_MOST_LINES = 200


class ClassificationScorer:
    def __init__(self, cell: registries.Cell, labels: Sequence[str], instruction: str) -> None:
        self._instruction = instruction
        self._harmonise = cell.task in HARMONISED_TASKS
        meanings = registries.meanings(cell, list(labels))
        self._classes = {label: meaning.harmonised or label for label, meaning in meanings.items()}

        def words(key: str) -> set[str]:
            return set(map(fold, registries.vocabulary(cell.country, key)))

        self._denials, self._hedges = words("denials"), words("hedges")
        self._answer_words, self._clause_words = words("answer_words"), words("clause_words")
        # Later entries win. None marks a phrase that may hold a label's word and yet names no label here.
        absent = [name for meaning in registries.known_labels(cell) for name in meaning.names]
        self._names: dict[str, str | None] = dict.fromkeys(map(fold, [*registries.decoys(cell), *absent]))
        self._names |= {fold(name): label for label in reversed(labels) for name in meanings[label].names}
        self._names |= {fold(label): label for label in labels}
        # Words like "judgment" are too common to look for inside a sentence.
        self._whole_names = {fold(meaning.english): label for label, meaning in meanings.items()} | {
            name: label for name, label in self._names.items() if label
        }
        self._whole_names.pop("", None)
        self._sizes = sorted({len(name.split()) for name in self._names} - {0}, reverse=True)

    def score(self, reply: str, gold: Sequence[str], text: str) -> dict[str, object]:
        return self.score_label(self.read(reply, text), gold[0])

    def score_label(self, label: str | None, gold: str) -> dict[str, object]:
        scores: dict[str, object] = {"acc": float(label == gold), "macro_f1": (gold, label)}
        if self._harmonise:
            scores["acc_harmonised"] = float(
                label is not None and self._classes[label] == self._classes[gold]
            )
        return scores | {"unparsed": float(label is None)}

    def read(self, reply: str, text: str) -> str | None:
        answer = final_answer(reply)
        answer = "\n".join(json_names(json_value(answer))) or answer
        lines = [line.strip() for line in without_echo(answer, self._instruction, text, self._whole)]
        lines = [line for line in lines if fold(line)][:_MOST_LINES]
        if lines and (first := self._verdict(lines[0], any_lead=True)):
            rivals = (self._verdict(line) for line in lines[1:2])
            return first if all(rival in (None, first) for rival in rivals) else None
        verdicts = {
            self._verdict(line)
            for line, previous in zip(lines, ["", *lines], strict=False)
            if not (previous.endswith(":") and self._denials & set(fold(previous).split()))
        } - {None}
        if verdicts:
            return verdicts.pop() if len(verdicts) == 1 else None
        return self._from_prose("\n".join(lines))

    def _verdict(self, line: str, any_lead: bool = False) -> str | None:
        """The label of a line that is a label, bare or after "Answer:", with at most a comment."""
        item = split_marker(line)[1]
        lead, _, rest = item.partition(":")
        lead_words = set(fold(lead).split())
        introduced = (any_lead or lead_words & self._answer_words) and not lead_words & (
            self._denials | self._hedges
        )
        for candidate in (line, item, rest.strip() if introduced else ""):
            before, comma, after = candidate.partition(",")
            for head, comment in [*heads(candidate), (before, comma + after)]:
                if label := self._whole(head):
                    return (
                        None if self._takes_back(label, comment) or head.rstrip("* ").endswith("?") else label
                    )
        return None

    def _takes_back(self, label: str, comment: str) -> bool:
        """Whether what follows a label doubts it, denies it or names a second one."""
        piece = next((piece for piece in _NEXT_PIECE.split(comment, 4) if fold(piece)), "")
        words = fold(piece).split()
        if not words:
            return False
        only_names = not set(self._mask_names(words)) - {None} - set(self._classes) - self._hedges
        others = set(self._mask_names(words)) & set(self._classes) - {label}
        return (
            comment.startswith("?")
            or (len(words) == 1 and words[0] in self._denials)
            or bool(
                others
                and (only_names or words[0] in self._hedges or len(words) <= 3)
                and not self._denials & set(words)
            )
        )

    def _from_prose(self, answer: str) -> str | None:
        """One label, asserted in the first or last sentence, and no other asserted anywhere."""
        sentences = [sentence for sentence in _SENTENCE_END.split(answer, _MOST_LINES) if fold(sentence)]
        asserted = [set(self._asserted(sentence)) for sentence in sentences]
        if not asserted:
            return None
        bold = {self._whole(name) for name in _BOLD.findall(answer)} - {None}
        if len(bold) == 1 and bold <= asserted[0] and None not in asserted[0]:
            return bold.pop()
        finished = sentences[-1].rstrip("*_ ").endswith((".", "!"))
        everywhere = set().union(*asserted)
        placed = asserted[0] or (finished and asserted[-1])
        return everywhere.pop() if len(everywhere) == 1 and placed else None

    def _asserted(self, sentence: str) -> Iterator[str | None]:
        """Each label that the sentence names without denying it; None for one that it only weighs."""
        for clause in self._clauses(sentence):
            labels = [word for word in clause if word in self._classes]
            if not self._denials.intersection(clause):
                weighed = self._hedges.intersection(clause) or sentence.rstrip().endswith("?")
                yield from (None if weighed else label for label in labels)

    def _clauses(self, sentence: str) -> Iterator[list[str | None]]:
        for part in _CLAUSE_END.split(sentence):
            clause: list[str | None] = []
            for word in self._mask_names(fold(part).split()):
                if word in self._clause_words:
                    yield clause
                    clause = []
                else:
                    clause.append(word)
            yield clause

    def _mask_names(self, words: list[str]) -> Iterable[str | None]:
        """The words, with each name, the longest first, replaced by its label."""
        position = 0
        while position < len(words):
            for size in self._sizes:
                if (phrase := " ".join(words[position : position + size])) in self._names:
                    yield self._names[phrase]
                    position += size
                    break
            else:
                yield words[position]
                position += 1

    def _whole(self, name: str) -> str | None:
        return self._whole_names.get(fold(name))

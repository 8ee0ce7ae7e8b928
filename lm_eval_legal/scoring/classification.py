"""Reads the one class that a reply gives, and scores it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lm_eval_legal.mlb import registries
from lm_eval_legal.scoring.json_replies import json_names, json_value
from lm_eval_legal.scoring.replies import Echoes, final_answer, first_lines, heads, split_marker
from lm_eval_legal.text import fold

HARMONISED_TASKS = ("ctc", "ccp")
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_]{0,2}\s+|\n")
_CLAUSE_END = re.compile(r"[,;:]")
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_NEXT_PIECE = re.compile(r"[,;/.()\n]")
_MOST_SENTENCES = 200


class ClassificationScorer:
    def __init__(self, cell: registries.Cell, labels: Sequence[str], instruction: str) -> None:
        self._echoes = Echoes(instruction, self._whole)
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
        self._own_names = {
            label: set(map(fold, (*meaning.names, meaning.english))) - {""}
            for label, meaning in meanings.items()
        }
        # Only as a whole answer: a line of the prompt's list, and English words as common as "judgment".
        self._whole_names = {
            f"{fold(label)} {name}": label for label in labels for name in self._own_names[label]
        }
        self._whole_names |= {
            fold(meaning.english): label for label, meaning in meanings.items() if meaning.english
        }
        self._whole_names |= {name: label for name, label in self._names.items() if label}
        self._sizes = sorted({len(name.split()) for name in self._names} - {0}, reverse=True)

    def score(self, reply: str, gold: Sequence[str], text: str) -> dict[str, object]:
        label, (truth,) = self.read(reply, text), gold
        scores: dict[str, object] = {"acc": float(label == truth), "macro_f1": (truth, label)}
        if self._harmonise:
            scores["acc_harmonised"] = float(
                label is not None and self._classes[label] == self._classes[truth]
            )
        return scores | {"unparsed": float(label is None), "answer": [label]}

    def begins_with_answer(self, reply: str, text: str) -> bool:
        names = json_names(json_value(final_answer(reply))) or first_lines(reply)
        return bool(names) and any(self._verdicts(names[0].strip(), any_lead=True))

    def read(self, reply: str, text: str) -> str | None:
        answer = final_answer(reply)
        answer = "\n".join(json_names(json_value(answer))) or answer
        lines = [line.strip() for line in self._echoes.other_lines(answer, text)]
        lines = [line for line in lines if fold(line)]
        if lines and (first := self._verdicts(lines[0], any_lead=True)):
            verdicts = first.union(*map(self._verdicts, lines[1:2]))
        else:
            verdicts = set()
            for line, previous in zip(lines, ["", *lines], strict=False):
                if not (previous.endswith(":") and self._denials & set(fold(previous).split())):
                    verdicts |= self._verdicts(line)
        if verdicts:
            return verdicts.pop() if len(verdicts) == 1 else None
        return self._from_prose("\n".join(lines))

    def _verdicts(self, line: str, any_lead: bool = False) -> set[str | None]:
        """The label of a line that is one, bare or after "Answer:", with at most a comment.

        None stands for a label that the comment takes back.
        """
        item = split_marker(line)[1]
        lead, _, rest = item.partition(":")
        lead_words = set(fold(lead).split())
        introduced = (any_lead or lead_words & self._answer_words) and not lead_words & self._denials
        for candidate in (line, item, rest.strip() if introduced else ""):
            before, comma, after = candidate.partition(",")
            for head, comment in [*heads(candidate), (before, comma + after)]:
                if label := self._whole(head):
                    asked = head.rstrip("* ").endswith("?") or comment.startswith("?")
                    return {None if asked or self._takes_back(label, comment) else label}
        return set()

    def _takes_back(self, label: str, comment: str) -> bool:
        """Whether what follows a label denies it or offers a second one."""
        piece = next(filter(None, map(fold, _NEXT_PIECE.split(comment, 4))), "")
        if not piece or piece in self._own_names[label]:
            return False
        words = list(self._mask_names(piece.split()))
        if self._denials.intersection(words):
            return len(words) == 1
        is_offer = len(words) <= 2 or words[0] in self._hedges
        return is_offer and any(word in self._classes and word != label for word in words)

    def _from_prose(self, answer: str) -> str | None:
        """One label, asserted in the first or last sentence, and no other asserted anywhere."""
        sentences = [sentence for sentence in _SENTENCE_END.split(answer, _MOST_SENTENCES) if fold(sentence)]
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

"""The task that asks for the class of a court decision, and its scorer."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from lm_eval_legal.messages import progress
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.class_sentences import Name, SentenceReader
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.mlb.task import DecisionTask, in_turns
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings, TaskSpec
from lm_eval_legal.protocol.task import Mark, Prediction, Scorer, Scores, Verdict
from lm_eval_legal.scoring.json_replies import json_names
from lm_eval_legal.scoring.lines import Echoes, Line, LineKind, heads, sort_line, sort_lines
from lm_eval_legal.scoring.metrics import LABEL_WORDS
from lm_eval_legal.scoring.phrases import LabelWords, Phrases
from lm_eval_legal.scoring.replies import final_answer, opening_of
from lm_eval_legal.scoring.reply_words import ReplyWords, Role, reply_words
from lm_eval_legal.text import fold

_LEAD_IN_TOKENS = 40
_NEXT_PIECE = re.compile(r"[,;/.()\n]")


class ClassificationTask(DecisionTask):
    title = "classification"
    version = 3
    answer_metric = "acc"
    other_metrics: tuple[str, ...] = ("macro_f1", "acc_harmonised")
    default_max_chars = 8000
    short_max_chars = 1500
    has_classes = True

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        if not self.cell.has_harmonised_classes:
            self.other_metrics = ("macro_f1",)
        in_english = self._wording["cue"] == registries.english()["cue"]
        lines = []
        for label, meaning in registries.meanings(self.cell, list(self.labels)).items():
            gloss = meaning.english if in_english else meaning.names[0]
            lines.append(f"- {label}" if fold(gloss) in ("", fold(label)) else f"- {label} ({gloss})")
        self.template = Template(
            self._question,
            self._wording["cue"],
            rules=f"\n{self._wording['one_label']}",
            label_list="\n".join(lines),
        )
        self.answer_tokens = _LEAD_IN_TOKENS + max(len(label.encode()) for label in self.labels)

    @staticmethod
    def accepts(spec: TaskSpec) -> bool:
        return bool(spec.cell and Cell.named(spec.cell, spec.ranking).has_one_label)

    @classmethod
    def make_scorer(cls, spec: TaskSpec, labels: Mapping[str, str], instruction: str, cue: str) -> Scorer:
        return ClassificationScorer(Cell.named(str(spec.cell)), list(labels), instruction)

    @property
    def pool(self) -> list[Document]:
        return self._pool

    def _redrawn(self, pool: list[Document], seed: int) -> list[Document]:
        return in_turns(pool, lambda example: example.gold[0], seed)

    @cached_property
    def label_words(self) -> LabelWords:
        phrases: dict[str, list[str]] = {}
        example_labels = sorted({example.gold[0] for example in self.pool})
        for cell, labels in ((self.cell, list(self.labels)), (self._example_cell, example_labels)):
            for label, meaning in registries.meanings(cell, labels).items():
                phrases.setdefault(label, []).extend([label, *meaning.names, *meaning.words])
        return LabelWords(phrases, registries.languages(self.cell.country), registries.decoys(self.cell))

    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        """Scores the label words and the majority class, which is the best of the constant answers.

        Counting the classes without one document would always pick a wrong class in a balanced cell.
        """
        golds = [document.gold[0] for document in documents]
        majority = Counter(golds).most_common(1)[0][0]
        named = map(self._first_named, progress(documents, "Baseline"))
        return {
            "majority class": [float(gold == majority) for gold in golds],
            LABEL_WORDS: [float(label == gold) for label, gold in zip(named, golds, strict=True)],
        }

    def _first_named(self, document: Document) -> str | None:
        """Finds the first class that a decision names, which is usually its own."""
        mentions = self.label_words.find(self.shown(document, self.max_chars))
        return next((label for mention in mentions for label in mention.labels if label in self.labels), None)

    def example(self, document: Document, chars: int) -> Example:
        return Example(self.shown(document, chars), self.answer(document.gold))

    def answer(self, gold: Sequence[str]) -> str:
        return gold[0]


class _Claim(NamedTuple):
    """A line that is a label, with at most a lead-in and a comment."""

    # None where the comment takes the label back, or offers a second one.
    label: str | None
    place: int
    role: Role
    is_commented: bool
    is_item: bool


class ClassificationScorer(Scorer):
    def __init__(self, cell: registries.Cell, labels: Sequence[str], instruction: str) -> None:
        self._harmonise = cell.has_harmonised_classes
        meanings = registries.meanings(cell, list(labels))
        self._classes = {label: meaning.harmonised or label for label, meaning in meanings.items()}
        languages = registries.languages(cell.country)
        self._words = reply_words(languages[0])
        # Later entries win. None marks a phrase that may hold a label's word and yet names no label here.
        absent = [name for meaning in registries.known_labels(cell) for name in meaning.names]
        names: list[tuple[str, str | None]] = [(name, None) for name in (*registries.decoys(cell), *absent)]
        names += [(name, label) for label in reversed(labels) for name in meanings[label].names]
        names += [(label, label) for label in labels]
        self._own_names = {
            label: set(map(fold, (*meaning.names, meaning.english))) - {""}
            for label, meaning in meanings.items()
        }
        # Only as a whole answer: a line of the prompt's list, and English words as common as "judgment".
        listed = [(f"{label} {name}", label) for label in labels for name in self._own_names[label]]
        english = [(meaning.english, label) for label, meaning in meanings.items()]
        self._label_of = Phrases([*listed, *english, *(pair for pair in names if pair[1])], languages).whole
        general = {label for label, meaning in meanings.items() if meaning.is_general}
        self._sentences = SentenceReader(Phrases(names, languages), languages[0], general)
        self._echoes = Echoes(instruction, self._label_of)

    def score(self, reply: str, gold: Sequence[str], text: str) -> Scores:
        return self._scores(self.read(reply, text), gold[0])

    def score_list(self, items: Sequence[str], gold: Sequence[str]) -> Scores:
        return self._scores(self._label_of(items[0]) if items else None, gold[0])

    def marks(self, prediction: Prediction, gold: Sequence[str], text: str) -> list[Mark]:
        if isinstance(prediction, str):
            label = self.read(prediction, text)
        elif prediction and not self.knows(prediction[0]):
            return [Mark(prediction[0], Verdict.INVENTED)]
        else:
            label = self._label_of(prediction[0]) if prediction else None
        return [Mark(label, Verdict.HIT if label == gold[0] else Verdict.MISS)] if label else []

    def knows(self, item: str) -> bool:
        return self._label_of(item) is not None

    def _scores(self, label: str | None, truth: str) -> Scores:
        scores: Scores = {"acc": float(label == truth), "macro_f1": (truth, label)}
        if self._harmonise:
            scores["acc_harmonised"] = float(
                label is not None and self._classes[label] == self._classes[truth]
            )
        return scores | {"unparsed": float(label is None), "answer": [label]}

    def read(self, reply: str, text: str) -> str | None:
        """Gives the reply's class. The first of these that it has decides, and must agree with itself.

        1. A claim that is called final.
        2. A label alone on the first line, unless a list of labels begins there.
        3. Claims that are announced, as in "Answer: supreme".
        4. A label with a comment on the first line, unless a list of labels begins there.
        5. Other claims, those without a comment first.
        6. The label that its sentences assert.
        """
        lines = self._lines(final_answer(reply), text)
        claims = [claim for claim in self._claims(lines) if claim.role is not Role.REJECTED]
        opening = claims[:1] if claims and claims[0].place == 0 and not _begins_list(claims) else []
        for deciding in (
            [one for one in claims if one.role is Role.FINAL][-1:],
            [one for one in opening if not one.is_commented],
            [one for one in claims if one.role is Role.ANSWER],
            opening,
            [one for one in claims if not one.is_commented],
            claims,
        ):
            if labels := {claim.label for claim in deciding}:
                return labels.pop() if len(labels) == 1 else None
        roles = self._roles(lines)
        prose = [line.text for line, role in zip(lines, roles, strict=True) if role is not Role.REJECTED]
        return self._sentences.read("\n".join(prose), self._label_of)

    def begins_with_answer(self, reply: str, text: str) -> bool:
        claims = self._claims(self._lines(opening_of(reply), text))
        return any(claim.label and claim.place == 0 for claim in claims)

    def _lines(self, answer: str, text: str) -> list[Line]:
        """Gives the lines that say something. The names in JSON become lines of their own."""
        lines = []
        for line in self._echoes.mark(sort_lines(answer, self._label_of), text):
            if line.kind is LineKind.JSON:
                lines += [sort_line(name, self._label_of) for name in json_names(line.value)]
            else:
                lines.append(line)
        lines = [line for line in lines if line.kind not in (LineKind.BLANK, LineKind.ECHO)]
        return lines[:1] + [self._without_aside_heading(line) for line in lines[1:]]

    def _without_aside_heading(self, line: Line) -> Line:
        """Drops a heading such as "Uzasadnienie:", which begins the reasons although it is also a label."""
        lead, colon, rest = line.text.partition(":")
        is_heading = colon and self._label_of(lead) and self._words.role(lead) is Role.ASIDE
        return replace(line, text=rest.strip("*_ ")) if is_heading else line

    def _roles(self, lines: Sequence[Line]) -> Iterator[Role]:
        """Yields what its heading says of each line. A heading holds for the next line, or for a whole list."""
        role = Role.NEUTRAL
        for line, previous in zip(lines, [None, *lines], strict=False):
            if previous and previous.kind is LineKind.HEADING:
                role = self._role(previous.text)
            elif not (
                previous and (previous.is_item or self._label_of(previous.text)) and self._label_of(line.text)
            ):
                role = role if previous and previous.is_item and line.is_item else Role.NEUTRAL
            yield role

    def _role(self, lead: str) -> Role:
        # A reply has one class, so any denial before a label rejects it.
        is_denied = self._sentences.words_for(lead).denials.any_in(fold(lead).split())
        return Role.REJECTED if is_denied else self._words.role(lead)

    def _claims(self, lines: Sequence[Line]) -> Iterator[_Claim]:
        for place, (line, role) in enumerate(zip(lines, self._roles(lines), strict=True)):
            lead, colon, rest = line.text.partition(":")
            lead_role = self._role(lead) if colon else Role.NEUTRAL
            readings = [(line.text, role)]
            if lead_role >= Role.ANSWER:
                readings.insert(0, (rest.strip(), lead_role))
            elif colon and place == 0:
                readings.append((rest.strip(), lead_role))
            for text, own_role in readings:
                if found := self._leading_label(text):
                    label, comment = found
                    yield _Claim(label, place, own_role, len(fold(comment).split()) > 2, line.is_item)
                    break

    def _leading_label(self, text: str) -> tuple[str | None, str] | None:
        """Gives the label that a text begins with, and its comment."""
        before, comma, after = text.partition(",")
        for head, comment in [*heads(text), (before, comma + after)]:
            if label := self._label_of(head):
                is_question = head.rstrip("* ").endswith("?") or comment.startswith("?")
                return None if is_question or self._takes_back(label, comment) else label, comment
        return None

    def _takes_back(self, label: str, comment: str) -> bool:
        """Tells whether what follows a label denies it or offers a second one."""
        piece = next((piece for piece in _NEXT_PIECE.split(comment, 4) if fold(piece)), "")
        if not piece or fold(piece) in self._own_names[label]:
            return False
        words, tokens = self._sentences.words_for(piece), self._sentences.tokens(piece)
        others = {token.label for token in tokens if isinstance(token, Name)} - {label, None}
        if any(token in words.denials or token in words.without for token in tokens):
            # "not common" denies another label, and "no appeal was lodged" something else.
            return not others and (len(tokens) == 1 or _denies_answer(tokens, words))
        return bool(others) and (len(tokens) <= 2 or tokens[0] in words.hedges)


def _denies_answer(tokens: Sequence[str | Name], words: ReplyWords) -> bool:
    """Tells words such as "this is not the answer" and "is incorrect"."""
    is_denied = any(token in words.denials for token in tokens)
    return is_denied and len(tokens) <= 6 and (tokens[-1] in words.answer or tokens[-1] in words.denials)


def _begins_list(claims: Sequence[_Claim]) -> bool:
    """Tells whether the second line is another label, written like the first. A remark is not."""
    first, second = claims[0], claims[1] if len(claims) > 1 else None
    if not second or second.place != 1 or second.label == first.label or second.role is not first.role:
        return False
    return not second.is_commented or (first.is_commented and first.is_item == second.is_item)

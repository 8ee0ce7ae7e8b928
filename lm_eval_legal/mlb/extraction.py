"""The task that asks for the norms that a court decision cites, and its scorer."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice

from lm_eval_legal.citations import (
    Citation,
    begins_with_citation,
    find_acts,
    find_citations,
    format_citation,
    may_agree,
    readings,
)
from lm_eval_legal.messages import progress
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.citations import norm_strings
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.mlb.task import DecisionTask
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings, TaskSpec
from lm_eval_legal.protocol.task import BEST_EXAMPLES, Mark, Prediction, Scorer, Scores, Verdict
from lm_eval_legal.scoring import metrics
from lm_eval_legal.scoring.lines import Echoes, Line, LineKind, sort_line, sort_lines
from lm_eval_legal.scoring.metrics import Frequencies
from lm_eval_legal.scoring.replies import final_answer, opening_of
from lm_eval_legal.scoring.reply_words import Role, reply_words
from lm_eval_legal.text import fold, squeeze

# The rule that gives the most frequent norms is tried with these many.
_FREQUENT_NORMS = (1, 2, 3, 5, 8, 12)
# An act with an article, either of which may be missing, or folded text that names neither.
Norm = Citation | str
# Each norm, with the acts that its wording may stand for.
Norms = dict[Norm, frozenset[str]]

_LONGEST_ITEM = 300
_WORDS_IN_AN_ITEM = 12


class ExtractionTask(DecisionTask):
    title = "norm extraction"
    version = 3
    answer_metric = "f1"
    other_metrics = ("precision", "recall", "f1_exact")
    default_max_chars = 30_000
    short_max_chars = 1500
    answer_tokens = 1024
    reading_rule = "every citation"
    scorer: "ExtractionScorer"
    pool_advice = " A decision serves only if its text cites some of its gold."

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.template = Template(self._question, self._wording["cue"], opening="-")

    @staticmethod
    def accepts(spec: TaskSpec) -> bool:
        return bool(spec.cell and Cell.named(spec.cell).asks_for_norms and not spec.ranking)

    @classmethod
    def make_scorer(cls, spec: TaskSpec, labels: Mapping[str, str], instruction: str, cue: str) -> Scorer:
        return ExtractionScorer(Cell.named(str(spec.cell)).country, instruction)

    def gold_names(self, gold: Sequence[str]) -> list[str]:
        return sorted(map(self.scorer.written, self.scorer.gold_norms(gold)))

    @cached_property
    def pool(self) -> list[Document]:
        """The decisions whose excerpt cites some of their gold, the whole ones first."""
        chars = self.settings.example_chars
        candidates = sorted(self._pool, key=lambda one: one.length > chars)
        usable = (one for one in candidates if self._excerpt(one, chars).answer)
        return list(islice(usable, BEST_EXAMPLES))

    def example(self, document: Document, chars: int) -> Example:
        """Makes an example. It stays longer where a shorter one would cite no gold, and teach an empty answer."""
        shortened = self._excerpt(document, chars)
        return (
            shortened
            if shortened.answer or not chars
            else self._excerpt(document, self.settings.example_chars)
        )

    def answer(self, gold: Sequence[str]) -> str:
        return "\n".join(f"- {norm}" for norm in gold)

    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        golds = {one.id: self.scorer.gold_norms(one.gold) for one in progress(self.documents, "Reading gold")}
        frequencies: Frequencies[Norm] = Frequencies(golds.values())
        scores: dict[str, list[float]] = defaultdict(list)
        for document in progress(documents, "Baseline"):
            gold = golds[document.id]
            cited = [pair for pair in self.scorer.citations(document.text) if pair.act]
            frequent = frequencies.most_frequent(max(_FREQUENT_NORMS), left_out=list(gold))
            answers: dict[str, Sequence[Norm]] = {self.reading_rule: cited, "first citation": cited[:1]}
            answers |= {
                f"top {count} of the most frequent norms": frequent[:count] for count in _FREQUENT_NORMS
            }
            for rule, norms in answers.items():
                scores[rule].append(norm_scores(_as_named(norms), gold)[0])
        return scores

    def _excerpt(self, document: Document, chars: int) -> Example:
        """Gives the part of a decision that cites most of its gold, with that gold. More would teach guessing."""
        texts = [self.cut(document, chars)]
        if chars and document.length > chars:
            starts = range(0, document.length, max(chars // 2, document.length // 200, 1))
            texts += [document.text[start : start + chars] for start in starts]
        text, held = max(
            ((text, self._held(document.gold, text)) for text in texts), key=lambda pair: len(pair[1])
        )
        return Example(text, self.answer(held))

    def _held(self, gold: Sequence[str], text: str) -> list[str]:
        """Gives the gold that the text cites: a whole string as the registry wrote it, or else its cited pairs."""
        cited = _as_named(find_citations(text, self.cell.country))
        held = []
        for string in gold if cited else ():
            norms = self.scorer.gold_norms([string])
            found = [norm for norm, acts in norms.items() if norm_scores(cited, {norm: acts})[0]]
            pairs = [norm for norm in found if isinstance(norm, Citation) and norm.article]
            if len(pairs) == len(norms):
                held.append(string)
            else:
                held += [format_citation(pair, self.cell.country) for pair in pairs]
        return held


def _as_named(norms: Iterable[Norm]) -> Norms:
    """Takes each norm to mean just the act that it names."""
    return {norm: frozenset([norm.act] if isinstance(norm, Citation) else ()) for norm in norms}


class ExtractionScorer(Scorer):
    def __init__(self, country: str, instruction: str = "") -> None:
        self._country, self._words = country, reply_words(registries.languages(country)[0])
        self._echoes = Echoes(instruction, self._is_norm)

    def score(self, reply: str, gold: Sequence[str], text: str) -> Scores:
        return self._scores(reply, gold, text)

    def score_list(self, items: Sequence[str], gold: Sequence[str]) -> Scores:
        return self._scores(list(items), gold, "")

    def _scores(self, prediction: Prediction, gold: Sequence[str], text: str) -> Scores:
        wanted = self.gold_norms(gold)
        lines, given = self._read(prediction, wanted, text)
        items = [squeeze(line.text) for line in lines if line.kind not in (LineKind.BLANK, LineKind.HEADING)]
        f1, precision, recall = norm_scores(given, wanted)
        return {
            "f1": f1,
            "precision": precision,
            "recall": recall,
            "f1_exact": metrics.set_scores(set(items), set(gold))[0],
            "unparsed": float(not given),
        }

    def marks(self, prediction: Prediction, gold: Sequence[str], text: str) -> list[Mark]:
        wanted = self.gold_norms(gold)
        _, given = self._read(prediction, wanted, text)
        right, _ = _match(given, wanted)
        return [Mark(self.written(norm), Verdict.HIT if norm in right else Verdict.MISS) for norm in given]

    def written(self, norm: Norm) -> str:
        if isinstance(norm, str):
            return norm
        return format_citation(norm, self._country) if norm.article else norm.act

    def _read(self, prediction: Prediction, wanted: Norms, text: str) -> tuple[list[Line], Norms]:
        """Gives the lines of the answer, and their norms."""
        if isinstance(prediction, str):
            lines = self._answer_lines(final_answer(prediction), text)
            # Only the reply's very last line can have been cut off.
            last = lines[-1].written.strip() if lines else ""
            is_whole = not last or not prediction.rstrip(" ").endswith(last)
        else:
            lines, is_whole = [Line(LineKind.BULLET, item, item) for item in prediction], True
        given = self._norms("\n".join(line.written for line in lines), self._act_lines(lines), is_whole)
        if any(isinstance(norm, str) for norm in wanted):
            # Where free text can be right, it can also be wrong.
            unread = (line.text for line in lines if line.is_item or fold(line.text) in wanted)
            given |= {fold(item): frozenset() for item in unread if not self._norms(item, [item])}
        return lines, given

    def begins_with_answer(self, reply: str, text: str) -> bool:
        lines = self._answer_lines(opening_of(reply), text)
        return any(
            self.citations(line.text) for line in lines if line.is_item or self._is_norm(line.text)
        ) or any(line.kind is LineKind.JSON for line in sort_lines(final_answer(reply), bool)[:4])

    def citations(self, text: str) -> list[Citation]:
        """Gives the pairs of a text that is known to be whole."""
        return find_citations(text, self._country, is_whole=True)

    def gold_norms(self, gold: Iterable[str]) -> Norms:
        """Reads the norms of gold strings. One that names no act and no article counts by its folded text."""
        norms: Norms = {}
        for string in gold:
            norms |= self._norms(string, [string]) or {fold(string): frozenset()}
        return norms

    def _norms(self, text: str, act_lines: Iterable[str], is_whole: bool = True) -> Norms:
        """Gives the pairs of a text, and the acts that these lines name without any article of theirs in it."""
        pairs = find_citations(text, self._country, is_whole=is_whole)
        cited = {pair.act for pair in pairs}
        acts = [act for line in act_lines for act in find_acts(line, self._country) if act not in cited]
        found = [*pairs, *(Citation(act, "") for act in acts)]
        meanings = readings({norm.act for norm in found}, text, self._country)
        return {norm: meanings[norm.act] for norm in found}

    def _answer_lines(self, answer: str, text: str) -> list[Line]:
        """Gives the lines that list norms: no echo, nothing that is denied, and nothing before a final list.

        JSON is the answer unless a list of norms stands before it.
        """
        lines: list[Line] = []
        role = Role.NEUTRAL
        is_json = False
        for line in self._echoes.mark(self._with_json_items(sort_lines(answer, self._is_norm)), text):
            if line.kind is LineKind.HEADING and not find_acts(line.text, self._country):
                role = self._words.role(line.text)
                lines = [] if role is Role.FINAL else lines
            if role is Role.REJECTED or line.kind is LineKind.ECHO or self._is_denial(line):
                continue
            if line.style == "json" and not is_json:
                has_list = any(self._is_norm(one.text) and self.citations(one.text) for one in lines)
                if has_list or not self._norms(line.text, [line.text]):
                    continue
                lines, is_json = [], True
            if is_json == (line.style == "json"):
                lines.append(line)
        return lines

    def _with_json_items(self, lines: Iterable[Line]) -> list[Line]:
        spread = []
        for line in lines:
            if line.kind is not LineKind.JSON:
                spread.append(line)
                continue
            for item in norm_strings(line.value, self._country):
                spread.append(Line(LineKind.BULLET, item, sort_line(item, self._is_norm).text, style="json"))
        return spread

    def _act_lines(self, lines: Iterable[Line]) -> list[str]:
        """Gives the lines that may be an act alone. A heading is not, nor is a sentence."""
        return [
            line.text
            for line in lines
            if line.is_item
            or (line.kind is LineKind.TEXT and len(line.text.split()) <= 3 * _WORDS_IN_AN_ITEM)
        ]

    def _is_norm(self, text: str) -> bool:
        """Tells whether a line begins with a citation, as an item of the answer does."""
        return len(text) <= _LONGEST_ITEM and begins_with_citation(text, self._country)

    def _is_denial(self, line: Line) -> bool:
        """Tells whether a remark says that a norm does not apply."""
        if line.kind is not LineKind.TEXT or self._is_norm(line.text):
            return False
        lead, colon, _ = line.text.partition(":")
        is_rejected = bool(colon) and self._words.role(lead) is Role.REJECTED
        return is_rejected or (
            len(line.text) <= _LONGEST_ITEM and any(map(self._denies, line.text.split(",")))
        )

    def _denies(self, clause: str) -> bool:
        """Tells whether a clause denies a norm. One like "because he did not pay" denies something else."""
        words = fold(clause).split()
        is_aside = self._words.clause_starts.any_in(words[:2]) and not any(map(str.isdigit, words))
        return self._words.denials.any_in(words) and not is_aside


def norm_scores(given: Norms, wanted: Norms) -> tuple[float, float, float]:
    """Gives F1, precision and recall."""
    right, earned = _match(given, wanted)
    if not earned:
        return 0.0, 0.0, 0.0
    precision, recall = len(right) / len(given), earned / len(wanted)
    return 2 * precision * recall / (precision + recall), precision, recall


def _match(given: Norms, wanted: Norms) -> tuple[set[Norm], int]:
    """Gives the norms that are right, and the number of gold norms that they earn.

    Each gold norm makes at most one of the given norms right. Gold that names only an act, or only an article, is
    earned by any norm that names it.
    """
    right: set[Norm] = set()
    earned = 0
    for gold in sorted(wanted, key=_is_partial):
        matching = [norm for norm in given if _matches(norm, given[norm], gold, wanted[gold])]
        unused = [norm for norm in matching if norm not in right]
        # Two editions of an act are not both earned by its title.
        earned += bool(unused or (matching and _is_partial(gold)))
        right.update([gold] if gold in unused else unused[:1])
    return right, earned


def _is_partial(norm: Norm) -> bool:
    return isinstance(norm, Citation) and not (norm.act and norm.article)


def _matches(norm: Norm, acts: frozenset[str], gold: Norm, gold_acts: frozenset[str]) -> bool:
    if isinstance(norm, str) or isinstance(gold, str):
        return norm == gold
    return gold.article in ("", norm.article) and (not gold.act or may_agree(acts, gold_acts))

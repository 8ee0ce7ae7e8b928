"""Scores the norms that a reply lists against a registry's."""

from collections.abc import Iterable, Sequence

from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.citations import (
    Citation,
    begins_with_citation,
    find_acts,
    find_citations,
    may_agree,
    readings,
)
from lm_eval_legal.mlb.norms import norm_strings
from lm_eval_legal.scoring import metrics
from lm_eval_legal.scoring.echoes import Echoes
from lm_eval_legal.scoring.lines import Kind, Line, sort_line, sort_lines
from lm_eval_legal.scoring.replies import final_answer, opening_of
from lm_eval_legal.scoring.reply_words import Role, reply_words
from lm_eval_legal.text import fold, squeeze

# An act with an article, either of which may be missing, or folded text that names neither.
Norm = Citation | str
# Each norm, with the acts that its wording may stand for.
Norms = dict[Norm, frozenset[str]]

_LONGEST_ITEM = 300
_WORDS_IN_AN_ITEM = 12


class ExtractionScorer:
    def __init__(self, country: str, instruction: str = "") -> None:
        self._country, self._words = country, reply_words(registries.languages(country)[0])
        self._echoes = Echoes(instruction, self._is_norm)

    def score(self, reply: str, gold: Sequence[str], text: str) -> dict[str, object]:
        answer = final_answer(reply)
        lines = self._answer_lines(answer, text)
        items = [squeeze(line.text) for line in lines if line.kind not in (Kind.BLANK, Kind.HEADING)]
        wanted = self.gold_norms(gold)
        # Only the reply's very last line can have been cut off.
        written = "\n".join(line.written for line in lines)
        may_be_cut_off = bool(lines) and reply.rstrip(" ").endswith(lines[-1].written.strip() or "\0")
        given = self._norms(written if may_be_cut_off else written + "\n", self._act_lines(lines))
        if any(isinstance(norm, str) for norm in wanted):
            # Where free text can be right, it can also be wrong.
            unread = (line.text for line in lines if line.is_item or fold(line.text) in wanted)
            given |= {fold(item): frozenset() for item in unread if not self._norms(item + "\n", [item])}
        f1, precision, recall = norm_scores(given, wanted)
        return {
            "f1": f1,
            "precision": precision,
            "recall": recall,
            "f1_exact": metrics.set_scores(set(items), set(gold))[0],
            "unparsed": float(not given),
        }

    def begins_with_answer(self, reply: str, text: str) -> bool:
        lines = self._answer_lines(opening_of(reply), text)
        return any(
            self.citations(line.text) for line in lines if line.is_item or self._is_norm(line.text)
        ) or any(line.kind is Kind.JSON for line in sort_lines(final_answer(reply), bool)[:4])

    def was_stopped_early(self, reply: str, gold: Sequence[str], text: str) -> bool:
        return False

    def citations(self, text: str) -> list[Citation]:
        """The pairs of a text that is known to be whole."""
        return find_citations(text + "\n", self._country)

    def gold_norms(self, gold: Iterable[str]) -> Norms:
        """A gold string that names neither an act nor an article counts as one norm, by its folded text."""
        norms: Norms = {}
        for string in gold:
            norms |= self._norms(string + "\n", [string]) or {fold(string): frozenset()}
        return norms

    def _norms(self, text: str, act_lines: Iterable[str]) -> Norms:
        """The pairs of a text, and the acts that these lines name without any article of theirs in it."""
        pairs = find_citations(text, self._country)
        cited = {pair.act for pair in pairs}
        acts = [act for line in act_lines for act in find_acts(line, self._country) if act not in cited]
        found = [*pairs, *(Citation(act, "") for act in acts)]
        meanings = readings({norm.act for norm in found}, text, self._country)
        return {norm: meanings[norm.act] for norm in found}

    def _answer_lines(self, answer: str, text: str) -> list[Line]:
        """The lines that list norms: no echo, nothing that is denied, and nothing before a final list.

        JSON is the answer unless a list of norms stands before it.
        """
        lines: list[Line] = []
        role = Role.NEUTRAL
        is_json = False
        for line in self._echoes.mark(self._with_json_items(sort_lines(answer, self._is_norm)), text):
            if line.kind is Kind.HEADING and not find_acts(line.text, self._country):
                role = self._words.role(line.text)
                lines = [] if role is Role.FINAL else lines
            if role is Role.REJECTED or line.kind is Kind.ECHO or self._is_denial(line):
                continue
            if line.style == "json" and not is_json:
                has_list = any(self._is_norm(one.text) and self.citations(one.text) for one in lines)
                if has_list or not self._norms(line.text + "\n", [line.text]):
                    continue
                lines, is_json = [], True
            if is_json == (line.style == "json"):
                lines.append(line)
        return lines

    def _with_json_items(self, lines: Iterable[Line]) -> list[Line]:
        spread = []
        for line in lines:
            if line.kind is not Kind.JSON:
                spread.append(line)
                continue
            for item in norm_strings(line.value, self._country):
                spread.append(Line(Kind.BULLET, item, sort_line(item, self._is_norm).text, style="json"))
        return spread

    def _act_lines(self, lines: Iterable[Line]) -> list[str]:
        """The lines that may be an act alone. A heading is not, nor is a sentence."""
        return [
            line.text
            for line in lines
            if line.is_item or (line.kind is Kind.TEXT and len(line.text.split()) <= 3 * _WORDS_IN_AN_ITEM)
        ]

    def _is_norm(self, text: str) -> bool:
        """Whether a line begins with a citation, as an item of the answer does."""
        return len(text) <= _LONGEST_ITEM and begins_with_citation(text, self._country)

    def _is_denial(self, line: Line) -> bool:
        """Whether a remark says that a norm does not apply."""
        if line.kind is not Kind.TEXT or self._is_norm(line.text):
            return False
        lead, colon, _ = line.text.partition(":")
        is_rejected = bool(colon) and self._words.role(lead) is Role.REJECTED
        return is_rejected or (
            len(line.text) <= _LONGEST_ITEM and any(map(self._denies, line.text.split(",")))
        )

    def _denies(self, clause: str) -> bool:
        """A side clause that cites nothing denies something else: "because he did not pay"."""
        words = fold(clause).split()
        is_aside = self._words.clause_starts.any_in(words[:2]) and not any(map(str.isdigit, words))
        return self._words.denials.any_in(words) and not is_aside


def norm_scores(given: Norms, wanted: Norms) -> tuple[float, float, float]:
    """F1, precision and recall. Each gold norm makes at most one of the given norms right.

    Gold that names only an act, or only an article, is earned by any norm that names it.
    """
    right: set[Norm] = set()
    earned = 0
    for gold in sorted(wanted, key=_is_partial):
        matching = [norm for norm in given if _matches(norm, given[norm], gold, wanted[gold])]
        unused = [norm for norm in matching if norm not in right]
        # Two editions of an act are not both earned by its title.
        earned += bool(unused or (matching and _is_partial(gold)))
        right.update([gold] if gold in unused else unused[:1])
    if not earned:
        return 0.0, 0.0, 0.0
    precision, recall = len(right) / len(given), earned / len(wanted)
    return 2 * precision * recall / (precision + recall), precision, recall


def _is_partial(norm: Norm) -> bool:
    return isinstance(norm, Citation) and not (norm.act and norm.article)


def _matches(norm: Norm, acts: frozenset[str], gold: Norm, gold_acts: frozenset[str]) -> bool:
    if isinstance(norm, str) or isinstance(gold, str):
        return norm == gold
    return gold.article in ("", norm.article) and (not gold.act or may_agree(acts, gold_acts))

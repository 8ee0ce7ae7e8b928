"""Reads a ranked list of labels, and scores it as written."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from lm_eval_legal.multieurlex.reply_lists import Form, LabelList, choose, group
from lm_eval_legal.multieurlex.reply_names import Item, LabelNames
from lm_eval_legal.protocol.prompts import stop_after_rank
from lm_eval_legal.protocol.task import Mark, Prediction, Scorer, Scores, Verdict
from lm_eval_legal.scoring import metrics
from lm_eval_legal.scoring.lines import Echoes, sort_lines
from lm_eval_legal.scoring.replies import final_answer, opening_of
from lm_eval_legal.scoring.reply_words import Role, reply_words
from lm_eval_legal.text import fold

# A reply may repeat the title of its law.
_TITLE_LINES = 6


class RankingScorer(Scorer):
    """Scores rankings. It knows the instruction and the cue, so that a copy of them is no answer."""

    def __init__(self, names: Mapping[str, str], instruction: str, language: str, cue: str = "") -> None:
        self._names, self._words = LabelNames(names, language), reply_words(language)
        self._labels = names
        self._echoes = Echoes(instruction, self._names.concepts)
        self._told = set(map(fold, [*instruction.splitlines(), *re.split(r"\. |\n", instruction), cue]))

    def score(self, reply: str, gold: Sequence[str], text: str) -> Scores:
        return self._scores(self.read(reply, gold, text), gold)

    def score_list(self, items: Sequence[str], gold: Sequence[str]) -> Scores:
        return self._scores(_ranking(map(self._concepts, items), gold), gold)

    def marks(self, prediction: Prediction, gold: Sequence[str], text: str) -> list[Mark]:
        if isinstance(prediction, str):
            items = self._items(prediction, gold, text)
        else:
            items = [Item(self._concepts(item), written=item) for item in prediction]
        marks = []
        for item, concept in zip(items, _ranking((item.concepts for item in items), gold), strict=False):
            if concept:
                marks.append(Mark(self._labels[concept], Verdict.HIT if concept in gold else Verdict.MISS))
            elif item.concepts:
                marks.append(Mark(self._labels[item.concepts[0]], Verdict.REPEAT))
            else:
                marks.append(Mark(item.written, Verdict.INVENTED))
        return marks

    def knows(self, item: str) -> bool:
        return bool(self._concepts(item))

    def _concepts(self, item: str) -> Sequence[str]:
        return [item] if item in self._labels else self._names.concepts(item)

    def _scores(self, ranking: list[str | None], gold: Sequence[str]) -> Scores:
        depth = metrics.ranks_scored(len(gold))
        hits = [concept in gold for concept in ranking]
        return {
            "mrp": metrics.r_precision(hits, len(gold)),
            "p_at_5": metrics.precision_at_5(hits),
            "r_at_5": metrics.recall_at_5(hits, len(gold)),
            "ndcg_at_5": metrics.ndcg_at_5(hits, len(gold)),
            "invalid": ranking.count(None) / depth,
            "unparsed": float(not any(ranking)),
            "answer": ranking,
        }

    def read(self, reply: str, gold: Sequence[str], text: str) -> list[str | None]:
        """Gives the concept at each rank that is scored; None for a repeat or an invented name."""
        return _ranking((item.concepts for item in self._items(reply, gold, text)), gold)

    def _items(self, reply: str, gold: Sequence[str], text: str) -> list[Item]:
        """Gives the items of the list that is the reply's answer."""
        depth, answer = metrics.ranks_scored(len(gold)), final_answer(reply)
        # Generation stops after a whole list, so nothing after one may count.
        before, stop, _ = answer.partition(stop_after_rank(depth))
        chosen = choose(self._lists(before, text))
        if stop and not _is_whole(chosen, depth):
            chosen = choose(self._lists(answer, text))
        return chosen.items if chosen else []

    def begins_with_answer(self, reply: str, text: str) -> bool:
        return any(one.has_label for one in self._lists(opening_of(reply), text))

    def was_stopped_early(self, reply: str, gold: Sequence[str], text: str) -> bool:
        """Tells whether the stop string may have fired in notes, or in a list that doesn't count from 1."""
        depth, lists = metrics.ranks_scored(len(gold)), self._lists(final_answer(reply), text)
        numbers = lists[-1].numbers if lists else []
        counts_in_order = numbers == list(range(1, len(numbers) + 1))
        may_have_stopped = bool(numbers) and (numbers[-1] == depth or not counts_in_order)
        return may_have_stopped and not _is_whole(choose(lists), depth)

    def _lists(self, answer: str, text: str) -> list[LabelList]:
        lines = self._echoes.mark(sort_lines(answer, self._names.concepts), text)
        titles = (line for line in text.split("\n", _TITLE_LINES)[:_TITLE_LINES] if len(line) < 100)
        return group(lines, self._names, self._words, self._told | set(map(fold, titles)))


def _ranking(ranks: Iterable[Sequence[str]], gold: Sequence[str]) -> list[str | None]:
    """Gives each scored rank one of the concepts that its name may mean. A shared name counts for the gold one."""
    ranking: list[str | None] = []
    for concepts in islice(ranks, metrics.ranks_scored(len(gold))):
        unused_gold = [concept for concept in concepts if concept in gold and concept not in ranking]
        is_new = concepts and not any(concept in ranking for concept in concepts)
        ranking.append(unused_gold[0] if unused_gold else concepts[0] if is_new else None)
    return ranking


def _is_whole(chosen: LabelList | None, depth: int) -> bool:
    """Tells whether a list has every rank that is scored, and is no notes that an answer may follow."""
    if not chosen or len(chosen.items) < depth or chosen.role is Role.ASIDE:
        return False
    return chosen.form is Form.NUMBERED and (chosen.role is None or (chosen.is_plain and chosen.has_label))

"""Scores the norms that a reply lists against a registry's."""

from collections.abc import Sequence

from lm_eval_legal.mlb.citations import Citation, find_citations
from lm_eval_legal.mlb.norms import norm_strings
from lm_eval_legal.scoring import metrics
from lm_eval_legal.scoring.json_replies import json_value, without_comments
from lm_eval_legal.scoring.replies import final_answer, first_lines, split_marker
from lm_eval_legal.text import fold, squeeze

# A longer line with no list mark is a sentence.
_WORDS_IN_ITEM = 12


class ExtractionScorer:
    def __init__(self, country: str) -> None:
        self._country = country

    def score(self, reply: str, gold: Sequence[str], text: str) -> dict[str, object]:
        answer = final_answer(reply)
        items = list(norm_strings(without_comments(json_value(answer)), self._country))
        if items:
            answer = "\n".join(items)
        else:
            items = [squeeze(split_marker(line)[1]) for line in answer.splitlines() if fold(line)]
        wanted = self.gold_norms(gold)
        # A last item that looks cut off is no error, but it earns its credit if it is right.
        predicted = wanted & {*self.citations(answer), *map(fold, items)}
        predicted.update(find_citations(answer, self._country))
        f1, precision, recall = metrics.set_scores(predicted, wanted)
        listed = {item for item in items if not item.endswith(":")}
        return {
            "f1": f1,
            "precision": precision,
            "recall": recall,
            "f1_exact": metrics.set_scores(listed, set(gold))[0],
            "unparsed": float(not predicted),
        }

    def begins_with_answer(self, reply: str, text: str) -> bool:
        lines = first_lines(reply)
        items = (
            line for line in lines if split_marker(line)[0] is not None or len(line.split()) <= _WORDS_IN_ITEM
        )
        return bool(json_value("\n".join(lines))) or any(map(self.citations, items))

    def citations(self, text: str) -> list[Citation]:
        """Of a text that is known to be whole."""
        return find_citations(text + "\n", self._country)

    def gold_norms(self, gold: Sequence[str]) -> set[Citation | str]:
        """A gold string that names no article counts as one norm, by its folded text."""
        norms: set[Citation | str] = set()
        for string in gold:
            norms.update(self.citations(string) or [fold(string)])
        return norms

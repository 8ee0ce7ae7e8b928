"""Scores the norms that a reply lists against a registry's."""

from collections.abc import Sequence

from lm_eval_legal.mlb.citations import Citation, find_citations
from lm_eval_legal.mlb.norms import norm_strings
from lm_eval_legal.scoring import metrics
from lm_eval_legal.scoring.replies import final_answer, json_value, split_marker, without_comments
from lm_eval_legal.text import fold, squeeze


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
        predicted: set[Citation | str] = {
            *self.citations(answer),
            *(wanted & set(map(fold, items))),
        }
        f1, precision, recall = metrics.set_scores(predicted, wanted)
        listed = {item for item in items if not item.endswith(":")}
        return {
            "f1": f1,
            "precision": precision,
            "recall": recall,
            "f1_exact": metrics.set_scores(listed, set(gold))[0],
            "unparsed": float(not predicted),
        }

    def citations(self, text: str) -> list[Citation]:
        return find_citations(text, self._country)

    def gold_norms(self, gold: Sequence[str]) -> set[Citation | str]:
        """A gold string that names no article counts as one norm, by its folded text."""
        return {norm for string in gold for norm in self.citations(string) or [fold(string)]}

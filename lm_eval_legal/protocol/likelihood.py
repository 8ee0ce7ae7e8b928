"""The plan of a task whose labels are ranked by their likelihood. The model writes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from math import log

from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.fitting import most_tokens
from lm_eval_legal.protocol.model import Candidates, Likelihoods, ModelView
from lm_eval_legal.protocol.plan import Plan, Request, Room
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.record import Doc
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.protocol.tokens import defuse
from lm_eval_legal.scoring.metrics import BPB
from lm_eval_legal.scoring.reasoning import leading_opener, opens_reasoning, split_reasoning
from lm_eval_legal.text import digest

BASE_WINDOW = 2048
# A task with up to so many labels ranks them all. A larger one ranks the best, and never fewer than are scored.
_FEW_LABELS, _BEST_LABELS = 50, 20
# Beside the longest candidate: the opening of a list, and what a back end keeps free.
_SPARE_TOKENS = 8


class LikelihoodPlan(Plan):
    def __init__(
        self, task: Task, documents: Sequence[Document], shots: int, mode: ChatMode, model: ModelView
    ) -> None:
        if mode.chat and model.cues.expected:
            raise _must_reason()
        if task.spec.for_base_models and model.window:
            model = replace(model, window=replace(model.window, tokens=min(model.window.tokens, BASE_WINDOW)))
        self._golds = [defuse(task.gold_answer(one, mode.chat), model.special_tokens) for one in documents]
        super().__init__(
            task, documents, shots, mode, replace(model, cues=replace(model.cues, expected=False)), {}
        )

    def _limits(self) -> tuple[int, int]:
        """Gives room for the longest candidate. Only the longest texts are counted, and bytes bound the rest."""
        texts = sorted(
            {*self._golds, *(() if self.task.is_gold_only else self._names)}, key=most_tokens, reverse=True
        )
        longest = 0
        for text in texts:
            if not self.model.window or most_tokens(text) <= longest:
                break
            longest = max(longest, self.model.window.count(text))
        return longest + _SPARE_TOKENS, longest + _SPARE_TOKENS

    def request(self, index: int, room: Room = Room.ANSWER, with_stops: bool = True) -> Request:
        request = super().request(index)
        if self.task.is_gold_only:
            depth = 0
        elif len(self._names) <= _FEW_LABELS:
            depth = len(self._names)
        else:
            depth = max(_BEST_LABELS, self.task.ranks_read(request.document) or 0)
        gold = self._golds[index]
        return replace(
            request,
            prompt=request.prompt + self.task.template.opening if self.mode.chat else request.prompt,
            # The arguments are part of the key of --use_cache.
            generation={"legal_likelihood": f"{depth}:{self._names_digest}:{digest(gold)}"},
            candidates=Candidates(self.lines, depth, gold),
        )

    def first_words(self) -> Request:
        """Gives a request for the start of a free reply, which shows whether the model begins by reasoning."""
        return super().request(0, with_stops=False)


def refuse_reasoning(first_words: str) -> None:
    split, opener = split_reasoning(first_words), leading_opener(first_words)
    if split.is_open or split.closer or (opener and opens_reasoning(opener)):
        raise _must_reason()


def _must_reason() -> LegalError:
    return LegalError(
        "This model reasons before it answers, so the likelihood of an answer at the start of its turn means nothing. "
        "Add enable_thinking=False to --model_args, leave out --apply_chat_template, or use legal_decoding=free."
    )


def logged(request: Request, likelihoods: Likelihoods) -> tuple[list[str], Doc]:
    """Gives the ranking, and what the sample's `doc` holds beside it."""
    assert request.candidates
    names, size = request.candidates.lines.names, len(request.candidates.gold.encode())
    added: Doc = {BPB: -likelihoods.gold / log(2) / size}
    if request.plan.task.is_gold_only:
        return [], added | {"gold_only": True}
    log_probabilities = [value for _, value in likelihoods.best]
    return [names[line] for line, _ in likelihoods.best], added | {"log_probabilities": log_probabilities}

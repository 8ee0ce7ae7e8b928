"""A few lines on a run: each headline score with its interval and baseline, and what may have spoilt it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.record import Record
from lm_eval_legal.scoring.metrics import BPB, rule_names, written
from lm_eval_legal.scoring.statistics import Design

# From this share of a task's replies, a fault is worth a line. A failure always is.
_MANY = 0.1
_NAMES_SHOWN = 3
# On fewer documents, a model that reads them may give one answer to all by chance.
_ENOUGH_DOCUMENTS = 20
_IT_WORKS = (
    "The pack works. These documents are made up, so the scores mean nothing. Next, run the same command on real "
    "laws, with --tasks multieurlex_l1_en --limit 20 (the first run downloads 2.8 GB)."
)


@dataclass(frozen=True)
class Outcome:
    """One task's results from all processes. `units`, `scores` and `answers` have an item for each document."""

    plan: Plan
    record: Record
    units: Sequence[str]
    scores: Sequence[Mapping[str, Any]]
    # The labels that were read from a reply, with None where there was none.
    answers: Sequence[Sequence[str | None]]
    # Why each failed request failed.
    errors: Sequence[str]

    def by_unit(self, metric: str) -> dict[str, float]:
        return {unit: scores[metric] for unit, scores in zip(self.units, self.scores, strict=True)}

    def count(self, metric: str) -> int:
        return round(sum(scores.get(metric, 0) for scores in self.scores))


def summary(
    outcomes: Mapping[str, Outcome], groups: Mapping[str, Sequence[str]], is_cached: bool
) -> list[str]:
    """Writes the lines. A task has one of its own only if no group stands for it."""
    grouped = {name for members in groups.values() for name in members}
    items = {**groups, **{name: [name] for name in outcomes if name not in grouped}}
    lines = [
        _score_line(name, metric, [outcomes[one] for one in members if _headline(outcomes[one]) == metric])
        for name, members in items.items()
        for metric in dict.fromkeys(_headline(outcomes[one]) for one in members)
    ]
    has_bits = any(_headline(outcome) == BPB for outcome in outcomes.values())
    units = "in percent or, for bpb, in bits per byte, where lower is better" if has_bits else "in percent"
    lines += _remarks(outcomes, is_cached)
    if all(one.plan.task.spec.made_up and not one.errors for one in outcomes.values()):
        lines.append(_IT_WORKS)
    return [f"Legal scores {units}, with 95% intervals:", *lines]


def _headline(outcome: Outcome) -> str:
    return outcome.plan.task.headline


def _score_line(name: str, metric: str, outcomes: Sequence[Outcome]) -> str:
    values = [np.array([scores[metric] for scores in outcome.scores]) for outcome in outcomes]
    ((low, high),) = Design([outcome.units for outcome in outcomes]).intervals([values], metric)
    score = fmean(task.mean() for task in values)
    baseline = fmean(outcome.record.baseline for outcome in outcomes)
    mean = f", mean of {len(outcomes)} tasks" if len(outcomes) > 1 else ""
    return (
        f"  {name}: {metric} {written(metric, score)} ({written(metric, low)} to {written(metric, high)}){mean}; "
        f"baseline {written(metric, baseline)} ({rule_names(outcome.record.baseline_name for outcome in outcomes)})"
    )


def _remarks(outcomes: Mapping[str, Outcome], is_cached: bool) -> Iterator[str]:
    def where(counts: Mapping[str, int], noun: str, share: float = _MANY) -> str | None:
        """Writes words like "7 of 10 replies in mlb_ctc_pl", for the tasks in which the count is high."""
        names = [
            name for name, count in counts.items() if count and count >= share * len(outcomes[name].scores)
        ]
        total = sum(len(outcomes[name].scores) for name in names)
        others = f" and {len(names) - _NAMES_SHOWN} more tasks" if len(names) > _NAMES_SHOWN else ""
        listed = ", ".join(names[:_NAMES_SHOWN]) + others
        return f"{sum(counts[name] for name in names):,} of {total:,} {noun} in {listed}" if names else None

    def counted(metric: str) -> dict[str, int]:
        return {name: outcome.count(metric) for name, outcome in outcomes.items()}

    truncated, plan = counted("truncated"), next(iter(outcomes.values())).plan
    if failed := where(counted("failed"), "requests", share=0):
        errors = Counter(error for outcome in outcomes.values() for error in outcome.errors)
        cause, _ = errors.most_common(1)[0]
        way_out = "Run it again to send only those." if is_cached else "Run it again, with --use_cache."
        yield f"{failed} failed ({cause}). They count as zero, so the score is too low. {way_out}"
    if cut_short := where(truncated, "replies"):
        yield f"{cut_short} were truncated before any answer. {_truncation_advice(outcomes)}"
    if unread := where({name: n - truncated[name] for name, n in counted("unparsed").items()}, "replies"):
        yield f"{unread} were unparsed: they give no answer. {_format_advice(plan)}"
    if alike := where({name: _same_answers(outcome) for name, outcome in outcomes.items()}, "documents"):
        yield (
            f"{alike} got the same answer, so the score shows only which label the model prefers. "
            "Try --num_fewshot 3, or compare such models by the bpb of legal_base."
        )
    if shortened := where({name: _shortened(outcome) for name, outcome in outcomes.items()}, "documents"):
        assert plan.model.window
        yield (
            f"{shortened} were shortened to fit the window of {plan.model.window.tokens:,} tokens. If the model has "
            "a longer one, raise max_length or max_model_len in --model_args. Fewer examples also leave more room."
        )


def _same_answers(outcome: Outcome) -> int:
    """Counts the documents of a task if their gold differs and the model gave them all one answer."""
    answers = outcome.answers
    # A ranking is read only as far as its law needs.
    depth = min(map(len, answers))
    distinct = {tuple(answer[:depth]) for answer in answers}
    is_constant = len(distinct) == 1 and any(distinct.pop())
    gold_differs = len({document.gold for document in outcome.plan.documents}) > 1
    return len(answers) if is_constant and gold_differs and len(answers) >= _ENOUGH_DOCUMENTS else 0


def _shortened(outcome: Outcome) -> int:
    return fitted.documents if (fitted := outcome.record.protocol.fitted) else 0


def _truncation_advice(outcomes: Mapping[str, Outcome]) -> str:
    plans = [outcome.plan for outcome in outcomes.values()]
    if any(plan.users_limit for plan in plans):
        return "Your max_gen_toks is final. Raise it, or leave it out so that replies get the room they need."
    if any(outcome.record.protocol.thinking for outcome in outcomes.values()):
        return "The model's reasoning did not end. Give it more with --gen_kwargs max_gen_toks=N, or turn it off."
    return f"The model writes on without answering. {_format_advice(plans[0])}"


def _format_advice(plan: Plan) -> str:
    ways = []
    if not plan.mode.chat:
        ways.append("--apply_chat_template for a chat model")
    if not plan.shots:
        ways.append("--num_fewshot 3")
    if plan.task.labels and not plan.task.constrained:
        ways.append("legal_decoding=constrained or likelihood on legal-hf or legal-vllm")
    return "Read them with --log_samples" + (f", and try {' or '.join(ways)}." if ways else ".")

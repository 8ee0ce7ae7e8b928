"""Facts about a task's data, to know before paying for a run. All are about the text that a model would read."""

from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix
from statistics import fmean, median
from typing import Any

from lm_eval_legal.documents import Document
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.citations import Citation, format_citation
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.tokens import Tokens
from lm_eval_legal.scoring.metrics import r_precision
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.extraction import ExtractionTask
from lm_eval_legal.tasks.plan import Plan
from lm_eval_legal.tasks.ranking import RankingTask
from lm_eval_legal.text import per_word

Facts = dict[str, Any]


def load_tokenizer(name: str, chat: bool) -> Any:
    try:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name)
    except ImportError:
        raise LegalError("--tokenizer needs transformers. Install the pack's `hf` extra.") from None
    except (OSError, ValueError) as error:
        raise LegalError(f"Cannot load the tokenizer {name}: {error}") from None
    if chat and not Tokens(tokenizer, {}).has_template:
        raise LegalError(f"{name} has no chat template. Leave out --apply-chat-template.")
    return tokenizer


def inspect_task(task: Task, shots: int, tokenizer: Any = None, chat: bool = False) -> Facts:
    documents = task.scored_beside(shots)
    texts = [task.shown(document, task.max_chars) for document in progress(documents, "Cutting")]
    lengths = [document.length for document in documents]
    facts = {
        "task": task.spec.name,
        "source": task.origin.location,
        "documents": len(documents),
        "left_out": task.left_out,
        "characters": {
            "min": min(lengths),
            "median": median(lengths),
            "mean": fmean(lengths),
            "max": max(lengths),
        },
        "max_chars": task.max_chars,
        "cut": fmean(length > task.max_chars for length in lengths),
        "metric": task.headline,
    }
    if isinstance(task, ExtractionTask):
        facts |= _norm_facts(task, documents)
    else:
        facts |= _label_facts(task, documents, texts)
    if tokenizer:
        facts["tokens"] = _token_facts(task, documents, shots, tokenizer, chat)
    return facts


def _label_facts(task: Task, documents: Sequence[Document], texts: Sequence[str]) -> Facts:
    golds = [document.gold for document in documents]
    stated, scores = [], []
    for text, gold in zip(progress(texts, task.spec.name), golds, strict=True):
        found = [
            label
            for mention in task.label_words.find(text)
            for label in mention.labels
            if label in task.labels
        ]
        # A decision names its own kind first; a law keeps returning to its subject.
        ranking = (
            [label for label, _ in Counter(found).most_common()] if isinstance(task, RankingTask) else found
        )
        stated.append(any(label in gold for label in found))
        scores.append(r_precision([label in gold for label in ranking], len(gold)))
    counts = Counter(task.labels[label] for gold in golds for label in gold)
    return _facts(task, counts, task.baseline(documents), stated, fmean(scores))


def _norm_facts(task: ExtractionTask, documents: Sequence[Document]) -> Facts:
    counts: Counter[str] = Counter()
    for document in documents:
        norms = task.scorer.gold_norms(document.gold)
        counts.update(
            sorted(
                format_citation(one, task.cell.country) if isinstance(one, Citation) else one for one in norms
            )
        )
    scores = task.baseline_scores(documents)
    return _facts(task, counts, fmean(scores), [score > 0 for score in scores], fmean(scores))


def _facts(task: Task, counts: Counter[str], baseline: float, stated: list[bool], rule: float) -> Facts:
    return {
        "labels": dict(counts.most_common()),
        "baseline": {"name": task.baseline_name, "score": baseline},
        "leakage": {"states_label": fmean(stated), "rule_score": rule},
    }


def _token_facts(task: Task, documents: Sequence[Document], shots: int, tokenizer: Any, chat: bool) -> Facts:
    tokens = Tokens(tokenizer, {})
    plan = Plan(task, documents, shots, ChatMode(chat, chat), ModelView.of_tokens(tokens, chat), {})
    prefix = tokens.encode(plan.request(0).prompt)
    lengths: list[int] = []
    texts: list[str] = []
    for index in progress(range(len(documents)), "Tokenising"):
        request = plan.request(index)
        prompt = tokens.encode(request.prompt)
        if prompt[: len(prefix)] != prefix:
            prefix = list(commonprefix([prefix, prompt]))
        lengths.append(len(prompt))
        texts.append(request.text)
    text_tokens = sum(len(tokens.encode_part(text)) for text in progress(texts, "Tokenising"))
    return {
        "prompt_tokens": sum(lengths),
        "after_prefix_sharing": sum(lengths) - len(prefix) * (len(lengths) - 1),
        "window_needed": max(lengths) + plan.budgets().reply_tokens,
        "fertility": per_word(text_tokens, texts),
    }

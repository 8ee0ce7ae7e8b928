"""Facts about a task's data, to know before paying for a run. All are about the text that a model would read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from os.path import commonprefix
from statistics import fmean, median
from typing import Any

from lm_eval_legal.harness.model_view import stated_window
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.protocol.documents import BUILT, MADE_UP, Document
from lm_eval_legal.protocol.fitting import DoesNotFitError
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.protocol.tokens import Tokens
from lm_eval_legal.scoring.metrics import best_rule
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


def first_prompt(task: Task, shots: int, tokenizer: Any, chat: bool, window: int | None) -> str:
    """Gives the prompt of a task's first document. With a tokenizer, it is fitted to the model's window."""
    model = ModelView()
    if tokenizer:
        window = window or stated_window(tokenizer.name_or_path)
        model = ModelView.of_tokens(Tokens(tokenizer, {}), chat, window)
    elif chat or window:
        raise LegalError("A chat template and a window belong to a model. Name it with --tokenizer.")
    try:
        return Plan(task, task.scored_beside(shots), shots, ChatMode(chat, chat), model, {}).request(0).prompt
    except DoesNotFitError as error:
        raise LegalError(f"The window of {window} tokens is too small: {task.spec.name} {error}.") from None


def inspect_task(task: Task, shots: int, tokenizer: Any = None, chat: bool = False) -> Facts:
    documents = task.scored_beside(shots)
    lengths = [document.length for document in documents]
    rules = task.rule_scores(documents)
    stated = [
        score > 0 or _states_label(task, document)
        for document, score in zip(progress(documents, task.spec.name), rules[task.reading_rule], strict=True)
    ]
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
        "metric": task.answer_metric,
        "labels": dict(
            Counter(name for one in documents for name in task.gold_names(one.gold)).most_common()
        ),
        "baseline": best_rule(rules, task.answer_metric)._asdict(),
        "leakage": {"states_label": fmean(stated), "rule_score": fmean(rules[task.reading_rule])},
    }
    if task.origin.location not in (BUILT, MADE_UP):
        facts["benchmark"] = asdict(task.benchmark)
    if tokenizer:
        facts["tokens"] = _token_facts(task, documents, shots, tokenizer, chat)
    return facts


def _states_label(task: Task, document: Document) -> bool:
    mentions = task.label_words.find(task.shown(document, task.max_chars)) if task.labels else ()
    return any(label in document.gold for mention in mentions for label in mention.labels)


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

"""Facts about a task's data, to know before paying for a run. All are about the text that a model would read."""

from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix
from statistics import fmean, median
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.citations import Citation, format_citation
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.scoring import baselines
from lm_eval_legal.scoring.extraction import ExtractionScorer
from lm_eval_legal.scoring.metrics import r_precision
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.decisions import ExtractionTask
from lm_eval_legal.tasks.plan import Plan
from lm_eval_legal.tasks.ranking import RankingTask

Facts = dict[str, Any]
_BATCH = 64


def load_tokenizer(name: str, chat: bool) -> Any:
    try:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name)
    except ImportError:
        raise LegalError("--tokenizer needs transformers. Install the pack's `hf` extra.") from None
    except (OSError, ValueError) as error:
        raise LegalError(f"Cannot load the tokenizer {name}: {error}") from None
    if chat and not tokenizer.chat_template:
        raise LegalError(f"{name} has no chat template. Leave out --apply-chat-template.")
    return tokenizer


def inspect_task(task: Task, shots: int, tokenizer: Any = None, chat: bool = False) -> Facts:
    documents = task.scored_beside(shots)
    texts = [task.shown(document, task.max_chars) for document in documents]
    golds = [document.gold for document in documents]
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
    documents_shown = progress(list(zip(texts, golds, strict=True)), task.spec.name)
    if isinstance(task, ExtractionTask):
        facts |= _norm_facts(task, documents_shown)
    else:
        facts |= _label_facts(task, golds, documents_shown)
    if tokenizer:
        facts["tokens"] = _token_facts(task, texts, shots, tokenizer, chat)
    return facts


def _label_facts(task: Task, golds: Sequence[Sequence[str]], documents: Any) -> Facts:
    stated, scores = [], []
    for text, gold in documents:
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
    return _facts(task, counts, baselines.label_frequency(golds), stated, fmean(scores))


def _norm_facts(task: ExtractionTask, documents: Any) -> Facts:
    country = task.cell.country
    scorer = ExtractionScorer(country)
    counts: Counter[str] = Counter()
    stated, scores = [], []
    for text, gold in documents:
        norms = scorer.gold_norms(gold)
        counts.update(
            sorted(format_citation(one, country) if isinstance(one, Citation) else one for one in norms)
        )
        scores.append(baselines.copy_every_citation(scorer, text, gold))
        stated.append(scores[-1] > 0)
    return _facts(task, counts, fmean(scores), stated, fmean(scores))


def _facts(task: Task, counts: Counter[str], baseline: float, stated: list[bool], rule: float) -> Facts:
    return {
        "labels": dict(counts.most_common()),
        "baseline": {"name": task.baseline_name, "score": baseline},
        "leakage": {"states_label": fmean(stated), "rule_score": rule},
    }


def _token_facts(task: Task, texts: Sequence[str], shots: int, tokenizer: Any, chat: bool) -> Facts:
    def with_template(messages: Any) -> str:
        return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)

    def encode(strings: Sequence[str], special: bool) -> list[list[int]]:
        return tokenizer(list(strings), add_special_tokens=special, verbose=False)["input_ids"]

    model = ModelView(render=with_template) if chat else ModelView()
    plan = Plan(task, task.scored_beside(shots), shots, ChatMode(chat, chat), model, {})
    prefix = encode([plan.prompt(texts[0])], not chat)[0]
    lengths: list[int] = []
    text_tokens = 0
    for start in progress(range(0, len(texts), _BATCH), "Tokenising"):
        batch = texts[start : start + _BATCH]
        prompts = encode([plan.prompt(text) for text in batch], not chat)
        prefix = list(commonprefix([prefix, *prompts]))
        lengths += map(len, prompts)
        text_tokens += sum(map(len, encode(batch, special=False)))
    return {
        "prompt_tokens": sum(lengths),
        "after_prefix_sharing": sum(lengths) - len(prefix) * (len(lengths) - 1),
        "window_needed": max(lengths) + plan.budgets.reply_tokens,
        "fertility": text_tokens / max(1, sum(len(text.split()) for text in texts)),
    }


def describe(facts: Facts, most_labels: int = 8) -> list[tuple[str, str]]:
    """The facts as rows of a table."""
    total, characters, leakage = facts["documents"], facts["characters"], facts["leakage"]
    labels = [f"{name}: {count}" for name, count in facts["labels"].items()]
    more = [f"… {len(labels) - most_labels} more"] if len(labels) > most_labels else []
    rows = [
        ("documents", f"{total:,} ({facts['source']})"),
        *(("left out", f"{count:,} {reason}") for reason, count in facts["left_out"].items()),
        ("labels", "\n".join(labels[:most_labels] + more)),
        ("characters", ", ".join(f"{name} {value:,.0f}" for name, value in characters.items())),
        ("cut", f"{facts['cut']:.1%} are longer than {facts['max_chars']:,} characters"),
        ("baseline", f"{facts['metric']} {facts['baseline']['score']:.1%} ({facts['baseline']['name']})"),
        ("leakage", f"{leakage['states_label']:.1%} state their own label"),
        ("", f"{facts['metric']} {leakage['rule_score']:.1%} for a rule that only looks for it"),
    ]
    if tokens := facts.get("tokens"):
        rows += [
            (
                "prompt tokens",
                f"{tokens['prompt_tokens']:,}; {tokens['after_prefix_sharing']:,} after prefix sharing",
            ),
            ("window needed", f"{tokens['window_needed']:,} tokens, reply included"),
            ("fertility", f"{tokens['fertility']:.2f} tokens per word"),
        ]
    return rows

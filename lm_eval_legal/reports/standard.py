"""Tells whether a result is standard, which means equal to what the catalog declares for its task."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import structs

from lm_eval_legal import catalog
from lm_eval_legal.protocol.record import Protocol, example_hashes
from lm_eval_legal.protocol.settings import EXAMPLE_CHARS, PREFIX
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.reports.runs import Result

_STANDARD_SHOTS = (0, 3)
_STANDARD_PROMPTS = ("plain", "chat", "turns", "bare")
# The model decides these. `reply` is compared once the task is loaded, and `hash` only repeats the rest.
_OPEN_FIELDS = ("template", "bos", "thinking", "tokens", "reply", "hash")
# Any other field that differs is a departure too. These have better words than the general ones.
_WORDS = {
    "shots": "it has {value} examples",
    "prompt": "its replies were made outside the harness",
    "chars": "its chars budget is {value}, not {declared}",
    "example_chars": "its example_chars budget is {value}, not {declared}",
    "fitted": "documents were shortened to fit the model's window",
    "wording": "it has an instruction or a cue of its own",
    "example_seed": "it has another draw of examples",
    "lang": "legal_prompt_lang is {value}",
    "mask": "legal_mask is {value}",
    "decoding": "legal_decoding is {value}",
    "system": "it has a system instruction",
    "temperature": "its replies were sampled, not greedy",
    "gen": "it has generation arguments of its own",
}


def departures(result: Result) -> list[str]:
    """Lists all that differs from the catalog and shows without the data."""
    return [*_of_task(result), *_of_data(result), *_of_protocol(result), *_of_replies(result)]


def _of_task(result: Result) -> Iterator[str]:
    if not catalog.declared(result.task):
        yield "it is not one of the pack's tasks"
    for key, value in result.redeclared.items():
        yield f"its YAML differs from the pack's: {PREFIX}{key} is {value!r:.80}"
    if result.record.data.version != result.kind.version or result.record.data.scored_by:
        yield f"it was not run with the current version of the task, {result.kind.version}"


def _of_data(result: Result) -> Iterator[str]:
    data, origin = result.record.data, result.record.origin
    if data.is_subset:
        yield f"it is incomplete: {data.size} documents were scored"
    if not origin.official or data.is_built:
        yield f"its data is not the official download ({origin.why or origin.location})"
    if origin.split != "test":
        yield f"it ran on the {origin.split} split"


def _of_protocol(result: Result) -> Iterator[str]:
    used = result.protocol
    if used.prompt == "external":
        yield _WORDS["prompt"]
        return
    own_shots = (catalog.declared(result.task) or {}).get("num_fewshot")
    allowed = (own_shots,) if own_shots else _STANDARD_SHOTS
    declared = Protocol(
        shots=used.shots if used.shots in allowed else allowed[0],
        prompt=used.prompt if used.prompt in _STANDARD_PROMPTS else _STANDARD_PROMPTS[0],
        chars=result.kind.standard_chars(result.spec),
        decoding="likelihood" if result.spec.for_base_models else None,
        example_chars=EXAMPLE_CHARS if used.shots else None,
    )
    for name, value in structs.asdict(used).items():
        if name not in _OPEN_FIELDS and value != getattr(declared, name):
            words = _WORDS.get(name, f"its {name} is {{value}}")
            yield words.format(value=value, declared=getattr(declared, name))


def _of_replies(result: Result) -> Iterator[str]:
    if failed := round(result.scores.get("failed", 0) * result.size):
        yield f"the server gave no reply for {failed} of its documents"
    if result.scores.get("truncated", 0) > 0.5:
        yield "most of its replies were truncated before any answer"


def prompt_departures(result: Result, task: Task) -> Iterator[str]:
    """Compares the prompt with that of the loaded task, as far as the protocol doesn't own up to a change."""
    record, used = result.record, result.protocol
    if used.prompt in ("bare", "external"):
        return
    has_other_words = (record.instruction, record.cue) != (task.template.instruction, task.template.cue)
    if has_other_words and not (used.wording or used.lang):
        yield _WORDS["wording"]
    if used.reply != task.answer_tokens and not used.gen and not task.by_likelihood:
        yield f"its replies had room for {used.reply} tokens, not {task.answer_tokens}"
    shots = min(max(used.shots or 0, 0), len(task.pool)) if used.shots else 0
    if record.examples != example_hashes(task, shots) and not used.example_seed:
        yield "its examples are not the standard ones"


def by_reason(reasons: Mapping[Result, Iterable[str]]) -> list[str]:
    """Writes a line for each reason, with the tasks to which it applies."""
    tasks = defaultdict(list)
    for result, own in reasons.items():
        for reason in own:
            tasks[reason].append(result.task)
    return [f"{', '.join(dict.fromkeys(names))}: {reason}" for reason, names in tasks.items()]

"""What keeps a run from being a standard submission."""

from math import isclose

from lm_eval_legal.documents import Document
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.protocol.signature import rows_hash
from lm_eval_legal.reports.recording import aggregate
from lm_eval_legal.reports.rescoring import rescored_samples
from lm_eval_legal.reports.runs import Entry

_STANDARD_SHOTS = ("0", "3")
_DEPARTURES = {
    "fitted": "documents were shortened to fit the model's window",
    "lang": "legal_prompt_lang is en",
    "mask": "legal_mask is labels",
    "decoding": "legal_decoding is constrained",
    "system": "it has a system instruction",
    "temperature": "its replies were sampled, not greedy",
    "gen": "it has generation arguments of its own",
}


def setup_problems(entry: Entry) -> list[str]:
    fields, record = entry.signature.protocol_fields, entry.record
    problems = [reason for name, reason in _DEPARTURES.items() if name in fields]
    if entry.signature.is_subset:
        problems.append(f"it is incomplete: {entry.signature.data_fields['n']} documents were scored")
    if failed := round(entry.scores.get("failed", 0) * entry.size):
        problems.append(f"the server gave no reply for {failed} of its documents")
    if entry.scores.get("truncated", 0) > 0.5:
        problems.append("most of its replies were truncated before any answer")
    if not record["origin"]["official"]:
        problems.append(f"its data is not the official download ({record['origin']['location']})")
    if record["split"] != "test":
        problems.append(f"it ran on the {record['split']} split")
    if not entry.signature.data.startswith(f"v{entry.kind.version},"):
        problems.append(f"it was not run with the current version of the task, {entry.kind.version}")
    if fields["prompt"] == "external":
        return [*problems, "its replies were made outside the harness"]
    if fields["shots"] not in (("3",) if entry.spec.examples_from else _STANDARD_SHOTS):
        problems.append(f"it has {fields['shots']} examples")
    for name, standard in (
        ("chars", entry.kind.default_max_chars),
        ("example_chars", Settings.example_chars),
    ):
        if fields.get(name, str(standard)) != str(standard):
            problems.append(f"its {name} budget is {fields[name]}, not {standard}")
    return problems


def sample_problems(entry: Entry) -> list[str]:
    """Scores the replies again, and hashes the logged documents again."""
    if not entry.samples_path:
        return ["it has no sample file to check the scores against (use --log_samples)"]
    try:
        samples = [
            {name: sample[name] for name in ("doc", "metrics", *sample["metrics"])}
            for sample in rescored_samples(entry)
        ]
    except LegalError as error:
        return [f"its samples are incomplete: {error}"]
    again = aggregate(samples)
    problems = [
        f"its {metric} is {value:.6f}, but its samples give {again[f'{metric},none']:.6f}"
        for metric, value in entry.scores.items()
        if not metric.endswith("_stderr") and not isclose(value, again[f"{metric},none"], abs_tol=1e-9)
    ]
    logged = [
        Document(doc["id"], "", tuple(doc["gold"]), 0, doc["digest"])
        for doc in (one["doc"] for one in samples)
    ]
    if rows_hash(logged, entry.record["labels"]) != entry.signature.data_fields["rows"]:
        problems.append("the documents and gold in its samples are not those of its signature")
    return problems

"""The verbs to use before a run."""

import json
from typing import Annotated, Any

import typer

from lm_eval_legal import task_folder
from lm_eval_legal.cli.options import DataDir, Metadata, Tasks, load_tasks


def path() -> None:
    """Print the folder of task YAML, for --include_path."""
    print(task_folder())


def fetch(tasks: Tasks, metadata: Metadata = None, data_dir: DataDir = None) -> None:
    """Download and prepare the data of TASKS, so that they run offline."""
    for task, _ in load_tasks(tasks, metadata, data_dir):
        print(f"{task.spec.name}: {len(task.documents):,} documents ready")


def inspect(
    tasks: Tasks,
    tokenizer: Annotated[str | None, typer.Option(help="Add token counts for this tokenizer.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, by task.")] = False,
    num_fewshot: Annotated[int | None, typer.Option("--num-fewshot", "--num_fewshot", min=0)] = None,
    chat: Annotated[bool, typer.Option("--apply-chat-template", "--apply_chat_template")] = False,
    metadata: Metadata = None,
    data_dir: DataDir = None,
) -> None:
    """Show size, labels, lengths, baseline, leakage and token cost of TASKS."""
    from lm_eval_legal.messages import progress
    from lm_eval_legal.tools.inspect import inspect_task, load_tokenizer

    loaded = tokenizer and load_tokenizer(tokenizer, chat)
    facts = {}
    named = load_tasks(tasks, metadata, data_dir)
    for task, shots in progress(named, "Inspecting") if as_json else named:
        facts[task.spec.name] = inspect_task(
            task, shots if num_fewshot is None else num_fewshot, loaded, chat
        )
        if not as_json:
            print(task.spec.name)
            for name, value in _rows(facts[task.spec.name]):
                print(f"  {name:<15}" + value.replace("\n", "\n" + " " * 17))
    if as_json:
        print(json.dumps(facts, indent=2))


def _rows(facts: dict[str, Any], most_labels: int = 8) -> list[tuple[str, str]]:
    """Gives the facts as rows of a table."""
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
    if benchmark := facts.get("benchmark"):
        rows += [("licence", benchmark["licence"]), ("cite", benchmark["citation"])]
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

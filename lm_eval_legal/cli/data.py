"""The verbs to use before a run."""

import json
import sys
from typing import Annotated, Any

import typer

from lm_eval_legal import task_folder
from lm_eval_legal.cli.options import DataDir, Metadata, Tasks, given_settings, load_tasks
from lm_eval_legal.text import printable


def path() -> None:
    """Print the folder of task YAML, for --include_path."""
    print(task_folder())


def fetch(tasks: Tasks, metadata: Metadata = None, data_dir: DataDir = None) -> None:
    """Download and prepare the data of TASKS, so that they run offline, and say what was found."""
    from lm_eval_legal.tools.fetch import fetch

    fetch(tasks, given_settings(metadata, data_dir), lambda text: print(printable(text), flush=True))


def inspect(
    tasks: Tasks,
    tokenizer: Annotated[str | None, typer.Option(help="Add token counts for this tokenizer.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, by task.")] = False,
    num_fewshot: Annotated[int | None, typer.Option("--num-fewshot", "--num_fewshot", min=0)] = None,
    chat: Annotated[bool, typer.Option("--apply-chat-template", "--apply_chat_template")] = False,
    show_prompt: Annotated[
        bool, typer.Option("--show-prompt", help="Print only the first document's whole prompt.")
    ] = False,
    max_length: Annotated[
        int | None, typer.Option(min=1, help="The window for --show-prompt. Default: the model's.")
    ] = None,
    metadata: Metadata = None,
    data_dir: DataDir = None,
) -> None:
    """Show size, labels, lengths, baseline, leakage and token cost of TASKS."""
    from lm_eval_legal.messages import progress
    from lm_eval_legal.tools.inspect import first_prompt, inspect_task, load_tokenizer

    loaded = tokenizer and load_tokenizer(tokenizer, chat)
    facts = {}
    for task, own_shots in progress(load_tasks(tasks, metadata, data_dir), "Inspecting"):
        name, shots = task.spec.name, own_shots if num_fewshot is None else num_fewshot
        if show_prompt:
            facts[name] = {"prompt": first_prompt(task, shots, loaded, chat, max_length)}
        else:
            facts[name] = inspect_task(task, shots, loaded, chat)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for name, own in facts.items():
        heading = [] if show_prompt and len(facts) == 1 else [name]
        lines = (
            [own["prompt"]]
            if show_prompt
            else [f"  {key:<15}" + value.replace("\n", "\n" + " " * 17) for key, value in _rows(own)]
        )
        text = "\n".join([*heading, *lines])
        # A terminal would act on a document's control characters. A pipe gets the text as it is.
        print(printable(text) if sys.stdout.isatty() else text)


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

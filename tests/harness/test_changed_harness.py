"""A harness or library that is not what the pack expects gives one line, and other tasks still run."""

import json
import subprocess
import sys
import types

import pytest
from lm_eval.api.task import Task
from lm_eval.models.openai_completions import LocalCompletionsAPI
from support import Scripted, load, run, write_jsonl

from lm_eval_legal.harness import hook
from lm_eval_legal.harness.expectations import overriding
from lm_eval_legal.messages import LegalError

# The stock command, after a change to the harness.
CHANGED = """
import sys
import lm_eval.__main__, lm_eval.evaluator, lm_eval.models.huggingface
from lm_eval.tasks import _index
# Indexing the harness's own tasks takes seconds.
every = _index.TaskIndex._iter_yaml_files
_index.TaskIndex._iter_yaml_files = lambda root: every(root / "lambada" if root.name == "tasks" else root)
exec(sys.argv.pop(1))
lm_eval.__main__.cli_evaluate()
"""
MOVED_MODULE = "sys.modules['lm_eval.config.task'] = None"


def after(change, *arguments):
    return subprocess.run(
        [sys.executable, "-c", CHANGED, change, *map(str, arguments)], capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("change", "model", "cause"),
    [
        (MOVED_MODULE, "dummy", "lm_eval.config.task"),
        ("del lm_eval.models.utils.handle_stop_sequences", "legal-hf", "handle_stop_sequences"),
        ("del lm_eval.api.model.LM.set_cache_hook", "legal-hf", "HFLM has no method set_cache_hook"),
        ("sys.modules['torch'] = None", "legal-hf", "`hf` extra"),
    ],
    ids=range(4),
)
def test_the_command_ends_in_one_line(change, model, cause):
    result = after(change, "--tasks", "legal_sample", "--model", model)
    last = result.stderr.splitlines()[-1]
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert last.startswith("lm-eval-legal: ") and cause in last


def test_other_tasks_still_run(tmp_path):
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"question": "Say it.", "answer": "lol"}])
    config = {
        "task": "mine",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(rows)}, "cache_dir": str(tmp_path)},
        "test_split": "test",
        "doc_to_text": "question",
        "doc_to_target": "answer",
        "metric_list": [{"metric": "exact_match"}],
    }
    (tmp_path / "mine.yaml").write_text(json.dumps(config))
    result = after(MOVED_MODULE, "--tasks", "mine", "--include_path", tmp_path, "--model", "dummy")
    assert result.returncode == 0 and "exact_match" in result.stdout and "lm-eval-legal" not in result.stderr


def test_a_task_manager_that_has_changed_gets_one_line_and_still_works(capsys):
    module = types.ModuleType("lm_eval.tasks")
    module.TaskManager = original = type("TaskManager", (), {"__init__": lambda self, paths=None: None})
    hook._Loader(types.SimpleNamespace(exec_module=lambda module: None)).exec_module(module)
    (line,) = capsys.readouterr().err.splitlines()
    assert "lm-eval>=0.4.13,<0.5" in line and isinstance(module.TaskManager(), original)


def test_a_renamed_keyword_is_not_swallowed():
    with pytest.raises(LegalError, match="build_all_requests takes no use_template"):

        @overriding
        class Old(Task):
            def build_all_requests(self, *, use_template=False, **others): ...


@pytest.mark.parametrize(
    ("function", "cause"), [("evaluate", "has no 'lm'"), ("_build", "builds requests outside evaluate")]
)
def test_prompts_are_never_built_without_the_model(function, cause, data):
    changed = {"__name__": "lm_eval.evaluator"}
    exec(f"def {function}(model, task): task.build_all_requests()", changed)
    with pytest.raises(LegalError, match=rf"{cause}.*Install lm-eval 0\.4\.13"):
        changed[function](Scripted(), load("mlb_ctc_pl", data))


def test_a_back_end_that_truncates_never_passes_for_one_without_a_window(data, tiny_llama):
    lm = LocalCompletionsAPI(model=tiny_llama, tokenizer_backend="huggingface")
    del lm.max_length
    with pytest.raises(LegalError, match="no attribute 'max_length'"):
        run("mlb_ctc_pl", lm, data)

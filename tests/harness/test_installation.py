"""The pack as pip installs it, in a new environment that borrows this one's libraries."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import pytest
from support import ROOT, command

WHERE = """
import json, sys
from pathlib import Path
from lm_eval.api.registry import model_registry
import lm_eval.models
from lm_eval.tasks import TaskManager, _index
# Indexing the harness's own tasks takes seconds.
every = _index.TaskIndex._iter_yaml_files
_index.TaskIndex._iter_yaml_files = lambda root: every(root / "lambada" if root.name == "tasks" else root)
manager = TaskManager(include_path=sys.argv[1:] or None)
print(json.dumps({
    "paths": {name: str(entry.yaml_path) for name, entry in manager.task_index.items()},
    "models": list(model_registry.keys()),
    "sample": list(manager.load(["legal_sample"])["tasks"]) if "legal_sample" in manager.all_tasks else [],
}))
"""


def call(*arguments, cwd, **env):
    result = subprocess.run(
        list(map(str, arguments)), cwd=cwd, env=os.environ | env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("lm_eval_legal", "task_configs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "all"],
    ):
        call("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the source distribution, so that a file missing there shows too."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


class Environment:
    def __init__(self, folder):
        venv.create(folder / "env", symlinks=True)
        self.folder, self.python = folder, folder / "env/bin/python"
        (self.site,) = (folder / "env/lib").glob("*/site-packages")
        # As for a harness installed with -e: a path line. The .pth files over there are not read.
        (self.site / "libraries.pth").write_text("\n".join(site.getsitepackages()))

    def pip(self, *arguments):
        call(self.python, "-m", "pip", *arguments, cwd=self.folder)

    def install(self, *what):
        self.pip("install", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile", *what)

    def registered(self, *include_path, **env):
        return json.loads(call(self.python, "-c", WHERE, *include_path, cwd=self.folder, **env).stdout)


def test_the_wheel_has_one_package_and_the_hook(wheel):
    top = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert top == {"lm_eval_legal", "lm_eval_legal.pth", "_lm_eval_legal_hook.py"}


@pytest.mark.parametrize("way", ["wheel", "git", "editable"])
def test_install_registers_and_uninstall_leaves_nothing(way, wheel, source, tmp_path):
    environment = Environment(tmp_path)
    environment.install(*{"wheel": [wheel], "git": [f"git+file://{source}"], "editable": ["-e", source]}[way])
    found = environment.registered()
    assert found["paths"]["multieurlex_fr"].startswith(str(source if way == "editable" else environment.site))
    assert {"lambada_openai", "mlb"} <= found["paths"].keys() and len(found["sample"]) == 3
    assert {"hf", "vllm", "legal-hf", "legal-vllm"} <= set(found["models"])
    imported = call(environment.python, "-c", "import sys; print(*sys.modules)", cwd=tmp_path).stdout.split()
    assert "_lm_eval_legal_hook" in imported and "lm_eval_legal" not in imported
    environment.pip("uninstall", "-y", "lm-eval-legal")
    assert {path.name for path in environment.site.iterdir()} <= {"libraries.pth", "__pycache__"}


def test_the_users_include_path_wins_and_the_hook_can_be_turned_off(tmp_path):
    (tmp_path / "mine.yaml").write_text("task: mlb_ctc_pl\n")
    mine = json.loads(call(sys.executable, "-c", WHERE, tmp_path, cwd=tmp_path).stdout)
    assert mine["paths"]["mlb_ctc_pl"] == str(tmp_path / "mine.yaml") and "mlb_ctc_fr" in mine["paths"]
    off = json.loads(call(sys.executable, "-c", WHERE, cwd=tmp_path, LM_EVAL_LEGAL_HOOK="0").stdout)
    assert off["paths"] == {name: path for name, path in mine["paths"].items() if "lambada" in name}


def test_include_path_without_the_hook_gives_the_same_scores(tiny_llama):
    arguments = ["--model_args", f"pretrained={tiny_llama},max_length=900", "--device", "cpu", "--limit", 2]
    arguments += [
        "--tasks",
        "legal_sample",
        "--gen_kwargs",
        "max_gen_toks=4",
        "--include_path",
        command("path").stdout.strip(),
    ]
    on, off = (command(*arguments, program="lm_eval", env={"LM_EVAL_LEGAL_HOOK": switch}) for switch in "10")
    assert "legal_sample_ranking" in on.stdout and on.stdout == off.stdout
    assert "overrides existing task" not in on.stderr

"""What setup.cfg cannot declare: the task folder's place in the package, and the start-up hook."""

from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

HOOK = "_lm_eval_legal_hook"


class BuildWithHook(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel ignores build_lib; what it ships is in install_lib.
        target = self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib
        Path(target).mkdir(parents=True, exist_ok=True)
        self.copy_file("lm_eval_legal/harness/hook.py", str(Path(target, f"{HOOK}.py")))
        Path(target, "lm_eval_legal.pth").write_text(f"import {HOOK}; {HOOK}.arm()\n")


setup(
    packages=[
        *find_namespace_packages(include=["lm_eval_legal*"], exclude=["lm_eval_legal.sample.*"]),
        "lm_eval_legal.task_configs",
    ],
    package_dir={"lm_eval_legal": "lm_eval_legal", "lm_eval_legal.task_configs": "task_configs"},
    cmdclass={"build_py": BuildWithHook},
)

"""Registers the pack once lm_eval is imported.

Installed as a module of its own and armed by a `.pth` line at the start of every Python program, so it
imports only `os` and `sys`. Set LM_EVAL_LEGAL_HOOK=0 to turn it off.
"""

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would cost more than the whole hook.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.abc import Loader
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_REGISTRARS = {"lm_eval.tasks": "register_tasks", "lm_eval.models": "register_models"}


def arm() -> None:
    turned_off = os.environ.get("LM_EVAL_LEGAL_HOOK", "").lower() in ("0", "off", "false", "no")
    if not turned_off and _Finder not in map(type, sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: object = None
    ) -> "ModuleSpec | None":
        if name not in _REGISTRARS:
            return None
        for finder in sys.meta_path:
            spec = (
                finder.find_spec(name, path) if finder is not self and hasattr(finder, "find_spec") else None
            )
            if spec and spec.loader:
                spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: "Loader") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._loader.exec_module(module)
        try:
            from lm_eval_legal.harness import patches

            getattr(patches, _REGISTRARS[module.__name__])(module)
        except Exception as error:  # Other tasks must still run.
            print(
                f"lm-eval-legal cannot register with this {module.__name__} ({error!r}); it needs "
                "lm-eval>=0.4.13,<0.5. Other tasks are unaffected.",
                file=sys.stderr,
            )

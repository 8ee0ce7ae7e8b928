"""Turns a library that is missing, or has changed, into one line. It imports none of them itself."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from lm_eval_legal.messages import LegalError

Class = TypeVar("Class", bound=type)


def changed(what: object) -> LegalError:
    return LegalError(
        f"The installed lm-eval, or a library under it, is not as the pack expects: {what}. Install lm-eval 0.4.13 "
        "with the versions in the pack's README, or leave out the legal tasks and back ends; the others run as usual."
    )


@contextmanager
def expecting(extra: str | None = None) -> Iterator[None]:
    """Turns a library's failure inside the block into one line. `extra` is the one that brings the library."""
    _hide_tracebacks_on_the_command_line()
    try:
        yield
    except (ImportError, AttributeError, TypeError) as error:
        if extra and isinstance(error, ModuleNotFoundError) and "." not in str(error.name):
            raise LegalError(
                f"This back end needs {error.name}. Install the pack's `{extra}` extra."
            ) from error
        raise changed(error) from error


def overriding(cls: Class) -> Class:
    """Checks that a base class still has each public method and keyword that a class overrides."""
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            if not (base := next((one for one in cls.__bases__ if hasattr(one, name)), None)):
                raise changed(f"{cls.__bases__[0].__name__} has no method {name}")
            inherited = inspect.signature(getattr(base, name)).parameters
            for keyword in inspect.getfullargspec(method).kwonlyargs:
                if keyword not in inherited:
                    raise changed(f"{base.__name__}.{name} takes no {keyword}")
    return cls


@cache
def _hide_tracebacks_on_the_command_line() -> None:
    if "lm_eval._cli" not in sys.modules and "lm_eval.__main__" not in sys.modules:
        return
    show_traceback = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        if isinstance(error, LegalError):
            print(f"lm-eval-legal: {error}", file=sys.stderr)
        else:
            show_traceback(kind, error, traceback)

    sys.excepthook = show

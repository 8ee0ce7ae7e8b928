"""Ways to stop a real process."""

import resource
import signal
import subprocess
import sys

from support import command

# Runs `lm-eval-legal`, or `lm_eval`, and is killed on the nth call of a function.
KILLED = """
import os, signal, sys
from pkgutil import resolve_name
program, target, calls = sys.argv[1], sys.argv[2], [int(sys.argv[3])]
owner, _, name = target.rpartition(".")
original = getattr(resolve_name(owner), name)
def fatal(*args, **kwargs):
    calls[0] -= 1
    if not calls[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*args, **kwargs)
setattr(resolve_name(owner), name, fatal)
sys.argv[:] = ["program", *sys.argv[4:]]
resolve_name(program)()
"""


def killed(target, call, *arguments, program="lm_eval_legal.cli:main"):
    result = subprocess.run(
        [sys.executable, "-c", KILLED, program, target, str(call), *map(str, arguments)], capture_output=True
    )
    assert result.returncode == -signal.SIGKILL, result.stderr.decode()


def on_a_full_disk(*arguments, room):
    """The one line that `lm-eval-legal` ends with when no file may grow past `room` bytes."""
    result = command(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    (line,) = (line for line in result.stderr.splitlines() if "lm-eval-legal: " in line)
    return line

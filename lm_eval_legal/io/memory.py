"""How much more memory this process may take."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_memory() -> int:
    """Gives the free bytes, within the limit of a container or a scheduler's job."""
    used = psutil.Process().memory_info().rss
    limits = (path.read_text().strip() for path in _limit_files() if path.exists())
    return min(
        [psutil.virtual_memory().available, *(int(limit) - used for limit in limits if limit.isdigit())]
    )


def _limit_files() -> Iterator[Path]:
    """Yields the limits of the process's control group and all above it, in both versions of the interface."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:
                yield _GROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _GROUPS / "memory" / folder / "memory.limit_in_bytes"

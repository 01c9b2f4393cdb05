# SPDX-License-Identifier: GPL-2.0-only
"""What a kernel test asks of its guest, in a comment such as `guest: icount kernels=6.12`."""

import re
from dataclasses import dataclass, field
from pathlib import Path

QUICK_KERNELS = ["6.1", "6.12"]

# Every kernel, and how many times longer a test may take on it.
SLOWDOWN = {"6.1": 1, "6.12": 1, "6.12-rt": 2, "backports": 2, "arm64": 2, "72cpu": 8, "debug": 8,
            "minimal": 1}
# It lacks what most tests need, so it gets only those that name it.
USUAL_KERNELS = [name for name in SLOWDOWN if name != "minimal"]

DECLARATION = re.compile(r"^\s*(?:#|//|/?\*)\s*guest:(.*?)(?:\*/)?\s*$", re.MULTILINE)


@dataclass
class Needs:
    icount: bool = False
    full: bool = False
    alone: bool = False
    patches: bool = False
    cpus: int = 0
    memory: int = 0
    timeout: int = 120
    kernels: list[str] = field(default_factory=lambda: list(USUAL_KERNELS))
    append: list[str] = field(default_factory=list)

    def fits(self, kernel: str) -> bool:
        return kernel in self.kernels and not (kernel == "72cpu" and (self.icount or self.cpus))

    def risks_stale_int3(self, kernel: str) -> bool:
        """Whether the guest is an x86 whose CPUs QEMU may run in parallel."""
        return not (self.icount or self.patches or kernel in ("arm64", "72cpu"))

    def options(self) -> tuple[str, ...]:
        """For selftests/vm/run. Its defaults are left out, so that equal guests compare equal."""
        options = ["--icount"] if self.icount else []
        if self.patches:
            options.append("--one-thread")
        if self.cpus not in (0, 1 if self.icount else 2):
            options.append(f"--cpus={self.cpus}")
        if self.memory:
            options.append(f"--memory={self.memory}")
        return (*options, *(f"--append={argument}" for argument in self.append))


def read_needs(source: Path) -> Needs:
    needs = Needs()
    declaration = DECLARATION.search(source.read_text(errors="replace"))

    for word in declaration[1].split() if declaration else []:
        key, _, value = word.partition("=")
        if word in ("icount", "full", "alone", "patches"):
            setattr(needs, key, True)
        elif key in ("cpus", "memory", "timeout") and value.isdecimal():
            setattr(needs, key, int(value))
        elif key == "kernels" and set(value.split(",")) <= set(SLOWDOWN):
            needs.kernels = value.split(",")
        elif key == "append" and value:
            needs.append.append(value)
        else:
            raise SystemExit(f"{source}: cannot understand '{word}' after 'guest:'")
    return needs

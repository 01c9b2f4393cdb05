# SPDX-License-Identifier: GPL-2.0-only
"""Runs test programs: one on the host, or a batch of them on a kernel."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .needs import SLOWDOWN, Needs
from .tap import Result, judge

TOP = Path(__file__).resolve().parents[2]
SELFTESTS = TOP / "selftests"
BUILD = TOP / "build"

HOST_TIMEOUT_S = 600
BOOT_TIMEOUT_S = 120

SECTION = re.compile(r"^@@ begin (\S+)\n(.*?)(?:\n@@ end (\d+)\n|\Z)", re.MULTILINE | re.DOTALL)

STRAY_BREAKPOINT = re.compile(r"\] (Oops: )?int3: 0000.*", re.DOTALL)
STALLED_CPU = re.compile(r"rcu: INFO: .*?(NMI backtrace for cpu .*?</TASK>)", re.DOTALL)
# The first process has the idle task's name until it becomes init.
CRASH_IN_BOOT = re.compile(r"\] CPU: .* PID: 1 Comm: swapper/0 ")
MODULE_FRAME = re.compile(r"\] +(RIP: )?\S+ \[schedmon\]")


@dataclass
class KernelTest:
    source: Path
    needs: Needs

    @property
    def name(self) -> str:
        return self.source.name


def program(source: Path, build: Path = BUILD) -> Path:
    return build / source.relative_to(TOP).with_suffix("") if source.suffix == ".c" else source


def capture(command: list[str | Path], **variables: str) -> tuple[str, int]:
    """Output goes to a file, as a stray child would hold a pipe open."""
    with tempfile.TemporaryFile() as output:
        status = subprocess.call(command, cwd=TOP, env=os.environ | variables,
                                 stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        output.seek(0)
        return output.read().decode(errors="backslashreplace"), status


def run_on_host(name: str, command: list[str | Path],
                schedmon: Path = BUILD / "sanitize/schedmon") -> list[Result]:
    output, status = capture(["timeout", "-k5", str(HOST_TIMEOUT_S), *command],
                             SCHEDMON=str(schedmon), PYTHONPATH=str(SELFTESTS / "tools"),
                             PYTHONDONTWRITEBYTECODE="1")
    return [judge(name, output, status)]


def hooked_tracepoints() -> str:
    return ",".join(name for source in TOP.glob("module/*.c")
                    for name in re.findall(r"SM_HOOK\((\w+)", source.read_text()))


def batch_command(tests: list[KernelTest], build: Path, slowdown: int,
                  held: str = "") -> list[str | Path]:
    choices = [f"{name}={os.environ.get(name, '')}" for name in ("FULL", "CASES")]
    command: list[str | Path] = ["env", *choices, f"HOLD={held}", SELFTESTS / "kernel/batch"]
    for test in tests:
        # Under -icount only the host's clock can tell how long a test has taken.
        timeout_s = 0 if test.needs.icount else test.needs.timeout * slowdown
        command += [test.name, program(test.source, build), str(timeout_s)]
    return command


def fresh_folder(label: str) -> Path:
    folder = BUILD / "results" / label
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def judge_batch(where: str, tests: list[KernelTest], out: Path, output: str, status: int,
                schedmon: Path) -> list[Result]:
    (out / "log").write_text(output)
    sections = {match[1]: match for match in SECTION.finditer(output)}
    results = []

    for test in tests:
        name = f"kernel/{test.name} ({where})"
        if not (section := sections.get(test.name)):
            results.append(Result(name, failures=["did not start"]))
            continue
        results.append(judge(name, section[2], int(section[3]) if section[3] else None))

        checker = test.source.with_name(test.source.stem.removesuffix("_test") + "_check.py")
        if checker.exists() and section[3] and (results[-1].passed or not results[-1].skips):
            results += run_on_host(f"kernel/{checker.name} ({where})",
                                   ["python3", checker, out / test.name], schedmon)
    if status:
        results.append(Result(f"the kernel ({where})", SECTION.sub("", output),
                              failures=[f"exit status {status}; see {out / 'log'}"]))
    return results


def is_emulator_bug(log: str) -> bool:
    """QEMU's threads can run a stale breakpoint while the kernel patches its own text.

    After the patching that is an oops. During it, the CPU traps for ever, and the patcher waits.
    """
    if stalled := STALLED_CPU.search(log):
        return "text_poke" in log and not MODULE_FRAME.search(stalled[1])
    oops = STRAY_BREAKPOINT.search(log)
    return bool(oops and not MODULE_FRAME.search(oops[0]))


def run_in_guest(kernel: str, label: str, tests: list[KernelTest], races: bool,
                 retries: int = 4) -> list[Result]:
    options = tests[0].needs.options()
    slowdown = SLOWDOWN[kernel]
    timeout_s = slowdown * (BOOT_TIMEOUT_S + sum(test.needs.timeout for test in tests))
    held = hooked_tracepoints() if races and tests[0].needs.risks_stale_int3(kernel) else ""
    batch = batch_command(tests, BUILD / "arm64" if kernel == "arm64" else BUILD, slowdown, held)
    where, schedmon = " ".join([kernel, *options]), BUILD / "sanitize/schedmon"

    out = fresh_folder(label)
    output, status = capture([SELFTESTS / "vm/run", f"--kernel={kernel}", *options,
                              *([] if races else ["--one-thread"]),
                              f"--timeout={timeout_s}", f"--out={out}", "--", *batch])
    if not retries or not (is_emulator_bug(output) or CRASH_IN_BOOT.search(output)):
        return judge_batch(where, tests, out, output, status, schedmon)

    # The tests that had ended stand. At least the last is run again, for the kernel's verdict.
    ended = min(sum(bool(match[3]) for match in SECTION.finditer(output)), len(tests) - 1)
    print(f"note  booting {kernel} again after a crash outside the module; see {out / 'log'}")
    return (judge_batch(where, tests[:ended], out, output, 0, schedmon)
            + run_in_guest(kernel, f"{label}+", tests[ended:], races, retries - 1))


def run_here(test: KernelTest) -> list[Result]:
    where = os.uname().release
    if test.needs.options() or test.needs.alone or "6.12" not in test.needs.kernels:
        return [Result(f"kernel/{test.name} ({where})", skips=["needs a guest of its own"])]

    out = fresh_folder(f"here-{test.name}")
    path = f"{BUILD}:{BUILD}/selftests/workloads:{os.environ['PATH']}:/usr/sbin:/sbin"
    output, status = capture(batch_command([test], BUILD, 1), OUT=str(out), PATH=path,
                             SCHEDMON_KO=os.environ.get("SCHEDMON_KO", f"{TOP}/schedmon.ko"))
    return judge_batch(where, [test], out, output, status, BUILD / "schedmon")

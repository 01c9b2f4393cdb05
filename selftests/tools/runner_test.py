#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The test runner must take nothing but a whole, clean run for a pass."""

import sys
from pathlib import Path

from lib.harness import TOP, equal, main

sys.path.append(str(TOP / "selftests"))
from runner import jobs, needs, tap  # noqa: E402


def counts(output, status=0):
    result = tap.judge("test", output, status)
    return result.passed, len(result.failures), len(result.skips)


def needs_of(text):
    Path("a_test.c").write_text(text)
    return needs.read_needs(Path("a_test.c"))


def test_cases_are_counted_by_outcome():
    equal(counts("1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP why\n# ok 4\nokay\n", 1), (1, 1, 1))
    equal(counts("ok 1 a\n1..1\n"), (1, 0, 0))
    equal(counts("1..0 # SKIP why\n", tap.KSFT_SKIP), (0, 0, 1))


def test_a_failure_is_shown_without_the_passes_around_it():
    output = "TAP version 13\n1..2\n#  RUN  a\n#  OK  a\nok 1 a\n# got 3\nnot ok 2 b\n"
    equal(tap.judge("test", output, 1).evidence(), ["# got 3", "not ok 2 b"])


def test_a_missing_or_wrong_plan_fails():
    for output in "", "ok 1\n", "1..2\nok 1\n", "1..0\n", "1..1\nok 1\n1..1\n":
        equal(counts(output)[1], 1)


def test_a_bad_end_fails_though_every_case_passed():
    for status in 1, -11, tap.KSFT_SKIP, tap.TIMED_OUT, None:
        equal(counts("1..1\nok 1\n", status), (1, 1, 0))
    equal(counts("1..1\nok 1\nBail out! why\n"), (1, 1, 0))


def test_a_dead_guest_fails_the_test_it_was_in_and_those_after():
    tests = [jobs.KernelTest(Path(f"{name}_test.sh"), needs.Needs()) for name in "abc"]
    output = "@@ begin a_test.sh\n1..1\nok 1\n\n@@ end 0\n@@ begin b_test.sh\n1..1\nok 1\n"
    results = jobs.judge_batch("6.12", tests, Path(), output, 125, Path())
    equal([result.failures for result in results[:3]], [[], ["did not finish"], ["did not start"]])
    assert results[3].failures


def stall_log(stalled, other):
    return "".join(f"[  105.089540] {line}\n" for line in (
        "rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:", "NMI backtrace for cpu 0",
        *stalled, " </TASK>", other, " sm_tracepoints_detach+0x40/0x60 [schedmon]", " </TASK>"))


def test_only_the_emulators_own_bug_gets_another_boot():
    trap, patcher = "RIP: 0010:asm_exc_int3+0x0/0x40", " text_poke_bp_batch+0x29f/0x300"
    probe = "sm_probe_switch+0x10/0x90 [schedmon]"
    assert jobs.is_emulator_bug("[  409.815865] Oops: int3: 0000 [#1] PREEMPT SMP\n")
    for frame in f"RIP: 0010:{probe}", f" {probe}":
        assert not jobs.is_emulator_bug(f"[  409.8] Oops: int3: 0000 [#1]\n[  409.9] {frame}\n")
    assert jobs.is_emulator_bug(stall_log([trap, f" ? {probe}"], patcher))
    assert not jobs.is_emulator_bug("[  409.815865] Oops: 0000 [#1] PREEMPT SMP\n")
    assert not jobs.is_emulator_bug(stall_log([trap], " vfs_write+0xc4/0x3f0"))
    assert not jobs.is_emulator_bug(stall_log([f"RIP: 0010:{probe}"], patcher))
    assert not jobs.is_emulator_bug(stall_log([trap, f" {probe}"], patcher))


def test_so_does_a_crash_before_init():
    oops = "[    1.003461] CPU: 0 UID: 0 PID: {} Comm: {} Not tainted 6.12.122+deb12-amd64 #1\n"
    assert jobs.CRASH_IN_BOOT.search(oops.format(1, "swapper/0"))
    for task in (0, "swapper/0"), (1, "init"), (11, "swapper/0"):
        assert not jobs.CRASH_IN_BOOT.search(oops.format(*task))


def test_needs_become_options_of_the_guest():
    equal(needs_of("/* guest: icount cpus=1 append=a=b */").options(), ("--icount", "--append=a=b"))
    equal(needs_of("# guest: cpus=2 full\n").options(), needs_of("").options())
    assert not needs_of(" * guest: kernels=6.12,debug\n").fits("6.1")


def test_a_misspelt_need_stops_the_run():
    try:
        needs_of("// guest: kernels=6.21\n")
    except SystemExit as error:
        assert "kernels=6.21" in str(error)
    else:
        raise AssertionError("it was accepted")


main(globals())

# SPDX-License-Identifier: GPL-2.0-only
"""Each tracer's recording of one run, in each of its forms, gives the same answer."""

import json
import re
import subprocess

from lib.guest import OUT
from lib.harness import equal, fails, main, run_json

# What the threads of `patterns pipeline` do: 200 rounds of so many instructions.
WORK_NS = {"source": 200 * 400_000, "filter": 200 * 900_000, "sink": 200 * 600_000}
# Each tracer reads the clock in its own probe, after those of the others have run.
PROBE_SPACING_NS = 10_000


def threads(data):
    summary = run_json("summary", "-", stdin=data)
    equal((summary["lost"], summary["skipped_lines"], summary["out_of_order"]), (0, 0, 0))
    equal(summary["doubts"], None)
    return {task["name"]: task for task in summary["tasks"] if task["name"] in WORK_NS}


def agrees(data):
    wanted, got = threads((OUT / "tracefs.txt").read_bytes()), threads(data)
    for name in WORK_NS:
        for key in "tid", "switches", "preempted", "slept", "blocked", "waits", "unknown_waits":
            equal((name, key, got[name][key]), (name, key, wanted[name][key]))
        for key in "run_ns", "wait_ns":
            difference_ns = got[name][key] - wanted[name][key]
            print(f"# {name} {key} {got[name][key]} ({difference_ns:+})")
            assert abs(difference_ns) <= wanted[name]["switches"] * PROBE_SPACING_NS


def printed(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout


def test_tracefs_shows_the_work_that_was_done():
    got = threads((OUT / "tracefs.txt").read_bytes())
    for name, work_ns in WORK_NS.items():
        assert work_ns <= got[name]["run_ns"] <= work_ns * 1.1, got[name]


def test_tracefs_latency_text():
    agrees((OUT / "tracefs-latency.txt").read_bytes())


def test_trace_dat_of_an_instance():
    agrees((OUT / "trace.dat").read_bytes())


def test_trace_cmd_text():
    for options in [], ["-R"], ["-l"], ["-t", "-N"], ["--ts-diff"]:
        agrees(printed("trace-cmd", "report", *options, "-i", OUT / "trace.dat"))


def test_perf_data():
    agrees((OUT / "perf.data").read_bytes())


def test_perf_data_in_pipe_mode():
    agrees((OUT / "pipe.data").read_bytes())


def test_the_folder_of_perfs_threads():
    got = run_json("summary", OUT / "threads")
    equal((got["format"], got["lost"], got["mismatched_switches"]), ("perf.data", 0, 0))
    for name, work_ns in WORK_NS.items():
        [task] = [task for task in got["tasks"] if task["name"] == name]
        assert work_ns <= task["run_ns"] <= work_ns * 1.1, task


def test_perf_script_text():
    for options in [], ["-L"], ["--header", "--ns", "-F", "+pid,+period,+ip,+sym"]:
        agrees(printed("perf", "script", "-f", *options, "-i", OUT / "perf.data"))


def test_interrupts_timers_and_stacks():
    dat = OUT / "reasons.dat"
    for got in (run_json("summary", dat), json.loads((OUT / "reasons.json").read_text()),
                run_json("summary", "-", stdin=printed("trace-cmd", "report", "-t", dat))):
        [time] = [task["time"] for task in got["tasks"] if task["name"] == "sleep"]
        print(f"# {got['format']} {time}")
        equal(got["skipped_lines"], 0)
        assert 99e6 < time["timer"] < 101e6 and time["late_timer"] < 1e6, time
        assert got["cpus"][0]["hardirq_ns"] > 0 and got["cpus"][0]["softirq_ns"] > 0, got["cpus"]


def test_one_process():
    assert "add -a" in run_json("summary", OUT / "process.data")["doubts"]


def test_wakeups_in_an_instance():
    for data in (OUT / "split.dat").read_bytes(), printed("trace-cmd", "report", OUT / "split.dat"):
        assert all(task["unknown_waits"] <= 1 < task["waits"] for task in threads(data).values())


def test_a_clock_that_counts_events():
    fails("summary", OUT / "counter.dat", saying="its clock, counter,")
    fails("summary", "-", stdin=printed("trace-cmd", "report", OUT / "counter.dat"),
          saying="not in seconds")


def test_a_full_ring_that_does_not_overwrite():
    dropped = re.findall(r"dropped events: (\d+)", (OUT / "stats.txt").read_text())
    equal(run_json("summary", OUT / "full.dat")["lost"], sum(map(int, dropped)) or None)


main(globals())

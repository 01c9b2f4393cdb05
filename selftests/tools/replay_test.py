#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon replay, with nothing that needs privilege. Times are left to the guests' tests."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from lib.foreign import DEAD, IDLE, R, S, Loss, Task, switch, text, waking
from lib.harness import SCHEDMON, equal, fails, main, run, run_json
from lib.scenario import AWKWARD_NAMES, take_turns

NICE = 120 + os.nice(0)
PING, PONG = Task(b"ping", 4194304, NICE), Task(b"\x1b[1m/pong", 70000, NICE)


def burst(us, task, length_us, state=S, cpu=0, event="sched_waking"):
    return [waking(us, cpu, IDLE, task, cpu, event, "d.h2."), switch(us, cpu, IDLE, R, task),
            switch(us + length_us, cpu, task, state, IDLE)]


def rally(rounds=10, name=PONG.name):
    """Every 5 ms, ping works for 1 ms and wakes pong, which works for 2."""
    events, pong = [], PONG._replace(name=name)
    for us in range(1000, 5000 * rounds, 5000):
        events += burst(us, PING, 0)[:2] + [
            waking(us + 1000, 0, PING, pong, 0), switch(us + 1000, 0, PING, S, pong),
            switch(us + 3000, 0, pong, S, IDLE)]
    return save(events)


def save(events):
    Path("trace.txt").write_bytes(text(events))
    return "trace.txt"


def test_each_thread_burns_its_recorded_time():
    score = run_json("replay", rally())
    equal([(task["tid"], task["recorded"]["run_ns"], task["recorded"]["switches"])
           for task in score["tasks"]], [(70000, 20_000_000, 10), (4194304, 10_000_000, 10)])
    equal(score["recorded_wall_ns"], 48_000_000)
    assert score["replayed_wall_ns"] > 45_000_000
    for task in score["tasks"]:
        assert task["replayed"]["run_ns"] > task["recorded"]["run_ns"] / 2, task
    assert score["overhead"]["run_ns"] and score["overhead"]["sleep_ns"]


def test_text_and_csv_show_both_sides_and_no_raw_name():
    output = run("replay", rally(2)).out
    assert "Wall time: recorded 8.00 ms, replayed" in output and "\\x1b[1m/pong" in output
    equal([line.split(",")[3] for line in run("replay", "--csv", rally(2)).out.splitlines()],
          ["source", "recorded", "replayed", "recorded", "replayed"])


def test_repeats_give_a_spread():
    equal(run_json("replay", rally(2))["replayed_wall_spread_ns"], None)
    score = run_json("replay", "--repeat", 3, rally(2))
    assert score["repeat"] == 3 and score["tasks"][0]["replayed"]["spread"]["run_ns"] >= 0


def test_a_what_if_is_set_beside_an_unchanged_replay():
    score = run_json("replay", "--without", "ping", rally(2))
    equal([task["tid"] for task in score["removed"]], [PING.tid])
    [task] = score["tasks"]
    assert task["unchanged"]["run_ns"] and task["replayed"]["run_ns"]


def test_a_rule_is_a_gate():
    result = run("replay", "--json", "--fail-if", "pong: run > 1h", rally(2, b"pong"), status=None)
    trusted = [pool["trusted"] for pool in json.loads(result.out)["pools"]
               if pool["name"] == "pong"]
    equal(result.returncode, 0 if trusted == [True] else 1)
    result = run("replay", "--fail-if", "ping: run > 1us", rally(2), status=3)
    assert result.err.count("breaks") == 1 and "ping (4194304) breaks" in result.err, result.err
    fails("replay", "--fail-if", "nobody: run > 1us", rally(2), saying="no replayed task")


def test_a_replay_that_is_far_from_its_recording_predicts_nothing():
    """Ping waited for 10 s in all, on an idle CPU, which no replay will."""
    tasks = [PING._replace(tid=100 + i) for i in range(100)]
    events = [waking(0, 0, IDLE, task, 0, "sched_waking", "d.h2.") for task in tasks]
    for i, task in enumerate(tasks):
        events += burst(100_000 + 20 * i, task, 10)[1:]
    words = ["replay", "--set", "ping:nice=19", save(events)]
    score = run_json(*words)
    equal((score["trusted"], [pool["effect"] for pool in score["pools"]]), (False, [None]))
    result = run(*words, "--fail-if", "wait > 1h", status=1)
    assert result.out.startswith("This replay is not trusted, so it predicts nothing: "
                                 "ping (100 threads) waited"), result.out
    assert "what if" not in result.out and "cannot judge" in result.err
    assert "not trusted" in run(*words, "--csv").err


def test_a_thread_that_skips_periods_has_work_that_grows():
    events = []
    for us in range(0, 200_000, 50_000):
        events += burst(us, PING, 1000) + burst(us + 10_000, PING, 1000)
        events += burst(us + 20_000, PING, 0)[:1] + burst(us + 45_000, PING, 1000)[1:]
    [task] = run_json("replay", "--dry-run", "--set", "ping:nice=19", save(events))["tasks"]
    equal((task["work"], task["period_ns"]), ("periods", 10_000_000))


def test_the_load_is_announced():
    assert "replaying 2 threads for about 16.0 ms (2 runs), with a load of 0.75 CPUs" in \
        run("replay", "--repeat", 2, rally(2)).err


def test_the_dry_run_obeys_top():
    output = run("replay", "--dry-run", "--top", 1, rally()).out
    assert "pong" in output and "ping" not in output, output
    equal(len(run_json("replay", "--dry-run", "--top", 1, rally())["tasks"]), 2)


def test_a_long_trace_is_refused_with_the_way_to_narrow_it():
    fails("replay", "--dry-run", "--max-waits", 10, rally(), saying="--from and --to")
    run("replay", "--dry-run", "--max-waits", 10, "--to", "15ms", rally())


def test_the_dry_run_prints_the_plan():
    ping, pong = run_json("replay", "--dry-run", rally())["tasks"]
    equal((ping["period_ns"], ping["timers"], ping["wakes"], pong["awaits"]),
          (5_000_000, 10, 10, 10))
    steps = run_json("replay", "--steps", "--tid", PONG.tid, "--to", "4ms", rally())["steps"]
    equal([(step["step"], step["run_ns"]) for step in steps],
          [("start", 0), ("sleep_until", 0), ("end", 2_000_000)])


def test_a_reused_tid_is_two_threads():
    events = burst(0, PING, 1000, DEAD) + \
        burst(2000, PING._replace(name=b"again"), 3000, DEAD, event="sched_wakeup_new")
    equal([(task["name"], task["recorded"]["run_ns"])
           for task in run_json("replay", save(events))["tasks"]],
          [("again", 3_000_000), ("ping", 1_000_000)])


def test_a_gap_and_missing_cpus_are_named():
    events = [event for cpu in range(0, 8192, 4)
              for event in burst(10 * cpu, PING._replace(tid=1 + cpu % 3), 20, cpu=cpu)]
    events += [Loss(0, 0, 5), *burst(90_000, PING, 100)]
    caveats = " ".join(run_json("replay", save(events))["not_reproduced"])
    assert "fewer CPUs: the tasks had 2048" in caveats and "1 gap in the trace" in caveats, caveats


def test_doubts_about_the_trace_are_passed_on():
    equal(run_json("replay", rally(2))["doubts"], None)
    trace = save([*burst(0, PING, 100), Loss(200, 0, 5000), *burst(9000, PING, 100)])
    for words in ["replay"], ["replay", "--dry-run"]:
        assert "5,000 events were lost" in run_json(*words, trace)["doubts"]
        assert run(*words, trace).out.startswith("These figures are in doubt. At least 5,000")
        assert "5,000 events were lost, against" in run(*words, "--csv", trace).err


def test_ten_thousand_threads_wake_each_other_in_turn():
    tasks = [Task(b"link", 1000 + 400 * i, NICE) for i in range(10000)]
    events = burst(0, tasks[0], 0)[:2]
    for i, (task, following) in enumerate(zip(tasks, tasks[1:]), 1):
        events += [waking(20 * i, 0, task, following, 0), switch(20 * i, 0, task, S, following)]
    score = run_json("replay", save(events), timeout=300)
    equal(sum(task["replayed"]["run_ns"] > 0 for task in score["tasks"]), 10000)


def threads_of_stage(replay):
    try:
        [stage] = Path(f"/proc/{replay.pid}/task/{replay.pid}/children").read_text().split()
        return {comm.read_bytes() for comm in Path(f"/proc/{stage}/task").glob("*/comm")}, stage
    except ValueError:
        return set(), None


def test_threads_carry_their_names_until_ctrl_c():
    trace = save(burst(0, PING, 10) + burst(3_600_000_000, PONG, 10))
    with subprocess.Popen(["env", "--default-signal=INT", SCHEDMON, "replay", trace],
                          stderr=subprocess.PIPE) as replay:
        names = set()
        while not {PING.name + b"\n", PONG.name + b"\n"} <= names:
            assert replay.poll() is None
            time.sleep(0.02)
            names, stage = threads_of_stage(replay)
        replay.send_signal(signal.SIGINT)
        equal(replay.wait(60), -signal.SIGINT)
    assert not Path(f"/proc/{stage}").exists()


def test_wrong_options_are_refused():
    for option, value in [
            ("--repeat", "0"), ("--repeat", "x"), ("--cpus", "0"), ("--set", "ping"),
            ("--set", "ping:fifo=0"), ("--set", "ping:nice=20"), ("--set", "ping:speed=1"),
            ("--set", "nice=1"), ("--set", "ping:cpus="), ("--cpu-max", "/svc"),
            ("--cpu-max", "/svc=5"), ("--cpu-max", "/svc=1us/1s"), ("--cpu-max", "/svc=1ms/2s"),
            ("--fail-if", "wait"), ("--set", "ping:policy=fifo"), ("--set", "ping:runtime=5"),
            ("--cpu-weight", "/svc=0"), ("--cpu-idle", "/svc=2"), ("--cpu-burst", "/svc")]:
        fails("replay", option, value, rally(1), status=2, saying=option)


def test_a_change_that_cannot_be_made_is_refused():
    for option, value, saying in [
            ("--without", "nobody", "no replayed task is named 'nobody'"),
            ("--without", "*", "leaves no task"), ("--cpus", "8192", "can be used here"),
            ("--set", "ping:cpus=8191", "CPU 8191"), ("--cpu-max", "/svc=max", "/svc"),
            ("--set", "ping:autogroup=5", "in an autogroup")]:
        fails("replay", "--dry-run", option, value, rally(1), saying=saying)


def test_any_name_can_be_chosen():
    names = AWKWARD_NAMES + [b"a:nice=1", b"a,b", b"-x", b"--", b"*", b"[a]?", b"\\", b"a\n"]
    trace = take_turns(names)
    for tid, name in enumerate(names, 1):
        glob = re.sub(rb"[\\*?[]", rb"\\\g<0>", name).replace(b"\n", b"[\n]")
        tasks = run_json("replay", "--dry-run", "--set", glob + b":nice=7", trace)["tasks"]
        equal([task["tid"] for task in tasks if "7" in task["priority"]], [tid])
        tasks = run_json("replay", "--dry-run", "--without", glob, trace)["tasks"]
        equal(set(range(1, len(names) + 1)) - {task["tid"] for task in tasks}, {tid})
        tasks = run_json("replay", "--dry-run", "--comm", glob, trace)["tasks"]
        equal([task["tid"] for task in tasks], [tid])


def test_rt_app_gets_safe_and_distinct_names():
    trace = save(burst(0, PONG, 10) + burst(50, PONG._replace(tid=5), 1500))
    tasks = json.loads(run("export", "--format", "rt-app", "-o", "-", trace).out)["tasks"]
    equal([name.partition(".")[0] for name in tasks], ["__1m_pong"] * 2)
    events = list(tasks.values())[1]["phases"]["recorded"]
    equal((events["timer1"]["period"], events["run2"]), (50, 1500))


main(globals())

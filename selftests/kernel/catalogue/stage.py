# SPDX-License-Identifier: GPL-2.0-only
"""Plants a situation on this kernel, and measures it without schedmon."""

import os
import struct
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

MS = 1_000_000
CGROUPS = Path("/sys/fs/cgroup")
BURN = Path("/sys/module/burn/parameters")
POLICIES = {"other": os.SCHED_OTHER, "batch": os.SCHED_BATCH, "idle": os.SCHED_IDLE,
            "fifo": os.SCHED_FIFO, "rr": os.SCHED_RR}

LEAD_NS = 80 * MS   # from the cue to the first job, in which the recorder starts
CUE_NS = 20 * MS    # of that, for the threads to take the cue
TAIL_NS = 10 * MS   # recorded after the last job is due


@dataclass
class Service:
    """How the threads of a task were served, in all. Times are in milliseconds."""

    jobs: int = 0
    lost: float = 0         # by their own clocks, with a job due and not running
    worst: float = 0        # from when a job was due to its end
    waited: float = 0       # by /proc/PID/schedstat
    span: float = 0         # the situation's length, for each thread

    @property
    def late(self):
        return self.lost / max(self.jobs, 1)

    @property
    def share(self):
        return self.lost / self.span

    def __str__(self):
        return (f"{self.jobs} jobs, lost {self.lost:.1f} ms ({self.late:.3f} each), "
                f"worst {self.worst:.2f} ms, waited {self.waited:.1f} ms")


@dataclass
class Throttling:
    """From a cgroup's cpu.stat."""

    throttles: int
    throttled: float


def shell(command):
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert not done.returncode, f"`{command}` failed: {done.stdout.decode(errors='replace')}"


def sleep_until(time_ns):
    time.sleep(max(0, time_ns - time.monotonic_ns()) / 1e9)


def set_policy(tid, text):
    policy, *numbers = text.split()
    if policy == "deadline":
        runtime, period, *deadline = (int(float(number) * MS) for number in numbers)
        shell(f"chrt -d -T {runtime} -P {period} -D {min(deadline + [period])} -p 0 {tid}")
    else:
        os.sched_setscheduler(tid, POLICIES[policy], os.sched_param(int(*numbers)))


def thread_arguments(task):
    """One argument of `actor` for each thread."""
    for number in range(task.threads or 1):
        times = {"work": task.work, "period": task.period, "warmup": task.warmup,
                 "phase": task.phase + number * task.stagger, "pause": task.pause}
        name = task.comm or (f"{task.name}-{number}" if task.threads else task.name)
        settings = {key: getattr(task, key)
                    for key in ("rounds", "polls", "listeners", "pages", "inside", "lock")}
        settings |= {key: value if isinstance(value, str) else f"{round(value * MS)}ns"
                     for key, value in times.items()}
        yield ",".join([f"name={name}", *(f"{key}={value}" for key, value in settings.items())])


class Process:
    def __init__(self, tasks):
        threads = [(task, argument) for task in tasks for argument in thread_arguments(task)]
        self.tasks = [task for task, _ in threads]
        self.child = subprocess.Popen(["actor", *(argument for _, argument in threads)],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      start_new_session=tasks[0].session)
        self.tids = [tid for tid, in self.answers()]

    def answers(self):
        """The next line of each thread, in the threads' order."""
        lines = sorted([*map(int, self.child.stdout.readline().split())] for _ in self.tasks)
        return [line[1:] for line in lines]

    def cue(self, start_ns, end_ns):
        os.write(self.child.stdin.fileno(), struct.pack("QQ", start_ns, end_ns) * len(self.tids))


class Stage:
    """A situation's tasks, which live until the end of `with`, and work only during play()."""

    def __init__(self, situation, rewritten=None):
        self.situation = situation
        self.tasks = [replace(task, **(rewritten or {}).get(task.name, {}))
                      for task in situation.tasks]
        self.root = CGROUPS / "cpu" if situation.version == 1 else CGROUPS
        self.processes = []
        self.task_of = {}

    def __enter__(self):
        if any(task.session for task in self.tasks):
            Path("/proc/sys/kernel/sched_autogroup_enabled").write_text("1")
        if not BURN.exists() and (self.situation.burn or any(task.inside for task in self.tasks)):
            shell("modprobe burn")
        groups = {}
        for task in self.tasks:
            groups.setdefault(task.process or task.name, []).append(task)
        for tasks in groups.values():
            self.processes.append(process := Process(tasks))
            self.task_of.update(zip(process.tids, process.tasks))
        return self

    def __exit__(self, *_):
        if self.situation.burn:
            (BURN / "hardirq").write_text("0")
        self.remove_cgroups()
        for process in self.processes:
            process.child.kill()
            process.child.communicate()

    def tids(self, name):
        return [tid for tid, task in self.task_of.items() if task.name == name]

    def remove_cgroups(self):
        for folder, _, _ in list(os.walk(self.root, topdown=False))[:-1]:
            for pid in Path(folder, "cgroup.procs").read_text().split():
                (self.root / "cgroup.procs").write_text(pid)
            os.rmdir(folder)

    def change(self, name, settings):
        for key, value in settings.items():
            if name.startswith("/"):
                (self.root / name[1:] / key).write_text(str(value))
            for tid in self.tids(name):
                if key == "policy":
                    set_policy(tid, value)
                elif key == "nice":
                    os.setpriority(os.PRIO_PROCESS, tid, value)
                elif key == "cpus":
                    os.sched_setaffinity(tid, value or range(os.cpu_count()))
                else:
                    assert key == "cgroup", f"{key} cannot be changed"
                    (self.root / value[1:] / "cgroup.procs").write_text(str(tid))

    def arrange(self):
        """Gives everything its declared settings, which undoes any advice."""
        self.remove_cgroups()
        files = [file for settings in self.situation.cgroups.values() for file in settings]
        for path, settings in self.situation.cgroups.items():
            folder = self.root / path[1:]
            if self.situation.version == 2:
                (folder.parent / "cgroup.subtree_control").write_text(
                    " ".join({"+cpu", *(f"+{file.split('.')[0]}" for file in files
                                        if not file.startswith("cgroup."))}))
            folder.mkdir()
            self.change(path, settings)
        for task in self.tasks:
            # The kernel never frees the bandwidth of a deadline task that changes policy asleep.
            if not task.policy.startswith("deadline"):
                self.change(task.name, {"policy": "other"})
            self.change(task.name, {"nice": task.nice, "cpus": task.cpus})
            self.change(task.name, {"cgroup": task.cgroup, "policy": task.policy})
        for tid in self.task_of:
            if (autogroup := Path(f"/proc/{tid}/autogroup")).exists():
                autogroup.write_text("0")

    def waited(self):
        return {tid: int(Path(f"/proc/{tid}/schedstat").read_text().split()[1]) / MS
                for tid in self.task_of}

    def throttling(self, path):
        lines = (self.root / path[1:] / "cpu.stat").read_text().splitlines()
        stat = {key: int(value) for key, value in map(str.split, lines)}
        throttled_ns = stat.get("throttled_time", 0) + stat.get("throttled_usec", 0) * 1000
        return stat.get("nr_throttled", 0), throttled_ns / MS

    def burn(self, on):
        """Starts or stops it, and returns the milliseconds that have been burnt so far."""
        kind, length, period = self.situation.burn
        (BURN / kind).write_text(f"{round(length * MS) if on else 0} {round(period * MS)}")
        return int((BURN / "burnt_ns").read_text()) / MS

    def play(self, trace=None):
        """Returns each task's Service and each cgroup's Throttling, by name, and "burnt"."""
        length = self.situation.length
        throttling = {path: self.throttling(path) for path in self.situation.cgroups}
        self.start_ns = time.monotonic_ns() + LEAD_NS
        end_ns = self.start_ns + int(length * MS)

        for process in self.processes:
            process.cue(self.start_ns, end_ns)
        sleep_until(self.start_ns - LEAD_NS + CUE_NS)
        waited = self.waited()
        if trace:
            recorder = subprocess.Popen(["schedmon", "record", "-q", "-o", trace])
        if self.situation.burn:
            sleep_until(self.start_ns - MS)
            burnt = self.burn(True)
        for at, name, settings in self.situation.changes:
            sleep_until(self.start_ns + int(at * MS))
            self.change(name, settings)
        sleep_until(end_ns + TAIL_NS)
        if self.situation.burn:
            burnt = self.burn(False) - burnt
        answers = [process.answers() for process in self.processes]
        waited = {tid: now - waited[tid] for tid, now in self.waited().items()}
        if trace:
            recorder.terminate()
            assert not recorder.wait(), "the recording failed"

        measures = {task.name: Service() for task in self.tasks}
        for process, lines in zip(self.processes, answers):
            for tid, task, (jobs, lost_ns, worst_ns) in zip(process.tids, process.tasks, lines):
                service = measures[task.name]
                service.jobs += jobs
                service.lost += max(lost_ns, 0) / MS
                service.worst = max(service.worst, worst_ns / MS)
                service.waited += waited[tid]
                service.span += length
        for path, before in throttling.items():
            measures[path] = Throttling(*(b - a for a, b in zip(before, self.throttling(path))))
        return measures | ({"burnt": burnt} if self.situation.burn else {})

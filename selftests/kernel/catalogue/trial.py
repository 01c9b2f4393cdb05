# SPDX-License-Identifier: GPL-2.0-only
"""Tries one situation: plants and records it, asks `why`, and follows each piece of advice."""

import json
import os
import subprocess
from pathlib import Path

from .judge import wrong_in_answer, wrong_in_effect, wrong_in_prediction
from .stage import MS, Stage, shell


class Trial:
    def __init__(self, situation, with_checks=False):
        self.with_checks = with_checks
        self.situation = situation
        self.trace = Path(os.environ["OUT"], f"{situation.name}.data")
        self.faults = []
        self.story = []     # what was measured and said, for whoever reads of a fault

    def why(self, options=""):
        words = options.format_map(self.tid).split()
        why = json.loads(subprocess.check_output(["schedmon", "why", "--json", *words, self.trace]))
        self.story.append(f"why {' '.join(words)}: {why['verdict']}")
        self.story += [f"  {each['kind']}: {each['text']}" for each in why["findings"]]
        self.story += [f"  {each['action']}: {each['text']}" for each in why["advice"]]
        return why

    def kernel_tid(self, local_tid):
        """Options and commands take the recorder's tids, and JSON has the kernel's."""
        task, = self.why(f"--tid {local_tid}")["tasks"]
        assert task["name"] == Path(f"/proc/{local_tid}/comm").read_text().strip()
        return task["tid"]

    def tell(self, title, measures):
        self.story += [f"{title}: {name}: {measure}" for name, measure in measures.items()]
        return measures

    def check_waits(self, why):
        """Whatever else is said, each task's time waiting must be what the kernel counted."""
        for name in {self.names.get(task["tid"]) for task in why["tasks"]} - {None}:
            waits = [task["wait_ns"] / MS for task in why["tasks"]
                     if self.names.get(task["tid"]) == name]
            truth = self.measures[name].waited
            if other := self.situation.miscounted.get(name):
                truth += self.measures[other].waited
            if len(waits) == list(self.names.values()).count(name) and \
                    abs(sum(waits) - truth) > 0.1 * truth + 5 * len(waits):
                yield f"{name} waited {truth:.1f} ms, not {sum(waits):.1f}"

    def ask(self, stage):
        """Returns the different pieces of advice that were given."""
        advice = {}
        for options in self.situation.ask:
            why = self.why(options)
            faults = list(wrong_in_answer(self.situation, why, self.names))
            if self.situation.schedstat and not {"--from", "--to", "--cpu"} & set(options.split()):
                assert why["start_ns"] <= stage.start_ns, "the recorder started late"
                faults += self.check_waits(why)
            self.faults += [f"why {options}: {fault}" for fault in faults]
            advice |= {(each["action"], each["apply"]): each for each in why["advice"]}
        return [each for each in advice.values() if each["action"] != "inspect"]

    def judge(self, advice, before, after):
        title = advice["apply"] or advice["action"]
        helps, hurts = ({self.names[tid] for tid in advice[key] if tid in self.names}
                        for key in ("helps", "hurts"))
        self.tell(f"after `{title}`", after)
        self.faults += [f"`{title}`: {fault}"
                        for fault in wrong_in_effect(self.situation, helps, hurts, before, after)]

    def judge_check(self, advice, before, after):
        """A what-if may say that it does not know, but what it does say must come true."""
        def replay(options=""):
            return json.loads(subprocess.check_output(f"{advice['check']} --json {options}",
                                                      shell=True, stderr=subprocess.DEVNULL))

        score = replay()
        if ":period=" in (score["distrust"] or ""):
            self.story.append(f"`{advice['check']}`: {score['distrust']}")
            score = replay(" ".join(f"--set '{task.comm or task.name}*:period={task.period}ms'"
                                    for task in self.situation.tasks if 0 < task.period < 1000))
        self.story.append(f"`{advice['check']}`: {score['distrust'] or 'trusted'}")
        for name in sorted(set(self.names.values())):
            tasks = [task for task in score["tasks"] if self.names.get(task["tid"]) == name]
            if not tasks or not all(score["pools"][task["pool"]]["trusted"] for task in tasks):
                continue
            waits = [sum(task[side]["wait_ns"] for task in tasks) / MS
                     for side in ("unchanged", "replayed")] + \
                [before[name].waited, after[name].waited]
            self.story.append("  {} ({}): predicted {:.1f} to {:.1f} ms, really {:.1f} to {:.1f}"
                              .format(name, tasks[0]["work"], *waits))
            self.faults += [f"`{advice['check']}`: {fault}"
                            for fault in wrong_in_prediction(name, *waits)]

    def run(self):
        situation, checks = self.situation, []
        with Stage(situation) as stage:
            self.names = {tid: task.name for tid, task in stage.task_of.items()}
            self.tid = {name: tid for tid, name in reversed(self.names.items())}
            stage.arrange()
            before = self.measures = self.tell("recorded", stage.play(self.trace))
            assert situation.truth(self.measures), "the situation is not what it is declared to be"
            if situation.pid_namespace:
                self.names = {self.kernel_tid(tid): name for tid, name in self.names.items()}
            advice = self.ask(stage)

            # Advice meets the machine as the recording left it, and must beat doing nothing.
            if advice and situation.changes:
                before = self.tell("left alone", stage.play())
            for each in (each for each in advice if each["apply"]):
                stage.arrange()
                for _, name, settings in situation.changes:
                    stage.change(name, settings)
                shell(each["apply"])
                self.judge(each, before, after := stage.play())
                if self.with_checks and each["check"] and not situation.changes:
                    checks.append((each, before, after))

        # On a machine that the tasks have left, with their cgroups and their bandwidth.
        for check in checks:
            self.judge_check(*check)

        for each in (each for each in advice if not each["apply"]):
            if each["action"] not in situation.rewrite:
                self.faults.append(f"advice cannot be followed: {each['text']}")
                continue
            with Stage(situation, situation.rewrite[each["action"]]) as stage:
                stage.arrange()
                self.judge(each, before, stage.play())
        if situation.verify:
            situation.verify(self)

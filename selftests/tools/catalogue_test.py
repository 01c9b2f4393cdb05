#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The catalogue of diagnoses is balanced, and its judge lets no wrong answer through."""

import re
import sys

from lib.harness import TOP, equal, main

sys.path.append(str(TOP / "selftests/kernel"))
from catalogue import judge, situations  # noqa: E402, F401
from catalogue.declare import SITUATIONS, Situation, hog, loop  # noqa: E402
from catalogue.stage import Service  # noqa: E402

TASKS = [loop("victim", 1, 10), hog(), loop("control", 1, 10, policy="fifo 50")]
BEFORE = {"victim": 500, "hog": 100, "control": 1}


def faults_of_answer(changes={}, **declaration):
    why = {"verdict": "victim waited for 1.5% of its time. It shares a CPU.", "doubts": None,
           "findings": [{"kind": "neighbour", "text": "behind hog", "culprit_tid": 2}],
           "advice": [{"action": "nice", "text": "renice hog"}]} | changes
    situation = Situation("test", TASKS, None, **declaration)
    return len(list(judge.wrong_in_answer(situation, why, {1: "victim", 2: "hog"})))


def faults_of_effect(helps=("victim",), hurts=(), jobs=100, **lost):
    before = {name: Service(100, ms, span=1000) for name, ms in BEFORE.items()}
    after = {name: Service(jobs, ms, span=1000) for name, ms in (BEFORE | lost).items()}
    situation = Situation("test", TASKS, None)
    return list(judge.wrong_in_effect(situation, set(helps), set(hurts), before, after))


def test_a_third_of_the_situations_are_healthy():
    assert 3 * sum(each.healthy for each in SITUATIONS.values()) >= len(SITUATIONS)


def test_each_situation_has_a_guest_and_demands_something():
    machines = {machine for test in (TOP / "selftests/kernel").glob("why*_test.py")
                for machine in re.findall(r'^main\("(.*)"\)', test.read_text(), re.M)}
    for each in SITUATIONS.values():
        assert each.machine in machines and each.ask, each.name
        assert each.healthy or each.finds or each.culprit or each.advises or each.never \
            or each.says or each.never_says, each.name
        assert {*each.victims, each.culprit} <= {"", *(task.name for task in each.tasks)}, each.name


def test_each_demand_on_an_answer_is_enforced():
    equal(faults_of_answer(finds="quota|neighbour", culprit="hog", says=["shares"], advises="nice",
                           never=["move"], never_says=["quota"]), 0)
    for demand in ({"healthy": True}, {"finds": "quota"}, {"culprit": "victim"},
                   {"says": ["quota"]}, {"advises": "move"}, {"never": ["nice"]},
                   {"never": ["neighbour"]}, {"never_says": ["renice"]}):
        equal((demand, faults_of_answer(**demand)), (demand, 1))
    equal(faults_of_answer({"verdict": "It shares a CPU. That is 5% of its time."}), 1)
    equal(faults_of_answer({"doubts": "CPU 0 falls silent."}), 1)


def test_advice_must_help():
    equal(faults_of_effect(victim=100), [])
    equal(faults_of_effect(victim=450), ["it does not help victim"])
    equal(faults_of_effect(victim=10, jobs=80, control=0), ["it does not help victim"])
    equal(faults_of_effect(helps=["hog"], hog=10), ["it is not meant to help victim"])


def test_advice_must_say_whom_it_hurts():
    equal(faults_of_effect(victim=100, hog=600), ["it hurts hog, and does not say so"])
    equal(faults_of_effect(victim=100, hog=600, hurts=["hog"]), [])


def test_advice_may_not_hurt_a_more_urgent_task_even_if_it_says_so():
    equal(faults_of_effect(victim=100, control=30, hurts=["control"]),
          ["it makes control worse, which is more urgent"])


main(globals())

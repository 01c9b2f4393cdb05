# SPDX-License-Identifier: GPL-2.0-only
"""Each predicted wait against the one that the real change gave."""

import json

from lib.fidelity import compare, predicts, scored, total
from lib.guest import OUT
from lib.harness import main


def test_without_a_hog():
    predicts("without", "periodic")


def test_without_some_users_of_a_lock():
    predicts("lock", "locker-*")


def test_a_real_time_priority():
    predicts("fifo", "periodic")


def test_a_holder_at_its_waiters_priority():
    assert total(scored("inversion.json", "unchanged"), "low", "wait_ns") > 19e6
    assert total(scored("inversion.json", "replayed"), "low", "wait_ns") < 1e6


def test_a_nice_value():
    predicts("nice", "batch-1")


def test_a_new_quota():
    predicts("quota", "*")


def test_a_lifted_quota():
    predicts("no-quota", "*")


def test_a_recorded_quota_is_replayed():
    compare(scored("no-quota.json", "unchanged"), scored("no-quota.json", "recorded"), ["*"],
            wait_ns=15)


def test_recorded_weights_are_replayed():
    recorded = scored("weights.json", "recorded")
    assert total(recorded, "batch-1", "wait_ns") < total(recorded, "batch-2", "wait_ns") / 2
    compare(scored("weights.json", "replayed"), recorded, ["batch-1", "batch-2"], wait_ns=15)


def test_the_work_of_a_starved_thread_is_not_guessed():
    assert "period may be shorter" in json.loads((OUT / "starved.json").read_text())["distrust"]


main(globals())

# SPDX-License-Identifier: GPL-2.0-only
"""Each predicted wait against the one that the real change of CPUs gave."""

from lib.fidelity import predicts
from lib.harness import main


def test_fewer_cpus():
    predicts("fewer", "worker-*")


def test_more_cpus():
    predicts("more", "worker-*")


def test_an_affinity():
    predicts("pinned", "worker-*")


main(globals())

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: full icount cpus=2 kernels=6.12 timeout=400
# The what-ifs that need two CPUs, for replay_cpus_check.py. Under --icount those share one clock,
# and take turns: so here the workload's work is CPU time, and not instructions.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null
export BY_CLOCK=1

schedmon record -q -- patterns crowd
what_if fewer --cpus 1 taskset -c 0 patterns crowd
what_if pinned --set 'worker-*:cpus=1' taskset -c 1 patterns crowd
# For longer: in 0.3 s, how the threads first spread over the CPUs decides too much.
taskset -c 0 schedmon record -q -- patterns crowd 5
what_if more --cpus 2 patterns crowd 5
finish

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,6.12-rt,backports,arm64
# Records each planted cause and its control, for why_check.py. A planted size leaves out the
# kernel's own work, of which the debug kernel has too much.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/module.sh"

load ""
record decoy trouble decoy 1 3ms
record calm trouble nap 1 10ms
record inversion trouble invert 1 20ms
record inheritance trouble inherit 1 20ms
record starvation trouble starve 1 120ms
record turns trouble spin 2 120ms
record storm trouble yield 4 10ms
record polite trouble sleep 4 10ms
record crowd trouble spin 6 60ms

top=/sys/fs/cgroup
echo +cpu >$top/cgroup.subtree_control
mkdir $top/svc $top/batch
echo "2000 50000" >$top/svc/cpu.max
# shellcheck disable=SC2016
record quota-and-neighbour sh -c '
	echo $$ >"$1/batch/cgroup.procs"
	trouble spin 1 130ms &
	echo $$ >"$1/svc/cgroup.procs"
	trouble nap 1 110ms
	wait' sh $top
rmdir $top/svc $top/batch
finish

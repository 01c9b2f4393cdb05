#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.12 alone timeout=400
# Predictions, and what ftrace sees when each change is really made, for replay_what_if_check.py.
data=$(realpath "${0%/*}/../data")
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null

schedmon record -q -- patterns periodic
what_if without --without hog-a env WITHOUT=hog-a patterns periodic
what_if fifo --set periodic:fifo=25 env FIFO=periodic:25 patterns periodic

schedmon record -q -- patterns convoy 3
what_if lock --without 'locker-[12]' env WITHOUT='locker-[12]' patterns convoy 3

schedmon record -q -- trouble invert 1 20ms
schedmon replay --json --set low:fifo=30 > "$OUT/inversion.json"

make_cgroup svc cpu.max max
schedmon record -q -- ./in-cgroup svc patterns neighbours
advice=$(schedmon why --comm batch-1 | sed -n 's/^check  *//p' | head -n 1)
check "why's check of a hog runs as printed" sh -c "${advice:-false} > $OUT/hog-advice.txt"
what_if nice --set batch-2:nice=10 env NICE=batch-2:10 ./in-cgroup svc patterns neighbours
make_cgroup svc cpu.max "10000 20000"
what_if quota --cpu-max /svc=10ms/20ms ./in-cgroup svc patterns neighbours

schedmon record -q -- ./in-cgroup svc patterns neighbours
make_cgroup svc cpu.max max
advice=$(schedmon why | sed -n 's/^check  *//p' | head -n 1)
check_equal "why gives the check of a quota" "$advice" "schedmon replay --cpu-max /svc=max"
check "which runs as printed" sh -c "$advice > $OUT/advice.txt"
what_if no-quota --cpu-max /svc=max ./in-cgroup svc patterns neighbours

make_cgroup heavy cpu.weight 400
make_cgroup light cpu.weight 100
schedmon record -q -- sh -c "
	WITHOUT='*[r2]' ./in-cgroup heavy patterns neighbours &
	WITHOUT='*[r1]' ./in-cgroup light patterns neighbours; wait"
schedmon replay --json > "$OUT/weights.json"

# The catalogue's own-idle-cgroup: a thread with a job in each 20 ms got to do 7 of them in 4 s.
cp "$data/starved.data" .
schedmon replay --json --cpu-idle /v=0 starved.data > "$OUT/starved.json"
finish

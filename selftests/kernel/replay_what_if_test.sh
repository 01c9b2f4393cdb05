#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.12 alone timeout=600
# Each prediction against what ftrace sees when the change is really made.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null

# predicts TRACE GLOB OPTION ARGUMENT COMMAND...: the wait of the threads that GLOB names. The
# change must be so large that to predict none would fail.
predicts() {
	trace=$1 glob=$2 option=$3 argument=$4
	shift 4
	schedmon replay --csv "$option" "$argument" "$trace" > score.csv
	traced real "$@"
	real=$(figure real.txt "$glob" wait_ns)
	unchanged=$(scored score.csv "$glob" unchanged wait_ns)
	check_near "$option $argument: the wait of $glob" \
		"$(scored score.csv "$glob" replayed wait_ns)" "$real" 15
	check_near "$option $argument: its unchanged wait" "$unchanged" \
		"$(figure "$trace" "$glob" wait_ns)" 15
	check "$option $argument makes a difference" \
		test $((unchanged > real * 5 / 4 || real > unchanged * 5 / 4)) = 1
}

schedmon record -q -o periodic.data -- patterns periodic
predicts periodic.data periodic --without hog-a env WITHOUT=hog-a patterns periodic
predicts periodic.data periodic --set periodic:fifo=25 env FIFO=periodic:25 patterns periodic

schedmon record -q -o neighbours.data -- patterns neighbours
predicts neighbours.data batch-1 --set batch-2:nice=10 env NICE=batch-2:10 patterns neighbours

make_cgroup svc cpu.max "10000 20000"
schedmon record -q -o quota.data -- ./in-cgroup svc patterns lock
make_cgroup svc cpu.max max
predicts quota.data 'locker-*' --cpu-max /svc=max ./in-cgroup svc patterns lock

schedmon record -q -o free.data -- ./in-cgroup svc patterns neighbours
make_cgroup svc cpu.max "10000 20000"
predicts free.data 'batch-*' --cpu-max /svc=10ms/20ms ./in-cgroup svc patterns neighbours

make_cgroup heavy cpu.weight 400
make_cgroup light cpu.weight 50
schedmon record -q -o weights.data -- sh -c "
	WITHOUT='[sb]*[r2]' ./in-cgroup heavy patterns neighbours &
	WITHOUT='[sb]*[r1]' ./in-cgroup light patterns neighbours; wait"
schedmon replay --csv weights.data > score.csv
check_between "the weights favour one hog" "$(figure weights.data batch-1 wait_ns)" 1 50000000
check_between "and do so in the replay" "$(scored score.csv batch-1 replayed wait_ns)" 1 50000000
finish

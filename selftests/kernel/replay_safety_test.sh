#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: alone kernels=6.1,6.12,6.12-rt,backports,arm64,72cpu timeout=300
# A replay stops when it is told to, says what it could not do, and leaves nothing behind.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"

is_clean() {
	! pgrep -x schedmon > /dev/null && [ -z "$(find "$CGROUPS" -name 'schedmon-replay*')" ]
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups ./schedmon "$@"
}

# Each of two threads has a CPU for an hour, at the highest priority.
for second in 1 3601; do
	for cpu in 0 1; do
		idle="swapper/$cpu prev_pid=0 prev_prio=120"
		[ $second = 1 ] && from="prev_comm=$idle" to="spinner next_pid=10$cpu next_prio=0"
		[ $second = 1 ] || from="prev_comm=spinner prev_pid=10$cpu prev_prio=0" \
			to="swapper/$cpu next_pid=0 next_prio=120"
		echo "x-$((second == 1 ? 0 : 100 + cpu)) [00$cpu] d..2. $second.000000:" \
			"sched_switch: $from prev_state=R ==> next_comm=$to"
	done
done > hour.txt

# stopped_by SIGNAL STATUS: this shell is above the spinners, and nothing else will ever run again.
stopped_by() {
	chrt --other 0 env --default-signal=INT schedmon replay --cpu-max /=1900ms/1s \
		--max-starvation 1h hour.txt 2> stopped.err &
	# pgrep cannot choose by scheduling class.
	# shellcheck disable=SC2009
	until [ "$(ps -eLo comm=,cls=,stat= | grep -c '^spinner *FF R')" = 2 ]; do
		sleep 0.2
	done
	mkdir -p $CGROUPS/other && echo "20000 100000" > $CGROUPS/other/cpu.max
	kill -s "$1" $!
	wait $!
	check_equal "SIG$1 stops FIFO threads on every CPU" $? "$2"
}

check "no cgroup has the CPU controller yet" test -z "$(cat $CGROUPS/cgroup.subtree_control)"
echo -1 > /proc/sys/kernel/sched_rt_runtime_us
# On PREEMPT_RT, threads handle the interrupts that bring this shell its files.
for task in $$ $(pgrep '^irq/'); do
	chrt --fifo -p 99 "$task"
done
stopped_by INT 130
check "it leaves no thread and no cgroup" is_clean
check_equal "a quota that was set meanwhile stays" "$(cat $CGROUPS/other/cpu.max)" "20000 100000"
stopped_by TERM 143
check "nor does SIGTERM" is_clean
stopped_by KILL 137
chrt --other -p 0 $$
while pgrep -x schedmon > /dev/null; do
	sleep 0.1
done

# An ordinary task notes the time, in hundredths of a second, whenever it can.
while read -r now _ < /proc/uptime; do
	echo "${now%.*}${now#*.}"
	sleep 0.05
done > heartbeats &
check_fails "by default it does not freeze the machine" 1 "shut ordinary tasks out of CPU" \
	chrt --fifo 99 timeout 20 chrt --other 0 schedmon replay hour.txt
sleep 0.5
kill $!
wait $! 2> /dev/null
check_between "they are shut out for about a second" \
	"$(awk 'NR > 1 && $1 - last > gap { gap = $1 - last } { last = $1 } END { print gap }' \
		heartbeats)" 50 200
sed 's/ 3601\./ 1.3/' hour.txt | sed 's/1\.3000000/1.300000/' > brief.txt
check "a shorter burst is replayed" sh -c 'schedmon replay --repeat 4 brief.txt > /dev/null'
echo 950000 > /proc/sys/kernel/sched_rt_runtime_us
sed 's/ 3601\./ 3./' hour.txt > long.txt
check "so is a long one, if the kernel throttles it" sh -c 'schedmon replay long.txt > /dev/null'

make_cgroup svc cpu.max "900000 100000"
schedmon record -q -o rt.data -- ./in-cgroup svc patterns yield
schedmon replay --json rt.data > root.json
check "the next replay removes what SIGKILL left" is_clean
check "root reproduces priorities and cgroups" jq -e '.measured_by == "module" and
	all(.not_reproduced[]; test("load of the tasks|^interrupts"))' root.json

cp "$(command -v schedmon)" .
chmod -R a+rX .
as_nobody replay --json rt.data > nobody.json
check "without privilege it runs, and says what it could not do" jq -e '.measured_by == "counters"
	and any(.not_reproduced[]; test("priority.*no privilege"))
	and any(.not_reproduced[]; test("^cgroups.*needs root"))' nobody.json
check_fails "a what-if that is refused is an error" 1 "cannot set the priority of yielder-1.*root" \
	as_nobody replay --set yielder-1:fifo=20 rt.data
check_fails "so is a quota that is refused" 1 "cannot create a cgroup.*root" \
	as_nobody replay --cpu-max /svc=10ms/100ms rt.data

# Three threads in a ring, none of which can end before the last has begun.
schedmon record -q -o ring.data -- relay 3 batch 30 1 > /dev/null
echo +pids > $CGROUPS/cgroup.subtree_control || bail_out "there is no pids controller"
make_cgroup few pids.max 4
check_fails "a limit is checked first" 1 "needs 5 threads at once, .* pids.max allows 4" \
	./in-cgroup few schedmon replay ring.data
make_cgroup few pids.max 5
./in-cgroup few sleep 300 &
until [ "$(cat $CGROUPS/few/pids.current)" = 1 ]; do
	sleep 0.1
done
check_fails "a thread that cannot start ends the run" 1 "cannot create a thread for relay" \
	./in-cgroup few schedmon replay ring.data
kill $!
check "and that too leaves nothing" is_clean
finish

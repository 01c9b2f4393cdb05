#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.12 timeout=300
#
# Records one run of a workload with tracefs, trace-cmd and perf at once, for import_check.py.
. "${0%/*}/lib/tap.sh"

tracing=/sys/kernel/tracing
instance=$tracing/instances/import
events=sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,sched:sched_process_fork

[ -e $tracing/trace ] || mount -t tracefs tracefs $tracing || bail_out "there is no tracefs"
cd "$(mktemp -d)" || bail_out "there is no temporary folder"

perf="perf record -q -aB --synth=no --no-bpf-event -e $events"

# shellcheck disable=SC2046,SC2086 # The options are to be split.
record() {
	mkdir "$instance" &&
		echo 8192 >"$instance/buffer_size_kb" &&
		echo "$events,task:*" | tr , ' ' >"$instance/set_event" &&
		trace-cmd record -q -B other -o trace.dat -e $(echo $events | sed 's/,/ -e /g') \
			$perf -o perf.data -- sh -c "$perf -o - -- patterns pipeline >pipe.data" &&
		echo 0 >"$instance/tracing_on"
}

save_text() {
	cat "$instance/trace" >tracefs.txt &&
		echo latency-format >"$instance/trace_options" &&
		cat "$instance/trace" >tracefs-latency.txt
}

# The ways of recording that leave something out.
record_badly() {
	work="patterns pipeline"
	# shellcheck disable=SC2086 # The words are to be split.
	perf record -q -B --synth=no --no-bpf-event -e "$events" -o process.data -- $work &&
		trace-cmd record -q -o split.dat -e sched_switch -B wakeups -e sched_waking $work &&
		trace-cmd record -q --file-version 6 -C counter -o counter.dat \
			-e sched_switch $work &&
		trace-cmd start -b 8 -O nooverwrite -e sched_switch -e sched_waking && $work &&
		trace-cmd stop && cat $tracing/per_cpu/cpu*/stats >stats.txt &&
		trace-cmd extract -o full.dat
}

record_in_threads() {
	$perf --threads -o threads -- patterns pipeline
}

# Both need the kernel's symbols, and perf's are only right here.
record_reasons() {
	reasons="sched:sched_switch sched:sched_waking irq:* irq_vectors:local_timer_* \
		timer:hrtimer_start timer:hrtimer_expire_entry"
	set -f
	# shellcheck disable=SC2046,SC2086 # The options are to be split.
	trace-cmd record -q -o reasons.dat -T $(printf -- '-e %s ' $reasons) sleep 0.1 &&
		perf record -q -agB --synth=no --no-bpf-event $(printf -- '-e %s ' $reasons) \
			-o reasons.data sleep 0.1 &&
		schedmon summary --json reasons.data >reasons.json
	status=$?
	set +f
	return "$status"
}

# Each tracer would otherwise spend most of its time on the kernel's symbols.
mount --bind /dev/null /proc/kallsyms
check "three tracers record the workload" record
check "tracefs prints it" save_text
rmdir "$instance"
check "perf records it into a folder" record_in_threads
check "they record it badly" record_badly
trace-cmd reset
umount /proc/kallsyms
check "they record interrupts, timers and stacks" record_reasons
trace-cmd reset
cp -r ./* "$OUT"
finish

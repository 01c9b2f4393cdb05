# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Measures what an interrupt costs, with the module in ../burn.

# So that no task waits to preempt this one, which would get each interrupt a record.
chrt -f -p 99 $$

BURN=/sys/module/burn/parameters
BURN_COUNT=4000

# interrupt_tenths vectors|handlers|softirqs: the tenths of a nanosecond that each takes, at best.
interrupt_tenths() {
	for _ in 1 2 3; do
		# Lets ksoftirqd run: on 6.1, a softirq left to it slows each interrupt's exit.
		sleep 0.001
		echo $BURN_COUNT > "$BURN/$1"
		read -r burnt_ns < $BURN/burnt_ns
		echo $((burnt_ns * 10 / BURN_COUNT))
	done > /tmp/tenths
	sort -n /tmp/tenths | head -n 1
}

# What schedmon has reported for interrupts so far.
interrupt_cost_ns() {
	schedmon stat --prometheus |
		awk '/probe_seconds_total.*"(hardirq|softirq|vector)"/ { s += $2 } END { printf "%d", s * 1e9 }'
}

# traced_tenths KIND: prints that, and then the cost that schedmon has reported for each.
traced_tenths() {
	cost_ns=$(interrupt_cost_ns)
	echo "$(interrupt_tenths "$1") $((($(interrupt_cost_ns) - cost_ns) * 10 / 3 / BURN_COUNT))"
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Measures what an interrupt costs, with the module in ../burn.

# So that no task waits to preempt this one, which would get each interrupt a record.
chrt -f -p 99 $$

BURN=/sys/module/burn/parameters
# A round is shorter than a tick, so most of those that are run in a row are free of the kernel's
# own work. Rounds with a sleep between them could each meet a tick.
BURN_COUNT=1000
BURN_ROUNDS=100

# interrupt_tenths vectors|handlers|softirqs: the tenths of a nanosecond that each takes, at best.
interrupt_tenths() {
	best_ns=
	for round in $(seq $BURN_ROUNDS); do
		# Lets ksoftirqd run: on 6.1, a softirq left to it slows each interrupt's exit.
		[ $((round % 25)) != 1 ] || sleep 0.001
		echo $BURN_COUNT > "$BURN/$1"
		read -r burnt_ns < $BURN/burnt_ns
		[ "$burnt_ns" -gt "${best_ns:-$burnt_ns}" ] || best_ns=$burnt_ns
	done
	echo $((best_ns * 10 / BURN_COUNT))
}

# What schedmon has reported for interrupts so far.
interrupt_cost_ns() {
	schedmon stat --prometheus |
		awk '/probe_seconds_total.*"(hardirq|softirq|vector)"/ { s += $2 } END { printf "%d", s * 1e9 }'
}

# traced_tenths KIND: prints that, and then the cost that schedmon has reported for each.
traced_tenths() {
	cost_ns=$(interrupt_cost_ns)
	tenths=$(interrupt_tenths "$1")
	echo "$tenths $((($(interrupt_cost_ns) - cost_ns) * 10 / BURN_ROUNDS / BURN_COUNT))"
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# record --stacks names the functions of a program that has exited, and gives nothing else away.
# guest: icount kernels=6.1,6.12,6.12-rt,backports,arm64
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"

# near PATTERN MS: the stacks that match were off the CPU for that long, within a tenth.
near() {
	schedmon stacks --folded --comm frames trace | awk -v pattern="$1" -v ms="$2" '
		$0 ~ pattern { ns += $NF }
		END { print ns / 1e6, "ms"; exit !(ns > 0.9e6 * ms && ns < 1.1e6 * ms) }'
}

unwinders() {
	for status in /proc/[0-9]*/status; do
		awk '/^Name:/ { name = $2 } /^Uid:/ && name == "schedmon" && $2 { print $2 }' "$status"
	done 2>/dev/null
}

cd "$(mktemp -d)" || bail_out "no scratch folder"
insmod "$SCHEDMON_KO" || bail_out "the module does not load"

check "it records" schedmon record --stacks -o trace -- frames 10
check "a C++ name, with no frame pointers" near ';main;Store::flush;rest' 20
check "a Rust name" near ';main;queue::poll;rest' 40
check "a thread's stack, across pages that were never touched" near ';in_thread;with_large' 60
check "generated code is named from its map" near 'Order.total\\(\\);called_from_generated' 80
check "why names the program's function" grep -q 'from rest' <(schedmon why --json --comm frames trace)
check_equal "the stack's bytes are not in the trace" \
	"$(schedmon export --format ftrace -o - trace | grep -c password-4711)" 0
cp trace "$OUT"

schedmon record -q -o plain -- frames 2
check_equal "there are none without --stacks" \
	"$(schedmon stacks --folded plain | grep -c Store::flush)" 0

schedmon record -q --stacks -o long &
check "the recorder starts" eventually test -s long
check_equal "the unwinder has no privilege" "$(unwinders | sort -u)" 65534
check "a second recorder is refused" \
	grep -q 'another recorder' <(schedmon record --stacks -d 10ms -o second 2>&1)
frames 2
schedmon snapshot -o snapshot 2>/dev/null
check_equal "a snapshot meanwhile has none" \
	"$(schedmon stacks --folded snapshot | grep -c Store::flush)" 0
frames 20 &
kill -KILL %1
wait 2>/dev/null
check "the module unloads after the recorder is killed" eventually rmmod schedmon
finish

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,6.12-rt,backports,arm64
# Each kind of sleep, against the sleeper's own clock and what /proc says of it.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"
. "$here/lib/disk.sh"
. "$here/lib/sleeps.sh"

CGROUP=/sys/fs/cgroup

# is_explained NAME REASON CALL OBJECT: an empty one of the last two stands for any.
is_explained() {
	awk -F '|' -v own="$(grep "^$1 " own)" -v name="$1" -v reason="$2" -v call="$3" \
		-v object="$4" '
		$1 == name && $2 == reason && $7 && $4 ~ "^" call && $5 ~ "^" object {
			ns += $3
			id = $6
		}
		END {
			split(own, it, " ")
			if (ns > 0.97 * it[2] && ns <= it[2] && id "" == it[3])
				exit
			print "# " name ": " ns " ns on " id ", and by its own account: " own
			exit 1
		}' listed
}

# check_kinds TRACE
check_kinds() {
	sites "$1" >listed
	while IFS=, read -r name reason call object; do
		check "$1: $name is $reason" is_explained "$name" "$reason" "$call" "$object"
	done <<-END
		futex,futex,futex
		flock,kernel_lock,flock
		mutex,kernel_lock,read,pipe
		disk,disk,fdatasync,nullb0
		fault,fault,handle_userfault
		call-fault,fault,write,pipe
		unix,socket,read,Unix socket
		tcp,socket,read,TCP socket
		pipe,pipe,read,pipe
		eventfd,asleep,read
		poll,poll,p?poll
		epoll,poll,epoll_p?wait
		timer,timer,clock_nanosleep
		child,child,wait4
		vfork,child,clone
		stopped,stopped
		frozen,stopped,frozen
	END
}

slow_disk 25000000
mkdir $CGROUP/ice
load ""
schedmon record -q -o recording -- sleepers /dev/nullb0 $CGROUP/ice >own
schedmon snapshot -o snapshot 2>/dev/null
check_kinds recording
check_kinds snapshot

mkfifo fifo
tac fifo &
reader=$!
exec 3>fifo
sleep 0.1
schedmon record -q -d 100ms -o open
schedmon snapshot -o snapshot 2>/dev/null
check_equal "a sleep that outlasts a recording is explained" "$(longest open tac 2,4-6)" \
	"pipe|read|pipe|$(stat -c %i fifo)"
check_equal "so is one that outlasts a snapshot" "$(longest snapshot 'tac|pipe' 2,4-7)" \
	"$(longest open tac 2,4-7)"
# The kernel's list goes on into its entry code.
frames=$(longest open tac 7)
check_equal "its stack is the one in /proc" "$frames" \
	"$(sed 's/.* //; s/+.*//' /proc/$reader/stack | head -n "$(echo "$frames" | wc -w)" |
		tr '\n' ' ')"
check "and goes as far as the system call" test "$(echo "$frames" | wc -w)" -ge 4
exec 3>&-
wait

rmdir $CGROUP/ice
rmmod null_blk
finish

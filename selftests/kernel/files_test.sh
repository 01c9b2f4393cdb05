#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: timeout=300
# No command loses a file, or shows one to other users.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

under_sudo() {
	SUDO_UID=1000 SUDO_GID=100 "$@"
}

# access FILE...: each distinct mode and owner.
access() {
	stat -c '%a %u:%g' "$@" | sort -u | xargs
}

pieces() {
	find . -name 'turn.*' | sed 's/.*turn.//' | sort -n | xargs
}

# Once it is past blocking its signals. ends_on_term NAME COMMAND...
ends_on_term() {
	name=$1
	shift
	"$@" 2>/dev/null &
	eventually grep -q '^SigBlk:.*[4-7c-f]...$' /proc/$!/status
	sleep 1
	kill $!
	timeout 20 tail -s 0.1 --pid $! -f /dev/null
	kill -KILL $! 2>/dev/null
	wait $!
	check_equal "$name" $? 1
}

load ""
umask 022

schedmon record -q -o live.old &
recorder=$!
eventually test -e live.old
ln -s live.old alias
schedmon snapshot -o live 2>/dev/null
inode=$(stat -c %i live.old)
for command in "snapshot -o live.old" "record -d 1ms -o alias" "stat -o live.old" \
	"export -f ftrace -o live.old live" "snapshot -o live"; do
	# shellcheck disable=SC2086
	check_fails "a recording is safe from: $command" 1 "is being written" schedmon $command
done
check "the recorder ends well" stop $recorder
check_equal "its file is in place" "$(stat -c %i live.old; find . -name 'live.*')" "$inode
./live.old"
check "and can then be replaced" schedmon record -q -d 1ms -o live.old
check_equal "traces and their backups are private" "$(access live*)" "600 0:0"

echo first >log
{
	schedmon record -q -d 1ms -o /dev/stdout
	schedmon snapshot -o /dev/fd/3 3>&1 2>/dev/null
	schedmon stat --prometheus -o /dev/stdout
} >>log
check_equal "/dev/stdout appends" \
	"$(head -n 1 log) $(grep -ac '^schedmon_enabled' log) $(find . -name 'log*')" "first 1 ./log"

chmod 644 live
under_sudo schedmon record -q -d 100ms -o live
under_sudo schedmon snapshot -o snap 2>/dev/null
under_sudo schedmon export -f ftrace -o text - <live
check_equal "under sudo they are the caller's" "$(access live snap text)" "600 1000:100"
check_equal "but what was there is not given away" "$(access live.old)" "644 0:0"
SUDO_UID=1x schedmon snapshot -o snap 2>/dev/null
check_equal "a SUDO_UID that is no number is ignored" "$(access snap)" "600 0:0"
schedmon stat --prometheus -o metrics
under_sudo schedmon stat --prometheus -o metrics
check_equal "the Prometheus file stays readable, and root's" "$(access metrics)" "644 0:0"

echo precious >roots
mkdir folder
ln -s roots planted && ln -s folder planted-folder && ln -s text theirs
chown -h 1000 planted planted-folder theirs
check_fails "a user's link to root's file is refused" 1 "user 1000's link" \
	under_sudo schedmon snapshot -o planted
check_equal "that file is as it was" "$(cat roots) $(access roots)" "precious 644 0:0"
check_fails "so is one to root's folder" 1 "user 1000's link" \
	under_sudo timeout 20 schedmon watch -t 1h --dir planted-folder/
check "one to the user's own file is followed" under_sudo schedmon export -f ftrace -o theirs live

mkfifo fifo
ends_on_term "SIGTERM ends a recorder whose FIFO has no reader" schedmon record -o fifo
exec 3<>fifo
dd if=/dev/zero of=fifo bs=4096 count=1000 oflag=nonblock 2>/dev/null
ends_on_term "or a reader that has stopped" schedmon record -o fifo
exec 3<&-

SUDO_UID=1000 SUDO_GID=100 schedmon record -q --rotate 16K --keep 2 -o turn &
recorder=$!
stall_for_ever &
workload=$!
eventually has_rotated turn 3
check_fails "a rotated recording is safe too" 1 "is being written" schedmon snapshot -o turn
stop $workload KILL 2>/dev/null
sleep 1
stop $recorder KILL 2>/dev/null
last=$(pieces | sed 's/.* //')
cp turn crashed
under_sudo schedmon record -q --rotate 1G --keep 2 -o turn -d 1ms
check "the last piece before a crash takes the next number" cmp crashed turn.$((last + 1))
under_sudo schedmon record -q --rotate 1G --keep 2 -o turn -d 1ms
check_equal "--keep holds across runs" "$(pieces)" "$((last + 1)) $((last + 2))"
check_equal "pieces are private, and the caller's" "$(access turn*)" "600 1000:100"

mkdir /tmp/disk && mount -t tmpfs -o size=1m none /tmp/disk
SUDO_UID=1000 SUDO_GID=100 schedmon watch --dir /tmp/disk/stalls -t 5ms --comm victim \
	--cooldown 100ms >/tmp/disk/log 2>watch.err &
watcher=$!
eventually grep -qs "watching for" watch.err
cat /dev/zero >/tmp/disk/filler 2>/dev/null
stall victim hog 20ms
check "watch reports a full disk" eventually grep -q 'stall-.*no space left' watch.err
eventually grep -q 'standard output: no space left' watch.err
rm /tmp/disk/filler
sleep 1
stall victim hog 20ms
check "and saves the next stall once there is room" eventually grep -q '^  saved' /tmp/disk/log
check "it ends well" stop $watcher
check_equal "its folder and snapshots are private" \
	"$(access /tmp/disk/stalls /tmp/disk/stalls/*)" "600 1000:100 700 1000:100"
umount /tmp/disk
finish

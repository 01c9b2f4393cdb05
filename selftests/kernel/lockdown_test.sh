#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: alone
# Loads that the kernel refuses, a suspend, and lockdown, which cannot be undone.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"

# The same module, but for the kernel that it says it was built for.
other=$(uname -r | tr 0-9 9)
LC_ALL=C sed "s/vermagic=$(uname -r) SMP/vermagic=$other XXX/" "$SCHEDMON_KO" > other.ko
check_fails "another kernel's module is named as that" 1 "built for Linux 9.*, and this is" \
	unshare -m sh -c "mount --bind other.ko '$SCHEDMON_KO' && schedmon record -d 1s"

load ""
# This goes as far as freezing every task, and then comes back.
echo freezer > /sys/power/pm_test
echo 1 > /sys/module/suspend/parameters/pm_test_delay
schedmon record -q -o suspend -- sh -c 'echo freeze > /sys/power/state; churn 1'
# That delay is a counted loop, which an emulated CPU may run at any speed.
frozen_ns=$(dmesg | tr -d '[]' | awk '/Freezing user space/ && !start { start = $1 }
	/Restarting tasks/ { printf "%.0f", ($1 - start) * 0.9e9; exit }')
check_between "a suspend is a gap on each CPU, as long as the kernel says" \
	"$(from_summary suspend '[.cpus[].unknown_ns] | min')" "$frozen_ns" \
	"$(from_summary suspend .duration_ns)"
check_equal "after which recording goes on" \
	"$(from_summary suspend '[.gaps > 0, .mismatched_switches, .out_of_order,
		any(.tasks[]; .name == "churn")] | tojson')" '[true,0,0,true]'

mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
echo confidentiality > /sys/kernel/security/lockdown || bail_out "cannot lock the kernel down"
check "recording works under lockdown" schedmon record -q -o locked -- churn 1
check_equal "with the real events" "$(from_summary locked 'any(.tasks[]; .name == "churn")')" true
check "so do the views in debugfs" grep -q switches $DEBUGFS/stats
check "and settings, over netlink" sh -c 'schedmon config --disable | grep -q "enable *false"'
rmmod schedmon
check_fails "an unsigned module is named as that, with the cure" 1 "not signed.*mokutil" \
	schedmon record -d 1s
finish

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A real JVM's pause is traced, through its VM thread, to the GC thread that a quota held.
# guest: icount full kernels=6.12 timeout=900
. "${0%/*}/lib/tap.sh"
program=$(realpath "${0%/*}/lib/Pause.java")
. "${0%/*}/lib/module.sh"

JVM=/sys/fs/cgroup/jvm
load ""
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p $JVM/gc
echo threaded >$JVM/gc/cgroup.type
echo +cpu >$JVM/cgroup.subtree_control
mkfifo in out
sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' $JVM \
	java -XX:+UseG1GC -XX:ParallelGCThreads=1 -XX:TieredStopAtLevel=1 -Xmx128m "$program" \
	<in >out &
exec 3>in 4<out
read -r main <&4 || bail_out "the JVM does not start"

grep -l '^GC Thread' /proc/$!/task/*/comm | cut -d / -f 5 >$JVM/gc/cgroup.threads
echo "10000 100000" >$JVM/gc/cpu.max
schedmon record -q -o jvm.data -- sh -c 'echo >&3; head -n 1 <&4 >pause'
echo >&3
wait

pause=$(cat pause)
throttled=$(awk '$1 == "throttled_usec" { print int($2 / 1000) }' $JVM/gc/cpu.stat)
note "the JVM counted $pause ms, and cpu.stat $throttled ms" \
	"$(schedmon path --tid "$main" -n 4 jvm.data)"
schedmon path --json --tid "$main" jvm.data >path.json
check_equal "the largest total is the GC thread's quota" \
	"$(jq -r '.totals[0] | "\(.name) \(.reason)"' path.json)" "GC Thread#0 quota"
check_between "it is most of the pause that the JVM counted" \
	"$(jq '.totals[0].ns / 1e6 | floor' path.json)" $((pause * 2 / 3)) "$pause"
finish

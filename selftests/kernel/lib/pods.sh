# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Cgroups as the kubelet's systemd driver lays them out.

# make_pod QOS UID ID WEIGHT [CPU.MAX]: prints the container's cgroup. ID is repeated eight times.
make_pod() {
	pod_path=
	for pod_part in kubepods.slice "kubepods-$1.slice" \
		"kubepods-$1-pod$(echo "$2" | tr - _).slice" "cri-containerd-$3$3$3$3$3$3$3$3.scope"; do
		echo +cpu >"/sys/fs/cgroup/$pod_path/cgroup.subtree_control"
		pod_parent=$pod_path
		pod_path=${pod_path:+$pod_path/}$pod_part
		mkdir -p "/sys/fs/cgroup/$pod_path"
	done
	echo "$4" | tee "/sys/fs/cgroup/kubepods.slice/kubepods-$1.slice/cpu.weight" \
		"/sys/fs/cgroup/$pod_parent/cpu.weight" >"/sys/fs/cgroup/$pod_path/cpu.weight"
	echo "${5:-max}" >"/sys/fs/cgroup/$pod_parent/cpu.max"
	echo "$pod_path"
}

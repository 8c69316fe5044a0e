# shellcheck shell=bash
# The namespaces and cgroups that keep the cluster away from the host. Runs inside them.

cgroup_controllers() { awk -F: '$2 != "" {print $2}' /proc/self/cgroup; }

# First step of the first process: move into a new cgroup below the caller's own, so that
# the caller's limits still hold, and make that the root of a cgroup namespace.
cmd_enter_cgroups() {
  local host_pid controller path dir
  read -r host_pid _ </proc/self/stat # /proc is still the host's
  echo "$host_pid $(start_time "$host_pid")" >"$STATE/init.pid"
  while IFS=: read -r _ controller path; do
    dir=/sys/fs/cgroup/${controller#name=}
    [[ -n $controller && -f $dir/cgroup.procs ]] || continue
    dir+=${path%/}/testcluster-$host_pid
    echo "$dir" >>"$STATE/cgroups"
    mkdir "$dir"
    if [[ $controller == cpuset ]]; then # a new cpuset starts empty and admits no one
      cat "$dir/../cpuset.cpus" >"$dir/cpuset.cpus"
      cat "$dir/../cpuset.mems" >"$dir/cpuset.mems"
    fi
    # By default, all of the cluster would get no more of a busy host than any one process does.
    if [[ -f $dir/cpu.shares ]]; then echo $((16 * 1024)) >"$dir/cpu.shares"; fi
    echo $$ >"$dir/cgroup.procs"
  done <<<"$(</proc/self/cgroup)"
  exec unshare --cgroup --mount-proc "$BASH" "$SELF" _boot
}

isolate_network() {
  hostname "$NODE"
  ip link set lo up
  # Each pod's link would get an IPv6 address, and whenever an address comes or goes, Chromium drops the
  # requests that it has under way (ERR_NETWORK_CHANGED).
  if [[ -d /proc/sys/net/ipv6 ]]; then echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; fi
  # A fixed address: otherwise the bridge's changes as pods come and go.
  ip link add cni0 address 02:00:0a:f4:00:01 type bridge
  ip address add "$NODE_IP/${POD_CIDR#*/}" dev cni0
  ip link set cni0 up
  # There is no default route, so Services need one of their own.
  ip route add "$SERVICE_CIDR" dev cni0
  mount --bind "$CONF/resolv.conf" /etc/resolv.conf
  mount --bind "$CONF/hosts" /etc/hosts
}

isolate_node() {
  # Both settings belong to this network namespace. The second lets kube-proxy's rules
  # see traffic between pods on the bridge.
  echo 1 >/proc/sys/net/ipv4/ip_forward
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables

  # The kubelet insists on these machine-wide settings. Show it files that already hold
  # them, and make the real ones read-only.
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$CONF/sysctl.$(basename "${setting%=*}")
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --bind /dev/null /dev/kmsg # the host's kernel log is not this node's

  # A /sys that shows this namespace's links, and only our own cgroup subtree.
  umount --recursive --lazy /sys
  mount -t sysfs -o ro sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  local controller
  for controller in $(cgroup_controllers); do
    mkdir "/sys/fs/cgroup/${controller#name=}"
    mount -t cgroup -o "${controller/#name=/none,name=}" cgroup "/sys/fs/cgroup/${controller#name=}"
  done

  # The kubelet, containerd and CNI have paths built in under these three. Images stay in
  # memory: on a disk, every container's exit would sync the host's whole file system.
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t tmpfs -o mode=755 tmpfs /var/lib
  mount --bind "$STATE/log" /var/log
  mount --make-rshared / # among the node and its pods; the tie to the host is already cut
}

# shellcheck shell=bash
# up, down, status and exec, as seen from the host.

# A live process's start time: tells a recorded process from a later one with its id.
start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }

init_pid() {
  local pid started
  [[ -O $STATE && -s $STATE/init.pid ]] && read -r pid started <"$STATE/init.pid" &&
    [[ $(start_time "$pid") == "$started" ]] && echo "$pid"
}

is_running() { init_pid >/dev/null; }
is_stopped() { ! is_running; }
is_up() { is_running && [[ -f $STATE/ready ]]; }
has_node() { [[ $(<"$STATE/mode") == full ]]; }
node_is_up() { is_up && has_node; }

cmd_up() {
  local mode=full holder
  case $* in
    '') ;;
    --control-plane-only) mode=control-plane-only ;;
    *) die "usage: testcluster up [--control-plane-only]" ;;
  esac
  need_install
  if is_up; then
    [[ $(<"$STATE/mode") == "$mode" ]] || die "up in another mode: run 'testcluster down' first"
    log "already up"
    return
  fi
  if [[ $mode == full ]]; then
    [[ -d /sys/fs/cgroup/memory ]] || die "the node needs cgroup v1; try --control-plane-only"
    [[ ! $STATE:$CACHE:$SELF =~ (^|:)/(run|var/lib|var/log)/ ]] ||
      die "the node hides /run, /var/lib and /var/log: keep the state and cache elsewhere"
  fi

  cmd_down # whatever an interrupted run left
  mkdir -p "$(dirname "$STATE")"
  mkdir -m 700 "$STATE" "$PKI" "$CONF" "$STATE/log"
  echo "$mode" >"$STATE/mode"
  write_credentials
  write_node_config
  if has_node; then
    make_pause_image
    export_image localhost/pause:1 "$STATE/pause.tar"
  fi

  # unshare itself stays in the caller's cgroups, and takes the cluster along if it is killed.
  env -i --chdir=/ PATH="$TOOLS:/usr/sbin:/usr/bin:/sbin:/bin" HOME="$STATE" \
    TESTCLUSTER_CACHE="$CACHE" TESTCLUSTER_STATE="$STATE" \
    setsid unshare --net --mount --ipc --uts --pid --fork --kill-child \
    "$BASH" "$SELF" _enter-cgroups </dev/null >"$STATE/log/boot.log" 2>&1 9>&- &
  holder=$!
  until [[ -f $STATE/ready ]]; do # every step of the boot has its own time limit
    if ! kill -0 "$holder" 2>/dev/null; then
      tail -n 20 "$STATE/log/boot.log" >&2
      remove_cgroups
      die "the cluster did not start; logs are in $STATE/log"
    fi
    sleep 0.2
  done
  log "up ($mode) after $SECONDS s"
}

remove_cgroups() {
  [[ -f $STATE/cgroups ]] || return 0
  local dir
  while read -r dir; do
    if [[ -d $dir ]]; then retry 20 find "$dir" -depth -type d -delete; fi
  done <"$STATE/cgroups"
}

cmd_down() {
  [[ -e $STATE ]] || return 0
  if rmdir "$STATE" 2>/dev/null; then return; fi
  [[ -O $STATE && -f $STATE/mode && -d $PKI ]] || die "$STATE is not a cluster's state: not deleting it"
  local pid
  if pid=$(init_pid); then
    kill -KILL "$pid" # the kernel ends the rest of its PID namespace
    retry 60 is_stopped
  fi
  remove_cgroups
  rm -rf --one-file-system "$STATE"
}

cmd_status() {
  is_up || { echo down; return 1; }
  local init name pid result=0
  init=$(init_pid)
  echo "up ($(<"$STATE/mode")); logs in $STATE/log"
  while read -r name pid; do
    awk -v name="$name" '/^VmRSS/ {printf "  %-24s %4d MiB\n", name, $2 / 1024}' \
      "/proc/$init/root/proc/$pid/status" 2>/dev/null || { echo "  $name has exited"; result=1; }
  done <"$STATE/daemons"
  k get nodes --request-timeout 10s || result=1
  return $result
}

# Joins the network and uses the cluster's DNS; files and processes stay the caller's.
cmd_exec() {
  if [[ ${1-} == -- ]]; then shift; fi
  (($#)) || die "usage: testcluster exec -- CMD..."
  is_up || die "the cluster is down: run 'testcluster up'"
  # shellcheck disable=SC2016  # expanded by the inner shell
  PATH=$CACHE/conda/bin:$PATH KUBECONFIG=$CONF/admin.kubeconfig KUBECACHEDIR=$STATE/.kube/cache \
    exec nsenter --target "$(init_pid)" --net unshare --mount \
    sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$CONF/exec-resolv.conf" "$@"
}

inside() (cmd_exec "$@")
k() { inside kubectl "$@"; }

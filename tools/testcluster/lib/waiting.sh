# shellcheck shell=bash
# Messages, and waiting for a condition.

log() { echo "testcluster: $*" >&2; }
die() { log "$*"; exit 1; }

# retry SECONDS CMD...: repeat CMD quietly until it succeeds; show its last failure.
retry() {
  local deadline=$((SECONDS + $1)) output
  shift
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || die "timed out: $*"$'\n'"$output"
    sleep 0.3
  done
}

# prints TEXT CMD...: whether CMD's output contains TEXT.
prints() {
  local output
  output=$("${@:2}" 2>&1) || true
  echo "$output"
  [[ $output == *"$1"* ]]
}

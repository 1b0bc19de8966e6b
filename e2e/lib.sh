# shellcheck shell=bash
# What the scripts in this folder share.

REPO=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
DIST=$(cd "$REPO" && realpath -m "${KONDOR_DIST:-dist}")
TOOLS=$(realpath -m "${KONDOR_TOOLS:-/opt/kondor-tools}")
export KONDOR_TOOLS=$TOOLS PATH=$TOOLS/bin:$PATH:/usr/sbin:/sbin
export REPO DIST

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }
need_root() { ((EUID == 0)) || die "$1 needs root"; }

# Points kubectl and helm at the private cluster, or exits: they must never fall back on the user's own.
use_cluster() {
  local exports
  exports=$("$REPO/e2e/cluster" env) || exit
  eval "$exports"
}

# await COMMAND...: retries until it succeeds, for two minutes at most.
await() {
  local deadline=$((SECONDS + 120)) output
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || die "gave up waiting for: $*${output:+$'\n'$output}${LOGS:+$'\n'Logs are in $LOGS}"
    sleep 0.2
  done
}

# A host is a named network namespace, and in it a PID namespace whose first process takes all the
# others with it when it dies. The kernel is asked for that process, so there is no pid file to go stale.

# boot HOST COMMAND...: runs the command in the background as the host's first process.
boot() {
  local host=$1; shift
  setsid --fork nsenter --net="/run/netns/$host" unshare --pid --mount --uts --ipc --mount-proc --kill-child \
    env -i PATH="$PATH" "$@" </dev/null
}

# first_process HOST: prints its id, or fails if the host is not running.
first_process() {
  local pid
  for pid in $(ip netns pids "$1" 2>/dev/null); do
    if grep -qsP '^NSpid:\t\d+\t1$' "/proc/$pid/status"; then echo "$pid"; return; fi
  done
  return 1
}

is_running() { first_process "$1" >/dev/null; }

# enter HOST COMMAND...: runs a command in the host's namespaces.
enter() {
  local pid
  pid=$(first_process "$1") || die "$1 is not running"
  nsenter --target "$pid" --net --pid --mount --uts --ipc -- "${@:2}"
}

# halt HOST: cuts its power and removes it. It may be dead or gone already.
halt() {
  local pid
  if pid=$(first_process "$1"); then
    kill -KILL "$pid" 2>/dev/null || true
    await test ! -e "/proc/$pid/root"
  fi
  [[ ! -e /run/netns/$1 ]] || ip netns delete "$1"
}

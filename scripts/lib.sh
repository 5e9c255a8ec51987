# shellcheck shell=bash
# Shared functions of the test and benchmark scripts. Source it from the repository's root.

# The Debian 12 packages that the ns-3 engine needs.
# shellcheck disable=SC2034 # The scripts that source this use it.
ns3_packages=(libns3-dev libgsl-dev libsqlite3-dev libxml2-dev cmake make g++)
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# Cache for tools, shared between clones.
cache_directory=${XDG_CACHE_HOME:-$HOME/.cache}/skyhop

# Runs a command as root, through sudo for any other user.
run_as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

can_run_as_root() {
  run_as_root true 2>/dev/null
}

# Lists and installs the missing Debian packages. On a terminal, apt asks for confirmation.
install_missing_packages() {
  local package missing=()
  for package in $(printf '%s\n' "$@" | sort -u); do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "These packages of Debian 12 are missing: ${missing[*]}" >&2
  if ! command -v apt-get >/dev/null || ! can_run_as_root; then
    echo "Installing them requires apt-get, and root or sudo. Have root run this, then try again:" >&2
    echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
    exit 2
  fi
  echo "Installing them with apt-get, as root." >&2
  local apt_get=(env DEBIAN_FRONTEND=noninteractive apt-get install --no-install-recommends "${missing[@]}")
  run_as_root apt-get update -qq
  if [ -t 0 ]; then run_as_root "${apt_get[@]}" >&2; else run_as_root "${apt_get[@]}" --yes -qq >/dev/null; fi
}

# Builds every program into $target/debug. With the examples the dependencies get the features
# that they have under `cargo test`, so that the steps share one build with ns-3 and one without.
# shellcheck disable=SC2120 # Cargo's options are optional.
build_programs() {
  cargo build --locked --quiet --workspace --lib --bins --examples "$@"
}

# Prints the CPU seconds that a command and its children take. Its output is discarded.
measure_cpu_seconds() {
  local TIMEFORMAT='%3U %3S' times
  { times=$({ time "$@" >/dev/null 2>&3; } 2>&1) || return; } 3>&2
  awk '{ printf "%.3f\n", $1 + $2 }' <<<"$times"
}

# Prints the mean CPU milliseconds of a command over $1 repeats.
measure_cpu_milliseconds() {
  local seconds
  seconds=$(measure_cpu_seconds repeat_command "$@") || return
  awk -v seconds="$seconds" -v repeats="$1" 'BEGIN { printf "%.1f\n", 1000 * seconds / repeats }'
}

repeat_command() {
  local count
  for ((count = 0; count < $1; count++)); do "${@:2}" || return; done
}

# Prints the names of the protocols that $SKYHOP has.
list_protocols() {
  "$SKYHOP" protocols | grep -oE '^[a-z0-9-]+:' | tr -d :
}

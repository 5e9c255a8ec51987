# shellcheck shell=bash
# The shell in which scripts/test.d/docs runs a page. Skyhop's programs are the real ones, on short
# runs. Commands that build or install are checked against the repository instead of being run.
: "${root:?}" "${target:?}"
programs=$target/debug

# Makes the directory $1 look like a built clone, with a home that has an ns-3 tree, and enters it.
enter_clone() {
  export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} HOME=$1/../home
  mkdir -p "$HOME"/ns-3.43/{scratch,src/core,src/wifi/model} "$1"/{scripts,target/release}
  touch "$HOME/ns-3.43"/{VERSION,src/wifi/model/wifi-mpdu.h}
  cd "$1" || return
  ln -s "$root/../shared" ..
  cp -R "$root/examples" .
  ln -s "$root"/{rust-core,ns3-module} .
  ln -s "$root/scripts/install-module" scripts
  ln -s "$programs/libskyhop_ffi.a" target/release
  trap 'echo "in: $BASH_COMMAND" >&2' ERR
}

skyhop() { run_shortened skyhop "$@"; }
lasting() { run_shortened lasting "$@"; }
target/release/skyhop() { skyhop "$@"; }
target/release/lasting() { lasting "$@"; }

# Runs the program $1 with fewer seeds, trials and seconds, once it has accepted the line as written.
run_shortened() {
  local program=$programs/$1 arguments=() short=()
  shift
  echo "+ ${program##*/} $*" >&2
  if [ -n "${expected_output:-}" ]; then
    "$program" "$@"
    return
  fi
  "$program" "$@" --help >/dev/null
  if [[ $* =~ warsaw[_.]|porto_alegre|horizon/traces && ! -d ../shared/data ]]; then
    echo "skipped, ../shared/data is absent: ${program##*/} ${*:1:2}" >&2
    return
  fi
  case "$1 ${2:-}" in
    'init '*) ;;
    'mobility convert') create_inputs "$3" ;;
    *) create_inputs "$@" ;;
  esac
  local seconds=(--set duration=3 --set traffic.start=1 --set traffic.stop=2)
  case "$1 ${2:-}" in
    'run '* | 'replay '*) short=("${seconds[@]}") ;;
    'study '*) short=("${seconds[@]}" --seeds 2) ;;
    'tune '*) short=("${seconds[@]}" --seeds 1 --trials 2 --search-seeds 1) ;;
    'reproduce cnn-msbo')
      short=("${seconds[@]}" --seeds 1 --set=training.{evaluations=120,decisions=50,swarms=5})
      ;;
    'reproduce '* | 'train classifier') short=("${seconds[@]}" --seeds 1) ;;
    'train cnn') short=(--set duration=12 --swarms 5 --decisions 50 --evaluations 120) ;;
  esac
  [[ $* != 'reproduce sd-qgrid'*nodes.0.file* ]] || short+=(--only routes) # each point reads the trace
  ! grep -qs '^script' "${2:-}" || short=(--seeds 2)
  while [ $# -gt 0 ]; do
    case $1 in
      --seeds | --trials | --search-seeds | --swarms | --decisions | --evaluations | --jobs) shift ;;
      --cross-check) arguments+=("$1" 1) && shift ;;
      --slurm | --sbatch=*) ;; # scripts/test.d/slurm has a real one
      *) arguments+=("$1") ;;
    esac
    shift
  done
  "$program" "${arguments[@]}" "${short[@]}"
}

# Creates the input files that the manual assumes the reader has.
create_inputs() {
  local argument file
  for argument; do
    file=${argument#*=}
    [ ! -e "$file" ] || continue
    case $file in
      swarm.toml | big.toml) "$programs/skyhop" init "$file" ;;
      swarm.ns_movements | trace.csv) "$programs/skyhop" mobility convert examples/groups.toml "$file" --flatten ;;
      fcd.xml | survey.plan | friday.toml) cp "$root/tests/docs/$file" . ;;&
      friday.toml) create_inputs buses.csv.gz ;;
      buses.csv.gz) print_bus_trace 2024-02-16 >"$file" ;;
      thursday.csv.gz) print_bus_trace 2024-02-15 >"$file" ;;
      warsaw_*.gz | porto_alegre_*.zip) ln -s ../shared/data/*/"$file" . ;;
    esac
  done
}

# Prints a gzipped trace of twenty buses that cross Warsaw's centre on the day $1.
print_bus_trace() {
  awk -v day="$1" 'BEGIN {
    print "vehicle,time,lon,lat"
    for (minute = 0; minute < 60; minute++)
      for (bus = 0; bus < 20; bus++)
        printf "%d,%s 15:%02d:00,%f,%f\n", bus, day, minute, 20.952 + minute / 700, 52.201 + bus / 520
  }' | gzip
}

cargo() {
  local command=$1 arguments=("${@:2}") selection=() words=() example=
  shift
  while [[ $# -gt 0 && $1 != -- ]]; do
    case $1 in
      -p | --package | --features) selection+=("$1" "$2") && shift ;;
      --path) selection+=(--manifest-path "$2/Cargo.toml") && shift ;;
      --example) example=$2 && shift ;;
      --git) shift ;;
      -*) ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  command cargo "$command" "${arguments[@]:0:${#arguments[@]}-$#}" --help >/dev/null
  (cd "$root" && command cargo tree --locked --depth 0 "${selection[@]}")
  if [ -n "$example" ]; then
    "$programs/examples/$example" "${@:2}"
  elif [ "$command" = run ]; then
    skyhop "${@:2}"
  elif [ "$command" = test ] && [ ${#words[@]} -gt 0 ]; then
    grep -F "${words[0]}" "$target/test-names"
  fi
}

sudo() {
  [ "$1 $2" = 'apt install' ] && dpkg-query --show "${@:3}"
}

scripts/test() { assert_scripts_exist test.d "$@"; }
scripts/bench() { assert_scripts_exist bench.d "$@"; }

assert_scripts_exist() {
  local name
  for name in "${@:2}"; do ls "$root/scripts/$1/$name"; done
}

# Mocks an ns-3 tree's build tool. Runs the examples that the step ns3-module built, also under the
# name of a scratch script that is a copy of one.
./ns3() {
  local words example
  [ "$1" != configure ] || return 0
  read -ra words <<<"$2"
  for example in contrib/skyhop/examples/*.cc; do
    if [[ $example == */${words[0]}.cc ]] || cmp -s "$example" "scratch/${words[0]}.cc"; then
      example=$target/ns3/debian/$(basename "$example" .cc)
      mkdir -p build/scratch
      ln -sf "$example" "build/scratch/ns3.43-${words[0]}-default"
      [[ $example == *minimal ]] || words+=(--duration=12)
      [[ $example != *swarm ]] || words+=(--nodes=12 --side=400 --flows=3)
      [ "$1" = build ] || "$example" "${words[@]:1}"
      return
    fi
  done
  echo "there is no script ${words[0]}" >&2
  return 1
}

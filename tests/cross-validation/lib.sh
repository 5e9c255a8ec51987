# shellcheck shell=bash
# Shared setup of the benchmarks that compare the engines. Source it from the repository's root.

studies=tests/cross-validation/studies

# The studies of whole networks. The one on real traces needs ../shared/data.
networks=("$studies/models.toml")
if [ -d ../shared/data ]; then
  networks+=("$studies/traces.toml")
else
  echo "skipped: traces, ../shared/data is absent" >&2
fi
networks+=("$studies/held-out.toml")

cargo build --quiet --locked --release -p skyhop-cross-validation --features ns3
export tools=${CARGO_TARGET_DIR:-target}/release

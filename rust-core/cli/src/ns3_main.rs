//! The ns-3 engine with Skyhop's own protocols, which `skyhop` starts for each run on it.

fn main() -> std::process::ExitCode {
    skyhop_ns3::main(&skyhop::routing::Registry::standard())
}

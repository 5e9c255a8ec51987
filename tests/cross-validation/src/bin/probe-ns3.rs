//! The ns-3 engine, with the `probe` protocol.

fn main() -> std::process::ExitCode {
    skyhop_ns3::main(&skyhop_cross_validation::build_registry())
}

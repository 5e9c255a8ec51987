//! The command line, with the `probe` protocol.

fn main() -> std::process::ExitCode {
    skyhop::main(&skyhop_cross_validation::build_registry())
}

//! Skyhop's command line, with its own protocols.

fn main() -> std::process::ExitCode {
    skyhop::main(&skyhop::routing::Registry::standard())
}

fn main() -> std::process::ExitCode {
    skyhop::main(&lasting::registry())
}

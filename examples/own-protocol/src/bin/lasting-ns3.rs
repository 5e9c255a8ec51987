fn main() -> std::process::ExitCode {
    skyhop_ns3::main(&lasting::registry())
}

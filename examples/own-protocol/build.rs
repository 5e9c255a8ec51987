//! Adds the directory of ns-3's libraries to the engine's run-time search path.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo does not pass a dependency's linker arguments on to a program.
    if let Ok(argument) = std::env::var("DEP_SKYHOP_NS3_RPATH_ARGUMENT") {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

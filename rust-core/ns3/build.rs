//! Builds the ns-3 module and the scenario runner against an installed ns-3.

#[cfg(not(feature = "engine"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "engine")]
fn main() {
    use std::path::Path;

    let bridge = cxx_build::bridge("src/bridge.rs");
    let bridge_source = bridge.get_files().next().expect("cxx generates a source");
    // Without optimisation the module would be the slow part of a run, whatever Rust's profile.
    let output_directory = cmake::Config::new("cpp")
        .profile("Release")
        .define("BRIDGE", bridge_source)
        // CMake's cache must not keep the ns-3 that an earlier environment selected.
        .configure_arg("-UNS3_*")
        .build();

    println!(
        "cargo::rustc-link-search=native={}",
        output_directory.display()
    );
    // Without whole-archive, the linker would drop the TypeId registrations of the module.
    println!("cargo::rustc-link-lib=static:+whole-archive=skyhop-runner");
    let libraries =
        std::fs::read_to_string(output_directory.join("libraries")).expect("CMake lists them");
    let libraries: Vec<&Path> = libraries.split(';').map(Path::new).collect();
    let library_directory = libraries[0].parent().expect("an absolute path");
    println!(
        "cargo::rustc-link-search=native={}",
        library_directory.display()
    );
    for library in libraries {
        let name = library.file_name().expect("a path to a file");
        println!("cargo::rustc-link-lib=dylib:+verbatim={}", name.display());
        println!("cargo::rerun-if-changed={}", library.display());
    }
    // The loader searches /usr/lib anyway. DT_RPATH, unlike DT_RUNPATH, also applies to the
    // libraries that ns-3's libraries load.
    if !library_directory.starts_with("/usr/lib") {
        println!(
            "cargo::metadata=rpath_argument=-Wl,--disable-new-dtags,-rpath,{}",
            library_directory.display()
        );
    }
    for input in [
        "src/bridge.rs",
        "cpp",
        "module/model",
        "module/helper",
        "module/installed",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=NS3_PREFIX");
    println!("cargo::rerun-if-env-changed=CMAKE_PREFIX_PATH");
}

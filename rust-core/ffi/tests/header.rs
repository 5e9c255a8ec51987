//! The header and the static library, as a C program uses them.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn get_crate_directory() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Builds the static library and returns the path that cargo reports for it.
fn build_archive() -> PathBuf {
    // With the selection of `cargo test --workspace`, cargo reuses that build.
    let messages = assert_success(Command::new(env!("CARGO")).args([
        "build",
        "--offline",
        "--workspace",
        "--lib",
        "--examples",
        "--message-format=json",
    ]));
    let mut paths = messages.lines().flat_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).unwrap();
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].clone()).unwrap_or_default()
    });
    paths
        .find(|path| path.ends_with("libskyhop_ffi.a"))
        .expect("cargo reports libskyhop_ffi.a")
}

fn assert_success(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file(get_crate_directory().join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let bindings = builder
        .with_src(get_crate_directory().join("src/lib.rs"))
        .with_src(get_crate_directory().join("../routing/src/host/encapsulation.rs"))
        .generate()
        .unwrap();
    let changed = bindings.write_to_file(get_crate_directory().join("include/skyhop.h"));
    assert!(
        !changed,
        "include/skyhop.h was stale and has been rewritten"
    );
}

#[test]
fn is_header_rejects_modified_and_truncated_copies() {
    assert!(skyhop_ffi::is_header(skyhop_ffi::HEADER));
    let truncated = &skyhop_ffi::HEADER[..skyhop_ffi::HEADER.len() - 1];
    assert!(!skyhop_ffi::is_header(truncated));
    assert!(!skyhop_ffi::is_header(
        &skyhop_ffi::HEADER.replace("uint8_t", "int16_t")
    ));
}

#[test]
#[ignore = "needs libclang; scripts/test runs it"]
fn bindgen_calls_the_static_library_through_the_header() {
    let temp_directory = tempfile::tempdir().unwrap();
    let (bindings, caller) = (
        temp_directory.path().join("skyhop.rs"),
        temp_directory.path().join("caller"),
    );
    let builder = bindgen::builder().header_contents("skyhop.h", skyhop_ffi::HEADER);
    let builder = builder
        .allowlist_item("[Ss]kyhop.*")
        .prepend_enum_name(false);
    builder
        .generate()
        .unwrap()
        .write_to_file(&bindings)
        .unwrap();
    assert_success(
        Command::new("rustc")
            .env("BINDINGS", &bindings)
            .args(["--edition=2024", "-Cprefer-dynamic", "-Crpath", "-o"])
            .args([&caller, &get_crate_directory().join("tests/caller/main.rs")])
            .arg(format!("-Clink-arg={}", build_archive().display())),
    );
    let expected = "\
        parameter `beacon_intervall`: unknown key; did you mean `beacon_interval`?\n\
        packet 7 to node 1, greedy\n\
        packet 7 delivered after 1 hop\n";
    assert_eq!(assert_success(&mut Command::new(&caller)), expected);

    let misuse_output = Command::new(&caller).arg("misuse").output().unwrap();
    assert_eq!(
        misuse_output.status.code(),
        None,
        "a panic must abort the process"
    );
    assert!(String::from_utf8_lossy(&misuse_output.stderr).contains("node 9 was never added"));
}

#[test]
fn c_example_routes_around_void() {
    let source = get_crate_directory().join("../../examples/c-api/void.c");
    let temp_directory = tempfile::tempdir().unwrap();
    let program = temp_directory.path().join("void");
    assert_success(
        Command::new("cc")
            .args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I"])
            .args([
                get_crate_directory().join("include"),
                source,
                build_archive(),
            ])
            .args(["-lm", "-o"])
            .arg(&program),
    );
    let stdout = assert_success(&mut Command::new(&program));
    let expected = "0 -> 1 perimeter\n1 -> 2 perimeter\n2 -> 3 greedy\n3 -> 4 greedy\n";
    assert!(stdout.starts_with(expected), "{stdout}");
    assert!(stdout.contains("delivered 1 of 1"), "{stdout}");
}

//! `skyhop examples`

use std::fs;

use crate::support::{assert_success, get_repository_path, run_skyhop};

#[test]
fn every_example_is_embedded_in_the_program() {
    let directory = tempfile::tempdir().unwrap();
    let listed = assert_success(run_skyhop(directory.path(), &["examples"]));
    let mut count = 0;
    for entry in fs::read_dir(get_repository_path("examples")).unwrap() {
        let path = entry.unwrap().path();
        if path
            .extension()
            .is_some_and(|extension| extension == "toml")
        {
            let copy = directory.path().join("examples");
            let copy = fs::read(copy.join(path.file_name().unwrap()));
            assert_eq!(copy.ok(), fs::read(&path).ok(), "{}", path.display());
            count += 1;
        }
    }
    assert!(count > 0);
    assert_eq!(listed.lines().count(), count);
}

#[test]
fn an_edited_example_is_kept() {
    let directory = tempfile::tempdir().unwrap();
    let edited_file = directory.path().join("compare.toml");
    fs::write(&edited_file, "mine").unwrap();
    let output = run_skyhop(directory.path(), &["examples", "."]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("kept ./compare.toml"));
    assert!(assert_success(output).contains("groups.toml"));
    assert_eq!(fs::read_to_string(edited_file).unwrap(), "mine");
}

//! A temporary working directory for commands, and the studies that several modules use.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use tempfile::TempDir;

use crate::support::run_skyhop;

pub const SWARM: &str = r#"
duration = 8
nodes = [{ model = "gauss-markov", count = 10, area = [600, 600, 100], speed = 20 }]
traffic.flows = 3

[study]
protocols = ["gpsr"]
variants = [{ label = "carrying", protocol = "gpsr", routing.hold = 2 }]
seeds = 3
vary = { "nodes.0.count" = [6, 10] }
"#;

/// A working directory with the study `s.toml`.
pub struct StudyFixture(TempDir);

pub type Row = BTreeMap<String, String>;

impl StudyFixture {
    pub fn new(study: &str) -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        fixture.write("s.toml", study);
        fixture
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes `script.sh`, whose `body` finds its arguments in variables of their names.
    pub fn write_script(&self, body: &str) {
        let arguments = r#"for argument; do export "${argument#--}"; done"#;
        self.write("script.sh", &format!("#!/bin/sh\n{arguments}\n{body}\n"));
        let executable = fs::Permissions::from_mode(0o755);
        fs::set_permissions(self.path().join("script.sh"), executable).unwrap();
    }

    pub fn run(&self, line: &str) -> Output {
        run_skyhop(self.path(), &line.split(' ').collect::<Vec<_>>())
    }

    pub fn read_rows(&self, name: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(self.path().join(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// Returns the result files of the study in `out`.
    pub fn read_results(&self, out: &str) -> [String; 3] {
        ["runs.csv", "summary.csv", "report.html"].map(|name| self.read(&format!("{out}/{name}")))
    }
}

pub fn parse_number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Creates a study of a script that runs a chain of `nHops` links.
pub fn create_script_study(prologue: &str) -> StudyFixture {
    let fixture =
        StudyFixture::new("[study]\nscript = 'script.sh'\nseeds = 3\nvary.nHops = [1, 2]");
    fixture.write(
        "chain.toml",
        "duration = 4\nnodes = [{ positions = [[0, 0], [200, 0], [400, 0]] }]",
    );
    let program = env!("CARGO_BIN_EXE_skyhop");
    let keys = r#"--set radio.fading=none --set "traffic.pairs=[[0,$nHops]]" --seed "$RngRun""#;
    fixture.write_script(&format!(
        r#"{prologue}; '{program}' run chain.toml --json --details {keys} >"$outcome""#
    ));
    fixture
}

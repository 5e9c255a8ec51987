//! With default options, user data is never overwritten, ignored or executed.

use std::fs;

use crate::study_fixture::{SWARM, StudyFixture, create_script_study};
use crate::support::{assert_rejected, assert_success, create_command, run_skyhop};

#[test]
fn a_command_replaces_its_own_file_and_no_other() {
    let fixture = StudyFixture::new(SWARM);
    for line in [
        "run s.toml --packets",
        "replay s.toml --out",
        "mobility info s.toml --plot",
    ] {
        fixture.write("result.svg", "<svg>A week's work</svg>");
        let line = format!("{line} result.svg");
        assert!(assert_rejected(fixture.run(&line)).contains("this command did not write it"));
        assert_eq!(fixture.read("result.svg"), "<svg>A week's work</svg>");
        fs::remove_file(fixture.path().join("result.svg")).unwrap();
        assert_success(fixture.run(&line));
        let first = fixture.read("result.svg");
        assert_success(fixture.run(&format!("{line} --seed 2")));
        assert_ne!(fixture.read("result.svg"), first);
    }
}

#[test]
fn the_packet_file_is_written_despite_a_closed_pipe() {
    let fixture = StudyFixture::new(SWARM);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = create_command();
    command.args("run s.toml -p gpsr,qgeo --json --packets p.csv".split(' '));
    assert_success(
        command
            .current_dir(fixture.path())
            .stdout(writer)
            .output()
            .unwrap(),
    );
    assert_eq!(
        fixture.read_rows("p.csv").last().unwrap()["protocol"],
        "qgeo"
    );
    assert!(
        assert_success(fixture.run("run s.toml --packets /dev/stdout"))
            .starts_with("protocol,packet,")
    );
}

#[test]
fn a_key_that_no_run_would_read_is_rejected() {
    let fixture = StudyFixture::new(SWARM);
    let no_effect_message = "belongs to `qgeo`, and has no effect on gpsr";
    for (line, message) in [
        ("run s.toml --set routing.qgeo.rate=1", no_effect_message),
        ("replay s.toml --set Routing.QGeo.rate=1", no_effect_message),
        (
            "study s.toml --out out --set routing.qgeo.rate=1",
            no_effect_message,
        ),
        (
            "tune s.toml --out out --set routing.qgeo.rate=1",
            no_effect_message,
        ),
        (
            "study s.toml --out out --set study.vary.routing.qgeo.rate=[0,1]",
            no_effect_message,
        ),
        (
            "study s.toml --out out --set study.variants.0.routing.qgeo.rate=1",
            no_effect_message,
        ),
        (
            "study s.toml --out out --set nodes.0.count=8",
            "`study.vary` sets its values",
        ),
        (
            "study s.toml --out out --set protocol=aodv",
            "set `study.protocols`",
        ),
        (
            "reproduce mp-qgrd --out paper --set routing.sd-qgrid.thtr=all",
            "belongs to `sd-qgrid`",
        ),
    ] {
        let error = assert_rejected(fixture.run(line));
        assert!(error.contains(message), "{line}: {error}");
    }
    assert_success(fixture.run("run s.toml -p gpsr,QGeo --set routing.qgeo.rate=1"));
}

#[test]
fn a_script_whose_libraries_have_changed_is_rejected() {
    let fixture = create_script_study("nHops=$(cat library)");
    fixture.write("library", "1");
    assert_success(fixture.run("study s.toml --out out"));
    assert_success(fixture.run("study s.toml --out out"));
    fixture.write("library", "2");
    assert!(
        assert_rejected(fixture.run("study s.toml --out out"))
            .contains("the script now gives other")
    );
}

#[test]
fn names_are_escaped_in_pages_and_tables() {
    const NAME: &str = "=1+1</script><b id=x>";
    let fixture = StudyFixture::new(&format!(
        "duration = 5\nnodes = [{{ file = 't.csv' }}]\n[study]\nname = '{NAME}'\nseeds = 2\n\
         variants = [{{ label = '{NAME}' }}]\ncases = [{{ label = '{NAME}' }}]"
    ));
    let trace = format!("id,time,x,y\n{NAME},0,0,0\n{NAME},9,0,0\nb,0,99,0\nb,9,99,0\n");
    fixture.write("t.csv", &trace);
    assert_success(fixture.run("study s.toml --out out"));
    assert_success(fixture.run("replay s.toml"));
    for page in [
        "out/report.html",
        "out/plots/delivery_ratio.svg",
        "replay.html",
    ] {
        let page = fixture.read(page);
        assert!(page.contains("b id=x") && !page.contains("<b id=x"));
    }
    let converted = assert_success(run_skyhop(
        fixture.path(),
        &["mobility", "convert", "t.csv"],
    ));
    for table in [
        converted,
        fixture.read("out/runs.csv"),
        fixture.read("out/summary.csv"),
    ] {
        assert_eq!(
            table.matches(NAME).count(),
            table.matches(&format!("'{NAME}")).count()
        );
        assert!(table.contains(NAME));
    }
}

//! What a study's report states about the channel and the routing profile.

use crate::study_fixture::StudyFixture;
use crate::support::assert_success;

const PAIR: &str = r#"
duration = 8
nodes = [{ positions = [[0, 0], [100, 0]] }]
traffic = { pairs = [[0, 1]], start = 2, stop = 6 }

[study]
protocols = ["gpsr"]
seeds = 2
"#;

#[test]
fn reachability_is_drawn_only_without_fading_and_shadowing() {
    let cases = r#"
vary = { "traffic.rate" = [1, 2] }
cases = [
  { label = "constant", radio.fading = "none" },
  { label = "fading", radio.nakagami_m = 3 },
  { label = "shadowing", radio.fading = "none", radio.shadowing = 4 },
]"#;
    let fixture = StudyFixture::new(&format!("{PAIR}{cases}"));
    assert_success(fixture.run("study s.toml --out out"));
    let has_guide = |stem: &str, number: usize| {
        let plot = fixture.read(&format!("out/plots/{stem}-{number}.svg"));
        plot.contains("reachable")
    };
    let delivery_guides = [1, 2, 3].map(|sweep| has_guide("delivery_ratio", sweep));
    assert_eq!(delivery_guides, [true, false, false]);
    let timeline_guides = [1, 3, 5].map(|point| has_guide("timeline", point));
    assert_eq!(timeline_guides, [true, false, false]);
}

#[test]
fn the_report_states_the_profile_of_each_label() {
    let variant =
        r#"variants = [{ label = "plain", protocol = "gpsr", routing.profile = "paper" }]"#;
    for (extra_keys, expected) in [
        ("", "profile is robust."),
        (variant, "profile is paper for plain; robust for gpsr."),
    ] {
        let fixture = StudyFixture::new(&format!("{PAIR}{extra_keys}"));
        assert_success(fixture.run("study s.toml --out out"));
        assert!(fixture.read("out/report.html").contains(expected));
    }
}

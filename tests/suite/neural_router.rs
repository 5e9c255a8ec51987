//! `cnn-msbo`, its training and its paper.

use std::path::Path;
use std::process::Command;

use skyhop::learn::cnn::{Dataset, list_standard_swarms};
use skyhop::routing::Registry;
use skyhop::routing::cnn_msbo::{Network, OUTPUT, SLOTS};
use skyhop::scenario::Scenario;

use crate::study_fixture::{StudyFixture, parse_number};
use crate::support::{
    assert_rejected, assert_success, get_repository_path, list_engines, simulate,
};

/// Node 2 is the greedy relay from 0 to 1, and node 3 leads only to node 2.
const LINE: &str = "
    duration = 12
    nodes = [{ positions = [[0, 0], [440, 0], [220, 0], [100, 0]] }]
    radio.fading = 'none'
    traffic = { pairs = [[0, 1]], start = 5, stop = 10 }
";

const SWARM: &str = "
    duration = 8
    nodes = [{ model = 'gauss-markov', count = 25, area = [700, 700, 100], speed = 20 }]
    radio.fading = 'none'
    traffic = { flows = 30, rate = 1 }
";

#[test]
fn the_model_decides_the_route_on_every_engine() {
    let mut second_slot = Network::GREEDY;
    second_slot.0[OUTPUT.get_range().end - SLOTS + 1] = 1.0;
    let fixture = StudyFixture::new("");
    fixture.write("second.cnn", &second_slot.to_text(""));
    let model = format!("model = {:?}", fixture.path().join("second.cnn"));
    for &engine in list_engines() {
        for (keys, hops) in [("network = false", 2.0), (&model, 3.0)] {
            let text = format!("{LINE}routing.cnn-msbo.{keys}");
            let outcome = simulate(engine, &text, "cnn-msbo", 1);
            assert_eq!(outcome.mean_hops, Some(hops), "{engine}: {keys}");
        }
    }
}

#[test]
fn on_unseen_swarms_the_shipped_weights_pick_the_labelled_hop_more_often_than_greedy() {
    let load = |source| Scenario::load(source, &Registry::standard()).unwrap();
    let scenarios: Vec<_> = list_standard_swarms().into_iter().map(load).collect();
    let data = Dataset::simulate(&scenarios, 50, 100, 77).unwrap();
    let gain = data
        .measure_accuracy(&Network::load_shipped())
        .gain
        .unwrap();
    assert!(gain.interval.unwrap()[0] > 0.0, "{gain:?}");
}

#[test]
fn training_lowers_either_fitness_and_its_recorded_command_repeats_it() {
    for (options, optimisers) in [
        ("--evaluations 600 --decisions 60", "msbo,sbo,ga,gradient"),
        ("--evaluations 60 --fitness network", "ga"),
    ] {
        let fixture = StudyFixture::new(SWARM);
        let options = format!("{options} --optimiser {optimisers} --swarms 5 --population 10");
        assert_success(fixture.run(&format!("train cnn s.toml --out a -j 1 {options}")));
        let rows = fixture.read_rows("a/convergence.csv");
        for name in optimisers.split(',') {
            let optimiser_rows: Vec<_> =
                rows.iter().filter(|row| row["optimiser"] == name).collect();
            let [first, last] = [optimiser_rows[0], optimiser_rows[optimiser_rows.len() - 1]]
                .map(|row| parse_number(row, "training"));
            assert!(last < first, "{name}: from {first} to {last}");
            assert!(fixture.read("a/convergence.svg").contains(name));
        }
        let model = fixture.read("a/ga.cnn");
        let command = model
            .lines()
            .find_map(|line| line.strip_prefix("# skyhop "));
        assert_success(fixture.run(&format!("{} --out b -j 3", command.unwrap())));
        assert_eq!(fixture.read("b/ga.cnn"), model);

        let other = format!("train cnn s.toml --out a {options} --seed 2");
        assert!(assert_rejected(fixture.run(&other)).contains("choose another"));
        assert_eq!(fixture.read("a/ga.cnn"), model);
    }
}

#[test]
fn what_cannot_be_trained_or_loaded_is_rejected() {
    let fixture = StudyFixture::new(LINE);
    fixture.write("cut.cnn", &Network::load_shipped().to_text("")[..900]);
    let run = "run s.toml -p cnn-msbo --set routing.cnn-msbo.model";
    for (line, message) in [
        (&*format!("{run}=cut.cnn"), "cut.cnn: "),
        (&format!("{run}=s.toml"), "s.toml: is not a model"),
        (&format!("{run}=none.cnn"), "none.cnn: cannot be read"),
        (
            "train cnn s.toml --out a --set radio.range=500",
            "too few packets",
        ),
        (
            "train cnn --out a --fitness network --optimiser gradient",
            "no gradient",
        ),
        (
            "train cnn --out a --evaluations 60",
            "must exceed the population",
        ),
        ("train cnn --out a --scouts 70,40", "from 0 to 1"),
        (
            "reproduce cnn-msbo --out a --only speed",
            "no experiment `speed`",
        ),
        (
            "reproduce cnn-msbo --out a --set training.rate=1",
            "the keys are",
        ),
    ] {
        let error = assert_rejected(fixture.run(line));
        assert!(error.contains(message), "{line}: {error}");
    }
}

#[test]
fn the_paper_is_judged_with_dsr_only_where_ns3_is_built() {
    let fixture = StudyFixture::new("");
    let reproduce = "reproduce cnn-msbo --out out --seeds 2 --only drones,dsr,convergence \
        --set duration=4 --set training.swarms=5 --set training.decisions=60 \
        --set training.evaluations=400";
    assert_success(fixture.run(reproduce));
    let claims = fixture.read_rows("out/claims.csv");
    assert!(claims.iter().any(|claim| claim["study"] == "dsr"));
    for claim in claims {
        let run = match claim["study"].as_str() {
            "dsr" => Path::new(concat!(env!("CARGO_BIN_EXE_skyhop"), "-ns3")).exists(),
            study => ["drones", "convergence"].contains(&study),
        };
        assert_eq!(claim["verdict"] != "not run", run, "{claim:?}");
    }
    let runs = fixture.read_rows("out/runs.csv");
    let drones = runs.iter().filter(|run| run["study"] == "drones");
    assert_eq!(drones.count(), 5 * 5 * 2);
    assert!(
        fixture
            .read("out/plots/convergence.svg")
            .contains("gradient")
    );

    // Resuming repeats only the corrupted search.
    let (claims, [corrupted, intact]) = (
        fixture.read("out/claims.csv"),
        ["ga-2", "sbo-2"].map(|name| format!("out/searches/5-60-400/{name}.json")),
    );
    let (before, marked) = (fixture.read(&corrupted), fixture.read(&intact) + "\n");
    fixture.write(&corrupted, &before[..100]);
    fixture.write(&intact, &marked);
    assert_success(fixture.run(reproduce));
    assert_eq!(
        (fixture.read(&corrupted), fixture.read(&intact)),
        (before, marked)
    );
    assert_eq!(fixture.read("out/claims.csv"), claims);
}

#[test]
fn the_static_library_does_not_depend_on_training() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("tree --locked -p skyhop-ffi --all-features -e normal".split(' '));
    let tree = assert_success(cargo.current_dir(get_repository_path("")).output().unwrap());
    assert!(tree.contains("skyhop-routing"));
    assert!(!tree.contains("skyhop-learn"));
}

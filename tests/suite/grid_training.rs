//! Histories and model files, and the commands that make and use them.

use std::fs;
use std::process::Output;
use std::sync::Arc;

use skyhop::routing::grid::{Counts, Tables, Weights};
use skyhop::sim::{Engine, Outcome};
use tempfile::TempDir;

use crate::support::{
    assert_rejected, assert_success, get_repository_path, get_shared_data_path, load_scenario,
    run_skyhop, simulate,
};

/// A bus that drives 2.7 km east along `lat` on `day`, from 08:00 to 08:05.
fn build_trace(day: u32, lat: f64) -> String {
    let row = |minute| {
        format!(
            "7,2024-03-0{day} 08:0{minute}:00,{},{lat}\n",
            21.0 + 0.008 * f64::from(minute)
        )
    };
    "id,time,lon,lat\n".to_owned() + &(0..=5).map(row).collect::<String>()
}

fn create_city_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let scenario = "duration = 200
        protocol = 'sd-qgrid'
        nodes = [{ file = 'today.csv', window = [21.0, 52.0, 21.1, 52.1] }]
        traffic = { flows = 3, roadside = 300, interval = 10 }
        routing = { hold = 60, cell_size = 500 }";
    for (name, text) in [
        ("s.toml", scenario.into()),
        ("today.csv", build_trace(5, 52.01)),
        ("yesterday.csv", build_trace(4, 52.01)),
        ("elsewhere.csv", build_trace(4, 52.05)),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

fn run_line(directory: &TempDir, line: &str) -> Output {
    run_skyhop(directory.path(), &line.split(' ').collect::<Vec<_>>())
}

const TRAIN: &str = "train grid yesterday.csv --cell-size 500 --set window=[21.0,52.0,21.1,52.1]";

#[test]
fn a_saved_model_and_its_history_produce_the_same_run() {
    let directory = create_city_directory();
    let summary = assert_success(run_line(
        &directory,
        &format!("{TRAIN} --out a.grid --map a.svg --table a.csv --to 100,1200"),
    ));
    assert!(summary.contains("6 x 1 cells of 500 m") && summary.contains("those of 07:00-09:00"));
    assert_success(run_line(
        &directory,
        "train grid s.toml --set routing.history=yesterday.csv --out b.grid",
    ));
    let read = |name| fs::read(directory.path().join(name)).unwrap();
    assert_eq!(read("a.grid"), read("b.grid"));
    let text = |name| String::from_utf8(read(name)).unwrap();
    // The bus left each cell eastwards: γ is 0.1 × (3 + 1) that way, and 0.3 back.
    assert!(
        text("a.csv").contains("\n2,0,1,E,1,0.4,") && text("a.csv").contains("\n2,0,1,W,0,0.3")
    );
    assert!(
        ["destination", "Q 100.0", "Q 30.0", "Q 9.0"]
            .iter()
            .all(|label| text("a.svg").contains(label))
    );

    let run = |key| {
        assert_success(run_line(
            &directory,
            &format!("run s.toml --json --set routing.{key}"),
        ))
    };
    let trained = run("history=yesterday.csv");
    assert_eq!(run("sd-qgrid.model=a.grid"), trained);
    assert!(serde_json::from_str::<Outcome>(&trained).unwrap().counters["queries"] > 0.0);
    assert!(
        assert_rejected(run_line(&directory, &format!("{TRAIN} --out a.grid"))).contains("--force")
    );
    assert!(
        assert_rejected(run_line(
            &directory,
            &format!("{TRAIN} --out yesterday.csv --force")
        ))
        .contains("is an input")
    );
}

#[test]
fn an_incompatible_history_or_model_is_rejected() {
    let directory = create_city_directory();
    assert_success(run_line(&directory, &format!("{TRAIN} --out good.grid")));
    assert_success(run_line(
        &directory,
        "train grid yesterday.csv --cell-size 500 --out shifted.grid",
    ));
    assert_success(run_line(
        &directory,
        &format!("{} --out far.grid", TRAIN.replace("yesterday", "elsewhere")),
    ));
    assert_success(run_line(
        &directory,
        &format!("{} --out coarse.grid", TRAIN.replace("500", "900")),
    ));
    let bytes = fs::read(directory.path().join("good.grid")).unwrap();
    fs::write(
        directory.path().join("short.grid"),
        &bytes[..bytes.len() / 2],
    )
    .unwrap();
    fs::write(directory.path().join("copy.csv"), build_trace(5, 52.01)).unwrap();
    for (key, cause) in [
        ("hold=60", "`routing.history` is missing"),
        ("history=none.csv", "none.csv"),
        ("history=elsewhere.csv", "lacks the area in use"),
        ("history=copy.csv", "must not train on itself"),
        ("periods=[7,7]", "different hours"),
        ("sd-qgrid.model=short.grid", "short.grid: is corrupted"),
        ("sd-qgrid.model=today.csv", "is not a grid model"),
        (
            "sd-qgrid.model=shifted.grid",
            "for another grid: its map starts at lon 21, lat 52.01",
        ),
        (
            "sd-qgrid.model=coarse.grid",
            "for another grid: its cells are 900 m",
        ),
        ("sd-qgrid.model=far.grid", "lacks the area in use"),
    ] {
        let message = assert_rejected(run_line(
            &directory,
            &format!("run s.toml --set routing.{key}"),
        ));
        assert!(
            message.contains("s.toml") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_history_that_overlaps_the_run_is_truncated_and_trained_on_once() {
    let directory = create_city_directory();
    let file = directory.path().join("both.csv");
    fs::write(
        &file,
        build_trace(4, 52.01) + build_trace(5, 52.01).split_once('\n').unwrap().1,
    )
    .unwrap();
    let scenario = load_scenario(&format!(
        "duration = 100
         nodes = [{{ file = '{}/today.csv' }}]
         routing.history = '{}'",
        directory.path().display(),
        file.display()
    ));
    let model = scenario.get_grid_model().unwrap();
    assert_eq!(
        model.sum_all_periods().count_crossings(),
        2,
        "one drive over three cells"
    );
    assert!(Arc::ptr_eq(&model, &scenario.get_grid_model().unwrap()));
    assert!(scenario.list_input_files().contains(&file));
}

#[test]
fn each_period_learns_the_traffic_of_its_own_hours() {
    let lines = |start: &str, duration: u32| {
        load_scenario(&format!(
            "duration = {duration}
             nodes = [{{ model = 'bus-lines', count = 40, lines = 4, area = [6000, 4000], speed = [6, 10], off_peak = 1, start = '{start}' }}]
             traffic.flows = 0"
        ))
    };
    let model = lines("00:00", 86_400).get_grid_model().unwrap();
    let grid = model.grid();
    let counts_at = |hour: f64| {
        model
            .find_nearest_trained_period(model.periods().find_period(hour * 3600.0).0)
            .1
    };
    let (morning, evening) = (counts_at(8.0), counts_at(20.0));
    for (start, right, wrong) in [("07:30", morning, evening), ("20:00", evening, morning)] {
        // The cells that another day's buses enter, counted without the trainer.
        let mut entries = vec![0.0; grid.cell_count()];
        for node in lines(start, 3600).world(5).nodes {
            let times = (0..3600)
                .map(f64::from)
                .filter(|&time| node.trajectory.is_present(time));
            let mut cells: Vec<_> = times
                .map(|time| grid.find_cell(node.trajectory.get_position(time)))
                .collect();
            cells.dedup();
            cells
                .into_iter()
                .for_each(|cell| entries[grid.index(cell)] += 1.0);
        }
        let mean = entries.iter().sum::<f64>() / grid.cell_count() as f64;
        let error = |counts: &Counts| -> f64 {
            let density = |cell| f64::from(counts.visits(cell)) / counts.mean_visits();
            grid.cells()
                .map(|cell| (density(cell) - entries[grid.index(cell)] / mean).abs())
                .sum()
        };
        assert!(
            error(right) < error(wrong) / 2.0,
            "{start}: {} and {}",
            error(right),
            error(wrong)
        );
    }
    let [morning, evening] =
        [morning, evening].map(|counts| Tables::directional(counts, &Weights::default()));
    assert!(grid.cells().any(|to| {
        grid.cells().any(|from| {
            morning.get_best_direction(to, from) != evening.get_best_direction(to, from)
        })
    }));
}

#[test]
fn roadside_pairs_are_far_apart_on_the_roads_and_are_drawn_per_seed() {
    let text = fs::read_to_string(get_repository_path("examples/city-buses.toml")).unwrap();
    let ends = |text: &str, seed| -> Vec<_> {
        let world = load_scenario(text).world(seed);
        assert!(world.nodes[300..].iter().all(|node| !node.relay));
        let get_position = |node| world.node(node).trajectory.get_position(0.0);
        world
            .flows
            .iter()
            .map(|flow| [flow.source, flow.destination].map(get_position))
            .collect()
    };
    let pairs = ends(&text, 1);
    for [source, destination] in &pairs {
        assert!((source - destination).length() >= 4000.0);
        assert!(
            source.x % 250.0 == 0.0 || source.y % 250.0 == 0.0,
            "{source} is not on a street"
        );
    }
    assert_ne!(pairs, ends(&text, 2));
    assert_eq!(
        pairs,
        ends(&text.replace("flows = 50", "flows = 60"), 1)[..50]
    );
    let arguments = [
        "run",
        "examples/city-buses.toml",
        "--set",
        "traffic.roadside=9000",
    ];
    assert!(
        assert_rejected(run_skyhop(&get_repository_path(""), &arguments))
            .contains("hardly any two places")
    );
}

#[test]
fn the_reproduction_takes_a_users_traces() {
    let directory = create_city_directory();
    let line = "reproduce sd-qgrid --out paper --seeds 2 --only range --set traffic.flows=3 --set nodes.0.file=today.csv \
        --set routing.history=yesterday.csv --set traffic.roadside=50 --set duration=20";
    assert_success(run_line(&directory, line));
    let read = |name| fs::read_to_string(directory.path().join("paper").join(name)).unwrap();
    assert_eq!(read("runs.csv").lines().count(), 1 + 5 * 4 * 2);
    assert!(read("claims.csv").contains(",10.22,"));
    assert!(read("studies/range/study.toml").contains("inputs/"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn warsaw_runs_on_friday_with_the_nearest_period_of_thursday() {
    let path = |name: &str| get_shared_data_path(&format!("bus/warsaw_2024-02-{name}.csv.gz"));
    let (today, history) = (path("16_pm"), path("15_evening_centre"));
    let text = format!(
        "duration = 60
         nodes = [{{ file = '{}', window = [20.9511, 52.2041, 21.0392, 52.2401], start = '15:30' }}]
         radio = {{ range = 500, fading = 'none' }}
         traffic = {{ flows = 20, roadside = 2000, interval = 10 }}
         routing = {{ hold = 30, history = '{}' }}",
        today.display(),
        history.display()
    );
    let outcome = simulate(Engine::Native, &text, "sd-qgrid", 1);
    let counters = &outcome.counters;
    assert!(outcome.delivered > 0 && counters["beacons_off_grid"] == 0.0);
    assert_eq!(counters["answers_of_other_period"], counters["queries"]);
    // Guessing among a cell's four sides would be right a quarter of the time.
    assert!(counters["right_forecasts"] > 0.5 * counters["forecasts"]);
}

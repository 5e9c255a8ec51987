//! The grid protocols' model and tables.

use proptest::prelude::*;
use proptest::sample::Index;
use skyhop_routing::grid::{
    Cell, Counts, Direction, Grid, Model, Periods, Tables, Trainer, Weights,
};
use skyhop_routing::parts::motion::link_lifetime;
use skyhop_routing::{Environment, Registry, Vec3};

use crate::robustness::make_seeded_config;

const EAST: Direction = Direction::ALL[0];
const NORTH: Direction = Direction::ALL[2];
const HOUR: f64 = 3600.0;

fn make_cell(column: u8, row: u8) -> Cell {
    Cell { column, row }
}

fn make_grid(columns: u8, rows: u8) -> Grid {
    Grid::new([0.0, 0.0], 1000.0, columns, rows).unwrap()
}

fn make_counts(grid: Grid, visits: impl Fn(Cell) -> u32) -> Counts {
    let mut counts = Counts::new(grid);
    grid.cells()
        .for_each(|cell| counts.set(cell, visits(cell), [0; 8]));
    counts
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-6,
        "{actual} is not {expected}"
    );
}

/// Returns a track at 10 m/s through the centres of `cells`.
fn make_track(cells: &[[u8; 2]]) -> Vec<(Vec3, u32)> {
    let centre = |[column, row]: [u8; 2]| (Vec3::new(column.into(), row.into(), 0.0) + 0.5) * 1e3;
    let legs = cells.windows(2).map(|leg| (centre(leg[0]), centre(leg[1])));
    legs.flat_map(|(from, to)| (0..100).map(move |step| from.lerp(to, f64::from(step) / 100.0)))
        .map(|position| (position, 1))
        .collect()
}

/// Three vehicles drive straight through cell (1, 0) at 18:00, and one turns north in it at 20:00.
fn train_crossroads_model() -> Model {
    let periods = Periods::from_hours(&Periods::PAPER_HOURS).unwrap();
    let mut trainer = Trainer::new(make_grid(3, 2), periods, Some([21.0, 52.2]));
    for _ in 0..3 {
        trainer.add_track(18.0 * HOUR, make_track(&[[0, 0], [1, 0], [2, 0]]));
    }
    trainer.add_track(20.0 * HOUR, make_track(&[[0, 0], [1, 0], [1, 1]]));
    trainer.finish().unwrap()
}

#[test]
fn equation_4_weighs_density_and_direction() {
    // The cell of the paper's Tables 6 and 7, among 24 whose mean is 200.
    let outflow = [134, 143, 506, 197, 10, 5, 53, 5];
    let mut counts = make_counts(make_grid(6, 4), |_| 200);
    counts.set(make_cell(0, 0), 314, outflow);
    counts.set(make_cell(1, 0), 100, outflow);
    counts.set(make_cell(2, 0), 186, [0; 8]);
    let tables = Tables::directional(&counts, &Weights::default());
    assert_near(tables.get_discount(make_cell(0, 0), NORTH), 0.519053);
    assert_near(tables.get_discount(make_cell(1, 0), NORTH), 0.3);
    let doubled = Weights {
        discount_scale: 0.2,
        ..Weights::default()
    };
    let tables = Tables::directional(&counts, &doubled);
    assert_near(tables.get_discount(make_cell(1, 0), NORTH), 2.0 * 0.1980532);
    assert_near(tables.get_discount(make_cell(0, 0), NORTH), 0.9);
    assert_near(tables.get_discount(make_cell(2, 0), NORTH), 0.558);
}

#[test]
fn qgrid_discounts_by_the_cell_that_is_entered() {
    let tables = Tables::from_density(&make_counts(make_grid(4, 1), |cell| {
        [3, 1, 4, 8][usize::from(cell.column)]
    }));
    for (column, discount) in [(0, 0.3), (1, 0.6), (2, 0.9)] {
        assert_near(tables.get_discount(make_cell(column, 0), EAST), discount);
    }
    let uniform = Tables::from_density(&make_counts(make_grid(4, 1), |_| 7));
    for (column, value) in [(1, 100.0), (2, 60.0), (3, 36.0)] {
        assert_near(
            uniform.get_value(make_cell(0, 0), make_cell(column, 0)),
            value,
        );
    }
}

#[test]
fn values_fall_by_the_discount_alone_and_never_to_zero() {
    let steep = Weights {
        density_weight: 9.0,
        ..Weights::default()
    };
    let tables = Tables::directional(&make_counts(make_grid(4, 1), |_| 1), &steep);
    for (column, value) in [(1, 100.0), (2, 90.0), (3, 81.0)] {
        assert_near(
            tables.get_value(make_cell(0, 0), make_cell(column, 0)),
            value,
        );
    }
    let empty = Tables::from_density(&Counts::new(make_grid(250, 250)));
    let farthest = empty.get_value(make_cell(0, 0), make_cell(249, 249));
    assert_near(farthest / libm::pow(0.3, 497.0), 100.0);
}

#[test]
fn equation_5_computes_the_link_lifetime() {
    let offset = Vec3::new(300.0, 0.0, 0.0);
    for velocity in [[-20.0, 0.0, 0.0], [0.0, 10.0, 0.0]] {
        assert_near(link_lifetime(offset, velocity.into(), 500.0), 40.0);
    }
}

#[test]
fn training_counts_visits_outflow_and_turns_by_period() {
    let model = train_crossroads_model();
    let counts_at =
        |hour: f64| model.find_nearest_trained_period(model.periods().find_period(hour * HOUR).0);
    let (early, late) = (counts_at(18.0).1, counts_at(20.0).1);
    assert_eq!(
        (early.visits(make_cell(1, 0)), late.visits(make_cell(1, 0))),
        (3, 1)
    );
    assert_eq!(early.outflow(make_cell(1, 0)), [3, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(late.outflow(make_cell(1, 0)), [0, 0, 1, 0, 0, 0, 0, 0]);
    assert_eq!(
        model.get_turn_probability(make_cell(1, 0), EAST, EAST),
        Some(0.75)
    );
    assert_eq!(
        model.get_turn_probability(make_cell(1, 0), NORTH, EAST),
        None
    );
    for (hour, expected) in [
        (15.0, "17:00-19:00"),
        (10.0, "17:00-19:00"),
        (3.0, "19:00-22:00"),
    ] {
        assert_eq!(model.periods().format_label(counts_at(hour).0), expected);
    }
}

#[test]
fn period_with_too_few_crossings_is_not_trained() {
    let mut trainer = Trainer::new(
        make_grid(2, 1),
        Periods::from_hours(&[0.0, 12.0]).unwrap(),
        None,
    );
    let shuttle: Vec<_> = (0..50).map(|leg| [leg % 2, 0]).collect();
    trainer.add_track(12.0 * HOUR - 4800.0, make_track(&shuttle));
    assert_eq!(
        trainer.finish().unwrap().find_nearest_trained_period(1).0,
        0
    );
}

#[test]
fn a_file_of_format_1_opens() {
    let bytes = include_bytes!("crossroads.grid");
    let model = Model::from_bytes(bytes).unwrap();
    assert_eq!(
        (model.grid(), model.map_origin()),
        (&make_grid(3, 2), Some([21.0, 52.2]))
    );
    assert_eq!(
        model.get_turn_probability(make_cell(1, 0), EAST, NORTH),
        Some(0.25)
    );
    assert_eq!(
        Model::from_bytes(&train_crossroads_model().to_bytes()),
        Ok(train_crossroads_model())
    );
    let mut future_version = bytes.to_vec();
    future_version[19] = 2;
    assert!(
        Model::from_bytes(&future_version)
            .unwrap_err()
            .contains("format 2")
    );
}

#[test]
fn a_host_without_a_scenario_loads_the_model_from_its_parameter() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/routers/crossroads.grid");
    let registry = Registry::standard();
    for name in ["sd-qgrid", "qgrid-g", "qgrid-m", "adv-qgrid"] {
        let entry = registry.find(name).unwrap();
        let build = |path| {
            entry.build(
                &entry.parse_settings([("model", path)]).unwrap(),
                &Environment::default(),
            )
        };
        assert!(build(path).is_ok());
        assert!(
            build("")
                .err()
                .unwrap()
                .to_string()
                .contains("needs the parameter `model`")
        );
    }
}

/// Runs equation 2 with α = 0.8, independently of the crate's geometry. Returns `q[x][y][k]`.
fn run_value_iteration(
    [columns, rows]: [i32; 2],
    destination: (i32, i32),
    moves: &[(i32, i32)],
    discount: impl Fn((i32, i32), usize, (i32, i32)) -> f64,
) -> [[[f64; 8]; 7]; 7] {
    let mut q = [[[0.0f64; 8]; 7]; 7];
    for _ in 0..120 {
        for (x, y) in (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y))) {
            for (k, (east, north)) in moves.iter().enumerate() {
                let next = (x + east, y + north);
                if (x, y) == destination
                    || !(0..columns).contains(&next.0)
                    || !(0..rows).contains(&next.1)
                {
                    continue;
                }
                let best = q[next.0 as usize][next.1 as usize]
                    .into_iter()
                    .fold(0.0, f64::max);
                let reward = if next == destination { 100.0 } else { 0.0 };
                let entry = &mut q[x as usize][y as usize][k];
                *entry = 0.2 * *entry
                    + 0.8 * (reward + discount((x, y), k, next).clamp(0.3, 0.9) * best);
            }
        }
    }
    q
}

proptest! {
    #![proptest_config(make_seeded_config(64))]

    #[test]
    fn tables_equal_value_iteration(
        columns in 1..=7u8,
        rows in 1..=7u8,
        numbers in prop::collection::vec((prop_oneof![0..10u32, 1..400u32], prop::array::uniform8(0..30u32)), 49),
    ) {
        let get_counts = |(x, y): (i32, i32)| numbers[(7 * y + x) as usize];
        let to_xy = |cell: Cell| (i32::from(cell.column), i32::from(cell.row));
        let grid = make_grid(columns, rows);
        let mut counts = Counts::new(grid);
        grid.cells().for_each(|cell| counts.set(cell, get_counts(to_xy(cell)).0, get_counts(to_xy(cell)).1));
        let total: u32 = grid.cells().map(|cell| get_counts(to_xy(cell)).0).sum();
        let density = |at| f64::from(get_counts(at).0) * f64::from(columns * rows) / f64::from(total.max(1));
        let share = |at, k: usize| f64::from(get_counts(at).1[k]) / f64::from(get_counts(at).1.iter().sum::<u32>());
        let eight = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];
        let four = [(1, 0), (0, 1), (-1, 0), (0, -1)];
        let (sd, qgrid) = (Tables::directional(&counts, &Weights::default()), Tables::from_density(&counts));
        let shape = [columns.into(), rows.into()];
        for destination in grid.cells() {
            let expected_sd = run_value_iteration(shape, to_xy(destination), &eight, |at, k, _| (3.0 * density(at) + share(at, k)) * 0.1);
            let expected_qgrid = run_value_iteration(shape, to_xy(destination), &four, |_, _, next| 0.6 * density(next));
            for (tables, expected, stride) in [(&sd, expected_sd, 1), (&qgrid, expected_qgrid, 2)] {
                for cell in grid.cells() {
                    let mut actual = [0.0; 8];
                    tables.iter_actions(destination, cell).for_each(|(direction, q)| actual[direction.index() / stride] = q);
                    let expected = expected[usize::from(cell.column)][usize::from(cell.row)];
                    let is_near = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-9 * b);
                    prop_assert!(is_near, "{cell:?} to {destination:?}: {actual:?} is not {expected:?}");
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(make_seeded_config(2000))]

    #[test]
    fn corrupted_file_is_rejected(index in any::<Index>(), change in 1..=255u8) {
        let mut bytes = include_bytes!("crossroads.grid").to_vec();
        let index = index.index(bytes.len());
        prop_assert!(Model::from_bytes(&bytes[..index]).is_err());
        bytes[index] ^= change;
        prop_assert!(Model::from_bytes(&bytes).is_err());
    }

    #[test]
    fn any_body_with_a_valid_checksum_is_rejected_or_usable(
        changes in prop::collection::vec((20..260usize, any::<u8>()), 1..4),
    ) {
        let mut bytes = include_bytes!("crossroads.grid").to_vec();
        bytes.truncate(bytes.len() - 4);
        changes.into_iter().for_each(|(index, byte)| bytes[index] = byte);
        bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
        match Model::from_bytes(&bytes) {
            Ok(model) => {
                let counts = model.find_nearest_trained_period(model.periods().find_period(0.0).0).1;
                let farthest_cell = model.grid().find_cell(Vec3::new(1e9, 1e9, 0.0));
                prop_assert!(Tables::directional(counts, &Weights::default()).get_value(make_cell(0, 0), farthest_cell) > 0.0);
            }
            Err(message) => prop_assert!(message.contains("is corrupted"), "{message}"),
        }
    }
}

proptest! {
    #![proptest_config(make_seeded_config(64))]

    #[test]
    fn track_segments_train_the_same_model_as_per_second_samples(
        start in 0.0..24.0 * HOUR,
        corners in prop::collection::vec((0.0..3000.0, 0.0..2000.0, 1..600u32), 1..12),
    ) {
        let segments = Vec::from_iter(corners.iter().map(|&(x, y, time)| (Vec3::new(x, y, 0.0), time)));
        let seconds = segments.iter().enumerate().flat_map(|(index, &(from, time))| {
            let to = segments.get(index + 1).map_or(from, |next| next.0);
            (0..time).map(move |at| (from.lerp(to, f64::from(at) / f64::from(time)), 1))
        });
        let train = |track: Vec<_>| {
            let periods = Periods::from_hours(&Periods::PAPER_HOURS).unwrap();
            let mut trainer = Trainer::new(make_grid(3, 2), periods, None);
            trainer.add_track(start, track);
            trainer.finish()
        };
        prop_assert!(train(seconds.collect()) == train(segments));
    }
}

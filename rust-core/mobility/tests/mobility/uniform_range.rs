//! The syntax and the draws of `UniformRange`.

use rand::{RngExt, SeedableRng};
use skyhop_mobility::{MovementSpec, Stream, UniformRange};

fn parse_spec(keys: &str) -> MovementSpec {
    toml::from_str(keys).unwrap()
}

#[test]
fn single_number_sets_both_bounds_except_for_lateness() {
    let spec = parse_spec("speed = 5\npause = [1, 2.5]\nlateness = 30");
    let bounds =
        [spec.speed, spec.pause, spec.lateness].map(|range| <[f64; 2]>::from(range.unwrap()));
    assert_eq!(bounds, [[5.0, 5.0], [1.0, 2.5], [0.0, 30.0]]);
    assert_eq!(
        parse_spec("lateness = [30, 30]").lateness,
        Some(UniformRange::from_constant(30.0))
    );
    assert_eq!(parse_spec("").lateness, None);
}

#[test]
fn constant_serialises_as_pair() {
    let json = serde_json::to_string(&UniformRange::from_constant(5.0)).unwrap();
    assert_eq!(json, "[5.0,5.0]");
}

#[test]
fn each_draw_consumes_one_value_even_for_a_constant() {
    let mut stream = Stream::seed_from_u64(1);
    let [_, second]: [f64; 2] = stream.clone().random();
    assert_eq!(UniformRange::from_constant(5.0).draw(&mut stream), 5.0);
    let range = UniformRange {
        low: 2.0,
        high: 6.0,
    };
    assert_eq!(range.draw(&mut stream), 2.0 + 4.0 * second);
}

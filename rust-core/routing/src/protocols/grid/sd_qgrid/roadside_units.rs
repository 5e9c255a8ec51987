//! The positions of the roadside units.

use crate::Vec3;

/// The maximum number of listed units.
const MAX_UNITS: usize = 100_000;

/// Identifies a unit.
pub(super) type UnitId = [i32; 2];

#[derive(Debug)]
enum Layout {
    /// One unit at the centre of each square with this side length.
    Lattice(f64),
    /// Sorted from west to east.
    Listed(Vec<[f64; 2]>),
}

#[derive(Debug)]
pub(super) struct RoadsideUnits {
    layout: Layout,
    range: f64,
}

impl RoadsideUnits {
    /// Creates the units of `list`, or a lattice if it is empty. A `spacing` of 0 selects `range`.
    pub fn new(list: &str, spacing: f64, range: f64) -> Result<Self, String> {
        let layout = if !list.trim().is_empty() {
            Layout::Listed(parse_positions(list)?)
        } else {
            Layout::Lattice(if spacing > 0.0 {
                spacing.max(1.0)
            } else {
                range
            })
        };
        Ok(Self { layout, range })
    }

    /// Returns the nearest unit within range of `position`, ignoring height.
    pub fn find_nearest(&self, position: Vec3) -> Option<UnitId> {
        let distance = |[x, y]: [f64; 2]| (position.truncate() - glam::DVec2::new(x, y)).length();
        let (unit, distance) = match &self.layout {
            Layout::Lattice(spacing) => {
                let square =
                    [position.x, position.y].map(|coordinate| (coordinate / spacing).floor());
                (
                    square.map(|coordinate| coordinate as i32),
                    distance(square.map(|coordinate| (coordinate + 0.5) * spacing)),
                )
            }
            Layout::Listed(positions) => {
                let west_of = |x: f64| positions.partition_point(|entry| entry[0] < x);
                (west_of(position.x - self.range - 1.0)..west_of(position.x + self.range + 1.0))
                    .map(|index| ([index as i32, 0], distance(positions[index])))
                    .min_by(|a, b| a.1.total_cmp(&b.1))?
            }
        };
        (distance <= self.range).then_some(unit)
    }
}

/// Parses `[[x, y], [x, y]]`, as a scenario passes it, or `x,y; x,y`. A height is ignored.
fn parse_positions(list: &str) -> Result<Vec<[f64; 2]>, String> {
    let mut positions = Vec::new();
    for entry in list.split([']', ';']) {
        let tokens = entry.split(|c: char| c.is_whitespace() || "[,".contains(c));
        let number = |token: &str| token.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Option<Vec<f64>> = tokens
            .filter(|token| !token.is_empty())
            .map(number)
            .collect();
        match numbers.as_deref() {
            Some([]) => {}
            Some(&[x, y] | &[x, y, _]) if positions.len() < MAX_UNITS => positions.push([x, y]),
            _ => {
                return Err(format!(
                    "`units` lists up to {MAX_UNITS} positions in metres, such as [[500, 500], [1500, 500]]; check entry {}",
                    positions.len() + 1
                ));
            }
        }
    }
    positions.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Ok(positions)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn finds_the_nearest_unit_in_range() {
        let position = |x, y| Vec3::new(x, y, 0.0);
        for list in ["[[900, 0], [0, 0, 5.5], [300, 0]]", "900,0; 0 0;300, 0;"] {
            let units = RoadsideUnits::new(list, 0.0, 250.0).unwrap();
            assert_eq!(units.find_nearest(position(140.0, 0.0)), Some([0, 0]));
            assert_eq!(units.find_nearest(position(550.0, 0.0)), Some([1, 0]));
            assert_eq!(units.find_nearest(position(600.0, 0.0)), None);
        }
        let sparse = RoadsideUnits::new("", 1000.0, 250.0).unwrap();
        assert_eq!(sparse.find_nearest(position(-400.0, 1600.0)), Some([-1, 1]));
        assert_eq!(sparse.find_nearest(position(0.0, 0.0)), None);
        assert!(
            RoadsideUnits::new("", 0.0, 250.0)
                .unwrap()
                .find_nearest(position(0.0, 0.0))
                .is_some()
        );
        assert!(
            parse_positions("[[1, 2], [3]]")
                .unwrap_err()
                .ends_with("entry 2")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_list_parses_to_finite_positions_or_an_error(list in r"([\[\],; e.-]|[0-9]{1,4}|inf|é){0,12}") {
            match parse_positions(&list) {
                Ok(positions) => prop_assert!(positions.iter().flatten().all(|number| number.is_finite())),
                Err(message) => prop_assert!(message.contains("check entry"), "{message}"),
            }
        }
    }
}

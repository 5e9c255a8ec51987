//! Algorithm 2 of two-hop trajectory-based routing (THTR): scores a relay by its predicted cells.

use super::message::{Query, TopQValues};
use crate::Seconds;
use crate::grid::cells::{Cell, Direction};
use crate::grid::vehicle::PredictedCells;

/// The factor on the weight of the destination's cell.
const ARRIVAL_BONUS: f64 = 100.0;

/// The minimum time difference, also used for the cell that the vehicle is already in.
const MIN_TIME_DIFFERENCE: Seconds = 1.0;

/// A vehicle's OneHopVal and TwoHopVal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct RelayScores {
    pub one_hop: f64,
    pub two_hop: f64,
    /// Whether the vehicle is in or enters the destination's cell, as one of the response's cells.
    pub reaches_destination: bool,
}

impl RelayScores {
    /// Computes the scores of the vehicle with `prediction`, `distance` metres from the
    /// destination.
    #[inline]
    pub fn from_prediction(
        q_values: &TopQValues,
        query: Query,
        prediction: &PredictedCells,
        now: Seconds,
        distance: f64,
    ) -> Self {
        let mut next_cells = prediction.iter_next_cells(now);
        let mut next = || {
            next_cells
                .next()
                .map(|(cell, after)| (cell, after.max(MIN_TIME_DIFFERENCE)))
        };
        // The first two cells of its route that are not the carrier's.
        let first = match prediction.cell {
            cell if cell == query.cell => next(),
            cell => Some((cell, MIN_TIME_DIFFERENCE)),
        };
        let Some((first, first_time)) = first else {
            return Self::default();
        };
        let second = next();

        let mut scores = Self::default();
        let mut update_one_hop = |cell: Cell, q: f64, time: Seconds| {
            let arrives = cell == query.destination;
            let bonus = if arrives { ARRIVAL_BONUS } else { 1.0 };
            scores.reaches_destination |= arrives;
            scores.one_hop = scores.one_hop.max(bonus * q / time);
        };
        let mut two_hop = 0.0;
        for (action, onward) in q_values.first_hop.iter().zip(&q_values.second_hop) {
            let via = query.cell.step(action.direction);
            let onward = onward
                .iter()
                .filter(|action| action.direction != Direction::NONE);
            let mut onward = onward.map(|action| (via.step(action.direction), action.q));
            if via == first {
                update_one_hop(via, action.q, first_time);
                if let Some((second, time)) = second
                    && let Some((_, q)) = onward.find(|&(cell, _)| cell == second)
                {
                    update_one_hop(second, q, time);
                    two_hop =
                        action.q / first_time * q / (time - first_time).max(MIN_TIME_DIFFERENCE);
                }
            } else if let Some((cell, q)) = onward.find(|&(cell, _)| cell == prediction.cell) {
                update_one_hop(cell, q, MIN_TIME_DIFFERENCE);
            }
        }
        let inverse_distance = 1.0 / distance.max(1.0);
        Self {
            one_hop: scores.one_hop * inverse_distance,
            two_hop: if scores.reaches_destination {
                0.0
            } else {
                two_hop * inverse_distance
            },
            reaches_destination: scores.reaches_destination,
        }
    }

    /// Returns the rank of lines 13 to 15 of Algorithm 1, except that vehicles which reach the
    /// destination's cell come first. A higher rank is a better relay.
    #[inline]
    pub fn get_rank(&self) -> (RankCriterion, f64) {
        if self.reaches_destination {
            (RankCriterion::ReachesDestination, self.one_hop)
        } else if self.two_hop > 0.0 {
            (RankCriterion::TwoHop, self.two_hop)
        } else {
            (RankCriterion::OneHop, self.one_hop)
        }
    }
}

/// The score by which a vehicle is ranked.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum RankCriterion {
    OneHop,
    TwoHop,
    ReachesDestination,
}

impl RankCriterion {
    /// Returns the `reason` that the packet trace records.
    pub fn as_reason(self) -> &'static str {
        match self {
            Self::OneHop => "one-hop",
            Self::TwoHop => "two-hop",
            Self::ReachesDestination => "arrives",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::message::Action;
    use super::*;
    use crate::grid::model::Crossing;

    const EAST: Direction = Direction::ALL[0];
    const NORTH: Direction = Direction::ALL[2];

    /// From cell (0, 0), the action east has Q = 60, and the next action east has Q = 100.
    fn compute_scores(column: u8, moves: [(Direction, u16); 2], destination: u8) -> RelayScores {
        let mut q_values = TopQValues::default();
        q_values.first_hop[0] = Action {
            direction: EAST,
            q: 60.0,
        };
        q_values.second_hop[0][0] = Action {
            direction: EAST,
            q: 100.0,
        };
        let cell = |column| Cell { column, row: 0 };
        let query = Query {
            cell: cell(0),
            destination: cell(destination),
        };
        let [first, second] = moves.map(|(direction, after)| Crossing { direction, after });
        let prediction = PredictedCells {
            cell: cell(column),
            route: [first, second, Crossing::default()],
            ..PredictedCells::default()
        };
        RelayScores::from_prediction(&q_values, query, &prediction, 0.0, 2000.0)
    }

    #[track_caller]
    fn assert_rank(scores: RelayScores, criterion: RankCriterion, expected: f64) {
        let (actual, value) = scores.get_rank();
        assert!(
            actual == criterion && (value - expected).abs() < 1e-12,
            "{scores:?}"
        );
    }

    #[test]
    fn a_route_through_two_cells_multiplies_their_weights() {
        let both = compute_scores(0, [(EAST, 20), (EAST, 70)], 9);
        assert!((both.one_hop - 0.0015).abs() < 1e-12);
        assert_rank(both, RankCriterion::TwoHop, 0.003);
        assert_rank(
            compute_scores(0, [(EAST, 20), (NORTH, 70)], 9),
            RankCriterion::OneHop,
            0.0015,
        );
        assert_rank(
            compute_scores(0, [(NORTH, 20), (EAST, 70)], 9),
            RankCriterion::OneHop,
            0.0,
        );
    }

    #[test]
    fn current_cell_has_a_time_difference_of_one_second() {
        let none = (Direction::NONE, 0);
        assert_rank(
            compute_scores(1, [(EAST, 51), none], 9),
            RankCriterion::TwoHop,
            60.0 * 2.0 / 2000.0,
        );
        assert_rank(
            compute_scores(2, [none, none], 9),
            RankCriterion::OneHop,
            100.0 / 2000.0,
        );
    }

    #[test]
    fn a_vehicle_that_reaches_the_destinations_cell_ranks_first() {
        let slow = compute_scores(0, [(EAST, 20), (EAST, 250)], 2);
        assert_rank(
            slow,
            RankCriterion::ReachesDestination,
            100.0 * 100.0 / 250.0 / 2000.0,
        );
        assert!(slow.get_rank() > compute_scores(1, [(EAST, 2), (EAST, 70)], 9).get_rank());
    }
}

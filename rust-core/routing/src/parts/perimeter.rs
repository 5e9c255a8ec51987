//! GPSR's perimeter mode: the right-hand rule on a planar subgraph, in the x–y projection.

use glam::DVec2 as Vec2;

use super::Candidate;
use crate::{NodeId, Vec3, wire_struct};

/// Which links form the graph whose faces are walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planarisation {
    /// Those with no other node in the circle that has the link as its diameter.
    Gabriel,
    /// Those with no other node closer to both ends than they are to each other.
    RelativeNeighbourhood,
    /// All links, though they cross.
    Full,
}

impl Planarisation {
    /// Whether a node at `witness` removes the link from the origin to `end`.
    #[inline]
    pub fn removes_edge(self, end: Vec2, witness: Vec2) -> bool {
        match self {
            // The circle's boundary counts, or both diagonals of a square would stay, and cross.
            Self::Gabriel => {
                witness.dot(witness - end) <= 0.0 && witness != end && witness != Vec2::ZERO
            }
            Self::RelativeNeighbourhood => {
                witness
                    .length_squared()
                    .max((witness - end).length_squared())
                    < end.length_squared()
            }
            Self::Full => false,
        }
    }
}

wire_struct! {
    /// The header state of a packet in perimeter mode.
    pub struct PerimeterState {
        /// Where greedy forwarding failed: the paper's Lp.
        pub entry: Vec3,
        /// Where the packet entered this face, as a fraction of the distance from `entry` to the
        /// destination: Lf.
        pub face_entry: f64,
        /// The first link taken on this face: e0.
        pub first_edge: (NodeId, NodeId),
    }
}

/// The reason that perimeter forwarding failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PerimeterError {
    /// The node has no link in the graph.
    NoEdge,
    /// The packet is about to take its first link on this face again.
    Loop,
}

/// One node's view of the faces around it.
pub struct FaceTraversal<'a> {
    /// The rule for links.
    pub graph: Planarisation,
    /// The node.
    pub id: NodeId,
    /// Where it is.
    pub position: Vec3,
    /// Where the packet is going.
    pub destination: Vec3,
    /// Its neighbours that relay.
    pub neighbours: &'a [Candidate],
}

impl FaceTraversal<'_> {
    /// The minimum advance between crossings, which exceeds the wire format's rounding error.
    const MIN_ADVANCE: f64 = 1e-6;

    /// Enters perimeter mode on the first edge counter-clockwise from the line to the destination.
    ///
    /// # Errors
    /// If there is no link.
    pub fn enter_perimeter_mode(&self) -> Result<(NodeId, PerimeterState), PerimeterError> {
        let next = self.find_next_edge(self.destination)?;
        let state = PerimeterState {
            entry: self.position,
            face_entry: 0.0,
            first_edge: (self.id, next.id),
        };
        Ok((next.id, state))
    }

    /// Continues a traversal from the neighbour at `from`, changing face where an edge crosses the
    /// line from Lp to the destination.
    ///
    /// # Errors
    /// If there is no edge, or the traversal has looped.
    pub fn continue_traversal(
        &self,
        state: &mut PerimeterState,
        from: Vec3,
    ) -> Result<NodeId, PerimeterError> {
        let mut next = self.find_next_edge(from)?;
        if state.first_edge == (self.id, next.id) {
            return Err(PerimeterError::Loop);
        }
        // Each iteration advances `face_entry` to another edge's crossing, so the loop terminates.
        while let Some(crossing) = self.find_crossing(state, next.position) {
            next = self.find_next_edge(next.position)?;
            state.face_entry = crossing;
            state.first_edge = (self.id, next.id);
        }
        Ok(next.id)
    }

    /// The first link counter-clockwise from the ray to `from`; one along that ray comes last.
    fn find_next_edge(&self, from: Vec3) -> Result<&Candidate, PerimeterError> {
        let offset = |position: Vec3| (position - self.position).truncate();
        let ray = offset(from);
        let mut best = None;
        let mut best_rank = (f64::INFINITY, 0);
        for neighbour in self.neighbours {
            let end = offset(neighbour.position);
            let rank = (compute_pseudo_angle(ray, end), neighbour.id);
            // Testing only the links that would win spares most of the planarisation.
            let removes = |other: &Candidate| self.graph.removes_edge(end, offset(other.position));
            if rank < best_rank && !self.neighbours.iter().any(removes) {
                (best, best_rank) = (Some(neighbour), rank);
            }
        }
        best.ok_or(PerimeterError::NoEdge)
    }

    /// Returns where the edge to `end` crosses the line from Lp to the destination, if beyond Lf.
    fn find_crossing(&self, state: &PerimeterState, end: Vec3) -> Option<f64> {
        let line = (self.destination - state.entry).truncate();
        let link = (end - self.position).truncate();
        let start = (self.position - state.entry).truncate();
        let along_line = start.perp_dot(link) / line.perp_dot(link);
        let along_link = start.perp_dot(line) / line.perp_dot(link);
        let is_beyond_entry =
            along_line > state.face_entry + Self::MIN_ADVANCE && along_line <= 1.0;
        (is_beyond_entry && along_link > 0.0 && along_link < 1.0).then_some(along_line)
    }
}

/// A number in (0, 4] that grows with the counter-clockwise angle from `from` to `to`; 5 where
/// there is no angle, as for a node straight above.
#[inline]
fn compute_pseudo_angle(from: Vec2, to: Vec2) -> f64 {
    let (x, y) = (from.dot(to), from.perp_dot(to));
    let size = x.abs() + y.abs();
    if size == 0.0 {
        5.0
    } else if y > 0.0 {
        1.0 - x / size
    } else {
        3.0 + x / size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_candidate(id: NodeId, x: f64, y: f64) -> Candidate {
        Candidate {
            id,
            slot: 0,
            position: Vec3::new(x, y, 0.0),
            remaining: 0.0,
        }
    }

    #[test]
    fn the_two_graphs_differ_in_which_witnesses_count() {
        let end = Vec2::new(200.0, 0.0);
        let (near, far) = (Vec2::new(100.0, 90.0), Vec2::new(100.0, 120.0));
        assert!(Planarisation::Gabriel.removes_edge(end, near));
        assert!(!Planarisation::Gabriel.removes_edge(end, far));
        assert!(Planarisation::RelativeNeighbourhood.removes_edge(end, far));
        assert!(!Planarisation::Full.removes_edge(end, near));
    }

    #[test]
    fn gabriel_graph_removes_only_diagonals_of_square() {
        let (side, diagonal) = (Vec2::new(100.0, 0.0), Vec2::new(100.0, 100.0));
        assert!(Planarisation::Gabriel.removes_edge(diagonal, side));
        assert!(!Planarisation::Gabriel.removes_edge(side, diagonal));
        assert!(!Planarisation::Gabriel.removes_edge(side, side));
    }

    /// The line runs from (0, 0) to (1000, 0). Node 1 has it from the west; the first link
    /// counter-clockwise, to node 2, cuts the line at x = 100.
    fn traverse_at_crossing(face_entry: f64) -> (NodeId, PerimeterState) {
        let neighbours = [
            create_candidate(0, -50.0, 100.0),
            create_candidate(2, 100.0, -100.0),
            create_candidate(3, 250.0, 150.0),
        ];
        let faces = FaceTraversal {
            graph: Planarisation::Gabriel,
            id: 1,
            position: Vec3::new(100.0, 100.0, 0.0),
            destination: Vec3::new(1000.0, 0.0, 0.0),
            neighbours: &neighbours,
        };
        let mut state = PerimeterState {
            entry: Vec3::ZERO,
            face_entry,
            first_edge: (9, 0),
        };
        (
            faces
                .continue_traversal(&mut state, neighbours[0].position)
                .unwrap(),
            state,
        )
    }

    #[test]
    fn crossing_beyond_face_entry_changes_face() {
        let (next, state) = traverse_at_crossing(0.0);
        assert_eq!((next, state.face_entry, state.first_edge), (3, 0.1, (1, 3)));
    }

    #[test]
    fn crossing_before_face_entry_keeps_face() {
        for face_entry in [0.1, 0.5] {
            let (next, state) = traverse_at_crossing(face_entry);
            assert_eq!((next, state.first_edge), (2, (9, 0)));
        }
    }
}

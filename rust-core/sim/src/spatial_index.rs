//! The spatial index: nodes in blocks of 64 neighbours, so that a block's states fit in bit masks
//! and its values in a few vectors.

use std::ops::Range;

use skyhop_routing::{NodeId, Seconds, Vec3};
use skyhop_scenario::NodeSetup;

pub const LANES: usize = skyhop_radio::BLOCK_SIZE;

/// A node's block and lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    block: u16,
    lane: u8,
}

impl Slot {
    #[inline]
    pub fn new(block: usize, lane: usize) -> Self {
        Self {
            block: block as u16,
            lane: lane as u8,
        }
    }

    #[inline]
    pub fn block(self) -> usize {
        self.block.into()
    }

    #[inline]
    pub fn lane(self) -> usize {
        usize::from(self.lane) % LANES
    }

    #[inline]
    pub fn get_bit(self) -> u64 {
        1 << self.lane()
    }
}

/// Iterates over the lanes that are set in `mask`, lowest first.
#[inline]
pub fn iter_lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug)]
pub struct BoundingBox {
    low: Vec3,
    high: Vec3,
}

impl BoundingBox {
    #[inline]
    pub fn from_point(point: Vec3) -> Self {
        Self {
            low: point,
            high: point,
        }
    }

    pub fn get_centre(&self) -> Vec3 {
        (self.low + self.high) / 2.0
    }

    /// Returns whether some point of one box is within `distance` of some point of the other.
    #[inline]
    pub fn is_within(&self, other: &Self, distance: f64) -> bool {
        let gap = |axis: usize| {
            let (below, above) = (
                self.low[axis] - other.high[axis],
                other.low[axis] - self.high[axis],
            );
            let gap = below.max(above).max(0.0);
            gap * gap
        };
        gap(0) + gap(1) + gap(2) <= distance * distance
    }

    fn from_union(boxes: impl Iterator<Item = Self>) -> Option<Self> {
        boxes.reduce(|a, b| Self {
            low: a.low.min(b.low),
            high: a.high.max(b.high),
        })
    }

    /// Returns the box that `node` stays in while it is on during `period`; `None` if it never is.
    fn from_node(node: &NodeSetup, period: &Range<Seconds>) -> Option<Self> {
        let spans = &node.on_intervals[node
            .on_intervals
            .partition_point(|span| span.end < period.start)..];
        let spans = spans.iter().take_while(|span| span.start <= period.end);
        let corners = spans.flat_map(|span| {
            let ends = [span.start.max(period.start), span.end.min(period.end)];
            let waypoints = node.trajectory.waypoints();
            let waypoints =
                &waypoints[waypoints.partition_point(|waypoint| waypoint.time < ends[0])..];
            let waypoints = waypoints
                .iter()
                .take_while(move |waypoint| waypoint.time <= ends[1]);
            waypoints
                .map(|waypoint| waypoint.position)
                .chain(ends.map(|end| node.trajectory.get_position(end)))
        });
        Self::from_union(corners.map(Self::from_point))
    }
}

/// Up to [`LANES`] nodes that are near each other.
pub struct Block {
    /// By lane. Those from `count` on are unused.
    pub members: [NodeId; LANES],
    pub count: usize,
    pub bounds: BoundingBox,
}

/// The blocks of one period.
#[derive(Default)]
pub struct SpatialIndex {
    pub blocks: Vec<Block>,
    slots: Vec<Option<Slot>>,
}

impl SpatialIndex {
    /// Indexes the nodes that are on at some time in `period`.
    pub fn new(nodes: &[NodeSetup], period: Range<Seconds>) -> Self {
        let mut active: Vec<_> = (0..)
            .zip(nodes)
            .filter_map(|(id, node)| Some((id, BoundingBox::from_node(node, &period)?)))
            .collect();
        let mut layout = Self {
            blocks: Vec::new(),
            slots: vec![None; nodes.len()],
        };
        layout.split_into_blocks(&mut active);
        layout
    }

    /// Returns the slot of `node`, if it is on at some time in the period.
    #[inline]
    pub fn find_slot(&self, node: NodeId) -> Option<Slot> {
        self.slots[node as usize]
    }

    /// Returns the slot of a node that is on.
    #[inline]
    pub fn get_slot(&self, node: NodeId) -> Slot {
        self.find_slot(node).expect("a node that is on has a slot")
    }

    /// Iterates over the other blocks that come within `distance` of `block`.
    pub fn iter_neighbours(&self, block: usize, distance: f64) -> impl Iterator<Item = usize> {
        let bounds = self.blocks[block].bounds;
        let near = move |&other: &usize| {
            other != block && self.blocks[other].bounds.is_within(&bounds, distance)
        };
        (0..self.blocks.len()).filter(near)
    }

    /// Iterates over every node with its slot.
    pub fn iter_members(&self) -> impl Iterator<Item = (NodeId, Slot)> {
        (0..)
            .zip(&self.slots)
            .filter_map(|(node, slot)| Some((node, (*slot)?)))
    }

    /// Halves `nodes` along their longest side until they fit a block. Only the last is not full.
    fn split_into_blocks(&mut self, nodes: &mut [(NodeId, BoundingBox)]) {
        let Some(bounds) = BoundingBox::from_union(nodes.iter().map(|node| node.1)) else {
            return;
        };
        if nodes.len() > LANES {
            let axis = (bounds.high - bounds.low).max_position();
            let half = nodes.len().div_ceil(LANES) / 2 * LANES;
            nodes.select_nth_unstable_by(half, |a, b| {
                a.1.low[axis].total_cmp(&b.1.low[axis]).then(a.0.cmp(&b.0))
            });
            let (low, high) = nodes.split_at_mut(half);
            self.split_into_blocks(low);
            return self.split_into_blocks(high);
        }
        nodes.sort_unstable_by_key(|node| node.0);
        let mut members = [0; LANES];
        for (lane, &(node, _)) in nodes.iter().enumerate() {
            members[lane] = node;
            self.slots[node as usize] = Some(Slot::new(self.blocks.len(), lane));
        }
        self.blocks.push(Block {
            members,
            count: nodes.len(),
            bounds,
        });
    }
}

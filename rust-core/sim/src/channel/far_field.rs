//! Far-field interference, summed per block.
//!
//! One such signal can be neither decoded nor sensed, but in a large network their sum makes the medium
//! busy and corrupts frames. Each is evaluated at the block's centre, and the sum is applied to the
//! block's radios when it has changed by about the noise power.

use crate::phy::kernel::Points;
use crate::spatial_index::{LANES, SpatialIndex};

/// The noise, in the engine's units.
const MIN_UPDATE_STEP: i32 = 32;

#[derive(Clone, Copy, Default)]
pub struct FarFieldInterference {
    sum: i32,
    /// The part of every radio's total that represents it.
    applied: i32,
}

impl FarFieldInterference {
    /// Adds `power`, which may be negative. Returns the change, if it must be applied now.
    #[inline]
    pub fn add(&mut self, power: i32) -> Option<i32> {
        self.sum += power;
        let change = self.sum - self.applied;
        (change.abs() > MIN_UPDATE_STEP + self.applied / 16).then(|| {
            self.applied = self.sum;
            change
        })
    }

    /// Resets the sum, and returns the change that removes it from the radios' totals.
    pub fn clear(&mut self) -> i32 {
        -std::mem::take(self).applied
    }
}

/// The blocks that signals from one block may reach.
pub struct InterferedBlocks {
    /// Those in the near field come first.
    pub blocks: Vec<u32>,
    pub near_field_count: usize,
    /// Their centres, [`LANES`] at a time.
    pub centres: Vec<Points>,
}

impl InterferedBlocks {
    pub fn new(layout: &SpatialIndex, own: usize, close_reach: f64, reach: f64) -> Self {
        let bounds = layout.blocks[own].bounds;
        let is_close = |&block: &usize| layout.blocks[block].bounds.is_within(&bounds, close_reach);
        let (mut blocks, distant): (Vec<_>, Vec<_>) = layout
            .iter_neighbours(own, reach.max(close_reach))
            .partition(is_close);
        let close = blocks.len();
        blocks.extend(distant);
        let centres = blocks.chunks(LANES).map(|blocks| {
            let mut points = Points {
                count: blocks.len(),
                ..Points::default()
            };
            for (lane, &block) in blocks.iter().enumerate() {
                let offset = layout.blocks[block].bounds.get_centre() - bounds.get_centre();
                (0..3).for_each(|axis| points.position[axis].0[lane] = offset[axis] as f32);
            }
            points
        });
        Self {
            centres: centres.collect(),
            blocks: blocks.iter().map(|&block| block as u32).collect(),
            near_field_count: close,
        }
    }
}

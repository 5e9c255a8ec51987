//! One frame on the air.

use super::kernel::Row;
use crate::spatial_index::SpatialIndex;
use crate::time::Tick;

/// The kind of payload, which determines its rate.
#[derive(Clone, Copy, Debug, Default)]
pub enum Payload {
    #[default]
    Frame,
    Ack,
}

/// A signal's received powers in one block.
#[derive(Clone, Default)]
pub struct BlockRxPowers {
    pub powers: Row<i32>,
    pub block: usize,
    /// The radios that are locked on to it.
    pub locked: u64,
}

#[derive(Default)]
pub struct Signal {
    pub start: Tick,
    pub payload: Payload,
    /// Only the first `blocks` are in use; the rest are kept to avoid allocations.
    pub rx_powers: Vec<BlockRxPowers>,
    pub block_count: usize,
    /// The distant blocks that it reaches, with its power at their centres.
    pub far_field_powers: Vec<(u32, i32)>,
}

impl Signal {
    #[inline]
    pub fn add_block(&mut self, block: usize) -> &mut BlockRxPowers {
        if self.block_count == self.rx_powers.len() {
            self.rx_powers.push(BlockRxPowers::default());
        }
        let footprint = &mut self.rx_powers[self.block_count];
        self.block_count += 1;
        footprint.block = block;
        footprint
    }

    #[inline]
    pub fn get_block(&mut self, block: usize) -> &mut BlockRxPowers {
        self.find_block(block)
            .expect("a locked radio lies in a block that its signal reaches")
    }

    pub fn apply_index(&mut self, old: &SpatialIndex, new: &SpatialIndex) {
        let mut footprints = std::mem::take(&mut self.rx_powers);
        footprints.truncate(std::mem::take(&mut self.block_count));
        for from in footprints {
            let block = &old.blocks[from.block];
            for (lane, &node) in block.members[..block.count].iter().enumerate() {
                let Some(slot) = new.find_slot(node) else {
                    continue;
                };
                if self.find_block(slot.block()).is_none() {
                    self.add_block(slot.block());
                }
                let to = self.get_block(slot.block());
                to.powers.0[slot.lane()] = from.powers.0[lane];
                to.locked |= (from.locked >> lane & 1) << slot.lane();
            }
        }
    }

    #[inline]
    fn find_block(&mut self, block: usize) -> Option<&mut BlockRxPowers> {
        self.rx_powers[..self.block_count]
            .iter_mut()
            .find(|footprint| footprint.block == block)
    }
}

//! The channel: the signals in progress, and their power at every receiver.

mod fading;
mod far_field;

use fearless_simd::Level;
use skyhop_mobility::Leg;
use skyhop_radio::{LogDistance, Propagation, phy};
use skyhop_routing::random::{Stream, create_stream};
use skyhop_routing::{NodeId, Seconds, Vec3};
use skyhop_scenario::{Radio, World};

use self::fading::Fading;
use self::far_field::{FarFieldInterference, InterferedBlocks};
use crate::phy::kernel::{Emitter, Kernel, PowerChange, Row, Scratch};
use crate::phy::levels::Thresholds;
use crate::phy::receivers::{Decoder, Receivers};
use crate::phy::signal::{BlockRxPowers, Payload, Signal};
use crate::spatial_index::{BoundingBox, LANES, Slot, SpatialIndex, iter_lanes};
use crate::time::{Tick, to_seconds};

/// How far below the sensitivity a fading signal still counts as far-field interference, in dB.
const FADING_MARGIN: f64 = 4.0;
static NO_POWERS: Row<i32> = Row([0; LANES]);

/// The result of a frame at a block's radios, as masks.
pub struct RxResult<'a> {
    /// The frame's power at each radio.
    pub powers: &'a Row<i32>,
    /// The radios that decoded its PHY header, and so received its payload.
    pub header_decoded: u64,
    /// The radios that decoded its payload too.
    pub payload_decoded: u64,
    /// The radios that sense the medium busy afterwards.
    pub busy: u64,
}

#[derive(Clone, Copy)]
struct Transmitter {
    range_squared: f32,
    /// Blocks beyond this distance are in its far field.
    near_field_radius: f64,
    signal: usize,
}

pub struct Channel {
    kernel: Kernel,
    scratch: Scratch,
    fading: Fading,
    decoder: Decoder,
    random: Stream,
    /// Beyond this distance every signal is ignored.
    interference_radius: f64,
    transmitters: Vec<Transmitter>,
    signals: Vec<Signal>,
    free_signals: Vec<usize>,
    period_start: Seconds,
    // By block.
    blocks: Vec<Receivers>,
    far_fields: Vec<FarFieldInterference>,
    interfered_blocks: Vec<InterferedBlocks>,
}

impl Channel {
    pub fn new(radio: &Radio, world: &World) -> Self {
        let mut random = create_stream(world.seed(), "fading", 0);
        let budget = radio.get_link_budget();
        let get_radius =
            |power, level| budget.compute_range_at_power(power, level - 3.0 * radio.shadowing);
        let transmitters = world.nodes.iter().map(|node| {
            let range = budget.compute_detection_range(node.tx_power);
            let close_reach = get_radius(node.tx_power, radio.cutoff);
            Transmitter {
                range_squared: (range * range) as f32,
                near_field_radius: close_reach,
                signal: 0,
            }
        });
        let strongest = world
            .nodes
            .iter()
            .map(|node| node.tx_power)
            .fold(f64::MIN, f64::max);
        let margin = radio.get_nakagami_m().map_or(0.0, |_| FADING_MARGIN);
        Self {
            kernel: Kernel {
                instructions: Level::new(),
                levels: Thresholds::new(),
                log_distance: LogDistance::new(radio.path_loss_exponent),
                custom_propagation: None,
            },
            scratch: Scratch::default(),
            fading: Fading::new(radio, &mut random),
            decoder: Decoder::new(radio.get_rate(), create_stream(world.seed(), "errors", 0)),
            random,
            interference_radius: get_radius(strongest, phy::SENSITIVITY_DBM - margin),
            transmitters: transmitters.collect(),
            signals: Vec::new(),
            free_signals: Vec::new(),
            period_start: 0.0,
            blocks: Vec::new(),
            far_fields: Vec::new(),
            interfered_blocks: Vec::new(),
        }
    }

    pub fn set_propagation(&mut self, propagation: Box<dyn Propagation>) {
        self.kernel.custom_propagation = Some(propagation);
    }

    /// Returns the radios of `block` that sense the medium busy.
    pub fn get_busy_mask(&self, block: usize) -> u64 {
        self.blocks[block].get_busy_mask()
    }

    /// Returns whether the radio at `slot` is receiving what `sender` is sending.
    #[inline]
    pub fn is_locked_on(&self, slot: Slot, sender: NodeId) -> bool {
        let radios = &self.blocks[slot.block()];
        let source = radios.lanes.source.0[slot.lane()] as usize;
        radios.locked & slot.get_bit() != 0 && source == self.transmitters[sender as usize].signal
    }

    pub fn switch_on(&mut self, slot: Slot) {
        self.blocks[slot.block()].on |= slot.get_bit();
    }

    pub fn switch_off(&mut self, slot: Slot) {
        let radios = &mut self.blocks[slot.block()];
        radios.abort_reception(slot.block(), slot.lane(), &mut self.signals);
        radios.on &= !slot.get_bit();
    }

    /// Sets the motion of the radio at `slot` to `leg`.
    pub fn set_motion(&mut self, slot: Slot, leg: &Leg) {
        let radios = &mut self.blocks[slot.block()];
        let position = leg.get_position(self.period_start) - radios.centre;
        for axis in 0..3 {
            radios.lanes.position[axis].0[slot.lane()] = position[axis] as f32;
            radios.lanes.velocity[axis].0[slot.lane()] = leg.velocity[axis] as f32;
        }
    }

    /// Starts a signal, and calls `sense` with each affected block and its busy radios.
    #[inline]
    pub fn begin_signal(
        &mut self,
        layout: &SpatialIndex,
        now: Tick,
        (sender, position): (NodeId, Vec3),
        payload: Payload,
        mut sense: impl FnMut(usize, u64),
    ) {
        let slot = layout.get_slot(sender);
        let own = slot.block();
        self.blocks[own].abort_reception(own, slot.lane(), &mut self.signals);
        self.blocks[own].sending |= slot.get_bit();
        let id = self.free_signals.pop().unwrap_or_else(|| {
            self.signals.push(Signal::default());
            self.signals.len() - 1
        });
        (self.signals[id].start, self.signals[id].payload) = (now, payload);
        self.transmitters[sender as usize].signal = id;
        let transmitter = self.transmitters[sender as usize];
        sense(
            own,
            self.add_signal_to_block(now, own, position, &transmitter),
        );

        for row in 0..self.interfered_blocks[own].centres.len() {
            let (reachable, first) = (&self.interfered_blocks[own], row * LANES);
            let from = Emitter {
                origin: self.blocks[own].centre.into(),
                position: compute_offset(position, self.blocks[own].centre),
                time: 0.0,
                range_squared: transmitter.range_squared,
                gains: self.fading.draw_gains(&mut self.random),
            };
            let mut powers = Row::default();
            let mut distant = self.kernel.sample_points(
                &reachable.centres[row],
                &from,
                &mut powers,
                &mut self.scratch,
            );
            let mut close = 0;
            for (lane, &block) in reachable.blocks[..reachable.near_field_count]
                .iter()
                .skip(first)
                .take(LANES)
                .enumerate()
            {
                let bounds = &layout.blocks[block as usize].bounds;
                close |= u64::from(bounds.is_within(
                    &BoundingBox::from_point(position),
                    transmitter.near_field_radius,
                )) << lane;
            }
            distant &= !close;
            for lane in iter_lanes(close) {
                let block = self.interfered_blocks[own].blocks[first + lane] as usize;
                sense(
                    block,
                    self.add_signal_to_block(now, block, position, &transmitter),
                );
            }
            for lane in iter_lanes(distant) {
                let block = self.interfered_blocks[own].blocks[first + lane];
                self.signals[id]
                    .far_field_powers
                    .push((block, powers.0[lane]));
                if let Some(change) = self.far_fields[block as usize].add(powers.0[lane]) {
                    sense(
                        block as usize,
                        self.shift_power(now, block as usize, change),
                    );
                }
            }
        }
    }

    /// Ends the signal of `sender`, and calls `on_result` with each affected block.
    #[inline]
    pub fn end_signal(
        &mut self,
        layout: &SpatialIndex,
        now: Tick,
        sender: NodeId,
        mut on_result: impl FnMut(usize, RxResult<'_>),
    ) {
        let slot = layout.get_slot(sender);
        self.blocks[slot.block()].sending &= !slot.get_bit();
        let id = self.transmitters[sender as usize].signal;
        for index in 0..self.signals[id].block_count {
            let signal = &self.signals[id];
            let BlockRxPowers {
                ref powers,
                block,
                locked,
            } = signal.rx_powers[index];
            let radios = &mut self.blocks[block];
            let effect = self.kernel.remove_signal(&mut radios.lanes, powers);
            let (header, whole) = self.decoder.end_reception(radios, locked, signal, now);
            let busy = self.apply_effect(now, block, &effect);
            on_result(
                block,
                RxResult {
                    powers: &self.signals[id].rx_powers[index].powers,
                    header_decoded: header,
                    payload_decoded: whole,
                    busy,
                },
            );
        }
        while let Some((block, power)) = self.signals[id].far_field_powers.pop() {
            if let Some(change) = self.far_fields[block as usize].add(-power) {
                let busy = self.shift_power(now, block as usize, change);
                on_result(
                    block as usize,
                    RxResult {
                        powers: &NO_POWERS,
                        header_decoded: 0,
                        payload_decoded: 0,
                        busy,
                    },
                );
            }
        }
        self.signals[id].block_count = 0;
        self.free_signals.push(id);
    }

    /// Clears the far-field interference, which belongs to the blocks of one spatial index.
    pub fn clear_far_fields(&mut self, now: Tick, mut sense: impl FnMut(usize, u64)) {
        self.signals
            .iter_mut()
            .for_each(|signal| signal.far_field_powers.clear());
        for block in 0..self.far_fields.len() {
            let change = self.far_fields[block].clear();
            sense(block, self.shift_power(now, block, change));
        }
    }

    /// Moves every radio and signal to a new spatial index. The far field must be cleared before,
    /// and the motion of each radio set again afterwards.
    pub fn apply_index(&mut self, old: &SpatialIndex, new: &SpatialIndex, now: Seconds) {
        let mut blocks = vec![Receivers::default(); new.blocks.len()];
        for (radios, block) in blocks.iter_mut().zip(&new.blocks) {
            (radios.centre, radios.lanes.count) = (block.bounds.get_centre(), block.count);
        }
        for (node, from) in old.iter_members() {
            if let Some(to) = new.find_slot(node) {
                blocks[to.block()].copy_radio(to, &mut self.blocks[from.block()], from);
            }
        }
        let on_air = self
            .signals
            .iter_mut()
            .filter(|signal| signal.block_count > 0);
        on_air.for_each(|signal| signal.apply_index(old, new));
        let close_reach = self
            .transmitters
            .iter()
            .map(|t| t.near_field_radius)
            .fold(0.0, f64::max);
        let find_reachable =
            |block| InterferedBlocks::new(new, block, close_reach, self.interference_radius);
        self.interfered_blocks = (0..blocks.len()).map(find_reachable).collect();
        self.far_fields = vec![FarFieldInterference::default(); blocks.len()];
        (self.blocks, self.period_start) = (blocks, now);
    }

    /// Adds the new signal of `transmitter` at each radio of `block`, and returns the busy ones.
    #[inline]
    fn add_signal_to_block(
        &mut self,
        now: Tick,
        block: usize,
        position: Vec3,
        transmitter: &Transmitter,
    ) -> u64 {
        let (radios, id) = (&mut self.blocks[block], transmitter.signal);
        let from = Emitter {
            origin: radios.centre.into(),
            position: compute_offset(position, radios.centre),
            time: (to_seconds(now) - self.period_start) as f32,
            range_squared: transmitter.range_squared,
            gains: self.fading.draw_gains(&mut self.random),
        };
        let index = self.signals[id].block_count;
        let effect = self.kernel.add_signal(
            &mut radios.lanes,
            &from,
            &mut self.signals[id].add_block(block).powers,
            &mut self.scratch,
        );
        self.apply_effect(now, block, &effect);

        let (radios, signal) = (&mut self.blocks[block], &mut self.signals[id]);
        let locking = effect.detectable & radios.on & !(radios.locked | radios.sending);
        let footprint = &mut signal.rx_powers[index];
        footprint.locked = locking;
        if locking != 0 {
            radios.locked |= locking;
            let safe = self.decoder.get_safe_sinr(signal.payload);
            let at_risk =
                self.kernel
                    .lock_receivers(&mut radios.lanes, locking, id, &footprint.powers, safe);
            if at_risk != 0 {
                self.decoder
                    .update_interference(radios, block, at_risk, &mut self.signals, now);
            }
        }
        radios.get_busy_mask()
    }

    /// Changes the power at all radios of `block` equally, and returns the busy ones.
    fn shift_power(&mut self, now: Tick, block: usize, change: i32) -> u64 {
        let effect = self
            .kernel
            .remove_signal(&mut self.blocks[block].lanes, &Row([-change; LANES]));
        self.apply_effect(now, block, &effect)
    }

    /// Returns the busy radios.
    #[inline]
    fn apply_effect(&mut self, now: Tick, block: usize, effect: &PowerChange) -> u64 {
        let radios = &mut self.blocks[block];
        radios.sensed = effect.sensed;
        let disturbed = effect.threshold_crossed & radios.locked;
        if disturbed != 0 {
            self.decoder
                .update_interference(radios, block, disturbed, &mut self.signals, now);
        }
        radios.get_busy_mask()
    }
}

#[inline]
fn compute_offset(position: Vec3, from: Vec3) -> [f32; 3] {
    [
        (position.x - from.x) as f32,
        (position.y - from.y) as f32,
        (position.z - from.z) as f32,
    ]
}

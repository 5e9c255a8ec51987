//! Neighbour discovery: sends beacons and maintains the neighbour table.

use super::etx::Channel;
use super::fading::FadingDetector;
use super::link_failure::LinkState;
use super::parameters::Parameters;
use super::position_filter::PositionFilter;
use crate::parts::{Beacon, BeaconScheduler, Neighbours};
use crate::{Context, Fix, NodeId, Seconds};

/// The lower bound of the mean beacon interval.
const MIN_BEACON_INTERVAL: Seconds = 0.1;
/// A node stops relaying this long before its planned departure from the network.
const DEPARTURE_LEAD_TIME: Seconds = 2.0;
/// Set in Horizon's beacon extension byte if the sender has observed fading. The other bits hold
/// its `plan_error`.
const FADING_FLAG: u8 = 0x80;
/// The time constant with which `plan_error` converges to the node's own plan error.
const PLAN_ERROR_TIME_CONSTANT: Seconds = 20.0;
/// The weight of a received beacon's value in `plan_error`.
const PLAN_ERROR_GOSSIP_WEIGHT: f64 = 0.1;

pub(super) struct NeighbourDiscovery {
    pub neighbours: Neighbours<LinkState>,
    pub position_filter: PositionFilter,
    /// Whether the node is about to leave the network.
    pub is_leaving: bool,
    /// The nodes' mean deviation from their plans, as a fraction of `plan_tolerance`, with each
    /// capped at 1. Estimated by gossip: a node starts with its own and averages in its
    /// neighbours'.
    pub plan_error: f64,
    pub beacons_sent: u32,
    /// The neighbour table's length, summed over the beacons sent.
    pub table_length_sum: usize,
    beacons: BeaconScheduler,
    /// The position and velocity in the last beacon.
    advertised_state: Option<Fix>,
    fading_detector: FadingDetector,
}

impl NeighbourDiscovery {
    pub fn new(parameters: &Parameters) -> Self {
        Self {
            neighbours: Neighbours::default(),
            position_filter: PositionFilter::default(),
            is_leaving: false,
            plan_error: 0.0,
            beacons_sent: 0,
            table_length_sum: 0,
            beacons: BeaconScheduler::new(&parameters.beacons),
            advertised_state: None,
            fading_detector: FadingDetector::new(),
        }
    }

    pub fn start(&mut self, context: &mut Context<'_>, parameters: &Parameters) {
        let fix = self.position_filter.update(context, parameters.smoothing);
        let interval = compute_beacon_interval(context, parameters, &fix);
        self.plan_error = compute_own_plan_error(context, parameters, &fix);
        self.beacons.start(context, interval);
    }

    #[inline]
    pub fn get_channel(&self, now: Seconds) -> Channel {
        self.fading_detector.get_channel(now)
    }

    /// Sends a beacon if `token` is that of the beacon timer.
    pub fn handle_timer(&mut self, context: &mut Context<'_>, parameters: &Parameters, token: u32) {
        if !self.beacons.take_expiry(token) {
            return;
        }
        let fix = self.position_filter.update(context, parameters.smoothing);
        self.neighbours.expire(fix.time);
        let is_planned = |time| context.planned(context.id(), time).is_some();
        self.is_leaving = !is_planned(fix.time + DEPARTURE_LEAD_TIME) && is_planned(fix.time);
        let elapsed = fix.time - self.advertised_state.unwrap_or(fix).time;
        self.plan_error += (compute_own_plan_error(context, parameters, &fix) - self.plan_error)
            * (elapsed / PLAN_ERROR_TIME_CONSTANT).min(1.0);
        let fading_flag =
            u8::from(self.fading_detector.has_observed_fading(fix.time)) * FADING_FLAG;
        let beacon = Beacon {
            sequence: 0,
            relays: context.relays() && !self.is_leaving,
            is_response: self.beacons.is_response_pending(),
            position: fix.position,
            velocity: Some(fix.velocity),
            extension: &[fading_flag | (self.plan_error * f64::from(!FADING_FLAG) + 0.5) as u8],
        };
        context.broadcast(|bytes| beacon.write(bytes));
        self.advertised_state = Some(fix);
        let interval = compute_beacon_interval(context, parameters, &fix);
        self.beacons.schedule_next(context, interval);
        self.beacons_sent += 1;
        self.table_length_sum += self.neighbours.len();
    }

    /// Sends the next beacon early if the position extrapolated from the last one has drifted.
    pub fn check_position_drift(&mut self, context: &mut Context<'_>, parameters: &Parameters) {
        let fix = self.position_filter.update(context, parameters.smoothing);
        let drift = |advertised: Fix| (advertised.extrapolate(fix.time) - fix.position).length();
        if self.advertised_state.map_or(0.0, drift)
            > parameters.beacon_drift * context.environment().range
        {
            self.beacons.schedule_response(context);
        }
    }

    #[inline]
    pub fn handle_beacon(
        &mut self,
        context: &Context<'_>,
        parameters: &Parameters,
        from: NodeId,
        message: &[u8],
    ) {
        let Some(mut beacon) = Beacon::parse(message) else {
            return;
        };
        let &[status] = std::mem::take(&mut beacon.extension) else {
            return;
        };
        let sender_observed_fading = status & FADING_FLAG != 0;
        let sender_plan_error = f64::from(status & !FADING_FLAG) * (1.0 / f64::from(!FADING_FLAG));
        self.plan_error += (sender_plan_error - self.plan_error) * PLAN_ERROR_GOSSIP_WEIGHT;
        let now = context.now();
        let squared_distance =
            (beacon.position - self.position_filter.estimate.extrapolate(now)).length_squared();
        self.fading_detector.update_from_beacon(
            now,
            context.environment(),
            squared_distance,
            sender_observed_fading,
        );
        let (neighbour, _) =
            self.neighbours
                .hear(from, &beacon, now, parameters.get_neighbour_timeout());
        neighbour.link.update_from_beacon();
    }

    /// Returns the squared predicted distance to `neighbour`; infinite if it is not in the table.
    pub fn get_squared_distance(&self, now: Seconds, neighbour: NodeId) -> f64 {
        self.neighbours
            .find(neighbour)
            .map_or(f64::INFINITY, |entry| {
                (entry.fix.extrapolate(now) - self.position_filter.estimate.extrapolate(now))
                    .length_squared()
            })
    }
}

/// Returns the mean beacon interval for a node with the velocity of `fix`.
fn compute_beacon_interval(context: &Context<'_>, parameters: &Parameters, fix: &Fix) -> Seconds {
    let beacon_distance = parameters.beacon_stride * context.environment().range;
    let interval = (beacon_distance / fix.velocity.length()).max(MIN_BEACON_INTERVAL);
    interval.min(parameters.beacons.beacon_interval)
}

fn compute_own_plan_error(context: &Context<'_>, parameters: &Parameters, fix: &Fix) -> f64 {
    let tolerance = parameters.plan_tolerance * context.environment().range;
    let planned = context.planned(context.id(), fix.time);
    planned.map_or(1.0, |planned| {
        ((planned - fix.position).length() / tolerance).min(1.0)
    })
}

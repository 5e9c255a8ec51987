//! CNN-MSBO: a convolutional network chooses the next hop among the closer neighbours.
//!
//! Only inference is here; `skyhop train cnn` trains the weights.

mod file;
mod network;

use std::path::Path;
use std::sync::Arc;

pub use file::compute_checksum;
pub use network::{
    Activations, CHANNELS, CONVOLUTION, DENSE, FILTERS, HIDDEN, Input, Layer, Network, OUTPUT,
    POOL, SLOTS, WEIGHTS, WIDTH,
};

use crate::parts::motion::{is_within_range, link_lifetime};
use crate::parts::wire::{Fraction, Wire, read};
use crate::parts::{
    Candidate, Choice, Decision, Geographic, GeographicParameters, Neighbour, Neighbours, Policy,
};
use crate::{Context, Fix, Protocol, ProtocolEntry, Seconds, Vec3, parameters};

/// The protocol's name.
pub const NAME: &str = "cnn-msbo";

/// The closing speed that saturates its channel: two drones head on at 20 m/s.
const SPEED_SCALE: f64 = 40.0;
/// The link lifetime at which its channel is 0.5.
const LIFETIME_SCALE: Seconds = 10.0;

parameters! {
    /// The parameters of CNN-MSBO.
    pub struct CnnParameters {
        /// Beacons and recovery.
        geographic: GeographicParameters = GeographicParameters::default();
        /// A file that `skyhop train cnn` wrote; by default, the shipped weights.
        model: String = String::new(), allowed Path;
        /// Whether the network chooses; if not, the first candidate is chosen, which is greedy forwarding.
        network: bool = true;
    }
}

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        NAME,
        "A small convolutional network, trained by a bee swarm search, picks the next hop",
        "Enhancing CNN Weights for Improved Routing in UAV Networks for Catastrophe Relief with \
         MSBO Algorithm",
        |parameters: CnnParameters, _| {
            let network = match (parameters.network, parameters.model.as_str()) {
                (false, _) => Network::GREEDY,
                (true, "") => Network::load_shipped(),
                (true, path) => Network::read(Path::new(path))?,
            };
            Ok(create_protocol(parameters.geographic, Some(network)))
        },
    )
    .with_paper_settings(super::NO_REROUTING)
    .mark_energy_aware()
}

/// Creates the protocol with the weights of `network`. Without a network, every choice among two or
/// more neighbours is deferred: the request's features are the [`CHANNELS`] of each candidate.
pub fn create_protocol(
    parameters: GeographicParameters,
    network: Option<Network>,
) -> impl Protocol {
    let network = network.map(Arc::new);
    Geographic::new(parameters, CnnPolicy { network })
}

#[derive(Clone)]
struct CnnPolicy {
    network: Option<Arc<Network>>,
}

/// Returns the [`SLOTS`] candidates that are closest to the destination, in that order.
#[inline]
fn select_candidates<'a>(
    onward: impl Iterator<Item = &'a Candidate>,
) -> [Option<&'a Candidate>; SLOTS] {
    let mut list = [None::<&Candidate>; SLOTS];
    for candidate in onward {
        let precedes =
            |other: &Candidate| (candidate.remaining, candidate.id) < (other.remaining, other.id);
        let mut index = SLOTS;
        while index > 0 && list[index - 1].is_none_or(precedes) {
            index -= 1;
            if index + 1 < SLOTS {
                list[index + 1] = list[index];
            }
        }
        if index < SLOTS {
            list[index] = Some(candidate);
        }
    }
    list
}

/// Returns progress, distance, closing speed, link lifetime, energy and queue, each within ±1.
#[inline]
fn compute_features(
    decision: &Decision<'_, ()>,
    candidate: &Candidate,
    range: f64,
) -> [f32; CHANNELS] {
    let neighbour = decision.neighbour(candidate);
    let offset = candidate.position - decision.own.position;
    let velocity = neighbour.fix.velocity - decision.own.velocity;
    let distance = offset.length();
    let closing = -offset.dot(velocity) / distance.max(1e-3);
    let lifetime = link_lifetime(offset, velocity, range);
    let (Fraction(energy), Fraction(queue)) =
        read(&mut &neighbour.extension[..]).unwrap_or((Fraction(1.0), Fraction(0.0)));
    [
        (decision.remaining - candidate.remaining) / range,
        distance / range,
        (closing / SPEED_SCALE).clamp(-1.0, 1.0),
        1.0 - LIFETIME_SCALE / (lifetime + LIFETIME_SCALE),
        energy,
        queue,
    ]
    .map(|value| value as f32)
}

impl Policy for CnnPolicy {
    type Link = ();

    const EXCLUDES_BY_RANGE: bool = true;

    /// Equation 1, at the neighbour's predicted position.
    #[inline]
    fn place(&self, context: &Context<'_>, neighbour: &Neighbour<()>, own: &Fix) -> Option<Vec3> {
        let position = neighbour.fix.extrapolate(own.time);
        is_within_range(position, own.position, context.environment().range).then_some(position)
    }

    fn choose(&mut self, context: &mut Context<'_>, decision: &mut Decision<'_, ()>) -> Choice {
        let list = select_candidates(decision.onward());
        if list[1].is_none() {
            return Choice::forward(list[0], "greedy", "only-one");
        }
        let range = context.environment().range;
        let candidates = list.iter().flatten();
        let features = candidates
            .clone()
            .map(|candidate| compute_features(decision, candidate, range));
        let Some(network) = &self.network else {
            let ids = candidates.map(|candidate| candidate.id).collect();
            context.request_decision(decision.packet, ids, features.flatten().collect());
            return Choice::Defer;
        };
        let slot = network.find_best_slot(&Input::new(features));
        Choice::forward(list[slot], "greedy", "network")
    }

    fn write_beacon(
        &mut self,
        context: &mut Context<'_>,
        _: &mut Neighbours<()>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        let capacity = context.environment().queue_capacity;
        let queue = f64::from(context.queue_length()) / f64::from(capacity);
        (Fraction(context.energy()), Fraction(queue)).write(bytes);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortlist_has_the_eight_closest_candidates_in_order() {
        let candidates: Vec<_> = (0..)
            .zip([50, 20, 90, 20, 70, 10, 99, 60, 30, 80, 40])
            .map(|(id, remaining)| Candidate {
                id,
                slot: 0,
                position: Vec3::ZERO,
                remaining: remaining.into(),
            })
            .collect();
        let ids =
            |count| select_candidates(candidates[..count].iter()).map(|it| it.map(|it| it.id));
        assert_eq!(ids(11), [5, 1, 3, 8, 10, 0, 7, 4].map(Some));
        assert_eq!(ids(2)[..3], [Some(1), Some(0), None]);
    }
}

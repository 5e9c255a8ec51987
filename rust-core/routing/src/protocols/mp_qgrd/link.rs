//! MP-QGRD's per-neighbour state, and the mobility prediction that uses it.

use super::equations::Parameters;
use crate::parts::history::{DeliveryHistory, NeighbourChurn, SlidingWindow};
use crate::parts::kalman::{KalmanFilter, NoiseModel};
use crate::parts::learning::QNeighbour;
use crate::parts::motion::is_within_range;
use crate::{Environment, Fix, Seconds, Vec3};

#[derive(Default)]
pub(super) struct LinkState {
    pub filter: KalmanFilter,
    /// The arrival time of the neighbour's first beacon.
    pub discovery_time: Seconds,
    pub deliveries: DeliveryHistory,
    /// Equation 16, evaluated when the link was last selected.
    pub stability: f64,
    pub stability_samples: SlidingWindow<5>,
}

/// The method that predicts a neighbour's position between its beacons.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Predictor {
    Kalman(NoiseModel),
    DeadReckoning,
    LastPosition,
}

impl Predictor {
    pub fn new(parameters: &Parameters, environment: &Environment) -> Self {
        match parameters.predictor.as_str() {
            "dead-reckoning" => Self::DeadReckoning,
            "last-position" => Self::LastPosition,
            _ => Self::Kalman(NoiseModel {
                acceleration: parameters.acceleration_noise,
                position: parameters.position_noise.max(environment.gps_noise),
            }),
        }
    }

    /// Updates the Kalman filter, if one is used, with the beacon just stored in `neighbour`.
    #[inline]
    pub fn update_filter(self, neighbour: &mut QNeighbour<LinkState>, is_new: bool) {
        let (fix, filter) = (&neighbour.fix, &mut neighbour.link.state.filter);
        match self {
            Self::Kalman(noise) if is_new => *filter = KalmanFilter::new(fix, noise),
            Self::Kalman(noise) => filter.update(fix.time, fix.position, noise),
            _ => {}
        }
    }

    /// Returns the estimated position and velocity of `neighbour`.
    #[inline]
    pub fn estimate_motion(self, neighbour: &QNeighbour<LinkState>) -> Fix {
        match self {
            Self::Kalman(_) => neighbour.link.state.filter.estimate,
            Self::DeadReckoning => neighbour.fix,
            Self::LastPosition => Fix {
                velocity: Vec3::ZERO,
                ..neighbour.fix
            },
        }
    }

    /// Compares the set of neighbours within `range` at `own.time` with the set `interval` earlier.
    /// The earlier set is extrapolated backwards, so no timer is needed.
    pub fn compute_churn(
        self,
        own: &Fix,
        neighbours: &[QNeighbour<LinkState>],
        range: f64,
        interval: Seconds,
    ) -> NeighbourChurn {
        let previous_time = own.time - interval;
        let mut churn = NeighbourChurn::default();
        for neighbour in neighbours {
            let motion = self.estimate_motion(neighbour);
            let is_member = |time| {
                (neighbour.link.state.discovery_time..neighbour.expires).contains(&time)
                    && is_within_range(motion.extrapolate(time), own.extrapolate(time), range)
            };
            let mut was_member = is_member(previous_time);
            churn.previous_count += u32::from(was_member);
            churn.record_membership(&mut was_member, is_member(own.time));
        }
        churn
    }
}

//! The Q-table, stored per neighbour.

use std::fmt;

use super::advertisement::AdvertisedQValue;
use crate::parts::{Decision, Neighbour, Neighbours};
use crate::{NodeId, Seconds};

/// The per-neighbour state of a Q-learning protocol.
#[derive(Clone, Debug, Default)]
pub struct QLink<S> {
    /// The neighbour's Q-values.
    pub q_values: QValues,
    /// The protocol's own link state.
    pub state: S,
}

/// A neighbour table entry with Q-values and the link state `S`.
pub type QNeighbour<S> = Neighbour<QLink<S>>;

/// A table of [`QNeighbour`]s.
pub type QNeighbours<S> = Neighbours<QLink<S>>;

/// A forwarding decision among [`QNeighbour`]s.
pub type QDecision<'a, S> = Decision<'a, QLink<S>>;

/// The coefficients of one Q-value update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UpdateRates {
    /// The learning rate α.
    pub learning_rate: f64,
    /// The discount factor γ.
    pub discount: f64,
}

/// The Q-value of one neighbour as the next hop to one destination.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct QEntry {
    /// The destination.
    pub destination: NodeId,
    /// The Q-value.
    pub value: f64,
    /// The change of `value` in the last update.
    pub last_change: f64,
    /// The immediate reward when the neighbour was last chosen.
    pub reward: f64,
    /// The number of packets forwarded by this entry whose feedback is outstanding.
    pub pending_count: u32,
    /// The time of the last update or refresh.
    pub updated_at: Seconds,
    /// The last feedback, and its time.
    pub feedback: Option<(AdvertisedQValue, Seconds)>,
    /// The neighbour's value as the last refresh estimated it from its position.
    pub estimate: Option<f64>,
}

impl QEntry {
    /// Q ← Q + α·(r + γ·max Q′ − Q).
    #[inline]
    pub fn update(&mut self, learning_rate: f64, reward: f64, discount: f64, next_value: f64) {
        self.last_change = learning_rate * (reward + discount * next_value - self.value);
        self.value += self.last_change;
    }
}

/// One neighbour's column of the Q-table. It is removed with the neighbour's table entry.
#[derive(Clone, Debug, Default)]
pub struct QValues(Vec<QEntry>);

impl QValues {
    /// Returns the entry for `destination`.
    #[inline]
    pub fn get(&self, destination: NodeId) -> Option<&QEntry> {
        self.0.iter().find(|entry| entry.destination == destination)
    }

    /// Returns the entry for `destination`.
    #[inline]
    pub fn get_mut(&mut self, destination: NodeId) -> Option<&mut QEntry> {
        let mut entries = self.0.iter_mut();
        entries.find(|entry| entry.destination == destination)
    }

    /// Inserts an entry for `destination`, which must not have one yet.
    pub fn insert(&mut self, destination: NodeId, value: f64) {
        self.0.push(QEntry {
            destination,
            value,
            ..QEntry::default()
        });
    }

    /// Stores `entry`, in place of any other for its destination.
    pub fn store(&mut self, entry: QEntry) {
        match self.get_mut(entry.destination) {
            Some(old_entry) => *old_entry = entry,
            None => self.0.push(entry),
        }
    }

    /// Returns the number of destinations that have an entry.
    pub fn count_entries(&self) -> usize {
        self.0.len()
    }
}

impl fmt::Display for QValues {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries = self.0.iter();
        entries.try_for_each(|entry| {
            write!(formatter, "Q({}) {:.3}  ", entry.destination, entry.value)
        })
    }
}

//! MP-QGRD's beacon extension and feedback message.

use crate::parts::learning::AdvertisedQValue;
use crate::parts::wire::Fraction;
use crate::parts::{Beacon, FIRST_MESSAGE_KIND, MAX_MESSAGE_BYTES};
use crate::{NodeId, Seconds, wire_struct};

/// The first byte of a message that holds a [`Reply`].
pub(super) const REPLY_KIND: u8 = FIRST_MESSAGE_KIND;

/// The number of neighbour IDs that fit in a beacon after its [`BeaconPrefix`].
pub(super) const MAX_ADVERTISED_NEIGHBOURS: usize =
    (MAX_MESSAGE_BYTES - Beacon::FIXED_BYTES - 6) / size_of::<NodeId>();

wire_struct! {
    /// The start of a beacon's extension. The IDs of the sender's neighbours follow.
    pub(super) struct BeaconPrefix {
        pub interval: Seconds,
        pub energy: Fraction,
    }
}

wire_struct! {
    /// The feedback of Algorithm 2, which a relay sends to a packet's previous hop.
    pub(super) struct Reply {
        pub source: NodeId,
        pub sequence_number: u32,
        pub destination: NodeId,
        pub advertised: AdvertisedQValue,
    }
}

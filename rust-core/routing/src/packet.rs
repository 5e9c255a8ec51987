//! Data packets as routers see them: metadata only, since the host keeps the payload.

use std::ops::Deref;

use crate::{NodeId, Seconds};

/// What a router may know of a data packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PacketInfo {
    /// The node that originated it.
    pub source: NodeId,
    /// The node that it is for.
    pub destination: NodeId,
    /// The sequence number, which identifies the packet together with `source`.
    pub serial: u32,
    /// The payload size in bytes.
    pub size: u32,
    /// The creation time.
    pub created: Seconds,
    /// The hop count.
    pub hops: u8,
    /// The previous hop; `None` at hop count 0.
    pub previous: Option<NodeId>,
}

/// A data packet that a router owns.
///
/// It cannot be copied, so the router buffers it or releases it exactly once, through
/// [`Context::forward`](crate::Context::forward) or [`Context::discard`](crate::Context::discard).
#[derive(Debug, PartialEq)]
#[must_use = "forward, discard or keep every packet"]
pub struct Packet {
    pub(crate) handle: u64,
    pub(crate) info: PacketInfo,
}

impl Packet {
    /// For hosts: a packet whose payload the host finds under `handle`.
    pub fn new(handle: u64, info: PacketInfo) -> Self {
        Self { handle, info }
    }

    /// For hosts: the handle given to [`Packet::new`].
    pub fn handle(&self) -> u64 {
        self.handle
    }
}

impl Deref for Packet {
    type Target = PacketInfo;

    fn deref(&self) -> &PacketInfo {
        &self.info
    }
}

macro_rules! drop_causes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The reason that a packet was dropped.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum DropCause {
            $($(#[$doc])* $variant,)*
        }

        impl DropCause {
            /// Every cause, in the order of their discriminants.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Returns the cause's name in results.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

drop_causes! {
    /// The node knew no neighbour.
    NoNeighbour = "no_neighbour",
    /// The node had neighbours, but no eligible one, or no route.
    NoRoute = "no_route",
    /// The packet traversed a whole face without progress.
    PerimeterLoop = "perimeter_loop",
    /// The packet made `hop_limit` hops.
    HopLimit = "hop_limit",
    /// The packet was buffered for its whole lifetime.
    HoldExpired = "hold_expired",
    /// The store-carry-forward buffer was full.
    BufferFull = "buffer_full",
    /// The MAC reached its retry limit and the protocol tried no other hop.
    LinkFailure = "link_failure",
    /// The MAC's queue was full.
    QueueFull = "queue_full",
    /// The frame waited in the MAC's queue for longer than its lifetime.
    QueueExpired = "queue_expired",
    /// The node had failed, run out of energy or left.
    NodeOff = "node_off",
    /// The packet was forwarded to a node that does not relay.
    NotRelay = "not_relay",
    /// The routing header could not be parsed.
    Malformed = "malformed",
    /// The node had already handled a copy. It is a packet's cause only if no other is known.
    Duplicate = "duplicate",
}

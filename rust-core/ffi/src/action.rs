//! The actions that routers request from the host.

use std::ffi::c_char;

use skyhop_routing::PacketInfo;
use skyhop_routing::host::{self, ActionQueue, Frame};

use crate::strings::CStringCache;

/// The node ID that means no node or, as a receiver, broadcast.
pub const NO_NODE: u32 = 0xffff_ffff;

/// Borrowed bytes. `data` may be null if `size` is 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    /// The pointer to the first byte.
    pub data: *const u8,
    /// The number of bytes.
    pub size: usize,
}

impl Bytes {
    /// # Safety
    /// The bytes are valid for reads during the lifetime of the result.
    pub(crate) unsafe fn as_slice<'a>(self) -> &'a [u8] {
        match self.size {
            0 => &[],
            size => unsafe { std::slice::from_raw_parts(self.data, size) },
        }
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self {
            data: bytes.as_ptr(),
            size: bytes.len(),
        }
    }
}

/// The metadata of a data packet. The host stores the payload.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Packet {
    /// The host's key for the payload.
    pub handle: u64,
    /// The ID of the node that originated the packet.
    pub source: u32,
    /// The ID of the destination node.
    pub destination: u32,
    /// The sequence number. With `source`, it identifies the packet across the network.
    pub serial: u32,
    /// The size of the application payload in bytes.
    pub size: u32,
    /// The creation time.
    pub created: f64,
    /// The previous hop, or `SkyhopNoNode`.
    pub previous: u32,
    /// The hop count.
    pub hops: u8,
}

impl From<&Packet> for skyhop_routing::Packet {
    fn from(packet: &Packet) -> Self {
        let info = PacketInfo {
            source: packet.source,
            destination: packet.destination,
            serial: packet.serial,
            size: packet.size,
            created: packet.created,
            hops: packet.hops,
            previous: (packet.previous != NO_NODE).then_some(packet.previous),
        };
        Self::new(packet.handle, info)
    }
}

impl From<skyhop_routing::Packet> for Packet {
    fn from(packet: skyhop_routing::Packet) -> Self {
        Self {
            handle: packet.handle(),
            source: packet.source,
            destination: packet.destination,
            serial: packet.serial,
            size: packet.size,
            created: packet.created,
            previous: packet.previous.unwrap_or(NO_NODE),
            hops: packet.hops,
        }
    }
}

/// The type of an action, which determines the fields that are set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum ActionKind {
    /// Send the control message `bytes` to `neighbour`, or broadcast it if that is `SkyhopNoNode`.
    Control,
    /// Send `packet` to `neighbour` with the routing header `bytes`. `mode` and `reason` describe
    /// the decision.
    Forward,
    /// Deliver `packet` to this node's application.
    Deliver,
    /// Drop `packet`; `reason` is the drop cause.
    Drop,
    /// Dequeue the frames for `neighbour` that have not been transmitted, and pass their packets to
    /// `skyhop_node_returned`.
    Recall,
    /// Set a timer: call `skyhop_node_wake` with `token` after the delay `after`.
    Wake,
    /// The node has exchanged `query_bytes` with roadside units, without using airtime.
    Query,
}

/// A request from the node that handled the last event.
#[repr(C)]
pub struct Action {
    /// The type of the action.
    pub kind: ActionKind,
    /// The neighbour's node ID.
    pub neighbour: u32,
    /// A data packet.
    pub packet: Packet,
    /// A control message or routing header, valid until the next call with this network.
    pub bytes: Bytes,
    /// The routing mode. The string lives as long as the network.
    pub mode: *const c_char,
    /// The reason for the next hop, or the drop cause. The string lives as long as the network.
    pub reason: *const c_char,
    /// The timer's delay.
    pub after: f64,
    /// The timer's ID.
    pub token: u64,
    /// The total size of a query and its response.
    pub query_bytes: u32,
}

impl Action {
    fn from_kind(kind: ActionKind) -> Self {
        Self {
            kind,
            neighbour: NO_NODE,
            packet: Packet::default(),
            bytes: [].as_slice().into(),
            mode: c"".as_ptr(),
            reason: c"".as_ptr(),
            after: 0.0,
            token: 0,
            query_bytes: 0,
        }
    }

    pub(crate) fn new(
        action: host::Action,
        outbox: &ActionQueue,
        c_strings: &mut CStringCache,
    ) -> Self {
        match action {
            host::Action::Send(Frame {
                to,
                bytes,
                data: None,
            }) => Self {
                neighbour: to.unwrap_or(NO_NODE),
                bytes: outbox.get_bytes(bytes).into(),
                ..Self::from_kind(ActionKind::Control)
            },
            host::Action::Send(Frame {
                bytes,
                data: Some((packet, hop)),
                ..
            }) => Self {
                neighbour: hop.to,
                packet: packet.into(),
                bytes: outbox.get_bytes(bytes).into(),
                mode: c_strings.intern(hop.mode),
                reason: c_strings.intern(hop.reason),
                ..Self::from_kind(ActionKind::Forward)
            },
            host::Action::Deliver(packet) => Self {
                packet: packet.into(),
                ..Self::from_kind(ActionKind::Deliver)
            },
            host::Action::Drop(packet, cause) => Self {
                packet: packet.into(),
                reason: c_strings.intern(cause.name()),
                ..Self::from_kind(ActionKind::Drop)
            },
            host::Action::DequeueFrames(neighbour) => Self {
                neighbour,
                ..Self::from_kind(ActionKind::Recall)
            },
            host::Action::SetTimer { after, wake } => Self {
                after,
                token: wake.0,
                ..Self::from_kind(ActionKind::Wake)
            },
            host::Action::Query { bytes } => Self {
                query_bytes: bytes,
                ..Self::from_kind(ActionKind::Query)
            },
        }
    }
}

//! The control messages other than beacons.

use super::hop_id::HopId;
use crate::parts::FIRST_MESSAGE_KIND;
use crate::parts::wire::{Wire, read};
use crate::{NodeId, Vec3, wire_struct};

wire_struct! {
    /// A flooded request for a route to `destination`.
    pub(super) struct RouteRequest {
        pub id: u32,
        pub destination: NodeId,
        /// The destination's position.
        pub target: Vec3,
        /// The cost, in radio ranges from `target`, below which a carrier replies.
        pub reply_threshold: f64,
        /// The total ETX of the path from the originator to the sender.
        pub cost: f64,
    }
}

wire_struct! {
    /// Announces a route through the sender.
    pub(super) struct RouteReply {
        /// The ID of the request.
        pub id: u32,
        /// The distance from the replying node to the destination, in radio ranges.
        pub residual_distance: f64,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Message {
    /// Asks whether this hop was received.
    ReceiptQuery(HopId),
    /// Reports that this hop was not received.
    Nack(HopId),
    RouteRequest(RouteRequest),
    RouteReply(RouteReply),
}

impl Message {
    const RECEIPT_QUERY: u8 = FIRST_MESSAGE_KIND;
    const NACK: u8 = FIRST_MESSAGE_KIND + 1;
    const ROUTE_REQUEST: u8 = FIRST_MESSAGE_KIND + 2;
    const ROUTE_REPLY: u8 = FIRST_MESSAGE_KIND + 3;
}

impl Wire for Message {
    fn write(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::ReceiptQuery(HopId(hop_id)) => (Self::RECEIPT_QUERY, hop_id).write(bytes),
            Self::Nack(HopId(hop_id)) => (Self::NACK, hop_id).write(bytes),
            Self::RouteRequest(request) => (Self::ROUTE_REQUEST, request).write(bytes),
            Self::RouteReply(reply) => (Self::ROUTE_REPLY, reply).write(bytes),
        }
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        match read(bytes)? {
            Self::RECEIPT_QUERY => Some(Self::ReceiptQuery(HopId(read(bytes)?))),
            Self::NACK => Some(Self::Nack(HopId(read(bytes)?))),
            Self::ROUTE_REQUEST => read(bytes).map(Self::RouteRequest),
            Self::ROUTE_REPLY => read(bytes).map(Self::RouteReply),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::parts::wire::{assert_round_trip, assert_round_trip_if_valid, create_seeded_config};

    #[test]
    #[rustfmt::skip]
    fn messages_match_the_wire_format() {
        let target = Vec3::new(1.0, -2.0, 0.0);
        let request = RouteRequest { id: 258, destination: 7, target, reply_threshold: 0.5, cost: 2.0 };
        for (message, expected) in [
            (Message::ReceiptQuery(HopId(258)), &[0x80, 0, 0, 1, 2][..]),
            (Message::Nack(HopId(1 << 24)), &[0x81, 1, 0, 0, 0]),
            (Message::RouteRequest(request), &[
                0x82, 0, 0, 1, 2, 0, 0, 0, 7,
                0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0,
                0x3f, 0, 0, 0, 0x40, 0, 0, 0,
            ]),
            (Message::RouteReply(RouteReply { id: 258, residual_distance: 0.5 }), &[0x83, 0, 0, 1, 2, 0x3f, 0, 0, 0]),
        ] {
            assert_eq!(assert_round_trip(&message), expected);
        }
    }

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn parsed_messages_survive_a_round_trip(kind in 0x7f..0x85u8, rest: Vec<u8>) {
            assert_round_trip_if_valid::<Message>(&[&[kind][..], &rest].concat());
        }
    }
}

//! AODV's messages, laid out as in section 5 of RFC 3561, with node IDs for addresses.

use crate::parts::wire::{Wire, read, read_all};
use crate::{NodeId, wire_struct};

wire_struct! {
    /// RREQ, after its type.
    pub(super) struct RouteRequest {
        pub flags: u8,
        /// The RFC reserves this byte and uses IP's TTL, which a router does not see.
        pub ttl: u8,
        pub hops: u8,
        pub id: u32,
        pub destination: NodeId,
        pub destination_sequence: u32,
        pub originator: NodeId,
        pub originator_sequence: u32,
    }
}

impl RouteRequest {
    pub const GRATUITOUS: u8 = 0x20;
    pub const DESTINATION_ONLY: u8 = 0x10;
    pub const UNKNOWN_SEQUENCE: u8 = 0x08;

    /// The freshness that the originator asks for.
    pub fn get_destination_sequence(&self) -> Option<u32> {
        (self.flags & Self::UNKNOWN_SEQUENCE == 0).then_some(self.destination_sequence)
    }

    pub fn set_destination_sequence(&mut self, sequence: u32) {
        self.flags &= !Self::UNKNOWN_SEQUENCE;
        self.destination_sequence = sequence;
    }
}

wire_struct! {
    /// RREP, after its type and its flags and prefix size, which are 0.
    pub(super) struct RouteReply {
        pub hops: u8,
        pub destination: NodeId,
        pub destination_sequence: u32,
        pub originator: NodeId,
        pub lifetime_ms: u32,
    }
}

/// A destination and its sequence number.
pub(super) type Unreachable = (NodeId, u32);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Message {
    RouteRequest(RouteRequest),
    RouteReply(RouteReply),
    /// RERR, with at most [`Message::MAX_UNREACHABLE`] destinations.
    Error(Vec<Unreachable>),
}

impl Message {
    pub const MAX_UNREACHABLE: usize = u8::MAX as usize;
}

impl Wire for Message {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::RouteRequest(request) => (1u8, *request).write(bytes),
            Self::RouteReply(reply) => ([2, 0, 0], *reply).write(bytes),
            Self::Error(unreachable) => {
                [3, 0, 0, unreachable.len() as u8].write(bytes);
                unreachable.iter().for_each(|entry| entry.write(bytes));
            }
        }
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        match u8::read(bytes)? {
            1 => read(bytes).map(Self::RouteRequest),
            2 => read::<(u16, _)>(bytes).map(|(_, reply)| Self::RouteReply(reply)),
            3 => {
                let [_, _, count]: [u8; 3] = read(bytes)?;
                let entries = bytes.split_off(..usize::from(count) * 8)?;
                Some(Self::Error(read_all(entries).collect()))
            }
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
    fn messages_have_the_layout_of_the_rfc() {
        let request = Message::RouteRequest(RouteRequest {
            flags: RouteRequest::GRATUITOUS | RouteRequest::UNKNOWN_SEQUENCE,
            ttl: 0,
            hops: 3,
            id: 4,
            destination: 5,
            destination_sequence: 6,
            originator: 7,
            originator_sequence: 8,
        });
        let reply = Message::RouteReply(RouteReply {
            hops: 3,
            destination: 4,
            destination_sequence: 5,
            originator: 6,
            lifetime_ms: 7,
        });
        let words = |message| {
            let bytes = assert_round_trip(&message);
            read_all::<u32>(&bytes).collect::<Vec<_>>()
        };
        assert_eq!(words(request), [0x0128_0003, 4, 5, 6, 7, 8]);
        assert_eq!(words(reply), [0x0200_0003, 4, 5, 6, 7]);
        assert_eq!(
            words(Message::Error(vec![(4, 5), (6, 7)])),
            [0x0300_0002, 4, 5, 6, 7]
        );
    }

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn parsed_messages_round_trip(kind in 0..5u8, count in 0..9u8, rest: Vec<u8>) {
            assert_round_trip_if_valid::<Message>(&[&[kind, 0, 0, count], &rest[..]].concat());
        }
    }
}

//! The encapsulation header, which follows the IP header of every Skyhop frame.
//!
//! A control message has only the first byte, [`CONTROL_KIND`]. A data packet has 22 bytes, then
//! the routing header, then the payload of the original datagram. Integers are big-endian.
//!
//! | Offset | Bytes | Field |
//! |---:|---:|---|
//! | 0 | 1 | [`DATA_KIND`] |
//! | 1 | 1 | IP protocol of the datagram |
//! | 2 | 2 | more-fragments flag and fragment offset of the datagram, as in IPv4 |
//! | 4 | 1 | hop count before this hop |
//! | 5 | 2 | size of the routing header |
//! | 7 | 3 | source node ID |
//! | 10 | 3 | sender node ID |
//! | 13 | 3 | sequence number |
//! | 16 | 6 | creation time in microseconds |
//!
//! cbindgen copies the public constants and [`DataHeader`] into `skyhop.h`.

use std::ops::Range;

/// The IP protocol number of Skyhop's frames, which RFC 3692 reserves for experiments.
pub const IP_PROTOCOL: u8 = 253;

/// The first byte of the encapsulation header of a control message.
pub const CONTROL_KIND: u8 = 0;

/// The first byte of the encapsulation header of a data packet.
pub const DATA_KIND: u8 = 1;

/// The size in bytes of the encapsulation header of a control message.
pub const CONTROL_HEADER_SIZE: u32 = 1;

/// The size in bytes of the encapsulation header of a data packet, without the routing header.
pub const DATA_HEADER_SIZE: u32 = 22;

/// The largest sequence number that the encapsulation header can store.
pub const MAX_SEQUENCE_NUMBER: u32 = 0xff_ffff;

const KIND: Range<usize> = 0..1;
const DATAGRAM_PROTOCOL: Range<usize> = 1..2;
const FRAGMENT: Range<usize> = 2..4;
const HOP_COUNT: Range<usize> = 4..5;
const ROUTING_HEADER_SIZE: Range<usize> = 5..7;
const SOURCE: Range<usize> = 7..10;
const SENDER: Range<usize> = 10..13;
const SEQUENCE_NUMBER: Range<usize> = 13..16;
const CREATION_TIME: Range<usize> = 16..22;

const MORE_FRAGMENTS_FLAG: u16 = 0x2000;
const FRAGMENT_OFFSET_MASK: u16 = 0x1fff;
const FRAGMENT_OFFSET_UNIT: u16 = 8;
const MICROSECONDS_PER_SECOND: f64 = 1e6;

/// The fields of the encapsulation header of a data packet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct DataHeader {
    /// The time in seconds at which the source originated the packet; rounded to microseconds.
    pub creation_time: f64,
    /// The ID of the node that originated the packet; 24 bits are stored.
    pub source: u32,
    /// The ID of the node that transmits this frame; 24 bits are stored.
    pub sender: u32,
    /// The source's sequence number for the packet; 24 bits are stored.
    pub sequence_number: u32,
    /// The size in bytes of the routing header that follows.
    pub routing_header_size: u16,
    /// The datagram's fragment offset in bytes, a multiple of 8.
    pub fragment_offset: u16,
    /// The datagram's more-fragments flag.
    pub more_fragments: bool,
    /// The datagram's IP protocol number.
    pub datagram_protocol: u8,
    /// The number of hops before this one.
    pub hop_count: u8,
}

impl DataHeader {
    /// Returns the header's bytes on the wire.
    #[inline]
    pub fn encode(&self) -> [u8; DATA_HEADER_SIZE as usize] {
        let mut bytes = [0; _];
        let mut write_field = |field: Range<usize>, value: u64| {
            let padding = size_of::<u64>() - field.len();
            bytes[field].copy_from_slice(&value.to_be_bytes()[padding..]);
        };
        let flags = u16::from(self.more_fragments) * MORE_FRAGMENTS_FLAG;
        let fragment = flags | (self.fragment_offset / FRAGMENT_OFFSET_UNIT);
        let microseconds = (self.creation_time * MICROSECONDS_PER_SECOND).round();
        write_field(KIND, DATA_KIND.into());
        write_field(DATAGRAM_PROTOCOL, self.datagram_protocol.into());
        write_field(FRAGMENT, fragment.into());
        write_field(HOP_COUNT, self.hop_count.into());
        write_field(ROUTING_HEADER_SIZE, self.routing_header_size.into());
        write_field(SOURCE, self.source.into());
        write_field(SENDER, self.sender.into());
        write_field(SEQUENCE_NUMBER, self.sequence_number.into());
        write_field(CREATION_TIME, microseconds as u64);
        bytes
    }

    /// Decodes the start of `bytes`. Returns `None` if that is too short or not a data header.
    #[inline]
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; DATA_HEADER_SIZE as usize] = bytes.first_chunk()?;
        let read_field = |field: Range<usize>| {
            let append_byte = |value: u64, &byte| (value << 8) | u64::from(byte);
            bytes[field].iter().fold(0, append_byte)
        };
        let fragment = read_field(FRAGMENT) as u16;
        (read_field(KIND) == u64::from(DATA_KIND)).then(|| Self {
            creation_time: read_field(CREATION_TIME) as f64 / MICROSECONDS_PER_SECOND,
            source: read_field(SOURCE) as u32,
            sender: read_field(SENDER) as u32,
            sequence_number: read_field(SEQUENCE_NUMBER) as u32,
            routing_header_size: read_field(ROUTING_HEADER_SIZE) as u16,
            fragment_offset: (fragment & FRAGMENT_OFFSET_MASK) * FRAGMENT_OFFSET_UNIT,
            more_fragments: fragment & MORE_FRAGMENTS_FLAG != 0,
            datagram_protocol: read_field(DATAGRAM_PROTOCOL) as u8,
            hop_count: read_field(HOP_COUNT) as u8,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: DataHeader = DataHeader {
        creation_time: 5000.25,
        source: 0x01_0203,
        sender: 0x04_0506,
        sequence_number: 0x07_0809,
        routing_header_size: 282,
        fragment_offset: 2008,
        more_fragments: true,
        datagram_protocol: 17,
        hop_count: 3,
    };

    /// 2008 / 8 is 0xfb, 282 is 0x11a and 5,000,250,000 is 0x1_2a09_c290.
    const BYTES: [u8; 22] = [
        1, 17, 0x20, 0xfb, 3, 0x01, 0x1a, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 0x2a, 0x09, 0xc2, 0x90,
    ];

    #[test]
    fn header_matches_literal_bytes() {
        assert_eq!(HEADER.encode(), BYTES);
        assert_eq!(DataHeader::decode(&BYTES), Some(HEADER));
        let with_payload = [&BYTES[..], &[0xaa]].concat();
        assert_eq!(DataHeader::decode(&with_payload), Some(HEADER));
    }

    #[test]
    fn largest_values_round_trip() {
        let header = DataHeader {
            fragment_offset: 65528,
            more_fragments: false,
            sequence_number: MAX_SEQUENCE_NUMBER,
            ..HEADER
        };
        let bytes = header.encode();
        assert_eq!(bytes[2..4], [0x1f, 0xff]);
        assert_eq!(bytes[13..16], [0xff; 3]);
        assert_eq!(DataHeader::decode(&bytes), Some(header));
    }

    #[test]
    fn creation_time_rounds_to_nearest_microsecond() {
        for (creation_time, expected) in [(1.4e-6, 1), (1.6e-6, 2)] {
            let header = DataHeader {
                creation_time,
                ..HEADER
            };
            assert_eq!(header.encode()[16..], [0, 0, 0, 0, 0, expected]);
        }
    }

    #[test]
    fn decode_rejects_truncated_header_and_other_kinds() {
        for size in 0..BYTES.len() {
            assert_eq!(DataHeader::decode(&BYTES[..size]), None, "size {size}");
        }
        for kind in [CONTROL_KIND, 2] {
            let mut bytes = BYTES;
            bytes[0] = kind;
            assert_eq!(DataHeader::decode(&bytes), None, "kind {kind}");
        }
    }
}

//! The routing header of data packets.

use crate::parts::wire::{Wire, read};
use crate::{NodeId, Vec3};

/// 19 bytes, plus two for each node of the path history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Header {
    /// The destination's position at the last location lookup.
    pub destination_position: Vec3,
    /// The packet's minimum distance to the destination since it was last buffered.
    pub min_distance: f64,
    /// The total ETX of its hops since it was at `min_distance`.
    pub search_cost: u8,
    /// The number of reroutes after link failures; at most 15.
    pub reroute_count: u8,
    /// Whether it follows a route from route discovery.
    pub on_discovered_route: bool,
    /// The nodes that have forwarded it since it was at `min_distance`.
    pub path_history: PathHistory,
}

impl Header {
    const DISCOVERED_ROUTE_FLAG: u8 = 0x80;
    const MAX_DISTANCE: f64 = f32::MAX as f64;

    /// Clears the search state, the route flag and the path history.
    pub fn reset_search(&mut self) {
        (
            self.min_distance,
            self.search_cost,
            self.on_discovered_route,
        ) = (Self::MAX_DISTANCE, 0, false);
        self.path_history.clear();
    }
}

impl Default for Header {
    fn default() -> Self {
        Self {
            destination_position: Vec3::ZERO,
            min_distance: Self::MAX_DISTANCE,
            search_cost: 0,
            reroute_count: 0,
            on_discovered_route: false,
            path_history: PathHistory::default(),
        }
    }
}

impl Wire for Header {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(
            (u8::from(self.on_discovered_route) * Self::DISCOVERED_ROUTE_FLAG) | self.reroute_count,
        );
        bytes.push(self.search_cost);
        (self.destination_position, self.min_distance).write(bytes);
        bytes.push(self.path_history.len);
        self.path_history
            .as_slice()
            .iter()
            .for_each(|short_id| short_id.write(bytes));
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let flags = u8::read(bytes)?;
        let mut header = Self {
            reroute_count: flags & 15,
            search_cost: read(bytes)?,
            on_discovered_route: flags & Self::DISCOVERED_ROUTE_FLAG != 0,
            destination_position: read(bytes)?,
            min_distance: read(bytes)?,
            path_history: PathHistory::default(),
        };
        header.path_history.len = read(bytes)?;
        for short_id in header
            .path_history
            .short_ids
            .get_mut(..header.path_history.len.into())?
        {
            *short_id = read(bytes)?;
        }
        Some(header)
    }
}

/// The latest nodes of a packet's path, oldest first, as the low 16 bits of their IDs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct PathHistory {
    short_ids: [u16; Self::CAPACITY],
    len: u8,
}

impl PathHistory {
    pub const CAPACITY: usize = 32;

    #[inline]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.as_slice().contains(&(node as u16))
    }

    #[inline]
    pub fn ends_at(&self, node: NodeId) -> bool {
        self.as_slice().last() == Some(&(node as u16))
    }

    /// Returns whether the packet first reached `node` from `parent`.
    pub fn is_parent_of(&self, parent: NodeId, node: NodeId) -> bool {
        let predecessors = self
            .as_slice()
            .iter()
            .take_while(|&&short_id| short_id != node as u16);
        predecessors.last() == Some(&(parent as u16))
    }

    /// Appends `node` unless it is already last, and keeps at most the latest `max_len` nodes.
    #[inline]
    pub fn push(&mut self, node: NodeId, max_len: usize) {
        if self.ends_at(node) {
            return;
        }
        if self.len() >= max_len {
            let len = self.len();
            self.short_ids.copy_within(len + 1 - max_len..len, 0);
            self.len = max_len as u8 - 1;
        }
        self.short_ids[self.len()] = node as u16;
        self.len += 1;
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    fn as_slice(&self) -> &[u16] {
        &self.short_ids[..self.len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const BYTES: [u8; 23] = [
        0x83, 9,
        0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0,
        0x3f, 0, 0, 0,
        2, 0, 7, 1, 2,
    ];

    #[test]
    fn header_matches_the_wire_format() {
        let mut header = Header {
            destination_position: Vec3::new(1.0, -2.0, 0.0),
            min_distance: 0.5,
            search_cost: 9,
            reroute_count: 3,
            on_discovered_route: true,
            ..Header::default()
        };
        header.path_history.push(7, PathHistory::CAPACITY);
        header.path_history.push(258, PathHistory::CAPACITY);
        let mut bytes = Vec::new();
        header.write(&mut bytes);
        assert_eq!(bytes, BYTES);
        assert_eq!(Header::read(&mut &BYTES[..]), Some(header));
        assert!((0..BYTES.len()).all(|len| Header::read(&mut &BYTES[..len]).is_none()));
        let too_long = [&BYTES[..18], &[33], &[0; 66]].concat();
        assert_eq!(Header::read(&mut &too_long[..]), None);
    }

    #[test]
    fn path_history_finds_parents_and_evicts_the_oldest_node() {
        let mut history = PathHistory::default();
        [1, 2, 3, 3, 2, 4]
            .into_iter()
            .for_each(|node| history.push(node, 8));
        assert!(
            history.is_parent_of(1, 2) && !history.is_parent_of(3, 2) && history.is_parent_of(4, 5)
        );
        history.push(5, 3);
        assert_eq!(history.as_slice(), [2, 4, 5]);
    }
}

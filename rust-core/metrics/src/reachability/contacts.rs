//! The intervals in which each pair of nodes is within range, during a window of time.

use std::ops::Range;

use skyhop_mobility::Segment;
use skyhop_routing::{NodeId, Vec3};
use skyhop_scenario::NodeSetup;

/// An interval during which a node has a link to `peer`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Contact {
    pub peer: NodeId,
    pub start: f64,
    pub end: f64,
}

/// A node's segments, and their bounding box.
struct Path {
    node: NodeId,
    segments: Range<usize>,
    low: Vec3,
    high: Vec3,
}

/// The contacts of one window, by node.
pub(super) struct Contacts {
    ranges: Vec<f64>,
    by_node: Vec<Vec<Contact>>,
    /// The position of each node in the middle of the window.
    pub positions: Vec<Vec3>,
    segments: Vec<Segment>,
}

impl Contacts {
    /// `ranges` has each node's range. A link needs both ends' ranges, since it carries ACKs back.
    pub fn new(ranges: Vec<f64>) -> Self {
        let by_node = vec![Vec::new(); ranges.len()];
        Self {
            ranges,
            by_node,
            positions: Vec::new(),
            segments: Vec::new(),
        }
    }

    pub fn get_contacts(&self, node: NodeId) -> &[Contact] {
        &self.by_node[node as usize]
    }

    /// Returns the total length of all contacts, as far as they lie before `time`.
    pub fn sum_link_time_before(&self, time: f64) -> f64 {
        let contacts = self.by_node.iter().flatten();
        contacts
            .map(|contact| (contact.end.min(time) - contact.start).max(0.0))
            .sum::<f64>()
            / 2.0
    }

    /// Replaces the contacts with those of `window`.
    pub fn solve_window(&mut self, nodes: &[NodeSetup], window: Range<f64>) {
        self.by_node.iter_mut().for_each(Vec::clear);
        self.segments.clear();
        let middle = window.start.midpoint(window.end);
        self.positions = nodes
            .iter()
            .map(|node| node.trajectory.get_position(middle))
            .collect();
        let mut paths: Vec<_> = (0..)
            .zip(nodes)
            .filter_map(|(id, node)| self.collect_path(id, node, &window))
            .collect();
        paths.sort_unstable_by(|a, b| a.low.x.total_cmp(&b.low.x).then(a.node.cmp(&b.node)));
        for (index, a) in paths.iter().enumerate() {
            let own_range = self.ranges[a.node as usize];
            let in_strip = paths[index + 1..]
                .iter()
                .take_while(|b| b.low.x <= a.high.x + own_range);
            for b in in_strip {
                let gap = (a.low - b.high).max(b.low - a.high).max(Vec3::ZERO);
                if gap.length_squared() <= own_range * own_range {
                    self.solve_pair(a, b);
                }
            }
        }
    }

    fn collect_path(&mut self, id: NodeId, node: &NodeSetup, window: &Range<f64>) -> Option<Path> {
        let first = self.segments.len();
        let (mut low, mut high) = (Vec3::splat(f64::MAX), Vec3::splat(f64::MIN));
        let later = &node.on_intervals[node
            .on_intervals
            .partition_point(|span| span.end <= window.start)..];
        for span in later.iter().take_while(|span| span.start < window.end) {
            let span = span.start.max(window.start)..span.end.min(window.end);
            for stretch in node.trajectory.iter_segments(span) {
                for corner in [stretch.start_position, stretch.get_position(stretch.end)] {
                    (low, high) = (low.min(corner), high.max(corner));
                }
                self.segments.push(stretch);
            }
        }
        let stretches = first..self.segments.len();
        (!stretches.is_empty()).then_some(Path {
            node: id,
            segments: stretches,
            low,
            high,
        })
    }

    fn solve_pair(&mut self, a: &Path, b: &Path) {
        let range = self.ranges[a.node as usize].min(self.ranges[b.node as usize]);
        let (mut next_a, mut next_b) = (a.segments.start, b.segments.start);
        let mut open: Option<Range<f64>> = None;
        while next_a < a.segments.end && next_b < b.segments.end {
            let (segment_a, segment_b) = (&self.segments[next_a], &self.segments[next_b]);
            next_a += usize::from(segment_a.end <= segment_b.end);
            next_b += usize::from(segment_b.end <= segment_a.end);
            let Some(span) = segment_a.find_contact_interval(segment_b, range) else {
                continue;
            };
            match &mut open {
                Some(open) if span.start <= open.end => open.end = span.end,
                _ => self.add_contact(a.node, b.node, open.replace(span)),
            }
        }
        self.add_contact(a.node, b.node, open);
    }

    fn add_contact(&mut self, a: NodeId, b: NodeId, span: Option<Range<f64>>) {
        if let Some(Range { start, end }) = span {
            self.by_node[a as usize].push(Contact {
                peer: b,
                start,
                end,
            });
            self.by_node[b as usize].push(Contact {
                peer: a,
                start,
                end,
            });
        }
    }
}

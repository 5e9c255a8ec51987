//! Each pair's contribution to the indicators, computed exactly from its segments.

use std::ops::Range;
use std::sync::Arc;

use crate::segment::Segment;
use crate::statistics::WeightedMean;
use crate::trajectory::Trajectory;

/// An interval during which two nodes are in range.
pub(super) struct Link {
    pub nodes: [usize; 2],
    pub interval: Range<f64>,
}

#[derive(Default)]
pub(super) struct PairTotals {
    pub similarity: WeightedMean,
    pub relative_speed: WeightedMean,
    pub link_duration: WeightedMean,
    pub links: Vec<Link>,
}

impl PairTotals {
    pub fn compute(nodes: &[Arc<Trajectory>], range: f64, interval: &Range<f64>) -> Self {
        let paths = nodes
            .iter()
            .map(|node| node.iter_segments(interval.clone()).collect::<Vec<_>>());
        let mut paths: Vec<_> = paths
            .enumerate()
            .filter(|(_, path)| !path.is_empty())
            .collect();
        paths.sort_by(|a, b| a.1[0].start.total_cmp(&b.1[0].start));
        let mut totals = Self::default();
        for (index, (a, segments_a)) in paths.iter().enumerate() {
            let end_of_a = segments_a[segments_a.len() - 1].end;
            for (b, segments_b) in paths[index + 1..]
                .iter()
                .take_while(|(_, path)| path[0].start < end_of_a)
            {
                totals.add_pair([*a, *b], segments_a, segments_b, range);
            }
        }
        totals
    }

    fn add_pair(
        &mut self,
        nodes: [usize; 2],
        mut segments_a: &[Segment],
        mut segments_b: &[Segment],
        range: f64,
    ) {
        let first_link = self.links.len();
        while let ([a, ..], [b, ..]) = (segments_a, segments_b) {
            segments_a = &segments_a[usize::from(a.end <= b.end)..];
            segments_b = &segments_b[usize::from(b.end <= a.end)..];
            let overlap = a.end.min(b.end) - a.start.max(b.start);
            if overlap <= 0.0 {
                continue;
            }
            self.relative_speed
                .add((a.velocity - b.velocity).length(), overlap);
            let Some(nearby_interval) = a.find_contact_interval(b, 2.0 * range) else {
                continue;
            };
            // The cosine times the ratio of speeds is the dot product over the larger squared
            // speed.
            let dot = a.velocity.dot(b.velocity);
            if dot != 0.0 {
                let max_speed_squared =
                    a.velocity.length_squared().max(b.velocity.length_squared());
                self.similarity.add(
                    dot / max_speed_squared,
                    nearby_interval.end - nearby_interval.start,
                );
            }
            let Some(interval) = a.find_contact_interval(b, range) else {
                continue;
            };
            match self.links[first_link..].last_mut() {
                Some(last_link) if interval.start <= last_link.interval.end + 1e-9 => {
                    last_link.interval.end = interval.end
                }
                _ => self.links.push(Link { nodes, interval }),
            }
        }
        let links = &self.links[first_link..];
        if !links.is_empty() {
            let linked_time: f64 = links
                .iter()
                .map(|link| link.interval.end - link.interval.start)
                .sum();
            self.link_duration
                .add(linked_time / links.len() as f64, 1.0);
        }
    }
}

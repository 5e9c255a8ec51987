//! Connectivity between pairs of nodes, sampled at evenly spaced times.

use std::ops::Range;
use std::sync::Arc;

use super::pairs::Link;
use crate::statistics::WeightedMean;
use crate::trajectory::Trajectory;

const SAMPLE_COUNT: usize = 1000;

#[derive(Default)]
pub(super) struct PathTotals {
    pub partitioning: WeightedMean,
    pub availability: WeightedMean,
}

impl PathTotals {
    pub fn compute(nodes: &[Arc<Trajectory>], links: &mut [Link], interval: &Range<f64>) -> Self {
        links.sort_unstable_by(|a, b| a.interval.start.total_cmp(&b.interval.start));
        let mut totals = Self::default();
        let (mut pending_links, mut active_links) = (links.iter().peekable(), Vec::new());
        let mut ever_connected = BitMatrix::new(nodes.len(), nodes.len());
        let mut present_at = BitMatrix::new(nodes.len(), SAMPLE_COUNT);
        let mut members = BitMatrix::new(nodes.len(), nodes.len());
        let (mut components, mut present) = (UnionFind::default(), Vec::new());
        let mut total_connected_pairs = 0;
        for sample in 0..SAMPLE_COUNT {
            let time = interval.start
                + (interval.end - interval.start) * (sample as f64 + 0.5) / SAMPLE_COUNT as f64;
            active_links.extend(std::iter::from_fn(|| {
                pending_links.next_if(|link| link.interval.start <= time)
            }));
            active_links.retain(|link| time < link.interval.end);
            components.reset(nodes.len());
            active_links
                .iter()
                .for_each(|link| components.union(link.nodes));

            present.clear();
            let present_nodes = (0..nodes.len()).filter(|&node| nodes[node].is_present(time));
            present.extend(present_nodes.map(|node| (node, components.find_root(node))));
            let mut connected_pairs = 0;
            for &(node, root) in &present {
                connected_pairs += components.sizes[root] - 1;
                members.set(root, node);
                present_at.set(node, sample);
            }
            for &(node, root) in &present {
                ever_connected
                    .get_row_mut(node)
                    .iter_mut()
                    .zip(members.get_row(root))
                    .for_each(|(word, new)| *word |= new);
            }
            for &(root, _) in present.iter().filter(|(node, root)| node == root) {
                members.get_row_mut(root).fill(0);
            }
            if present.len() > 1 {
                totals.partitioning.add(
                    1.0 - connected_pairs as f64 / (present.len() * (present.len() - 1)) as f64,
                    1.0,
                );
            }
            total_connected_pairs += connected_pairs / 2;
        }
        totals.availability.sum = total_connected_pairs as f64;
        for a in 0..nodes.len() {
            for b in (0..a).filter(|&b| ever_connected.get(a, b)) {
                let shared_samples = present_at
                    .get_row(a)
                    .iter()
                    .zip(present_at.get_row(b))
                    .map(|(a, b)| (a & b).count_ones());
                totals.availability.weight += f64::from(shared_samples.sum::<u32>());
            }
        }
        totals
    }
}

/// Union-find by size.
#[derive(Default)]
struct UnionFind {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl UnionFind {
    fn reset(&mut self, count: usize) {
        self.parents.splice(.., 0..count);
        self.sizes.splice(.., std::iter::repeat_n(1, count));
    }

    fn find_root(&self, mut node: usize) -> usize {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    fn union(&mut self, nodes: [usize; 2]) {
        let [a, b] = nodes.map(|node| self.find_root(node));
        if a != b {
            let (small, large) = if self.sizes[a] < self.sizes[b] {
                (a, b)
            } else {
                (b, a)
            };
            self.parents[small] = large;
            self.sizes[large] += self.sizes[small];
        }
    }
}

/// A matrix of bits.
struct BitMatrix {
    words: Vec<u64>,
    words_per_row: usize,
}

impl BitMatrix {
    fn new(rows: usize, columns: usize) -> Self {
        let words_per_row = columns.div_ceil(64);
        Self {
            words: vec![0; rows * words_per_row],
            words_per_row,
        }
    }

    fn get_row(&self, row: usize) -> &[u64] {
        &self.words[row * self.words_per_row..][..self.words_per_row]
    }

    fn get_row_mut(&mut self, row: usize) -> &mut [u64] {
        &mut self.words[row * self.words_per_row..][..self.words_per_row]
    }

    fn get(&self, row: usize, column: usize) -> bool {
        self.get_row(row)[column / 64] >> (column % 64) & 1 == 1
    }

    fn set(&mut self, row: usize, column: usize) {
        self.get_row_mut(row)[column / 64] |= 1 << (column % 64);
    }
}

//! Recent-history statistics: sliding windows, delivery ratio and neighbour churn.

/// The last `N` samples of a value.
#[derive(Clone, Copy, Debug)]
pub struct SlidingWindow<const N: usize> {
    samples: [f64; N],
    total_count: usize,
}

impl<const N: usize> Default for SlidingWindow<N> {
    fn default() -> Self {
        Self {
            samples: [0.0; N],
            total_count: 0,
        }
    }
}

impl<const N: usize> SlidingWindow<N> {
    /// Adds a sample, in place of the oldest.
    #[inline]
    pub fn push(&mut self, sample: f64) {
        self.samples[self.total_count % N] = sample;
        self.total_count += 1;
    }

    /// The samples' mean and standard deviation, which is exactly 0 if they are all the same.
    #[inline]
    pub fn compute_mean_and_std_dev(&self) -> Option<(f64, f64)> {
        let samples = &self.samples[..self.total_count.min(N)];
        let (first, count) = (*samples.first()?, samples.len() as f64);
        let mean = first + samples.iter().map(|sample| sample - first).sum::<f64>() / count;
        let squares = samples
            .iter()
            .map(|sample| (sample - mean) * (sample - mean));
        Some((mean, (squares.sum::<f64>() / count).sqrt()))
    }
}

/// Whether the MAC delivered each of the last ten frames on a link.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeliveryHistory {
    failure_bits: u16,
    frame_count: u8,
}

impl DeliveryHistory {
    const WINDOW_SIZE: u8 = 10;

    /// Adds a frame.
    #[inline]
    pub fn push(&mut self, acked: bool) {
        self.failure_bits =
            (self.failure_bits << 1 | u16::from(!acked)) & ((1 << Self::WINDOW_SIZE) - 1);
        self.frame_count = (self.frame_count + 1).min(Self::WINDOW_SIZE);
    }

    /// Returns the fraction of frames delivered; 1 before the first frame.
    #[inline]
    pub fn get_delivery_ratio(&self) -> f64 {
        1.0 - f64::from(self.failure_bits.count_ones()) / f64::from(self.frame_count.max(1))
    }
}

/// How a set of neighbours has changed between two times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NeighbourChurn {
    /// The previous size.
    pub previous_count: u32,
    /// The current size.
    pub current_count: u32,
    /// How many were in it both times.
    pub common_count: u32,
}

impl NeighbourChurn {
    /// Returns the churn of the next interval, with no members recorded yet.
    #[must_use]
    pub fn start_next_interval(self) -> Self {
        Self {
            previous_count: self.current_count,
            ..Self::default()
        }
    }

    /// Counts a neighbour now. `was_member` says whether it was in the set then, and is updated.
    #[inline]
    pub fn record_membership(&mut self, was_member: &mut bool, is_member: bool) {
        self.current_count += u32::from(is_member);
        self.common_count += u32::from(is_member && *was_member);
        *was_member = is_member;
    }

    /// Returns the number of neighbours added or removed.
    pub fn count_changes(&self) -> u32 {
        self.previous_count + self.current_count - 2 * self.common_count
    }

    /// The intersection's size over the union's; 0 if both sets are empty.
    pub fn compute_jaccard_index(&self) -> f64 {
        f64::from(self.common_count) / f64::from((self.count_changes() + self.common_count).max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn window_evicts_oldest_and_equal_samples_have_zero_std_dev() {
        let mut window = SlidingWindow::<3>::default();
        assert_eq!(window.compute_mean_and_std_dev(), None);
        [1.0, 3.0]
            .into_iter()
            .for_each(|sample| window.push(sample));
        assert_eq!(window.compute_mean_and_std_dev(), Some((2.0, 1.0)));
        (0..3).for_each(|_| window.push(0.1));
        assert_eq!(window.compute_mean_and_std_dev(), Some((0.1, 0.0)));
    }

    #[test]
    fn a_failure_counts_for_ten_frames() {
        let mut deliveries = DeliveryHistory::default();
        assert_eq!(deliveries.get_delivery_ratio(), 1.0);
        deliveries.push(false);
        (0..9).for_each(|_| deliveries.push(true));
        assert_eq!(deliveries.get_delivery_ratio(), 0.9);
        deliveries.push(true);
        assert_eq!(deliveries.get_delivery_ratio(), 1.0);
    }

    #[test]
    fn replaced_neighbour_counts_as_two_changes() {
        let mut members = [false; 4];
        let mut churn = NeighbourChurn::default();
        for set in [[true, true, true, false], [false, true, true, true]] {
            churn = churn.start_next_interval();
            for (was_member, is_member) in members.iter_mut().zip(set) {
                churn.record_membership(was_member, is_member);
            }
        }
        assert_eq!(
            (churn.count_changes(), churn.compute_jaccard_index()),
            (2, 0.5)
        );
        assert_eq!(NeighbourChurn::default().compute_jaccard_index(), 0.0);
    }
}

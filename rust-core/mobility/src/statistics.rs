//! Means and quantiles.

/// A weighted mean.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WeightedMean {
    pub sum: f64,
    pub weight: f64,
}

impl WeightedMean {
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        self.sum += value * weight;
        self.weight += weight;
    }

    pub fn value(self) -> f64 {
        if self.weight > 0.0 {
            self.sum / self.weight
        } else {
            0.0
        }
    }
}

/// Returns the quantile of `values` at `fraction`, or 0 if `values` is empty.
pub(crate) fn compute_quantile(values: impl Iterator<Item = f64>, fraction: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    *values
        .select_nth_unstable_by((last as f64 * fraction) as usize, f64::total_cmp)
        .1
}

//! Means with 95% confidence intervals.

use distrs::StudentsT;

/// A value estimated from independent seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The 95% confidence interval; `None` with a single seed.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// Returns the mean of `values` with Student's t interval, or `None` if `values` is empty.
    ///
    /// ```
    /// let mean = skyhop_report::Estimate::mean([1.0, 2.0, 3.0]).unwrap();
    /// let [low, high] = mean.interval.unwrap();
    /// assert_eq!(format!("{} {low:.2} {high:.2}", mean.value), "2 -0.48 4.48");
    /// ```
    pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sample = Sample::default();
        values.into_iter().for_each(|value| sample.add(value));
        sample.estimate_mean()
    }

    /// Returns the percentage by which the mean of the first elements of `pairs` exceeds that of
    /// the second, with the delta-method interval for a paired ratio. Returns `None` if the second
    /// mean is 0.
    pub fn from_relative_change(pairs: &[(f64, f64)]) -> Option<Self> {
        let mean = |select: fn(&(f64, f64)) -> f64| Self::mean(pairs.iter().map(select));
        let base = mean(|pair| pair.1)?.value;
        let ratio = Some(mean(|pair| pair.0)?.value / base).filter(|ratio| ratio.is_finite())?;
        let linearise = |&(a, b): &(f64, f64)| 100.0 * (ratio - 1.0 + (a - ratio * b) / base);
        Self::mean(pairs.iter().map(linearise))
    }

    /// Multiplies the value and its interval by `factor`.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            interval: self
                .interval
                .map(|bounds| bounds.map(|bound| bound * factor)),
        }
    }
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self {
            value,
            interval: None,
        }
    }
}

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    count: u64,
    mean: f64,
    squared_deviation_sum: f64,
}

impl Sample {
    /// Adds one value.
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let delta = value - self.mean;
        self.mean += delta / self.count as f64;
        self.squared_deviation_sum += delta * (value - self.mean);
    }

    /// Returns the number of values.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Returns the standard deviation with n - 1 degrees of freedom, or `None` for n < 2.
    pub fn compute_standard_deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squared_deviation_sum / (self.count - 1) as f64).sqrt())
    }

    /// Returns the mean with Student's t interval, or `None` if the sample is empty.
    pub fn estimate_mean(&self) -> Option<Estimate> {
        let count = self.count as f64;
        let half_width = self
            .compute_standard_deviation()
            .map(|deviation| StudentsT::ppf(0.975, count - 1.0) * deviation / count.sqrt());
        (self.count > 0).then_some(Estimate {
            value: self.mean,
            interval: half_width.map(|half_width| [self.mean - half_width, self.mean + half_width]),
        })
    }
}

/// Rounds `value` to `digits` significant digits.
pub fn round_to_significant_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use skyhop_routing::random::create_stream;

    use super::*;

    /// Student's 1908 data on two soporific drugs, as in R's `sleep`.
    const FIRST_DRUG: [f64; 10] = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
    const SECOND_DRUG: [f64; 10] = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];

    #[test]
    fn paired_interval_matches_r() {
        let difference =
            Estimate::mean(FIRST_DRUG.iter().zip(SECOND_DRUG).map(|(a, b)| a - b)).unwrap();
        let [low, high] = difference.interval.unwrap();
        assert!((difference.value + 1.58).abs() < 1e-12);
        assert!((low + 2.459_885_8).abs() < 1e-5, "{low}");
        assert!((high + 0.700_114_2).abs() < 1e-5, "{high}");
    }

    #[test]
    fn intervals_use_tabulated_t_quantiles() {
        for (count, quantile) in [(2, 12.7062), (3, 4.3027), (5, 2.7764), (30, 2.0452)] {
            let mut sample = Sample::default();
            (0..count).for_each(|value| sample.add(f64::from(value)));
            let mean = sample.estimate_mean().unwrap();
            let error = sample.compute_standard_deviation().unwrap() / f64::from(count).sqrt();
            let actual = (mean.interval.unwrap()[1] - mean.value) / error;
            assert!((actual - quantile).abs() < 1e-4, "{count}: {actual}");
        }
    }

    #[test]
    fn single_value_has_no_interval_and_empty_sample_no_mean() {
        assert_eq!(Estimate::mean([4.0]), Some(4.0.into()));
        assert_eq!(Estimate::mean([]), None);
        assert_eq!(
            Estimate::from_relative_change(&[(1.0, 0.0), (2.0, 0.0)]),
            None
        );
    }

    #[test]
    fn relative_change_interval_has_95_percent_coverage() {
        let mut random = create_stream(1, "coverage", 0);
        let mut covers_true_value = || {
            // Means of 15 and 10, with a common component as on paired seeds.
            let mut pair = || {
                let shared = random.random_range(-4.0..4.0);
                let mut draw_noise = || random.random_range(-2.0..2.0);
                (15.0 + shared + draw_noise(), 10.0 + shared + draw_noise())
            };
            let pairs: Vec<_> = (0..20).map(|_| pair()).collect();
            let [low, high] = Estimate::from_relative_change(&pairs)
                .unwrap()
                .interval
                .unwrap();
            (low..high).contains(&50.0)
        };
        let covered_count = (0..4000).filter(|_| covers_true_value()).count();
        assert!((3740..3860).contains(&covered_count), "{covered_count}");
    }
}

//! The softmax output layer and its cross-entropy loss.

/// The softmax of at most `N` logits.
pub(crate) struct Softmax<'a, const N: usize> {
    logits: &'a [f32],
    max_logit: f32,
    /// `exp(logit - max_logit)` for each logit, padded with zeros.
    exponentials: [f32; N],
    sum: f32,
}

impl<'a, const N: usize> Softmax<'a, N> {
    #[inline]
    pub fn new(logits: &'a [f32]) -> Self {
        let max_logit = logits.iter().copied().fold(f32::MIN, f32::max);
        let mut exponentials = [0.0; N];
        for (exponential, logit) in exponentials.iter_mut().zip(logits) {
            *exponential = libm::expf(logit - max_logit);
        }
        Self {
            logits,
            max_logit,
            exponentials,
            sum: exponentials.iter().sum(),
        }
    }

    #[inline]
    pub fn compute_probabilities(&self) -> [f32; N] {
        self.exponentials.map(|exponential| exponential / self.sum)
    }

    #[inline]
    pub fn compute_cross_entropy(&self, label: usize) -> f64 {
        (libm::logf(self.sum) + (self.max_logit - self.logits[label])).into()
    }

    /// Returns the cross-entropy's derivatives by the logits.
    #[inline]
    pub fn compute_deltas(&self, label: usize) -> [f32; N] {
        let mut deltas = self.compute_probabilities();
        deltas[label] -= 1.0;
        deltas
    }
}

/// Returns the index of the first maximum.
pub(crate) fn argmax(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, index| {
        if values[index] > values[best] {
            index
        } else {
            best
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn softmax_and_cross_entropy_match_hand_calculation() {
        let softmax = Softmax::<4>::new(&[2.0, 1.0, 0.0]);
        assert!((softmax.compute_cross_entropy(0) - 0.407_606).abs() < 1e-6);
        let expected = [0.665_241, 0.244_728, 0.090_031, 0.0];
        for (actual, expected) in softmax.compute_probabilities().iter().zip(expected) {
            assert!((actual - expected).abs() < 1e-6);
        }
        // 1 / (1 + e⁻¹), although e¹⁰⁰⁰ overflows.
        let [probability, _] = Softmax::new(&[1000.0, 999.0]).compute_probabilities();
        assert!((probability - 0.731_059).abs() < 1e-6);
    }
}

//! The Adam optimiser (Kingma and Ba, 2015).

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;

pub(crate) struct Adam {
    learning_rate: f32,
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
    /// β₁ and β₂ to the power of the step count, for the bias correction.
    beta_powers: [f32; 2],
}

impl Adam {
    pub fn new(learning_rate: f32, parameter_count: usize) -> Self {
        Self {
            learning_rate,
            first_moments: vec![0.0; parameter_count],
            second_moments: vec![0.0; parameter_count],
            beta_powers: [1.0; 2],
        }
    }

    /// Takes one step against `gradient`.
    pub fn update_parameters(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        self.beta_powers = [self.beta_powers[0] * BETA_1, self.beta_powers[1] * BETA_2];
        let [first_correction, second_correction] = self.beta_powers.map(|power| 1.0 - power);
        let moments = self.first_moments.iter_mut().zip(&mut self.second_moments);
        for ((parameter, derivative), (first, second)) in
            parameters.iter_mut().zip(gradient).zip(moments)
        {
            *first += (1.0 - BETA_1) * (derivative - *first);
            *second += (1.0 - BETA_2) * (derivative * derivative - *second);
            let (mean, mean_square) = (*first / first_correction, *second / second_correction);
            *parameter -= self.learning_rate * mean / (mean_square.sqrt() + EPSILON);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_steps_match_hand_calculation() {
        let (mut adam, mut parameters) = (Adam::new(0.1, 1), [1.0]);
        adam.update_parameters(&mut parameters, &[4.0]);
        assert!((parameters[0] - 0.9).abs() < 1e-5);
        // The corrected moments are 0.16 / 0.19 and 0.019984 / 0.001999.
        adam.update_parameters(&mut parameters, &[-2.0]);
        assert!((parameters[0] - 0.873_366).abs() < 1e-5);
    }
}

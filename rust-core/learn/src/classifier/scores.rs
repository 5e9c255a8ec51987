//! Splitting rows into training, validation and test sets, and scoring predictions.

use std::collections::BTreeSet;
use std::iter::Sum;

use rand::seq::SliceRandom;
use skyhop_routing::random::create_stream;
use skyhop_study::{Result, StudyError};

use super::classes::CLASS_COUNT;
use super::data::Row;

/// The number of cross-validation folds: one for the test, the next for validation, the rest for training.
pub const FOLD_COUNT: usize = 5;

/// The unit that is assigned to a fold as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// A single row, so one trace at different ranges can be in both the training and the test set.
    Row,
    /// A seed's traces.
    Trace,
    /// A band of speeds, with its seeds.
    Speed,
}

/// The three disjoint sets of one cross-validation fold.
pub struct Partition<'a> {
    /// The training set.
    pub training: Vec<&'a Row>,
    /// The validation set.
    pub validation: Vec<&'a Row>,
    /// The test set.
    pub test: Vec<&'a Row>,
}

impl Split {
    /// Every split.
    pub const ALL: [Self; 3] = [Self::Row, Self::Trace, Self::Speed];

    /// Returns the label used in reports.
    pub fn get_name(self) -> &'static str {
        ["by row", "by trace", "by unseen speeds"][self as usize]
    }

    /// Partitions `rows`, with `fold` as the test set.
    pub fn partition_rows<'a>(self, rows: &[&'a Row], fold: usize) -> Result<Partition<'a>> {
        let mut sets = [(); 3].map(|()| Vec::new());
        for (&row, row_fold) in rows.iter().zip(self.assign_folds(rows)) {
            sets[((row_fold + FOLD_COUNT - fold) % FOLD_COUNT).min(2)].push(row);
        }
        if sets.iter().any(Vec::is_empty) {
            let message = "too few runs sent packets to train and test on; see runs.csv";
            return Err(StudyError::Rejected(message.into()));
        }
        let [test, validation, training] = sets;
        Ok(Partition {
            training,
            validation,
            test,
        })
    }

    /// Returns each row's fold. Traces and bands are assigned round-robin, so every fold spans the speeds.
    fn assign_folds(self, rows: &[&Row]) -> Vec<usize> {
        let seeds = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.seed)));
        let unit = |(index, row): (usize, &&Row)| match self {
            Self::Row => index,
            Self::Trace => seeds.partition_point(|&seed| seed < row.seed),
            Self::Speed => row.band,
        };
        let mut folds: Vec<_> =
            (rows.iter().enumerate().map(|row| unit(row) % FOLD_COUNT)).collect();
        if self == Self::Row {
            folds.shuffle(&mut create_stream(1, "folds", 0));
        }
        folds
    }
}

/// A confusion matrix: row counts by actual class, then by predicted class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ConfusionMatrix(pub [[u32; CLASS_COUNT]; CLASS_COUNT]);

/// Scores are in percent, and NaN if the denominator is 0.
impl ConfusionMatrix {
    /// Counts the class that `predict` returns for each of `rows`.
    pub fn from_predictions(rows: &[&Row], mut predict: impl FnMut(&Row) -> usize) -> Self {
        let mut counts = Self::default();
        (rows.iter()).for_each(|row| counts.0[row.get_class()][predict(row)] += 1);
        counts
    }

    /// Returns the test-set matrix of always predicting the training set's majority class.
    pub fn from_majority_class(parts: &Partition<'_>) -> Self {
        let counts = Self::from_predictions(&parts.training, |_| 0);
        let majority_class = (0..CLASS_COUNT).max_by_key(|&class| counts.0[class][0]);
        Self::from_predictions(&parts.test, |_| majority_class.unwrap_or(0))
    }

    /// Returns the percentage of the rows in the denominator that are also in the numerator. Both
    /// predicates receive the actual and the predicted class.
    fn compute_percentage(
        &self,
        in_numerator: impl Fn(usize, usize) -> bool,
        in_denominator: impl Fn(usize, usize) -> bool,
    ) -> f64 {
        let (mut numerator, mut denominator) = (0.0, 0.0);
        for (class, row) in self.0.iter().enumerate() {
            for predicted in (0..CLASS_COUNT).filter(|&predicted| in_denominator(class, predicted))
            {
                let count = f64::from(row[predicted]);
                denominator += count;
                numerator += count * f64::from(in_numerator(class, predicted));
            }
        }
        100.0 * numerator / denominator
    }

    /// Returns the percentage of correct predictions.
    pub fn compute_accuracy(&self) -> f64 {
        self.compute_percentage(|class, predicted| class == predicted, |_, _| true)
    }

    /// Returns the percentage of predictions that are at most one class off.
    pub fn compute_accuracy_within_one_class(&self) -> f64 {
        self.compute_percentage(
            |class, predicted| class.abs_diff(predicted) <= 1,
            |_, _| true,
        )
    }

    /// Returns the precision, recall and specificity of class `target`: equations 16 to 18.
    pub fn compute_class_scores(&self, target: usize) -> [f64; 3] {
        [
            self.compute_percentage(
                |class, _| class == target,
                |_, predicted| predicted == target,
            ),
            self.compute_percentage(
                |_, predicted| predicted == target,
                |class, _| class == target,
            ),
            self.compute_percentage(
                |_, predicted| predicted != target,
                |class, _| class != target,
            ),
        ]
    }
}

impl Sum for ConfusionMatrix {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |mut sum, other| {
            let cells = sum.0.as_flattened_mut().iter_mut();
            cells
                .zip(other.0.as_flattened())
                .for_each(|(sum, count)| *sum += count);
            sum
        })
    }
}

#[cfg(test)]
mod tests {
    use skyhop_mobility::Indicators;

    use super::*;

    #[test]
    fn scores_match_hand_calculation() {
        let mut counts = ConfusionMatrix::default();
        counts.0[0][..3].copy_from_slice(&[6, 1, 1]);
        counts.0[1][..3].copy_from_slice(&[4, 8, 0]);
        assert_eq!(
            (
                counts.compute_accuracy(),
                counts.compute_accuracy_within_one_class()
            ),
            (70.0, 95.0)
        );
        assert_eq!(counts.compute_class_scores(0), [60.0, 75.0, 800.0 / 12.0]);
        assert!(counts.compute_class_scores(5)[0].is_nan());
    }

    #[test]
    fn only_row_split_shares_traces_between_sets() {
        let row = |index: usize| Row {
            mobility: String::new(),
            band: index / 24,
            seed: index as u64 / 8,
            range: 0.0,
            indicators: Indicators::of(&[], 1.0, 0.0..1.0),
            delivery_ratio: 0.0,
        };
        let rows: Vec<_> = (0..14 * 24).map(row).collect();
        let rows = Vec::from_iter(&rows);
        for (split, expected) in Split::ALL
            .into_iter()
            .zip([[true; 2], [false, true], [false; 2]])
        {
            let mut test_row_count = 0;
            for fold in 0..FOLD_COUNT {
                let parts = split.partition_rows(&rows, fold).unwrap();
                let shared = |key: fn(&&Row) -> u64| {
                    let sets = [&parts.training, &parts.validation, &parts.test];
                    let key_counts = sets.map(|set| BTreeSet::from_iter(set.iter().map(key)).len());
                    key_counts.iter().sum::<usize>()
                        > BTreeSet::from_iter(rows.iter().map(key)).len()
                };
                let actual = [shared(|row| row.seed), shared(|row| row.band as u64)];
                assert_eq!(actual, expected, "{split:?}");
                test_row_count += parts.test.len();
            }
            assert_eq!(test_row_count, rows.len());
        }
    }
}

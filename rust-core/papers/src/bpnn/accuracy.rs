//! Figures 8 to 10 and Table 4: classification accuracy, against two baselines.

use rayon::prelude::*;
use skyhop_learn::classifier::{
    CLASS_COUNT, ConfusionMatrix, FOLD_COUNT, Hyperparameters, Network, Row, Split, format_class,
};
use skyhop_report::{Estimate, format_estimate};
use skyhop_study::report::Page;
use skyhop_study::{Result, create_progress_bar};

use super::section::{MOBILITY_MODELS, Section, estimate_mean, filter_rows};
use crate::verdict::{Expected, Finding, Verdict};

/// The paper tests on other speeds and seeds than it trains on.
const PAPER_SPLIT: Split = Split::Speed;
const PAPER_ACCURACY: [f64; 3] = [87.2, 84.0, 87.407];
const SCORE_NAMES: [&str; 3] = ["Precision (%)", "Recall (%)", "Specificity (%)"];
/// Table 4, which is for GM.
const PAPER_CLASSES: [[f64; 3]; 7] = [
    [78.3, 90.0, 99.5],
    [91.4, 85.5, 99.5],
    [83.7, 80.6, 97.8],
    [83.5, 86.8, 94.2],
    [89.5, 87.0, 95.7],
    [90.2, 92.5, 97.2],
    [80.6, 80.6, 99.6],
];

/// The confusion matrices on one fold's test set.
struct Fold {
    mobility: &'static str,
    split: Split,
    network: ConfusionMatrix,
    linear: ConfusionMatrix,
    majority: ConfusionMatrix,
}

pub(super) struct Scores(Vec<Fold>);

impl Scores {
    pub fn measure(rows: &[Row], seed: u64) -> Result<Self> {
        let mut tasks = Vec::new();
        for mobility in MOBILITY_MODELS {
            let rows = filter_rows(rows, mobility);
            for split in Split::ALL.into_iter().filter(|_| !rows.is_empty()) {
                for fold in 0..FOLD_COUNT {
                    tasks.push((mobility, split, split.partition_rows(&rows, fold)?));
                }
            }
        }
        let progress = create_progress_bar("classifiers".into(), tasks.len() as u64);
        let folds = tasks.into_par_iter().map(|(mobility, split, parts)| {
            let [network, linear] =
                [Hyperparameters::PAPER, Hyperparameters::LINEAR].map(|recipe| {
                    Network::fit(recipe, &parts, seed)
                        .0
                        .compute_confusion_matrix(&parts.test)
                });
            progress.inc(1);
            Fold {
                mobility,
                split,
                network,
                linear,
                majority: ConfusionMatrix::from_majority_class(&parts),
            }
        });
        let scores = Self(folds.collect());
        progress.finish_and_clear();
        Ok(scores)
    }

    fn iter_folds(&self, mobility: &str, split: Split) -> impl Iterator<Item = &Fold> {
        (self.0.iter()).filter(move |fold| fold.mobility == mobility && fold.split == split)
    }

    fn average_folds(
        &self,
        mobility: &str,
        split: Split,
        metric: impl Fn(&Fold) -> f64,
    ) -> Option<Estimate> {
        estimate_mean(self.iter_folds(mobility, split).map(metric))
    }

    fn add_confusion_matrix(&self, page: &mut Page<'_>, mobility: &str) {
        page.paragraph(&format!(
            "{mobility}, split {}: the runs of each class (rows) by the network's answer (columns).",
            PAPER_SPLIT.get_name()
        ));
        let counts: ConfusionMatrix = self
            .iter_folds(mobility, PAPER_SPLIT)
            .map(|it| it.network)
            .sum();
        let row = |class: usize| {
            let defined = |score: f64| score.is_finite().then(|| score.into());
            let scores = counts
                .compute_class_scores(class)
                .map(|score| format_estimate(defined(score)));
            let cells = counts.0[class].map(|count| count.to_string());
            [format_class(class)]
                .into_iter()
                .chain(cells)
                .chain(scores)
                .collect()
        };
        let names: Vec<_> = (0..CLASS_COUNT).map(format_class).collect();
        let header = [""].into_iter().chain(names.iter().map(String::as_str));
        page.table(
            &Vec::from_iter(header.chain(SCORE_NAMES)),
            (0..CLASS_COUNT).map(row),
        );
    }
}

impl Section for Scores {
    fn get_title(&self) -> &'static str {
        "Accuracy"
    }

    fn judge_claims(&self, study: &str) -> Vec<Finding> {
        let judge = |name: String, mobility: &str, paper, metric: &dyn Fn(&Fold) -> f64| {
            let measured = self.average_folds(mobility, PAPER_SPLIT, metric);
            let claim = format!("{name}: {mobility}, {}", PAPER_SPLIT.get_name());
            let mut finding = Finding::new(study, claim, Expected::Level(paper), measured);
            if measured.is_none() && !self.0.is_empty() {
                finding.verdict = Verdict::Inconclusive;
            }
            finding
        };
        let mut findings = Vec::new();
        for (mobility, paper) in MOBILITY_MODELS.into_iter().zip(PAPER_ACCURACY) {
            let name = "Test accuracy (%)".into();
            findings.push(judge(name, mobility, paper, &|it| {
                it.network.compute_accuracy()
            }));
        }
        for (class, papers) in PAPER_CLASSES.into_iter().enumerate() {
            for (index, paper) in papers.into_iter().enumerate() {
                let name = format!("{} of class {class}", SCORE_NAMES[index]);
                findings.push(judge(name, "GM", paper, &|it| {
                    it.network.compute_class_scores(class)[index]
                }));
            }
        }
        findings
    }

    fn add_to_page(&self, page: &mut Page<'_>) -> Result<()> {
        page.paragraph(&format!(
            "The percentage of test runs given the right class, over {FOLD_COUNT} folds. The paper \
             validates on a split by row and tests on unseen speeds. Folds share training data, so \
             the intervals are somewhat too narrow."
        ));
        let metrics: [fn(&Fold) -> f64; 5] = [
            |it| it.network.compute_accuracy(),
            |it| it.linear.compute_accuracy(),
            |it| it.majority.compute_accuracy(),
            |it| it.network.compute_accuracy() - it.linear.compute_accuracy(),
            |it| it.network.compute_accuracy_within_one_class(),
        ];
        let mut rows = Vec::new();
        for (mobility, paper) in MOBILITY_MODELS.into_iter().zip(PAPER_ACCURACY) {
            for split in Split::ALL {
                let paper = format_estimate((split == PAPER_SPLIT).then(|| paper.into()));
                let selected = metrics
                    .map(|metric| format_estimate(self.average_folds(mobility, split, metric)));
                rows.push(
                    [
                        &[mobility.into(), split.get_name().into(), paper],
                        &selected[..],
                    ]
                    .concat(),
                );
            }
        }
        let header = "Mobility|Split|Paper|Network|Linear|Majority|Network minus linear|\
            Network, within one class";
        page.table(&Vec::from_iter(header.split('|')), rows);
        MOBILITY_MODELS
            .iter()
            .for_each(|mobility| self.add_confusion_matrix(page, mobility));
        Ok(())
    }
}

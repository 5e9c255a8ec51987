//! Figure 7: loss and accuracy over 5000 epochs, with the paper's split by row.

use rayon::prelude::*;
use skyhop_learn::classifier::{Epoch, FOLD_COUNT, Hyperparameters, Network, Row, Split};
use skyhop_report::plot::{Chart, Mark};
use skyhop_study::report::Page;
use skyhop_study::{Result, create_progress_bar};

use super::section::{MOBILITY_MODELS, Section, estimate_mean, filter_rows};
use crate::verdict::{Direction, Expected, Finding};

const SET_NAMES: [&str; 2] = ["training", "validation"];
const PAPER_MAX_ACCURACY: [f64; 2] = [93.19305, 93.02666];
/// From here the paper's loss "remains stable", which is taken to mean within 5%.
const FIRST_STABLE_EPOCH: usize = 4300;

/// A curve for each fold of GM, of which the paper's claims are, and one for each other model.
pub(super) struct Curves(Vec<(&'static str, Vec<Epoch>)>);

impl Curves {
    pub fn measure(rows: &[Row], seed: u64) -> Result<Self> {
        let mut tasks = Vec::new();
        for (mobility, folds) in MOBILITY_MODELS.into_iter().zip([FOLD_COUNT, 1, 1]) {
            let rows = filter_rows(rows, mobility);
            for fold in (0..folds).filter(|_| !rows.is_empty()) {
                // The paper trains on 80% and validates on the rest.
                let mut parts = Split::Row.partition_rows(&rows, fold)?;
                parts.training.append(&mut parts.test);
                tasks.push((mobility, parts));
            }
        }
        let progress = create_progress_bar("learning curves".into(), tasks.len() as u64);
        let curves = tasks.into_par_iter().map(|(mobility, parts)| {
            let (_, curve) = Network::fit(Hyperparameters::WITHOUT_EARLY_STOPPING, &parts, seed);
            progress.inc(1);
            (mobility, curve)
        });
        let curves = Self(curves.collect());
        progress.finish_and_clear();
        Ok(curves)
    }

    fn iter_curves(&self, mobility: &str) -> impl Iterator<Item = &[Epoch]> {
        let selected = self.0.iter().filter(move |(name, _)| *name == mobility);
        selected.map(|(_, curve)| &curve[..])
    }
}

impl Section for Curves {
    fn get_title(&self) -> &'static str {
        "Learning curves"
    }

    fn judge_claims(&self, study: &str) -> Vec<Finding> {
        let judge = |claim: String, paper, metric: &dyn Fn(&[Epoch]) -> f64| {
            Finding::new(
                study,
                claim,
                paper,
                estimate_mean(self.iter_curves("GM").map(metric)),
            )
        };
        let of_set = |set: usize| {
            let name = SET_NAMES[set];
            let last = |curve: &[Epoch]| curve[curve.len() - 1].loss[set];
            let stable = |curve: &[Epoch]| {
                curve[curve.partition_point(|epoch| epoch.number < FIRST_STABLE_EPOCH)].loss[set]
            };
            [
                judge(
                    format!("Highest {name} accuracy (%): GM, by row"),
                    Expected::Level(PAPER_MAX_ACCURACY[set]),
                    &|curve| curve.iter().map(|it| it.accuracy[set]).fold(0.0, f64::max),
                ),
                judge(
                    format!("Loss in {name}: GM, last epoch minus first"),
                    Expected::Direction(Direction::Lower),
                    &|curve| last(curve) - curve[0].loss[set],
                ),
                judge(
                    format!("Loss in {name}: GM, last epoch in % over epoch {FIRST_STABLE_EPOCH}"),
                    Expected::Between(-5.0, 5.0),
                    &|curve| 100.0 * (last(curve) / stable(curve) - 1.0),
                ),
            ]
        };
        (0..SET_NAMES.len()).flat_map(of_set).collect()
    }

    fn add_to_page(&self, page: &mut Page<'_>) -> Result<()> {
        page.paragraph("Figure 7: a random 80% of the rows train, and the rest validate.");
        for mobility in MOBILITY_MODELS {
            let curve = self.iter_curves(mobility).next().unwrap_or_default();
            let mut plot = |name: &str, title: &str, metric: fn(&Epoch) -> [f64; 2]| {
                let mut chart = Chart::new("Epoch", format!("{title}, {mobility}"));
                for (set, label) in SET_NAMES.into_iter().enumerate() {
                    let point = |epoch: &Epoch| (epoch.number as f64, metric(epoch)[set].into());
                    chart.add(label, set, Mark::Curve, curve.iter().map(point));
                }
                page.chart(&format!("{name}-{}", mobility.to_lowercase()), &chart)
            };
            plot("loss", "Loss", |epoch| epoch.loss)?;
            plot("accuracy", "Accuracy (%)", |epoch| epoch.accuracy)?;
        }
        Ok(())
    }
}

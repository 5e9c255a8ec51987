//! Figure 5: delivery against speed and range.

use std::collections::BTreeMap;

use skyhop_learn::classifier::{BAND_COUNT, BAND_WIDTH, Row};
use skyhop_report::Estimate;
use skyhop_report::plot::{Chart, Mark};
use skyhop_study::Result;
use skyhop_study::report::Page;

use super::section::{MOBILITY_MODELS, Section, estimate_mean};
use crate::verdict::{Direction, Expected, Finding};

pub(super) struct Sweep<'a>(pub &'a [Row]);

impl Sweep<'_> {
    /// Returns each seed's mean delivery percentage over the selected runs of `mobility`.
    fn average_by_seed(&self, mobility: &str, is_selected: impl Fn(&Row) -> bool) -> Vec<f64> {
        let mut seeds = BTreeMap::<_, Vec<_>>::new();
        for row in self
            .0
            .iter()
            .filter(|row| row.mobility == mobility && is_selected(row))
        {
            seeds
                .entry(row.seed)
                .or_default()
                .push(100.0 * row.delivery_ratio);
        }
        let means = seeds.into_values().filter_map(estimate_mean);
        means.map(|mean| mean.value).collect()
    }

    fn list_ranges(&self) -> Vec<f64> {
        let mut ranges: Vec<_> = self.0.iter().map(|row| row.range).collect();
        ranges.sort_by(f64::total_cmp);
        ranges.dedup();
        ranges
    }

    fn estimate_delivery(&self, mobility: &str, band: usize, range: f64) -> Option<Estimate> {
        estimate_mean(self.average_by_seed(mobility, |row| row.band == band && row.range == range))
    }
}

fn subtract_pairwise(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a - b).collect()
}

impl Section for Sweep<'_> {
    fn get_title(&self) -> &'static str {
        "Delivery against speed and range"
    }

    fn judge_claims(&self, study: &str) -> Vec<Finding> {
        let [lower, higher] = [Direction::Lower, Direction::Higher].map(Expected::Direction);
        let mut findings = Vec::new();
        let mut add = |claim: String, paper, measured| {
            let claim = format!("Delivered (%): {claim}");
            findings.push(Finding::new(study, claim, paper, measured));
        };
        let by_speed = |mobility| {
            let of = |band| self.average_by_seed(mobility, |row| row.band == band);
            subtract_pairwise(&of(BAND_COUNT - 1), &of(0))
        };
        let by_range = |mobility| {
            let of = |range| self.average_by_seed(mobility, |row| row.range == range);
            subtract_pairwise(&of(290.0), &of(150.0))
        };
        for mobility in MOBILITY_MODELS {
            let ranges = self.list_ranges().into_iter();
            let cells = ranges.flat_map(|range| (0..BAND_COUNT).map(move |band| (band, range)));
            let cells =
                cells.filter_map(|(band, range)| self.estimate_delivery(mobility, band, range));
            let lowest = cells.min_by(|a, b| a.value.total_cmp(&b.value));
            let claim = format!("{mobility}, lowest of the sweep");
            add(claim, Expected::Between(20.0, f64::INFINITY), lowest);
        }
        for mobility in ["GM", "RWP"] {
            let (speed, range) = (by_speed(mobility), by_range(mobility));
            let claim = format!("{mobility} at 130-140 m/s minus at 0-10");
            add(claim, lower, estimate_mean(speed.clone()));
            add(
                format!("{mobility} at 290 m minus at 150"),
                higher,
                estimate_mean(range.clone()),
            );
            let [groups, selected] =
                ["RPGM", mobility].map(|name| self.average_by_seed(name, |_| true));
            add(
                format!("RPGM minus {mobility}"),
                higher,
                estimate_mean(subtract_pairwise(&groups, &selected)),
            );
            let claim = format!("the change with speed, RPGM's minus {mobility}'s");
            add(
                claim,
                higher,
                estimate_mean(subtract_pairwise(&by_speed("RPGM"), &speed)),
            );
            let claim = format!("the change with range, RPGM's minus {mobility}'s");
            add(
                claim,
                lower,
                estimate_mean(subtract_pairwise(&by_range("RPGM"), &range)),
            );
        }
        findings
    }

    fn add_to_page(&self, page: &mut Page<'_>) -> Result<()> {
        page.paragraph("Figure 5, whose values the paper does not give.");
        let mut by_range = Chart::new("Range (m)", "Delivered (%), all speeds");
        for (model, mobility) in MOBILITY_MODELS.into_iter().enumerate() {
            let mut by_speed = Chart::new("Speed (m/s)", format!("Delivered (%), {mobility}"));
            for (style, range) in self.list_ranges().into_iter().enumerate() {
                let speed = |band: usize| (band as f64 + 0.5) * BAND_WIDTH as f64;
                let point = |band| {
                    Some((
                        speed(band),
                        self.estimate_delivery(mobility, band, range)?.value.into(),
                    ))
                };
                by_speed.add(
                    format!("{range} m"),
                    style,
                    Mark::Line,
                    (0..BAND_COUNT).filter_map(point),
                );
            }
            page.chart(&format!("delivery-{}", mobility.to_lowercase()), &by_speed)?;
            let point = |range| {
                Some((
                    range,
                    estimate_mean(self.average_by_seed(mobility, |it| it.range == range))?,
                ))
            };
            by_range.add(
                mobility,
                model,
                Mark::Line,
                self.list_ranges().into_iter().filter_map(point),
            );
        }
        page.chart("delivery-range", &by_range)
    }
}

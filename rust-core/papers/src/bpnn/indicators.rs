//! Table 1: the indicators of three mobility models at 0 to 20 m/s.

use rayon::prelude::*;
use skyhop_learn::classifier::{
    Dataset, INDICATOR_NAMES, compute_indicators, get_indicator_values, load_point_scenario,
};
use skyhop_report::plot::{Chart, Mark};
use skyhop_report::{Estimate, format_estimate, round_to_significant_digits};
use skyhop_routing::Registry;
use skyhop_study::report::Page;
use skyhop_study::{Point, Result};

use super::section::{MOBILITY_MODELS, Section, estimate_mean};
use crate::verdict::{Expected, Finding};

/// No run is needed, so traces are cheap.
const TRACE_COUNT: u64 = 30;
const RANGES: [f64; 8] = [150.0, 170.0, 190.0, 210.0, 230.0, 250.0, 270.0, 290.0];

/// By mobility model, range and indicator.
const PAPER_INDICATORS: [[[f64; 5]; 8]; 3] = [
    [
        [-0.015215, 0.79171, 12.54591, 17.91827, 0.215451],
        [-0.012723, 0.63871, 14.25538, 17.92939, 0.3729329],
        [-0.009718, 0.43584, 16.08956, 17.91865, 0.5653631],
        [-0.008186, 0.25967, 18.04655, 17.89447, 0.7269393],
        [-0.006838, 0.11843, 20.15201, 17.88892, 0.8405965],
        [-0.006032, 0.04717, 22.04167, 17.89431, 0.9115855],
        [-0.005227, 0.01758, 24.07127, 17.88145, 0.9512641],
        [-0.004291, 0.00908, 25.84114, 17.8526, 0.975736],
    ],
    [
        [-0.004837, 0.5379, 12.94823, 339.91358, 0.5918288],
        [-0.001533, 0.28228, 14.86327, 340.65322, 0.7765334],
        [0.0005551, 0.13087, 16.88473, 343.33133, 0.8776451],
        [-0.0000669, 0.05339, 18.81895, 345.42728, 0.9371746],
        [0.0008916, 0.02679, 20.92555, 349.1127, 0.9635666],
        [0.0001047, 0.01976, 23.31782, 352.91237, 0.9766939],
        [0.0006109, 0.01021, 25.76445, 355.74068, 0.9875341],
        [-0.000827, 0.0042, 28.50262, 358.01649, 0.9942976],
    ],
    [
        [0.1529827, 0.31306, 28.54253, 211.58224, 0.7826548],
        [0.1360633, 0.27617, 31.30638, 218.66965, 0.8334138],
        [0.1243506, 0.24576, 34.05127, 223.39237, 0.8820463],
        [0.1196804, 0.20896, 36.91552, 228.24037, 0.9156089],
        [0.1149647, 0.15945, 40.39146, 232.21462, 0.9529495],
        [0.1122537, 0.12214, 43.50398, 236.51875, 0.9714706],
        [0.1093957, 0.08126, 47.21895, 242.02399, 0.9846366],
        [0.107786, 0.03047, 51.25484, 243.77849, 0.990941],
    ],
];

/// Each mobility model and range with its mean indicators.
pub(super) struct Table(Vec<(String, f64, [Option<Estimate>; 5])>);

impl Table {
    pub fn measure(data: Option<&Dataset>, registry: &Registry) -> Result<Self> {
        let Some(data) = data else {
            return Ok(Self(Vec::new()));
        };
        let first = data.iter_studies().take(1);
        let points: Vec<_> = first
            .flat_map(|results| results.plan().iter_points())
            .collect();
        let row = |point: &Point<'_>| {
            let scenario = load_point_scenario(data.scenario.document.source(), point, registry)?;
            let trace = |index| {
                get_indicator_values(&compute_indicators(
                    &scenario,
                    scenario.seed.wrapping_add(index),
                ))
            };
            let traces: Vec<_> = (0..TRACE_COUNT).map(trace).collect();
            let means =
                std::array::from_fn(|index| estimate_mean(traces.iter().map(|trace| trace[index])));
            Ok((point.case.label.clone(), scenario.radio.range, means))
        };
        points.par_iter().map(row).collect::<Result<_>>().map(Self)
    }

    /// Returns each range with the measured and the paper's value of indicator `index` for `model`.
    fn get_column(&self, model: usize, index: usize) -> [(f64, Option<Estimate>, f64); 8] {
        std::array::from_fn(|range_index| {
            let mut rows = self.0.iter();
            let measured =
                rows.find(|row| row.0 == MOBILITY_MODELS[model] && row.1 == RANGES[range_index]);
            (
                RANGES[range_index],
                measured.and_then(|row| row.2[index]),
                PAPER_INDICATORS[model][range_index][index],
            )
        })
    }
}

impl Section for Table {
    fn get_title(&self) -> &'static str {
        "The five indicators"
    }

    fn judge_claims(&self, study: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (model, mobility) in MOBILITY_MODELS.into_iter().enumerate() {
            for (index, name) in INDICATOR_NAMES.into_iter().enumerate() {
                findings.extend(
                    self.get_column(model, index)
                        .map(|(range, measured, paper)| {
                            let claim = format!("{name}: {mobility} at {range} m");
                            Finding::new(study, claim, Expected::Level(paper), measured)
                        }),
                );
            }
        }
        findings
    }

    fn add_to_page(&self, page: &mut Page<'_>) -> Result<()> {
        page.paragraph(&format!(
            "Table 1 and Figure 6: means of {TRACE_COUNT} traces at 0 to 20 m/s, with the paper's values \
             in brackets. Its relative speeds exceed the 40 m/s that two such nodes can have, so \
             they are not those of its equation 11."
        ));
        let row = |(model, range_index): (usize, usize)| {
            let cells = (0..INDICATOR_NAMES.len()).map(|index| {
                let (_, measured, paper) = self.get_column(model, index)[range_index];
                format!(
                    "{} ({})",
                    format_estimate(measured),
                    round_to_significant_digits(paper, 3)
                )
            });
            let title = format!("{} at {} m", MOBILITY_MODELS[model], RANGES[range_index]);
            [title].into_iter().chain(cells).collect()
        };
        let row_indices = (0..MOBILITY_MODELS.len())
            .flat_map(|model| (0..8).map(move |range_index| (model, range_index)));
        page.table(
            &[&[""], &INDICATOR_NAMES[..]].concat(),
            row_indices.map(row),
        );
        for (index, name) in INDICATOR_NAMES.into_iter().enumerate() {
            let mut chart = Chart::new("Range (m)", name);
            for (model, mobility) in MOBILITY_MODELS.into_iter().enumerate() {
                let column = self.get_column(model, index);
                let measured = column
                    .iter()
                    .filter_map(|&(range, measured, _)| Some((range, measured?)));
                chart.add(mobility, model, Mark::Line, measured);
                let paper = column.map(|(range, _, paper)| (range, paper.into()));
                chart.add(format!("{mobility}, paper"), model, Mark::Hollow, paper);
            }
            page.chart(&format!("indicators-{}", index + 1), &chart)?;
        }
        Ok(())
    }
}

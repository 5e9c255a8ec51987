//! The classifier's data: a study for each band of speeds, and each run's indicators.

use rayon::prelude::*;
use skyhop_mobility::Indicators;
use skyhop_routing::Registry;
use skyhop_scenario::{Scenario, Source};
use skyhop_study::tables::{self, CsvWriter};
use skyhop_study::{
    OutputDirectory, Point, Result, Results, Runner, StudyError, create_progress_bar,
};

use super::classes::classify_delivery_ratio;
use crate::threads::run_in_thread_pool;

/// The paper's speeds: bands of 10 m/s from 0 to 140.
pub const BAND_COUNT: usize = 14;
/// The width of a speed band, in m/s.
pub const BAND_WIDTH: usize = 10;
/// Bands have disjoint seeds, so that no two share flows or initial positions.
const SEEDS_PER_BAND: u64 = 100_000;

/// One run: a trace at one radio range.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The mobility model: `GM`, `RWP` or `RPGM`.
    pub mobility: String,
    /// The index of the speed band.
    pub band: usize,
    /// The seed of the trace and the flows, which no other band has.
    pub seed: u64,
    /// The radio range.
    pub range: f64,
    /// The classifier's input.
    pub indicators: Indicators,
    /// The simulated delivery ratio.
    pub delivery_ratio: f64,
}

impl Row {
    /// Returns the class label.
    pub fn get_class(&self) -> usize {
        classify_delivery_ratio(self.delivery_ratio)
    }
}

/// Runs of one protocol over mobility models, speeds and ranges.
pub struct Dataset {
    /// The base scenario of all runs.
    pub scenario: Scenario,
    /// Each band's name and study.
    studies: Vec<(String, Results)>,
    /// The runs that sent packets.
    pub rows: Vec<Row>,
}

impl Dataset {
    /// Returns the results of each speed band's study.
    pub fn into_studies(self) -> Vec<Results> {
        self.studies
            .into_iter()
            .map(|(_, results)| results)
            .collect()
    }

    /// Simulates the runs that `directory` lacks, with `overrides` applied to the paper's scenario,
    /// and writes `runs.csv`, `summary.csv` and `data.csv`.
    ///
    /// # Errors
    /// If a study cannot be run.
    pub fn generate(
        runner: &Runner<'_>,
        overrides: &[(String, String)],
        directory: &OutputDirectory,
    ) -> Result<Self> {
        let mut source = Source::new("built-in scenario", include_str!("data.toml"));
        source.overrides.extend_from_slice(overrides);
        let mut data = Self {
            scenario: Scenario::load(source.clone(), runner.registry)?,
            studies: Vec::new(),
            rows: Vec::new(),
        };
        let mut sources = Vec::new();
        for band in 0..BAND_COUNT {
            let [low, high] = [band, band + 1].map(|edge| edge * BAND_WIDTH);
            let first_seed = (data.scenario.seed).saturating_add(band as u64 * SEEDS_PER_BAND);
            let source = (source.clone().with("seed", first_seed))
                .with("nodes.0.speed", format!("[{low}, {high}]"))
                .with(
                    "study.name",
                    format!("'{low}-{high} m/s, band {} of {BAND_COUNT}'", band + 1),
                );
            let runner = Runner {
                cross_check: if band == 0 { runner.cross_check } else { 0 },
                ..runner.clone()
            };
            let name = format!("speed-{low}-{high}");
            let study = runner.run(
                source.clone(),
                &directory.path().join("studies").join(&name),
            )?;
            data.studies.push((name, study.results));
            sources.push(source);
        }
        data.rows = run_in_thread_pool(runner.get_thread_limit(), || {
            data.collect_rows(&sources, runner.registry)
        })?;
        data.write_tables(directory)?;
        if data.rows.is_empty() {
            let message = "no run sent a packet, so there is nothing to learn from; see runs.csv";
            return Err(StudyError::Rejected(message.into()));
        }
        Ok(data)
    }

    /// Iterates over the results of each speed band's study.
    pub fn iter_studies(&self) -> impl Iterator<Item = &Results> {
        self.studies.iter().map(|(_, results)| results)
    }

    fn collect_rows(&self, sources: &[Source], registry: &Registry) -> Result<Vec<Row>> {
        let bands = self.iter_studies().enumerate();
        let points =
            bands.flat_map(|(band, it)| it.plan().iter_points().map(move |point| (band, point)));
        let points: Vec<_> = points.collect();
        let progress = create_progress_bar("indicators".into(), points.len() as u64);
        let collect_point_rows = |(band, point): &(usize, Point<'_>)| -> Result<Vec<Row>> {
            let scenario = load_point_scenario(&sources[*band], point, registry)?;
            let mut rows = Vec::new();
            for record in self.studies[*band].1.read_records(point.first_cell) {
                let record = record?;
                rows.extend(record.get("delivery_ratio").map(|delivery| Row {
                    mobility: point.case.label.clone(),
                    band: *band,
                    seed: record.seed,
                    range: scenario.radio.range,
                    indicators: compute_indicators(&scenario, record.seed),
                    delivery_ratio: delivery,
                }));
            }
            progress.inc(1);
            Ok(rows)
        };
        let rows: Result<Vec<_>> = points.par_iter().map(collect_point_rows).collect();
        progress.finish_and_clear();
        Ok(rows?.concat())
    }

    fn write_tables(&self, directory: &OutputDirectory) -> Result<()> {
        let sections: Vec<_> =
            (self.studies.iter().map(|(name, it)| (name.as_str(), it))).collect();
        tables::write(directory, &sections)?;
        CsvWriter::write(directory, "data.csv", |csv| {
            let header = "mobility study seed range_m spatial_dependency partitioning_degree \
                link_duration_s relative_speed_mps path_availability delivery_ratio class";
            csv.write_row(header.split(' '))?;
            self.rows.iter().try_for_each(|row| {
                let key_fields = [
                    &row.mobility,
                    &self.studies[row.band].0,
                    &row.seed.to_string(),
                ];
                let numeric_fields = [row.range]
                    .into_iter()
                    .chain(get_indicator_values(&row.indicators));
                let numeric_fields =
                    numeric_fields.chain([row.delivery_ratio, row.get_class() as f64]);
                csv.write_row(
                    (key_fields.into_iter().cloned())
                        .chain(numeric_fields.map(|it| it.to_string())),
                )
            })
        })
    }
}

/// Loads the scenario of the study `source` at `point`.
pub fn load_point_scenario(
    source: &Source,
    point: &Point,
    registry: &Registry,
) -> Result<Scenario> {
    let mut source = source.clone();
    source
        .overrides
        .extend(point.list_overrides(&point.case.variants[0]));
    Ok(Scenario::load(source, registry)?)
}

/// Computes the mobility indicators of `scenario` for `seed`.
pub fn compute_indicators(scenario: &Scenario, seed: u64) -> Indicators {
    let nodes = scenario.world(seed).nodes.into_iter();
    let nodes: Vec<_> = nodes.map(|node| node.trajectory).collect();
    Indicators::of(&nodes, scenario.radio.range, 0.0..scenario.duration)
}

/// The indicators' names, in the paper's order.
pub const INDICATOR_NAMES: [&str; 5] = [
    "spatial dependency",
    "partitioning degree",
    "link duration (s)",
    "relative speed (m/s)",
    "path availability",
];

/// Returns the indicators in the paper's order.
pub fn get_indicator_values(indicators: &Indicators) -> [f64; 5] {
    [
        indicators.spatial_dependency,
        indicators.partitioning_degree,
        indicators.link_duration_s,
        indicators.relative_speed_mps,
        indicators.path_availability,
    ]
}

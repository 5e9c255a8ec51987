//! Parameter search with an equal budget for each protocol.
//!
//! Every round of the search is a study, so it is resumable. The first samples the whole of each
//! range; later rounds sample smaller boxes around the best candidate. A final study compares the
//! best candidates with the defaults on the study's own seeds, which are held out from the search.

mod output;
mod search;
mod space;

use skyhop_scenario::{Document, Source, ValidationError};
use toml::{Table, Value};

use crate::error::{Result, StudyError};
use crate::metrics::MetricSpec;
use crate::output_directory::OutputDirectory;
use crate::plan::{Plan, Variant};
use crate::prepare::PreparedStudy;
use crate::results::Results;
use crate::run::Runner;
use search::Search;
use space::Dimension;

/// For each round, the side of its box as a fraction of the ranges, and the cumulative fraction of
/// the trials.
const ROUNDS: [(f64, f64); 3] = [(1.0, 0.5), (0.5, 0.75), (0.25, 1.0)];

/// The offset from a study's seeds to the search's; it exceeds any study's seed count.
const SEED_OFFSET: u64 = 1_000_000_000;

/// The objective and the budget of a search.
#[derive(Clone, Copy, Debug)]
pub struct TuningConfig {
    /// The metric whose mean over the study's points is optimised.
    pub metric: MetricSpec,
    /// The number of candidates for each protocol, including its defaults.
    pub trial_count: usize,
    /// The number of seeds on which each candidate runs at each point.
    pub seed_count: u64,
}

/// The result of a search.
pub struct TuningResult {
    config: TuningConfig,
    searches: Vec<Search>,
    /// The runs of the best candidates and the defaults on the held-out seeds.
    pub validation_results: Results,
}

impl TuningConfig {
    /// Tunes each protocol and variant of the study `source` in `output_directory`. Parameters that
    /// the study sets are not searched.
    ///
    /// # Errors
    /// If a study cannot be run.
    pub fn run(
        self,
        runner: &Runner<'_>,
        source: &Source,
        output_directory: &OutputDirectory,
    ) -> Result<TuningResult> {
        PreparedStudy::new(source.clone(), runner.registry, runner.engine)?;
        let document = Document::parse(source.clone())?;
        let plan = Plan::read(&document).map_err(|error| document.locate_error(error))?;
        let mut searches = create_searches(&document, &plan, runner)
            .map_err(|error| document.locate_error(error))?;
        let search_runner = Runner {
            cross_check: 0,
            ..runner.clone()
        };
        for (round, (box_side, trial_fraction)) in (1..).zip(ROUNDS) {
            let mut variants = Vec::new();
            for search in searches
                .iter_mut()
                .filter(|search| !search.space.is_empty())
            {
                let previous_count = search.trials.len();
                search.propose_candidates(
                    self.metric,
                    box_side,
                    (trial_fraction * self.trial_count as f64).ceil() as usize,
                );
                let new_trials = previous_count..search.trials.len();
                variants.extend(new_trials.map(|trial| {
                    search.create_variant_table(trial, search.format_trial_label(trial))
                }));
            }
            if variants.is_empty() {
                continue;
            }
            let study = with_variants(source, variants, None)
                .with("study.name", format!("'Search, round {round}'"))
                .with(
                    "seed",
                    plan.seeds.start.wrapping_add(SEED_OFFSET) & (u64::MAX >> 1),
                )
                .with("study.seeds", self.seed_count);
            let study = search_runner.run(
                study,
                &output_directory.path().join(format!("round-{round}")),
            )?;
            let stored_seed_count = study.results.plan().seed_count();
            if stored_seed_count != self.seed_count {
                let reason = format!(
                    "holds a search with --search-seeds {stored_seed_count}, not {}. Choose \
                     another --out",
                    self.seed_count
                );
                return Err(StudyError::from_rejected_path(
                    output_directory.path(),
                    reason,
                ));
            }
            for search in &mut searches {
                search.score_candidates(self.metric, &study.results)?;
            }
        }

        let create_variant_pair = |search: &Search| {
            let tuned = search.create_variant_table(
                search.find_best_trial(self.metric),
                search.format_tuned_label(),
            );
            let defaults = search.create_variant_table(0, search.variant.label.clone());
            [Some(defaults), (!search.space.is_empty()).then_some(tuned)]
        };
        let variants = searches
            .iter()
            .flat_map(create_variant_pair)
            .flatten()
            .collect();
        let baseline = plan
            .iter_points()
            .next()
            .map_or(0, |point| point.get_baseline_index());
        let study = with_variants(
            source,
            variants,
            Some(searches[baseline].format_tuned_label()),
        );
        let study = runner.run(study, &output_directory.path().join("check"))?;
        study.write_outputs()?;
        Ok(TuningResult {
            config: self,
            searches,
            validation_results: study.results,
        })
    }
}

fn create_searches(
    document: &Document,
    plan: &Plan,
    runner: &Runner<'_>,
) -> std::result::Result<Vec<Search>, ValidationError> {
    let variants = &plan.cases[0].variants;
    let sets_protocols = |case: &Value| {
        ["protocol", "protocols"]
            .iter()
            .any(|key| case.get(key).is_some())
    };
    let cases = document
        .table()
        .get("study")
        .and_then(|study| study.get("cases")?.as_array());
    if cases.into_iter().flatten().any(sets_protocols) {
        let reason = "`tune` runs every protocol in every case, so a case must not set `protocol` or `protocols`";
        return Err(ValidationError::new("study.cases", reason));
    }
    let search = |variant: &Variant| {
        let entry = runner.registry.find(&variant.protocol).ok();
        let parameters = entry
            .filter(|_| plan.script.is_none())
            .map(|entry| entry.parameters());
        let is_set = |name: &str| {
            let key = format!("routing.{}.{name}", variant.protocol);
            let table = document.table().get("routing");
            let cases = plan.cases.iter().flat_map(|case| &case.overrides);
            table
                .and_then(|table| table.get(&variant.protocol)?.get(name))
                .is_some()
                || cases
                    .chain(&variant.overrides)
                    .any(|(overridden_key, _)| *overridden_key == key)
                || plan.axes.iter().any(|axis| axis.key == key)
        };
        let space = parameters.into_iter().flatten().filter_map(Dimension::new);
        Search {
            variant: variant.clone(),
            space: space.filter(|dimension| !is_set(dimension.name)).collect(),
            trials: Vec::new(),
        }
    };
    let searches: Vec<_> = variants.iter().map(search).collect();
    if searches.iter().all(|search| search.space.is_empty()) {
        let reason = "none has a parameter to tune that the file leaves unset";
        return Err(ValidationError::new("study.protocols", reason));
    }
    Ok(searches)
}

/// Returns the study `source` with `variants`, compared with `baseline` or else the first.
fn with_variants(source: &Source, variants: Vec<Table>, baseline: Option<String>) -> Source {
    let baseline = baseline.map_or_else(|| variants[0]["label"].clone(), Value::from);
    let source = source.clone().with("study.protocols", "[]");
    source
        .with("study.variants", Value::from(variants))
        .with("study.baseline", baseline)
}

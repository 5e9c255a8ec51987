//! `skyhop tune`

use std::io::Write;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use skyhop_routing::Registry;
use skyhop_study::OutputDirectory;
use skyhop_study::metrics::{METRIC_SPECS, MetricSpec};
use skyhop_study::tune::{TuningConfig, TuningResult};

use super::study::{RunnerArgs, print_summary};
use crate::arguments::ScenarioArgs;
use crate::error::CliError;
use crate::table::{create_header, write_table};

/// Searches the parameters of a study's protocols with equal budgets, and tests on unseen seeds
#[derive(Args)]
#[command(after_help = "Example:
  skyhop tune examples/compare.toml --out tuning --trials 16")]
pub(crate) struct Tune {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    runner: RunnerArgs,
    /// The candidates tried for each protocol, its defaults among them
    #[arg(long, value_name = "N", default_value_t = 32)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=2000))]
    trials: u16,
    /// The seeds that each candidate runs on; none is among the study's
    #[arg(long, value_name = "N", default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    search_seeds: u64,
    /// What is optimised, as its mean over the study's points
    #[arg(long, default_value = "delivery_ratio", value_parser = create_metric_parser())]
    metric: MetricSpec,
}

fn create_metric_parser() -> impl TypedValueParser<Value = MetricSpec> {
    let find = |key: String| METRIC_SPECS.iter().copied().find(|shown| shown.key == key);
    let keys = PossibleValuesParser::new(METRIC_SPECS.iter().map(|shown| shown.key));
    keys.try_map(move |key| find(key).ok_or("unknown metric"))
}

impl Tune {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let source = self.runner.read_study_source(&self.scenario, registry)?;
        let runner = self.runner.create_runner(registry)?;
        let tuning = TuningConfig {
            metric: self.metric,
            trial_count: self.trials.into(),
            seed_count: self.search_seeds,
        };
        let directory = OutputDirectory::acquire(&self.runner.out, "tune")?;
        let tuned = tuning.run(&runner, &source, &directory)?;
        tuned.write_outputs(&directory)?;
        let (settings, title) = (tuned.format_settings(), self.metric.title);
        writeln!(
            output,
            "{settings}\n{title}, on seeds that the search never saw:\n"
        )?;
        let rows = [create_header(&TuningResult::COMPARISON_COLUMNS)]
            .into_iter()
            .chain(tuned.format_comparison_rows()?);
        write_table(output, rows, 1..)?;
        print_summary(directory.path(), [&tuned.validation_results], output)
    }
}

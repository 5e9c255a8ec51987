//! `skyhop predict`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use skyhop_learn::classifier::{Assumptions, Model, Prediction, PredictionInput};
use skyhop_mobility::Indicators;
use skyhop_routing::Registry;
use skyhop_scenario::Radio;

use super::mobility::fleet::{FleetArgs, parse_positive};
use crate::error::CliError;
use crate::table::{create_header, format_number, write_table};

/// Predicts a trace's delivery ratio for each protocol with a model, without simulating
#[derive(Args)]
#[command(after_help = "Example:
  skyhop predict swarm.ns_movements --range 200")]
pub(crate) struct Predict {
    #[command(flatten)]
    fleet: FleetArgs,
    /// The radio range in metres [default: the scenario's, or 250]
    #[arg(long, value_name = "R", value_parser = parse_positive)]
    range: Option<f64>,
    /// A file that `skyhop train classifier` wrote; repeat it for more [default: the shipped models]
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// Prints one JSON object per model, each on a line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct ModelOutput<'a> {
    protocol: &'a str,
    #[serde(flatten)]
    prediction: Prediction,
    range_m: f64,
    #[serde(flatten)]
    indicators: Indicators,
    assumes: &'a Assumptions,
    test_accuracy_percent: f64,
    within_one_class_percent: f64,
}

impl Predict {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let models = match self.model.is_empty() {
            true => Model::load_built_in(),
            false => (self.model.iter().map(|path| Model::read(path))).collect::<Result<_, _>>()?,
        };
        let fleet = self.fleet.load(registry)?;
        let to_file_error = |cause: String| CliError::from_file(&self.fleet.file, cause);
        let mean_present = fleet.compute_summary().map_err(to_file_error)?.mean_present;
        if fleet.nodes.len() < 2 {
            return Err(to_file_error("has one node, and delivery needs two".into()));
        }
        let scenario_range = fleet
            .scenario
            .as_ref()
            .map(|it| it.build_environment(it.seed).range);
        let range = self
            .range
            .or(scenario_range)
            .unwrap_or(Radio::default().range);
        let trace = PredictionInput {
            indicators: fleet.compute_indicators(range).map_err(to_file_error)?,
            radio_range: range,
            nodes: fleet.nodes.len(),
            mean_present,
            duration: fleet.time_range.end - fleet.time_range.start,
            scenario: fleet.scenario.as_ref(),
        };
        let results = models.iter().map(|model| ModelOutput {
            protocol: &model.protocol,
            prediction: model.predict(&trace),
            range_m: range,
            indicators: trace.indicators,
            assumes: &model.assumes,
            test_accuracy_percent: model.accuracy,
            within_one_class_percent: model.within_one_class,
        });
        if !self.json {
            return Ok(write_predictions(&trace, &Vec::from_iter(results), output)?);
        }
        for result in results {
            serde_json::to_writer(&mut *output, &result)?;
            writeln!(output)?;
        }
        Ok(())
    }
}

fn write_predictions(
    trace: &PredictionInput,
    results: &[ModelOutput],
    output: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        output,
        "With a range of {} m, two nodes have a path {:.0}% of the time and a link lasts {:.1} s.\n",
        trace.radio_range,
        100.0 * (1.0 - trace.indicators.partitioning_degree),
        trace.indicators.link_duration_s
    )?;
    let row = |result: &ModelOutput| {
        let Prediction {
            class,
            delivery,
            probabilities,
            outside,
        } = &result.prediction;
        let percentages = [
            100.0 * f64::from(probabilities[*class]),
            result.test_accuracy_percent,
            result.within_one_class_percent,
        ];
        // The test scores do not apply to an out-of-distribution trace.
        let percentages = percentages.map(|it| format_number(outside.is_empty().then_some(it), 0));
        let caveat = if outside.is_empty() { "" } else { " (a guess)" };
        [
            &[result.protocol.into(), format!("{delivery}{caveat}")],
            &percentages[..],
        ]
        .concat()
    };
    let columns = [
        "protocol",
        "likely delivery",
        "probability (%)",
        "right in tests (%)",
        "within one class (%)",
    ];
    write_table(
        output,
        [create_header(&columns)]
            .into_iter()
            .chain(results.iter().map(row)),
        2..,
    )?;

    let has_same_assumptions = |a: &ModelOutput, b: &ModelOutput| {
        (a.assumes, &a.prediction.outside) == (b.assumes, &b.prediction.outside)
    };
    for group in results.chunk_by(has_same_assumptions) {
        let names: Vec<_> = group.iter().map(|result| result.protocol).collect();
        let (assumes, outside) = (group[0].assumes, &group[0].prediction.outside);
        writeln!(
            output,
            "\nAssumed for {}: {} nodes; {}; {}.",
            names.join(" and "),
            assumes.nodes,
            assumes.traffic,
            assumes.radio
        )?;
        if !outside.is_empty() {
            writeln!(
                output,
                "The trace lies outside the training data, so simulate it to be sure:"
            )?;
            (outside.iter()).try_for_each(|reason| writeln!(output, "  {reason}"))?;
        }
    }
    Ok(())
}

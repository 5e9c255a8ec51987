//! `skyhop reproduce`

use std::io::Write;
use std::path::Path;

use clap::Args;
use skyhop_papers::{Evaluation, PAPERS, Paper, Request, tally};
use skyhop_routing::Registry;
use skyhop_scenario::Source;
use skyhop_study::OutputDirectory;

use super::study::{RunnerArgs, print_summary};
use crate::arguments::parse_override;
use crate::error::CliError;
use crate::table::{create_header, write_table};

/// Runs a paper's experiments and judges each of its claims
#[derive(Args)]
#[command(after_help = "Example:
  skyhop reproduce traj-q-gpsr --out paper --seeds 5")]
pub(crate) struct Reproduce {
    #[arg(help = format!("One of {}; or a paper file of your own", format_paper_names()))]
    paper: String,
    #[command(flatten)]
    runner: RunnerArgs,
    /// Changes a key in every experiment, such as radio.range=400 or nodes.0.file=trace.csv
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<(String, String)>,
    /// Runs only these experiments; those already in DIR keep their verdicts
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
}

fn format_paper_names() -> String {
    let names: Vec<_> = PAPERS.iter().map(|(name, _)| *name).collect();
    names.join(", ")
}

impl Reproduce {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let path = Path::new(&self.paper);
        let requested = |(name, _): &&(&str, _)| name.eq_ignore_ascii_case(&self.paper);
        if let Some((name, reproduce)) = PAPERS.iter().find(requested) {
            return self.run(name, reproduce, registry, output);
        }
        if !path.is_file() {
            let message = format!(
                "is no file and none of the papers: {}",
                format_paper_names()
            );
            return Err(CliError::from_file(path, message));
        }
        let paper = Paper::parse(path, &Source::read(path)?.text)?;
        self.run(
            "FILE",
            |request| request.reproduce_paper(&paper),
            registry,
            output,
        )
    }

    /// Calls `reproduce`, then prints the verdict counts and the report's path. Fails if a run did.
    fn run(
        &self,
        name: &str,
        reproduce: impl FnOnce(&Request<'_>) -> skyhop_study::Result<Evaluation>,
        registry: &Registry,
        output: &mut dyn Write,
    ) -> Result<(), CliError> {
        let runner = self.runner.create_runner(registry)?;
        let output_directory =
            OutputDirectory::acquire(&self.runner.out, &format!("reproduce {name}"))?;
        let seeds = self.runner.get_seeds_override();
        let evaluation = reproduce(&Request {
            name: &self.paper,
            runner,
            overrides: self.set.iter().cloned().chain(seeds).collect(),
            max_training_seeds: self.runner.seeds,
            selected_experiments: &self.only,
            output_directory: &output_directory,
        })?;
        let (columns, rows) = tally(&evaluation.findings);
        write_table(
            output,
            [create_header(&columns)].into_iter().chain(rows),
            1..,
        )?;
        print_summary(output_directory.path(), &evaluation.studies, output)
    }
}

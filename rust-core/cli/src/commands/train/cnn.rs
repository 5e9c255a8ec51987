//! `skyhop train cnn`

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use skyhop_learn::cnn::{self, Dataset, Fitness, SEED_STRIDE, TrainingResult};
use skyhop_learn::run_in_thread_pool;
use skyhop_learn::search::{Optimiser, SearchConfig};
use skyhop_report::format_estimate;
use skyhop_routing::Registry;
use skyhop_routing::cnn_msbo::Network;
use skyhop_scenario::{Scenario, Source};
use skyhop_study::OutputDirectory;
use skyhop_study::tables::CsvWriter;

use crate::arguments::parse_override;
use crate::error::CliError;
use crate::table::{create_header, write_table};

/// Fits the weights of cnn-msbo to simulated swarms
#[derive(Args)]
#[command(after_help = "Example:
  skyhop train cnn --out weights --optimiser msbo,ga
  skyhop run swarm.toml -p cnn-msbo --set routing.cnn-msbo.model=weights/msbo.cnn")]
pub(super) struct Cnn {
    /// A scenario to learn from [default: five kinds of swarm]
    file: Option<PathBuf>,
    /// Changes a key of the swarms, such as radio.fading=nakagami
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<(String, String)>,
    /// The directory for the weights and the convergence plot
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// msbo, sbo, ga or gradient; several get equal budgets
    #[arg(
        long,
        alias = "optimizer",
        value_name = "NAME",
        value_delimiter = ',',
        default_value = "msbo"
    )]
    optimiser: Vec<Optimiser>,
    /// What is minimised
    #[arg(long, value_enum, ignore_case = true, default_value = "labels")]
    fitness: FitnessName,
    /// The budget of each optimiser [default: 30000 for labels, 1200 for network]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(4..=100_000_000))]
    evaluations: Option<u32>,
    /// The number of bees or genomes [default: 60 for labels, 30 for network]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(4..=10_000))]
    population: Option<u32>,
    /// MSBO's fraction of scouts: fixed, or at the start and the end [default: 0.7,0.4]
    #[arg(long, value_name = "FRACTION[,FRACTION]", value_parser = parse_scout_fractions)]
    scouts: Option<[f64; 2]>,
    /// The swarms to simulate: 60% train, 20% validate and 20% test
    #[arg(long, value_name = "N", default_value_t = Dataset::DEFAULT_SWARM_COUNT as u32, value_parser = value_parser!(u32).range(5..=10_000))]
    swarms: u32,
    /// About how many labelled decisions to train on
    #[arg(long, value_name = "N", default_value_t = Dataset::DEFAULT_DECISION_COUNT as u32, value_parser = value_parser!(u32).range(1..=1_000_000))]
    decisions: u32,
    /// The seed of the swarms and the search
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..u64::MAX / SEED_STRIDE))]
    seed: u64,
    /// The number of threads, which changes no result [default: one per core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FitnessName {
    /// Cross-entropy on labelled decisions
    Labels,
    /// Delivery, delay, throughput and energy in simulated runs
    Network,
}

fn parse_scout_fractions(text: &str) -> Result<[f64; 2], &'static str> {
    let (first, last) = text.split_once(',').unwrap_or((text, text));
    let parse_fraction = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|it| (0.0..=1.0).contains(it))
    };
    let both = parse_fraction(first).zip(parse_fraction(last));
    both.map(Into::into)
        .ok_or("expected a fraction from 0 to 1, or two, such as 0.7,0.4")
}

impl Cnn {
    pub fn execute(mut self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        self.optimiser.sort();
        self.optimiser.dedup();
        let (fitness, search) = self.configure_search()?;
        let sources = match &self.file {
            Some(file) => vec![Source::read(file)?],
            None => cnn::list_standard_swarms(),
        };
        let scenarios = sources.into_iter().map(|mut source| {
            source.overrides.extend_from_slice(&self.set);
            Scenario::load(source, registry)
        });
        let scenarios = scenarios.collect::<Result<Vec<_>, _>>()?;
        let (swarms, decisions) = (self.swarms as usize, self.decisions as usize);
        let simulate = || Dataset::simulate(&scenarios, swarms, decisions, self.seed);
        let data = run_in_thread_pool(self.jobs, simulate)?;
        let names: Vec<_> = self.optimiser.iter().map(Optimiser::to_string).collect();
        let directory =
            OutputDirectory::acquire(&self.out, &self.format_command(&names.join(","), &search))?;

        let rows = run_in_thread_pool(self.jobs, || -> Result<_, CliError> {
            let mut rows = vec![build_score_row("greedy", &data, &Network::GREEDY)];
            let mut searches = Vec::new();
            for (&optimiser, name) in self.optimiser.iter().zip(names) {
                let trained = data.train(fitness, optimiser, &search);
                let note = format!("skyhop {}", self.format_command(&name, &search));
                directory.write(format!("{name}.cnn"), trained.network.to_text(&note))?;
                rows.push(build_score_row(&name, &data, &trained.network));
                searches.push((name, trained));
            }
            write_curves(&directory, fitness, &searches)?;
            Ok(rows)
        })?;
        let [training, validation, test] = data.count_decisions();
        writeln!(
            output,
            "{training} decisions for training, {validation} for validation and {test} for the \
             test. On the test swarms, with 95% intervals:\n"
        )?;
        let columns = [
            "",
            "labelled hop (%)",
            "over greedy",
            "delivered (%)",
            "over greedy",
        ];
        write_table(
            output,
            [create_header(&columns)].into_iter().chain(rows),
            1..,
        )?;
        let out = self.out.display();
        Ok(writeln!(output, "\nWeights and convergence.svg: {out}")?)
    }

    fn configure_search(&self) -> Result<(Fitness, SearchConfig), CliError> {
        let fitness = match self.fitness {
            FitnessName::Labels => Fitness::Labels,
            FitnessName::Network => Fitness::Network,
        };
        if fitness == Fitness::Network && self.optimiser.contains(&Optimiser::Gradient) {
            return Err(CliError::from_input(
                "simulated results have no gradient; use `--fitness labels` or another optimiser",
            ));
        }
        let defaults = fitness.get_default_search(self.seed);
        let search = SearchConfig {
            max_evaluations: self
                .evaluations
                .map_or(defaults.max_evaluations, |it| it as usize),
            population_size: self
                .population
                .map_or(defaults.population_size, |it| it as usize),
            scout_fractions: self.scouts.unwrap_or(defaults.scout_fractions),
            ..defaults
        };
        if search.max_evaluations <= search.population_size {
            return Err(CliError::from_input(format!(
                "--evaluations must exceed the population of {}",
                search.population_size
            )));
        }
        Ok((fitness, search))
    }

    /// Returns the command that reproduces the weights, with every default explicit.
    fn format_command(&self, optimisers: &str, search: &SearchConfig) -> String {
        let file = self.file.as_ref().map(|file| {
            format!(
                " {}",
                super::quoting::quote_argument(&file.to_string_lossy())
            )
        });
        let swarms = file.unwrap_or_default() + &super::quoting::format_overrides(&self.set);
        let fitness = ["labels", "network"][self.fitness as usize];
        let [first, last] = search.scout_fractions;
        format!(
            "train cnn{swarms} --optimiser {optimisers} --fitness {fitness} --evaluations {} \
             --population {} --scouts {first},{last} --swarms {} --decisions {} --seed {}",
            search.max_evaluations, search.population_size, self.swarms, self.decisions, self.seed
        )
    }
}

fn build_score_row(name: &str, data: &Dataset<'_>, network: &Network) -> Vec<String> {
    let is_trained = *network != Network::GREEDY;
    let scores = [
        data.measure_accuracy(network),
        data.measure_delivery(network),
    ];
    let cells =
        scores.map(|score| [score.mean, score.gain.filter(|_| is_trained)].map(format_estimate));
    [name.into()].into_iter().chain(cells.concat()).collect()
}

fn write_curves(
    directory: &OutputDirectory,
    fitness: Fitness,
    searches: &[(String, TrainingResult)],
) -> skyhop_study::Result<()> {
    let labelled = searches.iter().map(|(name, it)| (name.clone(), it));
    let chart = cnn::plot_convergence(fitness.get_title(), labelled, |point| point.training);
    directory.write("convergence.svg", chart.svg())?;
    CsvWriter::write(directory, "convergence.csv", |csv| {
        csv.write_row(["optimiser", "evaluations", "training", "validation"])?;
        for (name, trained) in searches {
            for point in &trained.curve {
                let cells = [point.evaluations as f64, point.training, point.validation];
                csv.write_row(
                    [name.clone()]
                        .into_iter()
                        .chain(cells.map(|it| it.to_string())),
                )?;
            }
        }
        Ok(())
    })
}

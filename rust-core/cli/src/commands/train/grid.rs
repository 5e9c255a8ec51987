//! `skyhop train grid`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use skyhop_routing::grid::{Cell, Model, Tables, Weights};
use skyhop_routing::{Registry, Vec3};
use skyhop_scenario::{Training, ValidationError};

use crate::arguments::{ScenarioArgs, parse_override, print_trace_notes};
use crate::commands::mobility::{is_scenario, load_trace};
use crate::error::CliError;
use crate::output::{OutputFile, OverwritePolicy};
use crate::table::{create_header, write_table};

/// Learns the grid protocols' model from a history of trajectories
#[derive(Args)]
#[command(after_help = "Example:
  skyhop train grid thursday.csv.gz --set window=[20.95,52.20,21.04,52.24] --out city.grid --map city.svg
  skyhop run friday.toml -p sd-qgrid --set routing.sd-qgrid.model=city.grid")]
pub(super) struct Grid {
    /// A trace in any supported format, or a scenario (.toml) whose history is used
    file: PathBuf,
    /// Sets a key of the trace, such as window=[20.95,52.20,21.04,52.24], or of the scenario
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<(String, String)>,
    /// The model to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The side length of a cell [default: the scenario's, or 1000]
    #[arg(long, value_name = "METRES")]
    cell_size: Option<f64>,
    /// The hours at which the periods start [default: the scenario's, or 7,9,12,13,17,19,22,23]
    #[arg(long, value_name = "HOUR,...", value_delimiter = ',')]
    periods: Option<Vec<f64>>,
    /// Draws one of SD-QGrid's Q-tables as an SVG map
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Writes that table as CSV, with its discounts and counts
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// That table's destination, in metres [default: the busiest cell]
    #[arg(long, value_name = "X,Y", value_parser = parse_position, allow_hyphen_values = true)]
    to: Option<Vec3>,
    /// That table's hour of the day [default: the busiest period]
    #[arg(long, value_name = "HOUR", value_parser = parse_hour)]
    hour: Option<f64>,
    /// Replaces files that exist
    #[arg(long)]
    force: bool,
}

fn parse_position(text: &str) -> Result<Vec3, &'static str> {
    let number = |text: &str| text.trim().parse().ok();
    let position = text
        .split_once(',')
        .and_then(|(x, y)| Some(Vec3::new(number(x)?, number(y)?, 0.0)));
    position.ok_or("write x and y in metres, such as 5500,500")
}

fn parse_hour(text: &str) -> Result<f64, &'static str> {
    let hour = text.parse().ok().filter(|hour| (0.0..=24.0).contains(hour));
    hour.ok_or("give a number from 0 to 24, such as 17.5 for 17:30")
}

impl Grid {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let (model, mut inputs) = self.train(registry)?;
        inputs.push(self.file.clone());
        let (period, destination) = self.select_table(&model)?;
        let (period, counts) = model.find_nearest_trained_period(period);
        let tables = Tables::directional(counts, &Weights::default());
        let title = format!(
            "SD-QGrid's table for {}",
            model.periods().format_label(period)
        );
        let mut files = vec![(&self.out, model.to_bytes())];
        if let Some(path) = &self.map {
            files.push((
                path,
                skyhop_learn::grid::draw_q_map(&tables, counts, destination, &title).into(),
            ));
        }
        if let Some(path) = &self.table {
            let mut text = String::from("column,row,visits,direction,outflow,discount,q\n");
            for cell in model.grid().cells() {
                text.extend(
                    tables
                        .iter_actions(destination, cell)
                        .map(|(direction, q)| {
                            let (Cell { column, row }, visits) = (cell, counts.visits(cell));
                            let (outflow, discount) = (
                                counts.outflow(cell)[direction.index()],
                                tables.get_discount(cell, direction),
                            );
                            format!(
                                "{column},{row},{visits},{},{outflow},{discount},{q:?}\n",
                                direction.name()
                            )
                        }),
                );
            }
            files.push((path, text.into()));
        }
        self.save_files(&files, &inputs)?;
        describe_model(&model, &self.out, output)
    }

    fn train(&self, registry: &Registry) -> Result<(Arc<Model>, Vec<PathBuf>), CliError> {
        if is_scenario(&self.file) {
            let mut set = self.set.clone();
            set.extend(
                self.cell_size
                    .map(|size| ("routing.cell_size".into(), format!("{size:?}"))),
            );
            set.extend(
                self.periods
                    .iter()
                    .map(|hours| ("routing.periods".into(), format!("{hours:?}"))),
            );
            let file = self.file.clone();
            let scenario = ScenarioArgs { file, set }.load(registry)?;
            return Ok((scenario.get_grid_model()?, scenario.list_input_files()));
        }
        let to_option_error = |ValidationError { key, message }| match key.as_str() {
            "history" => CliError::from_file(&self.file, message),
            _ => CliError::from_file(&self.file, format!("--{} {message}", key.replace('_', "-"))),
        };
        let mut training =
            Training::new(self.cell_size, self.periods.as_deref()).map_err(to_option_error)?;
        let movement = load_trace(&self.file, &self.set, f64::INFINITY)?;
        print_trace_notes(movement.report());
        training.add_movement(
            &movement,
            movement.report().map_or(0.0, |report| report.end),
        );
        Ok((
            Arc::new(training.train().map_err(to_option_error)?),
            movement.get_input_files(),
        ))
    }

    /// Returns the period and the destination cell of the map and the table.
    fn select_table(&self, model: &Model) -> Result<(usize, Cell), CliError> {
        let (grid, periods) = (model.grid(), model.periods());
        let crossings = |&period: &usize| {
            model
                .find_nearest_trained_period(period)
                .1
                .count_crossings()
        };
        let period = match self.hour {
            Some(hour) => periods.find_period(hour * 3600.0).0,
            None => (0..periods.starts().len())
                .max_by_key(crossings)
                .unwrap_or(0),
        };
        let counts = model.find_nearest_trained_period(period).1;
        let destination = match self.to {
            Some(position) if grid.contains(position) => grid.find_cell(position),
            Some(_) => {
                return Err(CliError::from_input(format!(
                    "--to lies outside the grid, which has {grid}"
                )));
            }
            None => grid
                .cells()
                .max_by_key(|&cell| counts.visits(cell))
                .unwrap_or_default(),
        };
        Ok((period, destination))
    }

    /// Writes nothing unless every file may be written.
    fn save_files(
        &self,
        files: &[(&PathBuf, Vec<u8>)],
        inputs: &[PathBuf],
    ) -> Result<(), CliError> {
        let mut outputs = Vec::new();
        for (index, (path, bytes)) in files.iter().enumerate() {
            if files[..index].iter().any(|(other, _)| other == path) {
                return Err(CliError::from_file(path, "is named for two outputs"));
            }
            outputs.push((
                OutputFile::new(path, inputs, OverwritePolicy::IfForced(self.force))?,
                bytes,
            ));
        }
        outputs
            .iter()
            .try_for_each(|(file, bytes)| file.save(bytes))
    }
}

fn describe_model(model: &Model, path: &Path, output: &mut dyn Write) -> Result<(), CliError> {
    let (periods, forecasts) = (model.periods(), model.forecast_count());
    writeln!(
        output,
        "{}: {}, and {forecasts} route forecasts\n",
        path.display(),
        model.grid()
    )?;
    let row = |period| {
        let (source_period, counts) = model.find_nearest_trained_period(period);
        let cells = [
            counts.count_visited_cells() as u64,
            counts.count_crossings(),
        ]
        .map(|count| count.to_string());
        let (source, cells) = match source_period == period {
            true => ("its own".into(), cells),
            false => (
                format!("those of {}", periods.format_label(source_period)),
                ["-".into(), "-".into()],
            ),
        };
        [periods.format_label(period), source]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let columns = create_header(&["period", "tables", "cells visited", "crossings"]);
    let rows = (0..periods.starts().len()).map(row);
    Ok(write_table(output, [columns].into_iter().chain(rows), 2..)?)
}

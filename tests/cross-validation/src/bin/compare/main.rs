//! Compares the engines, and prints a Markdown table. The exit code is 1 if they disagree by more
//! than the manual claims.

mod agreement;
mod case;
mod sampling;
mod speed;

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use self::case::Case;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage:
  compare radio DIRECTORY                                    reads the studies DIRECTORY/native and DIRECTORY/ns3
  compare networks SKYHOP DIRECTORY PLOT.svg STUDY.toml...   runs each protocol of each case, into DIRECTORY
  compare speed SKYHOP STUDY.toml...                         times each protocol of each case";

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let within_limits = match &arguments[..] {
        [kind, directory] if kind == "radio" => {
            agreement::print_radio_table(&agreement::read_comparisons(directory.as_ref())?)
        }
        [kind, program, directory, file, studies @ ..] if kind == "networks" => {
            let compare = |case| sampling::compare_engines(program, &case, directory.as_ref());
            let all = Case::read_all(studies)?
                .into_iter()
                .map(compare)
                .collect::<Result<Vec<_>>>()?;
            fs::write(file, agreement::render_plot(&all))?;
            agreement::print_network_table(&all)
        }
        [kind, program, studies @ ..] if kind == "speed" => {
            speed::print_table(program, &Case::read_all(studies)?)?;
            true
        }
        _ => {
            eprintln!("{USAGE}");
            false
        }
    };
    Ok(ExitCode::from(u8::from(!within_limits)))
}

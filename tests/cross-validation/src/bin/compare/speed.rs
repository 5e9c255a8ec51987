//! The CPU time of the whole `skyhop run` process on each engine.

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use skyhop::sim::{Engine, Outcome};

use crate::Result;
use crate::case::{Case, run_command};

/// A native run is so short that its time is the median of this many.
const NATIVE_REPEATS: usize = 7;

/// Times the first seed of each of `cases`.
pub fn print_table(program: &str, cases: &[Case]) -> Result<()> {
    println!(
        "| Case | Protocol | Delivered, ns-3 | Native | CPU, ns-3 (s) | Native (ms) | Ratio |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for case in cases {
        let (ns3_time, ns3) = time_run(program, case, Engine::Ns3)?;
        let mut runs = (0..NATIVE_REPEATS)
            .map(|_| time_run(program, case, Engine::Native))
            .collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (native_time, native) = runs[NATIVE_REPEATS / 2];
        let ratio = ns3_time / native_time;
        println!(
            "| {} | {} | {ns3:.1}% | {native:.1}% | {ns3_time:.1} | {:.1} | {ratio:.0} |",
            case.label,
            case.protocol,
            1e3 * native_time,
        );
        ratios.push(ratio);
    }
    let minimum = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    let mean = libm::exp(ratios.iter().copied().map(libm::log).sum::<f64>() / ratios.len() as f64);
    println!("\nThe minimum ratio is {minimum:.0}, and the geometric mean {mean:.0}.");
    Ok(())
}

/// Returns the CPU seconds of one run, its child process included, and the percentage delivered.
fn time_run(program: &str, case: &Case, engine: Engine) -> Result<(f64, f64)> {
    let mut run = case.build_command(program, "run", engine);
    let before = get_children_cpu_seconds()?;
    let json = run_command(run.args(["--json", "--protocol", &case.protocol]))?;
    let time = get_children_cpu_seconds()? - before;
    let outcome: Outcome = serde_json::from_slice(&json)?;
    Ok((time, 100.0 * outcome.delivery_ratio.unwrap_or(f64::NAN)))
}

fn get_children_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

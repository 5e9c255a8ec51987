//! Skyhop from Rust: loads a scenario once, and prints a protocol's delivery for several seeds.
//!
//! ```sh
//! cargo run --release --example simulate -- examples/dense-swarm.toml gpsr 5
//! ```

use std::error::Error;
use std::path::Path;

use skyhop::routing::Registry;
use skyhop::scenario::{Scenario, Source};
use skyhop::sim::record::Extras;
use skyhop::sim::{Engine, Run};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, protocol, seeds] = &arguments[..] else {
        return Err("give a scenario, a protocol and a number of seeds".into());
    };
    let registry = Registry::standard();
    let scenario = Scenario::load(Source::read(Path::new(file))?, &registry)?;
    for seed in 1..=seeds.parse()? {
        let run = Run::new(&scenario, seed);
        let outcome = run.simulate(Engine::Native, &registry, protocol, Extras::default())?;
        println!("seed {seed}: {} of {}", outcome.delivered, outcome.sent);
    }
    Ok(())
}

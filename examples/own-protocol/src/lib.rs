//! `lasting`: GPSR that prefers neighbours whose links will last.

use skyhop::routing::parts::motion::link_lifetime;
use skyhop::routing::parts::{
    Candidate, Choice, Decision, Geographic, GeographicParameters, Policy,
};
use skyhop::routing::{Context, Environment, ProtocolEntry, Registry, parameters};

parameters! {
    struct Parameters {
        /// Beacons and recovery.
        geographic: GeographicParameters = GeographicParameters::default();
        /// How long a link must last to be preferred, in seconds.
        margin: f64 = 1.0, allowed Between(0.0..=60.0), tune 0.0..=5.0;
    }
}

#[derive(Clone)]
struct Lasting {
    margin: f64,
    passed_over: u32,
}

impl Policy for Lasting {
    type Link = ();

    fn choose(&mut self, context: &mut Context<'_>, decision: &mut Decision<'_, ()>) -> Choice {
        let (own, range) = (decision.own, context.environment().range);
        // All links that outlast the margin tie, and ties go to the closest to the destination.
        let best = Candidate::best(decision.onward(), |candidate| {
            let fix = decision.neighbour(candidate).fix;
            let offset = fix.extrapolate(own.time) - own.position;
            link_lifetime(offset, fix.velocity - own.velocity, range).min(self.margin)
        });
        self.passed_over += u32::from(best != decision.closest());
        Choice::forward(best, "greedy", "lasting")
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("passed_over", self.passed_over.into());
    }
}

fn build(parameters: Parameters, _: &Environment) -> Result<Geographic<Lasting>, String> {
    let policy = Lasting {
        margin: parameters.margin,
        passed_over: 0,
    };
    Ok(Geographic::new(parameters.geographic, policy))
}

/// Skyhop's protocols, and this one.
pub fn registry() -> Registry {
    let summary = "GPSR that prefers links that will last";
    Registry::standard().with(ProtocolEntry::new("lasting", summary, "unpublished", build))
}

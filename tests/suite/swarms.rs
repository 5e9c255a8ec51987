//! Our baselines against the implementations that papers compare with.

use skyhop::sim::{Engine, Outcome};

use crate::support::{get_shared_data_path, simulate};

/// The delivery ratio of the widely copied ns-3 port of GPSR on the dense swarm, on ns-3.31.
const PORT: [(&str, f64); 2] = [("none", 0.57), ("nakagami", 0.44)];

fn build_dense_swarm(fading: &str, duration: u32) -> String {
    include_str!("../../examples/dense-swarm.toml")
        .replace("nakagami", fading)
        .replace("duration = 60", &format!("duration = {duration}"))
}

fn get_delivery_ratio(outcome: &Outcome) -> f64 {
    outcome.delivery_ratio.unwrap()
}

#[test]
fn gpsr_beats_the_port_on_the_dense_swarm() {
    for (fading, port) in PORT {
        let runs = (1..=3)
            .map(|seed| simulate(Engine::Native, &build_dense_swarm(fading, 60), "gpsr", seed));
        let mean = runs
            .map(|outcome| get_delivery_ratio(&outcome))
            .sum::<f64>()
            / 3.0;
        assert!(mean > port, "{mean} with fading {fading}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn both_kinds_of_gpsr_deliver_under_fading_on_bonnmotion_traces() {
    for trace in ["s1", "s2"] {
        let file = get_shared_data_path(&format!(
            "bonnmotion_reference/gm_10-20_{trace}.movements.gz"
        ));
        let text = format!(
            "duration = 100\nnodes = [{{ file = '{}' }}]",
            file.display()
        );
        for protocol in ["gpsr", "traj-q-gpsr"] {
            let ratio = get_delivery_ratio(&simulate(Engine::Native, &text, protocol, 1));
            assert!(ratio >= 0.44, "{protocol} delivered {ratio} on {trace}");
        }
    }
}

#[test]
#[cfg_attr(not(feature = "ns3"), ignore = "needs the feature `ns3`")]
fn aodv_matches_the_delivery_of_ns3_aodv_without_a_broadcast_storm() {
    const DURATION: u32 = 20;
    for (fading, _) in PORT {
        let text = build_dense_swarm(fading, DURATION);
        let [ours, theirs] = ["aodv", "ns3-aodv"].map(|name| simulate(Engine::Ns3, &text, name, 1));
        assert!(
            get_delivery_ratio(&ours) >= get_delivery_ratio(&theirs) - 0.05,
            "fading {fading}"
        );
        // A storm of route replies is about 10,000 frames a second.
        assert!(
            ours.frames.max(theirs.frames) < u64::from(DURATION) * 3000,
            "fading {fading}"
        );
    }
}

//! Stepping a simulation, deferred decisions, cancellable timers and custom propagation.

use skyhop_metrics::{Extras, Outcome};
use skyhop_radio::{BLOCK_SIZE, LinkBlock, LogDistance, Propagation};
use skyhop_routing::cnn_msbo::{Input, Network, create_protocol};
use skyhop_routing::parts::GeographicParameters;
use skyhop_routing::{Context, NodeId, Packet, Protocol, Registry, Return, Router, TimerHandle};
use skyhop_scenario::{Scenario, Source};
use skyhop_sim::{Run, Simulation};

const SWARM: &str = "
    duration = 20
    nodes = [{ model = 'gauss-markov', count = 40, area = [900, 900, 100], speed = 20 }]
    traffic = { flows = 10, rate = 5 }";

const CHAIN: &str = "
    duration = 20
    nodes = [{ positions = [[0, 0], [150, 0], [200, 0], [380, 0]] }]
    radio.fading = 'none'
    traffic = { pairs = [[0, 3]], rate = 1, start = 5, stop = 15 }";

fn load_scenario(text: &str) -> Scenario {
    Scenario::load(Source::new("test.toml", text), &Registry::standard()).unwrap()
}

fn start_cnn(run: &Run<'_>, network: Option<Network>) -> Simulation {
    let protocol = create_protocol(GeographicParameters::default(), network);
    run.start_simulation(Box::new(protocol), Extras::default())
}

fn finish_run(run: &Run<'_>, simulation: Simulation) -> Outcome {
    run.compute_outcome(simulation.finish(), "test", "native")
}

#[test]
fn stepping_and_moving_to_another_thread_do_not_change_the_outcome() {
    let scenario = load_scenario(SWARM);
    let run = Run::new(&scenario, 1);
    let expected = finish_run(&run, start_cnn(&run, Some(Network::GREEDY)));
    let mut simulation = start_cnn(&run, Some(Network::GREEDY));
    for step in 1..100 {
        let time = 0.17 * f64::from(step);
        assert_eq!(simulation.run_until(time), None);
        assert!((time - 0.5..time).contains(&simulation.get_time()));
    }
    let thread = std::thread::spawn(move || simulation.finish());
    assert_eq!(
        run.compute_outcome(thread.join().unwrap(), "test", "native"),
        expected
    );
}

#[test]
fn deferred_decisions_give_the_outcome_of_the_same_inline_decisions() {
    let network = Network::load_shipped();
    for text in [SWARM.into(), format!("{SWARM}\nrouting.hold = 5")] {
        let scenario = load_scenario(&text);
        let run = Run::new(&scenario, 2);
        let expected = finish_run(&run, start_cnn(&run, Some(network.clone())));
        let (mut simulation, mut request_count) = (start_cnn(&run, None), 0);
        while let Some(request) = simulation.run_until_decision() {
            let input = Input::new(request.features.as_chunks().0.iter().copied());
            let (time, next_hop) = (
                request.time,
                request.candidates[network.find_best_slot(&input)],
            );
            assert_eq!(simulation.get_time(), time);
            simulation.resolve_decision(Some(next_hop));
            request_count += 1;
        }
        assert!(request_count > 500, "{request_count}");
        assert_eq!(finish_run(&run, simulation), expected, "{text}");
    }
}

#[test]
fn declining_every_candidate_drops_the_packet() {
    let scenario = load_scenario(CHAIN);
    let run = Run::new(&scenario, 1);
    let mut simulation = start_cnn(&run, None);
    while let Some(request) = simulation.run_until_decision() {
        assert_eq!((request.node, &request.candidates[..]), (0, &[2, 1][..]));
        simulation.resolve_decision(None);
    }
    let outcome = finish_run(&run, simulation);
    assert_eq!((outcome.sent, outcome.drops["no_route"]), (10, 10));
}

/// Free space, with an opaque wall at this x.
struct Wall(f64);

impl Propagation for Wall {
    fn compute_mean_powers(&self, links: &LinkBlock<'_>, powers: &mut [f32; BLOCK_SIZE]) {
        LogDistance::new(2.0).compute_mean_powers(links, powers);
        let is_west = |x: f32| links.origin[0] + f64::from(x) < self.0;
        for (power, &x) in powers.iter_mut().zip(links.rx_positions[0]) {
            if is_west(x) != is_west(links.tx_position[0]) {
                *power = 0.0;
            }
        }
    }
}

#[test]
fn a_custom_propagation_model_decides_which_links_exist() {
    let scenario = load_scenario(CHAIN);
    let run = Run::new(&scenario, 1);
    for (wall_x, expected) in [(300.0, 0), (400.0, 10)] {
        let mut simulation = start_cnn(&run, Some(Network::GREEDY));
        simulation.set_propagation(Box::new(Wall(wall_x)));
        assert_eq!(finish_run(&run, simulation).delivered, expected);
    }
}

/// Sets timers 1, 2 and 4 for those times, and cancels timer 2 when timer 1 expires.
#[derive(Default)]
struct TimerRouter {
    handle: Option<TimerHandle>,
    token_sum: u32,
}

impl Protocol for TimerRouter {
    fn router(&self) -> Box<dyn Router> {
        Box::new(Self::default())
    }
}

impl Router for TimerRouter {
    fn start(&mut self, context: &mut Context<'_>) {
        context.set_timer(1.0, 1);
        self.handle = Some(context.set_cancellable_timer(2.0, 2));
        context.set_cancellable_timer(4.0, 4);
    }

    fn handle_timer(&mut self, context: &mut Context<'_>, token: u32) {
        self.token_sum += token;
        if let Some(handle) = self.handle.take() {
            assert!(context.cancel_timer(handle));
        }
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("token_sum", self.token_sum.into());
    }

    fn stop(&mut self) -> Vec<Packet> {
        Vec::new()
    }

    fn handle_control(&mut self, _: &mut Context<'_>, _: NodeId, _: &[u8]) {}

    fn handle_packet(&mut self, _: &mut Context<'_>, _: Packet, _: &[u8]) {}

    fn handle_return(&mut self, _: &mut Context<'_>, _: Packet, _: &[u8], _: Return) {}
}

#[test]
fn a_cancelled_timer_does_not_expire() {
    let scenario = load_scenario(CHAIN);
    let protocol = Box::new(TimerRouter::default());
    let outcome = Run::new(&scenario, 1).simulate_native(protocol, "timers", Extras::default());
    // Four nodes, each with timers 1 and 4.
    assert_eq!(outcome.counters["token_sum"], 20.0);
}

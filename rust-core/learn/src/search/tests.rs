use std::f32::consts::TAU;
use std::sync::atomic::{AtomicUsize, Ordering};

use skyhop_routing::random::Stream;

use super::*;
use crate::random::sample_gaussian;

/// A sum of one term per weight, with the term's derivative.
struct Separable {
    weight_count: usize,
    term: fn(f32) -> (f32, f32),
    evaluation_count: AtomicUsize,
}

impl Separable {
    fn new(weight_count: usize, term: fn(f32) -> (f32, f32)) -> Self {
        let evaluation_count = AtomicUsize::new(0);
        Self {
            weight_count,
            term,
            evaluation_count,
        }
    }
}

impl Objective for Separable {
    fn sample_initial_weights(&self, random: &mut Stream) -> Vec<f32> {
        (0..self.weight_count)
            .map(|_| sample_gaussian(1.0, random))
            .collect()
    }

    fn compute_cost(&self, weights: &[f32]) -> f64 {
        self.evaluation_count.fetch_add(1, Ordering::Relaxed);
        weights.iter().map(|&x| f64::from((self.term)(x).0)).sum()
    }

    fn compute_gradient(&self, weights: &[f32]) -> Option<(f64, Vec<f32>)> {
        self.evaluation_count.fetch_add(2, Ordering::Relaxed);
        let derivatives = weights.iter().map(|&x| (self.term)(x).1);
        Some((self.compute_cost(weights), derivatives.collect()))
    }
}

/// Its minimum is 0, with every weight at 0.7.
fn evaluate_quadratic(x: f32) -> (f32, f32) {
    ((x - 0.7) * (x - 0.7), 2.0 * (x - 0.7))
}

const SEARCH: SearchConfig = SearchConfig {
    max_evaluations: 30_000,
    population_size: 60,
    scout_fractions: [0.7, 0.4],
    seed: 1,
};

fn run_search(search: SearchConfig, optimiser: Optimiser, objective: &dyn Objective) -> Solution {
    search.minimise(optimiser, objective, &mut |_, _| {})
}

#[test]
fn each_optimiser_minimises_quadratic() {
    for optimiser in Optimiser::ALL {
        let best = run_search(SEARCH, optimiser, &Separable::new(6, evaluate_quadratic));
        let has_converged = best.weights.iter().all(|x| (x - 0.7).abs() < 0.03);
        assert!(has_converged, "{optimiser}: {best:?}");
    }
}

#[test]
fn msbo_and_genetic_algorithm_escape_local_minima_of_rastrigin_function() {
    // Scaled by 1/4, so that a step can reach the next basin. The next best minimum is 0.995.
    let rastrigin = |x: f32| (16.0 * x * x + 10.0 - 10.0 * libm::cosf(4.0 * TAU * x), 0.0);
    for optimiser in [Optimiser::Msbo, Optimiser::Genetic] {
        let best = run_search(SEARCH, optimiser, &Separable::new(2, rastrigin));
        assert!(best.cost < 0.5, "{optimiser}: {best:?}");
    }
}

#[test]
fn budgets_are_equal_and_results_are_independent_of_thread_count() {
    let search = SearchConfig {
        max_evaluations: 501,
        ..SEARCH
    };
    for optimiser in Optimiser::ALL {
        let [one, three] = [1, 3].map(|threads| {
            let objective = Separable::new(50, evaluate_quadratic);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            let best = pool
                .unwrap()
                .install(|| run_search(search, optimiser, &objective));
            assert_eq!(objective.evaluation_count.into_inner(), 501, "{optimiser}");
            best
        });
        assert_eq!(one, three);
    }
}

#[test]
fn search_stops_after_fifty_iterations_without_improvement() {
    let flat = Separable::new(3, |_| (1.0, 0.0));
    run_search(SEARCH, Optimiser::Sbo, &flat);
    assert_eq!(flat.evaluation_count.into_inner(), 60 + 50 * 60);
}

#[test]
fn scout_fraction_is_interpolated_linearly() {
    /// Starts at 0 with a constant cost, so a candidate's magnitude shows whether a scout made it.
    struct ScoutRecorder(std::sync::Mutex<Vec<bool>>);
    impl Objective for ScoutRecorder {
        fn sample_initial_weights(&self, _: &mut Stream) -> Vec<f32> {
            vec![0.0; 400]
        }

        fn compute_cost(&self, weights: &[f32]) -> f64 {
            let magnitude = weights.iter().map(|x| x.abs()).sum::<f32>() / 400.0;
            self.0.lock().unwrap().push(magnitude > 0.05);
            0.0
        }
    }
    let recorder = ScoutRecorder(Default::default());
    let search = SearchConfig {
        max_evaluations: 1000,
        population_size: 100,
        scout_fractions: [0.9, 0.1],
        seed: 1,
    };
    run_search(search, Optimiser::Msbo, &recorder);
    let scout_flags = recorder.0.into_inner().unwrap();
    let scouts = |evaluation_count: usize| {
        scout_flags[evaluation_count..evaluation_count + 100]
            .iter()
            .filter(|&&it| it)
            .count()
    };
    // 0.9 − 0.8 · evaluation_count / 1000, of 100 bees; each iteration takes 120 evaluations.
    assert_eq!([100, 220, 340].map(scouts), [82, 72, 63]);
}

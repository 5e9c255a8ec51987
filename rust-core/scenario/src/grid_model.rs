//! Provides the grid model to a protocol that requests it through [`BuildContext`].

use std::any::TypeId;
use std::path::Path;
use std::sync::Arc;

use skyhop_mobility::Movement;
use skyhop_routing::grid::{Model, Periods};
use skyhop_routing::{BuildContext, SharedModel};

use crate::group::iter_relay_movements;
use crate::history::to_history_error;
use crate::roadside::sample_relay_positions;
use crate::{Scenario, ScenarioError, Training, ValidationError};

/// The minimum fraction of the relays' time that must be spent in cells which a model has data for.
const MIN_COVERAGE: f64 = 0.8;

/// A synthetic history of a short run is extended to one hour, up to this many vehicle-seconds.
const SYNTHETIC_VEHICLE_SECONDS: f64 = 2e6;

impl Scenario {
    /// Returns the model that the grid protocols use unless their parameter `model` names a file.
    /// The first call trains it on `routing.history` or, without that key, on an independent
    /// realisation of the relays' mobility models.
    ///
    /// # Errors
    /// If the history is invalid or does not cover the relays' area, or if relays follow a trace
    /// and there is no history.
    pub fn get_grid_model(&self) -> Result<Arc<Model>, ScenarioError> {
        self.get_or_train_model()
            .map_err(|error| self.document.locate_error(error.with_key_prefix("routing")))
    }

    fn get_or_train_model(&self) -> Result<Arc<Model>, ValidationError> {
        let train = || self.train_model().map(Arc::new);
        self.trained_model.get_or_init(train).clone()
    }

    fn train_model(&self) -> Result<Model, ValidationError> {
        let mut training = (self.history).read_training_set(&self.groups, self.duration)?;
        if self.routing.history.is_empty() {
            self.add_synthetic_history(&mut training)?;
            return training.train();
        }
        let model = training.train()?;
        self.check_coverage(&model)
            .map_err(|message| ValidationError::new("history", message))?;
        Ok(model)
    }

    fn add_synthetic_history(&self, training: &mut Training) -> Result<(), ValidationError> {
        let mut movements: Vec<_> = iter_relay_movements(&self.groups).collect();
        if movements.iter().any(|movement| movement.report().is_some()) {
            let message = "is missing: the grid protocols train on a trace of another day";
            return Err(ValidationError::new("history", message));
        }
        if movements.is_empty() {
            // No Q-table will be used, but the protocols need a grid.
            movements.push(&self.groups[0].movement);
        }
        let node_count: usize = movements
            .iter()
            .map(|movement| movement.get_node_count())
            .sum();
        let end_time = (SYNTHETIC_VEHICLE_SECONDS / node_count as f64)
            .min(3600.0)
            .max(self.duration);
        let base_directory = self.document.source().get_base_directory();
        for movement in movements {
            let extended = movement.spec().load(base_directory, end_time);
            training.add_movement(&extended.map_err(to_history_error)?, end_time);
        }
        Ok(())
    }

    fn check_coverage(&self, model: &Model) -> Result<(), String> {
        let (grid, counts) = (model.grid(), model.sum_all_periods());
        let (mut sample_count, mut covered_count) = (0.0, 0.0);
        for position in sample_relay_positions(&self.draw_group_nodes(self.seed)) {
            sample_count += 1.0;
            covered_count +=
                f64::from(grid.contains(position) && counts.visits(grid.find_cell(position)) > 0);
        }
        if covered_count >= MIN_COVERAGE * sample_count {
            return Ok(());
        }
        Err(format!(
            "lacks the area in use: the relays spend {:.0}% of their time in cells that it covers, and the minimum is {:.0}%; it has {grid}",
            (100.0 * covered_count / sample_count).floor(),
            100.0 * MIN_COVERAGE,
        ))
    }

    /// Checks that a model from a file has the grid that this scenario would train.
    fn check_grid(&self, model: &Model) -> Result<(), String> {
        let origin = self.get_map_origin();
        // A trace in metres may have been converted from degrees, with an unknown origin.
        let mut reports = self
            .groups
            .iter()
            .map(|group| &group.movement)
            .map(Movement::report);
        let is_origin_unknown = origin.is_none() && reports.any(|report| report.is_some());
        let describe_origin = |origin: Option<[f64; 2]>| match origin {
            Some([lon, lat]) => format!("starts at lon {lon}, lat {lat}"),
            None => "is in metres".into(),
        };
        let (cell_size, routing) = (model.grid().cell_size(), &self.routing);
        let periods = routing.periods.as_deref().and_then(Periods::from_hours);
        let difference = if origin != model.map_origin() && !is_origin_unknown {
            format!(
                "its map {}, and the scenario's {}; train and run with the same `window`",
                describe_origin(model.map_origin()),
                describe_origin(origin)
            )
        } else if let Some(expected) = routing.cell_size.filter(|&size| size != cell_size) {
            format!("its cells are {cell_size} m, and `routing.cell_size` is {expected}")
        } else if periods.is_some_and(|expected| expected != *model.periods()) {
            "its periods are not those of `routing.periods`".into()
        } else {
            return self.check_coverage(model);
        };
        Err(format!("is for another grid: {difference}"))
    }

    fn load_or_train_model(&self, file: Option<&Path>) -> Result<Arc<Model>, String> {
        let Some(file) = file else {
            let describe =
                |error: ValidationError| format!("`routing.{}` {}", error.key, error.message);
            return self.get_or_train_model().map_err(describe);
        };
        let model = Model::load(file)?;
        self.check_grid(&model)
            .map_err(|message| format!("{}: {message}", file.display()))?;
        Ok(Arc::new(model))
    }
}

impl BuildContext for Scenario {
    fn get_model(
        &self,
        model_type: TypeId,
        file: Option<&Path>,
    ) -> Option<Result<SharedModel, String>> {
        (model_type == TypeId::of::<Model>())
            .then(|| Ok(self.load_or_train_model(file)? as SharedModel))
    }

    fn get_time_of_day(&self) -> Option<f64> {
        self.time_of_day()
    }
}

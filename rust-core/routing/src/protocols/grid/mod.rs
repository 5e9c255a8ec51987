//! The grid protocols for vehicles (SD-QGrid and three QGrid variants), and the model that they
//! learn from historical trajectories.
//!
//! A [`Trainer`] builds a [`Model`] from tracks, and the Q-[`Tables`] are computed from its
//! [`Counts`].

mod cells;
mod model;
mod parameters;
mod path_history;
mod periods;
mod qgrid;
mod sd_qgrid;
mod tables;
mod vehicle;

pub use cells::{Cell, Direction, Grid};
pub use model::{Counts, Model, Trainer};
pub use periods::Periods;
pub use tables::{REWARD, Tables, Weights};

use self::parameters::GridParameters;
use self::qgrid::{QGrid, Variant};
use self::sd_qgrid::{SdQGrid, SdQGridParameters};
use crate::parts::Geographic;
use crate::{BuildContext, ProtocolEntry};

const SD_QGRID_PAPER: &str = "A Software-Defined Directional Q-Learning Grid-Based Routing \
    Platform and Its Two-Hop Trajectory-Based Routing Algorithm for Vehicular Ad Hoc Networks";
const QGRID_PAPER: &str = "QGrid: Q-Learning Based Routing Protocol for Vehicular Ad Hoc Networks";

fn build_qgrid(
    parameters: GridParameters,
    context: &dyn BuildContext,
    variant: Variant,
) -> Result<Geographic<QGrid>, String> {
    let policy = QGrid::new(variant, parameters.load_model(context)?);
    Ok(Geographic::new(parameters.geographic, policy))
}

pub(super) fn sd_qgrid_entry() -> ProtocolEntry {
    ProtocolEntry::with_context(
        "sd-qgrid",
        "Q-tables of grid cells per period of the day from roadside units, and relays by their next two cells",
        SD_QGRID_PAPER,
        |parameters: SdQGridParameters, environment, context| {
            let (model, geographic) = (
                parameters.grid.load_model(context)?,
                parameters.grid.geographic.clone(),
            );
            let policy = SdQGrid::new(parameters, environment, model, context.get_time_of_day())?;
            Ok(Geographic::new(geographic, policy))
        },
    )
}

pub(super) fn qgrid_g_entry() -> ProtocolEntry {
    ProtocolEntry::with_context(
        "qgrid-g",
        "Q-tables of grid cells by density; in the next cell, the vehicle closest to the destination",
        QGRID_PAPER,
        |parameters: GridParameters, _, context| build_qgrid(parameters, context, Variant::Greedy),
    )
}

pub(super) fn qgrid_m_entry() -> ProtocolEntry {
    ProtocolEntry::with_context(
        "qgrid-m",
        "QGrid; in the next cell, the vehicle most likely to enter the best cell after it",
        QGRID_PAPER,
        |parameters: GridParameters, _, context| build_qgrid(parameters, context, Variant::Markov),
    )
}

pub(super) fn adv_qgrid_entry() -> ProtocolEntry {
    ProtocolEntry::with_context(
        "adv-qgrid",
        "QGrid, but a bus that will enter the destination's cell carries the packet there",
        QGRID_PAPER,
        |parameters: GridParameters, _, context| {
            build_qgrid(parameters, context, Variant::Advanced)
        },
    )
}

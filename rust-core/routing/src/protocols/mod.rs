//! Skyhop's own protocols.

mod aodv;
pub mod cnn_msbo;
mod gpsr;
pub mod grid;
mod horizon;
mod mp_qgrd;
mod qgeo;
mod qmr;
mod traj_q_gpsr;

use crate::Registry;

/// The paper settings of a protocol whose text drops a packet after a MAC failure.
const NO_REROUTING: &[(&str, &str)] = &[("reroutes", "0"), ("tour_reroutes", "0")];

impl Registry {
    /// Returns the registry of Skyhop's own protocols.
    pub fn standard() -> Self {
        let entries = [
            gpsr::entry(),
            gpsr::port_entry(),
            traj_q_gpsr::entry(),
            mp_qgrd::entry(),
            qgeo::entry(),
            qmr::entry(),
            aodv::entry(),
            cnn_msbo::entry(),
            horizon::entry(),
            grid::sd_qgrid_entry(),
            grid::qgrid_g_entry(),
            grid::qgrid_m_entry(),
            grid::adv_qgrid_entry(),
        ];
        entries.into_iter().fold(Self::default(), Self::with)
    }
}

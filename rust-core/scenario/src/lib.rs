//! Scenario files, and the seeded worlds that they describe.
//!
//! ```
//! use skyhop_routing::Registry;
//! use skyhop_scenario::{Scenario, Source};
//!
//! let text = r#"
//!     duration = 20
//!     [[nodes]]
//!     positions = [[0, 0, 0], [200, 0, 0], [400, 0, 50]]
//!     [traffic]
//!     pairs = [[0, 2]]
//!     rate = 2
//!     start = 5
//!     stop = 15
//! "#;
//! let source = Source::new("chain.toml", text);
//! let scenario = Scenario::load(source, &Registry::standard())?;
//! assert_eq!((scenario.node_count(), scenario.traffic.flows), (3, 1));
//! # Ok::<(), skyhop_scenario::ScenarioError>(())
//! ```

#![forbid(unsafe_code)]

mod decode;
mod document;
mod energy;
mod environment;
mod error;
mod grid_model;
mod group;
mod history;
pub mod limits;
mod node_reference;
mod plan_error;
mod radio;
mod roadside;
mod routing;
mod scenario;
mod size_limits;
mod source;
mod title;
mod traffic;
mod training;
mod validation;
mod warnings;
mod world;
mod world_generation;

pub use document::Document;
pub use energy::{Battery, Energy, EnergyModel};
pub use error::{ScenarioError, ValidationError};
pub use group::Group;
pub use node_reference::{NodeIdentity, NumericReference};
pub use radio::{Fading, Radio};
pub use routing::Routing;
pub use scenario::{Results, Scenario};
pub use source::Source;
pub use traffic::{Arrivals, Traffic};
pub use training::Training;
pub use world::{Flow, NodeSetup, ScheduledPacket, World};

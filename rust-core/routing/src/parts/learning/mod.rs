//! Online Q-learning of the next hop, keyed by destination and neighbour.
//!
//! A protocol implements [`ValueFunction`] and [`QPolicy`], and [`QRouting`] turns it into a
//! [`Policy`](crate::parts::Policy).

mod advertisement;
mod learner;
mod policy;
mod refresh;
mod table;

pub use advertisement::{AdvertisedQValue, AdvertisementTable};
pub use learner::{Learner, LearningParameters, ValueFunction};
pub use policy::{QPolicy, QRouting};
pub use table::{QDecision, QEntry, QLink, QNeighbour, QNeighbours, QValues, UpdateRates};

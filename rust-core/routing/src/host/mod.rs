//! The interface between an engine and its routers. Protocol authors do not need this module.
//!
//! An engine keeps one [`Node`] per node and one [`ActionQueue`] per run. After each call into a node,
//! it pops and executes the [`Action`]s in order until the queue is empty. Executing an action may
//! call the node again; the resulting actions are appended to the queue.

pub mod encapsulation;
mod node;
mod receipts;

pub use node::{EventContext, Node};

pub use crate::action_queue::{Action, ActionQueue, ByteRange, Frame};
pub use crate::node_state::Host;
pub use crate::timers::TimerId;

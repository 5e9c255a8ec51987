//! What a host offers to a protocol that is being built.

use std::any::{Any, TypeId};
use std::path::Path;
use std::sync::Arc;

use crate::Seconds;

/// A trained model of a type that only its protocol and its provider know.
pub type SharedModel = Arc<dyn Any + Send + Sync>;

/// Provides trained models and the local time. A scenario implements it; `()` provides nothing.
pub trait BuildContext {
    /// Returns the model of type `model_type`: loaded from `file` if one is given, or else trained
    /// on the context's history. Returns `None` if the context does not provide that type.
    fn get_model(
        &self,
        model_type: TypeId,
        file: Option<&Path>,
    ) -> Option<Result<SharedModel, String>>;

    /// Returns the local seconds since midnight at t = 0, if the context has a clock.
    fn get_time_of_day(&self) -> Option<Seconds>;
}

impl BuildContext for () {
    fn get_model(&self, _: TypeId, _: Option<&Path>) -> Option<Result<SharedModel, String>> {
        None
    }

    fn get_time_of_day(&self) -> Option<Seconds> {
        None
    }
}

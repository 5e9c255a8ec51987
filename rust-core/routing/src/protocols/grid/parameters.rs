//! The parameters common to all grid protocols, and the loading of their model.

use std::any::TypeId;
use std::path::Path;
use std::sync::Arc;

use super::model::Model;
use crate::parts::GeographicParameters;
use crate::{BuildContext, parameters};

parameters! {
    /// The parameters common to all grid protocols.
    pub(super) struct GridParameters {
        /// The papers buffer a packet at a void and retry once per beacon interval.
        geographic: GeographicParameters = GeographicParameters {
            perimeter: false,
            retry_interval: 1.0,
            ..GeographicParameters::default()
        };
        /// A model file from `skyhop train grid`; if empty, the model is trained on the scenario's
        /// history.
        model: String = String::new(), allowed Path;
    }
}

impl GridParameters {
    pub fn load_model(&self, context: &dyn BuildContext) -> Result<Arc<Model>, String> {
        let file = (!self.model.is_empty()).then_some(Path::new(&self.model));
        if let Some(provided) = context.get_model(TypeId::of::<Model>(), file) {
            return Ok(provided?
                .downcast()
                .expect("the model has the requested type"));
        }
        let file = file.ok_or("needs the parameter `model`: a file from `skyhop train grid`")?;
        Model::load(file).map(Arc::new)
    }
}

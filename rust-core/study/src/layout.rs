//! Fixed names in a study's output directory.

/// The purpose that the marker files of a study's output directory contain.
pub(crate) const STUDY_PURPOSE: &str = "study";

/// The serialised manifest.
pub(crate) const MANIFEST_FILE: &str = "study.json";

/// The copy of the study file.
pub(crate) const STUDY_FILE: &str = "study.toml";

/// The subdirectory with the copies of the input files.
pub(crate) const INPUTS_DIRECTORY: &str = "inputs";

//! Protocols by name.

use crate::parameters::{Parameter, Parameters, Settings};
use crate::{BuildContext, Environment, Profile, Protocol};

/// Why a protocol could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    /// No protocol has this name.
    #[error("unknown protocol `{name}`; did you mean `{nearest}`?")]
    UnknownProtocol {
        /// The requested name.
        name: String,
        /// The most similar name.
        nearest: String,
    },
    /// A parameter is unknown or has an invalid value.
    #[error("parameter `{name}`: {problem}")]
    Parameter {
        /// Its name as given.
        name: String,
        /// The reason.
        problem: String,
    },
    /// The values are inconsistent, or a model could not be loaded.
    #[error("{0}")]
    Other(String),
}

/// The settings of [`Profile::Paper`] for every protocol that has these parameters: they switch off
/// Skyhop's additions.
const PAPER_SETTINGS: &[(&str, &str)] = &[
    ("link_quality", "false"),
    ("receipt_queries", "false"),
    ("search_limit", "0"),
    ("recovery_backoff", "0"),
    ("value_lifetime", "0"),
    ("remember_packets", "false"),
    ("link_failures", "1"),
];

type Build = dyn Fn(&Settings, &Environment, &dyn BuildContext) -> Result<Box<dyn Protocol>, String>
    + Send
    + Sync;

/// A protocol's name, description and constructor.
pub struct ProtocolEntry {
    /// The name that selects it: lower case, with hyphens.
    pub name: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// The title of its paper or specification.
    pub paper: &'static str,
    /// Whether its decisions depend on residual battery energy.
    pub is_energy_aware: bool,
    paper_settings: &'static [(&'static str, &'static str)],
    parameters: fn() -> Vec<Parameter>,
    build: Box<Build>,
}

impl ProtocolEntry {
    /// Creates an entry; `build` constructs the protocol from validated parameters.
    pub fn new<P: Parameters + 'static, T: Protocol + 'static>(
        name: &'static str,
        summary: &'static str,
        paper: &'static str,
        build: fn(P, &Environment) -> Result<T, String>,
    ) -> Self {
        Self::with_context(name, summary, paper, move |parameters, environment, _| {
            build(parameters, environment)
        })
    }

    /// Like [`ProtocolEntry::new`], for a protocol that takes a trained model from its [`BuildContext`].
    pub fn with_context<P: Parameters + 'static, T: Protocol + 'static>(
        name: &'static str,
        summary: &'static str,
        paper: &'static str,
        build: impl Fn(P, &Environment, &dyn BuildContext) -> Result<T, String> + Send + Sync + 'static,
    ) -> Self {
        let build: Box<Build> = Box::new(move |settings, environment, context| {
            Ok(Box::new(build(
                P::from_settings(settings),
                environment,
                context,
            )?))
        });
        Self {
            name,
            summary,
            paper,
            is_energy_aware: false,
            paper_settings: &[],
            parameters: P::list,
            build,
        }
    }

    /// Marks the protocol as dependent on residual energy, so that a run without batteries warns.
    #[must_use]
    pub fn mark_energy_aware(mut self) -> Self {
        self.is_energy_aware = true;
        self
    }

    /// Adds `(name, value)` pairs that replace parameters' defaults under [`Profile::Paper`].
    #[must_use]
    pub fn with_paper_settings(
        mut self,
        settings: &'static [(&'static str, &'static str)],
    ) -> Self {
        self.paper_settings = settings;
        self
    }

    /// Lists the protocol's parameters.
    pub fn parameters(&self) -> Vec<Parameter> {
        (self.parameters)()
    }

    /// Validates a user's `(name, value)` pairs.
    ///
    /// # Errors
    /// If a name is unknown or a value is not allowed.
    pub fn parse_settings<'a>(
        &self,
        values: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Settings, ConfigError> {
        let parameters = self.parameters();
        let check = |(name, text): (&str, &str)| {
            let error = |problem| ConfigError::Parameter {
                name: name.into(),
                problem,
            };
            let Some(parameter) = parameters
                .iter()
                .find(|p| p.name.eq_ignore_ascii_case(name))
            else {
                return Err(error(
                    match find_nearest_name(name, parameters.iter().map(|p| p.name)) {
                        Some(nearest) => format!("unknown key; did you mean `{nearest}`?"),
                        None => format!("`{}` has no parameters", self.name),
                    },
                ));
            };
            Ok((parameter.name, parameter.parse(text).map_err(error)?))
        };
        values.into_iter().map(check).collect()
    }

    /// Builds the protocol for one run.
    ///
    /// # Errors
    /// If the protocol rejects the combination of values.
    pub fn build(
        &self,
        settings: &Settings,
        environment: &Environment,
    ) -> Result<Box<dyn Protocol>, ConfigError> {
        self.build_in(&(), settings, environment)
    }

    /// Like [`ProtocolEntry::build`], with the models of `context`.
    ///
    /// # Errors
    /// Also if it needs a model that `context` cannot provide.
    pub fn build_in(
        &self,
        context: &dyn BuildContext,
        settings: &Settings,
        environment: &Environment,
    ) -> Result<Box<dyn Protocol>, ConfigError> {
        let mut all_settings = Settings::new();
        if environment.profile == Profile::Paper {
            let parameters = self.parameters();
            let shared = PAPER_SETTINGS
                .iter()
                .filter(|(name, _)| parameters.iter().any(|parameter| parameter.name == *name));
            all_settings = self.parse_settings(shared.chain(self.paper_settings).copied())?;
        }
        all_settings.extend(settings.clone());
        (self.build)(&all_settings, environment, context).map_err(ConfigError::Other)
    }
}

/// The protocols that a program offers.
#[derive(Default)]
pub struct Registry {
    entries: Vec<ProtocolEntry>,
}

impl Registry {
    /// Adds a protocol.
    ///
    /// # Panics
    /// If its name is taken.
    #[must_use]
    pub fn with(mut self, entry: ProtocolEntry) -> Self {
        assert!(
            self.find(entry.name).is_err(),
            "two protocols are named `{}`",
            entry.name
        );
        self.entries.push(entry);
        self
    }

    /// Returns every protocol, in the order of registration.
    pub fn entries(&self) -> &[ProtocolEntry] {
        &self.entries
    }

    /// Finds the protocol called `name`, in any letter case.
    ///
    /// # Errors
    /// If there is none; the error suggests the nearest name.
    pub fn find(&self, name: &str) -> Result<&ProtocolEntry, ConfigError> {
        self.entries
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let nearest = find_nearest_name(name, self.entries.iter().map(|entry| entry.name));
                ConfigError::UnknownProtocol {
                    name: name.into(),
                    nearest: nearest.unwrap_or("").into(),
                }
            })
    }
}

/// Returns the candidate most similar to a misspelt `word`.
pub fn find_nearest_name<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = format!("{word:.100}").to_lowercase();
    let similarity = |candidate| strsim::jaro_winkler(&word, candidate);
    candidates
        .into_iter()
        .min_by(|a, b| similarity(b).total_cmp(&similarity(a)))
}

//! A paper as data: a scenario, its experiments, and the claims that each tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skyhop_scenario::{Document, Source, ValidationError};
use skyhop_sim::Engine;
use skyhop_study::{Names, Record, Result, flatten_table, format_toml, format_unquoted};
use toml::{Table, Value};

use crate::verdict::{Direction, Expected};

const TOP_LEVEL_KEYS: &[&str] = &["title", "note", "scenario", "quantities", "experiments"];

const MAX_EXPERIMENTS: usize = 200;

/// The maximum number of claims per experiment, with lists expanded.
const MAX_CLAIMS: usize = 2000;

/// A paper's experiments and claims; `docs/reproduce/README.md` describes the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paper {
    #[serde(skip)]
    path: PathBuf,
    pub(super) title: String,
    #[serde(default)]
    pub(super) note: String,
    scenario: Table,
    pub(super) quantities: BTreeMap<String, Quantity>,
    pub(super) experiments: Vec<Experiment>,
}

/// A metric of one run, as the paper defines it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Quantity {
    pub title: String,
    metric: String,
    /// A counter that is added where a protocol has it.
    plus: Option<String>,
    per: Option<String>,
    #[serde(default)]
    complement: bool,
    scale: Option<f64>,
    /// The quantity that is drawn beside it as a bound.
    pub guide: Option<String>,
}

/// One study of the paper.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Experiment {
    pub name: String,
    pub title: String,
    #[serde(default)]
    pub note: String,
    /// The name of the horizontal axis.
    pub x: Option<String>,
    /// The only engine that can run it.
    pub engine: Option<Engine>,
    #[serde(default)]
    pub cross_check: bool,
    #[serde(default)]
    set: Table,
    #[serde(default)]
    study: Table,
    #[serde(default)]
    pub figures: Vec<String>,
    #[serde(default)]
    claims: Vec<ClaimTable>,
}

/// One or more claims, as they are written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClaimTable {
    quantity: String,
    of: Option<Names>,
    against: Option<Names>,
    against_in: Option<String>,
    ranking: Option<Vec<String>>,
    case: Option<String>,
    at: Option<Value>,
    each: Option<Vec<Value>>,
    from: Option<Value>,
    pick: Option<Extremum>,
    #[serde(default)]
    difference: bool,
    paper: PaperValue,
}

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number, \"lower\", \"higher\", { above = A, below = B } or a list"
)]
enum PaperValue {
    Number(f64),
    Direction(Direction),
    Each(Vec<PaperValue>),
    Bounds {
        above: Option<f64>,
        below: Option<f64>,
    },
}

/// Which point of a sweep a claim is about, when it says "up to" or "at every".
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Extremum {
    Lowest,
    Highest,
}

/// The runs of one variant at the matching points of an experiment.
#[derive(Clone)]
pub(super) struct Selection {
    pub experiment: String,
    pub label: String,
    pub case: Option<String>,
    /// A varied value or a case's label.
    pub at: Option<String>,
}

/// One number, ranking or trend.
pub(super) struct Claim {
    pub quantity: String,
    pub of: Selection,
    pub against: Option<Selection>,
    /// Whether a comparison is a difference, rather than a change in percent.
    pub difference: bool,
    pub pick: Option<Extremum>,
    pub paper: Expected,
}

impl Paper {
    /// Reads a paper from `text`. Its scenario's paths are relative to `path`.
    ///
    /// # Errors
    /// Returns the location and cause of the first error.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Document::parse_with_keys(Source::new(path, text), TOP_LEVEL_KEYS)?;
        let paper = document.decode().and_then(Self::validate);
        let paper = paper.map_err(|error| document.locate_error(error))?;
        let path = path.into();
        Ok(Self { path, ..paper })
    }

    fn validate(mut self) -> std::result::Result<Self, ValidationError> {
        if self.experiments.len() > MAX_EXPERIMENTS {
            let message = format!("are more than the limit of {MAX_EXPERIMENTS}");
            return Err(ValidationError::new("experiments", message));
        }
        // Quantities are named by keys, which the parser converts to lower case.
        let guides = self.quantities.values_mut().flat_map(|it| &mut it.guide);
        let used = self.experiments.iter_mut().flat_map(|experiment| {
            let claimed = experiment.claims.iter_mut().map(|it| &mut it.quantity);
            claimed.chain(&mut experiment.figures)
        });
        guides
            .chain(used)
            .for_each(|name| *name = name.to_lowercase());
        for (index, experiment) in self.experiments.iter().enumerate() {
            self.validate_experiment(experiment, index)
                .map_err(|message| {
                    let message = format!("experiment `{}`: {message}", experiment.name);
                    ValidationError::new(format!("experiments.{index}"), message)
                })?;
        }
        Ok(self)
    }

    fn validate_experiment(
        &self,
        experiment: &Experiment,
        index: usize,
    ) -> std::result::Result<(), String> {
        let name = &experiment.name;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err("a name has only letters, digits and hyphens".into());
        }
        let find_index = |name: &str| self.experiments.iter().position(|other| other.name == name);
        if find_index(name) != Some(index) {
            return Err("its name is given twice".into());
        }
        let claims = experiment.expand_claims()?;
        let mut others = claims.iter().filter_map(|claim| claim.against.as_ref());
        if let Some(other) = others.find(|other| find_index(&other.experiment).is_none()) {
            return Err(format!("there is no experiment `{}`", other.experiment));
        }
        let guides = self.quantities.values().filter_map(|q| q.guide.as_ref());
        let claimed = claims.iter().map(|claim| &claim.quantity);
        let mut used = claimed.chain(&experiment.figures).chain(guides);
        match used.find(|&quantity| !self.quantities.contains_key(quantity)) {
            Some(quantity) => Err(format!("there is no quantity `{quantity}`")),
            None => Ok(()),
        }
    }

    /// Generates the study file of `experiment`.
    pub(super) fn create_study_source(&self, experiment: &Experiment) -> Source {
        let mut keys = experiment.set.clone();
        keys.insert("study".into(), experiment.study.clone().into());
        let source = Source::new(&self.path, format_toml(&self.scenario));
        let source = source.with("study.name", Value::from(experiment.title.as_str()));
        let set = |source: Source, (key, value)| source.with(key, value);
        flatten_table(keys).into_iter().fold(source, set)
    }
}

impl Quantity {
    pub fn evaluate_record(&self, record: &Record) -> Option<f64> {
        let denominator = self.per.as_ref().map_or(Some(1.0), |per| record.get(per))?;
        let extra = self.plus.as_ref().and_then(|plus| record.get(plus));
        let ratio = (record.get(&self.metric)? + extra.unwrap_or(0.0)) / denominator;
        let value = if self.complement { 1.0 - ratio } else { ratio };
        Some(value * self.scale.unwrap_or(1.0)).filter(|value| value.is_finite())
    }
}

impl Experiment {
    pub fn expand_claims(&self) -> std::result::Result<Vec<Claim>, String> {
        let mut claims = Vec::new();
        for (index, table) in self.claims.iter().enumerate() {
            if claims.len().saturating_add(table.count_max_claims()) > MAX_CLAIMS {
                return Err(format!("has more than the limit of {MAX_CLAIMS} claims"));
            }
            let expanded = table.expand(&self.name);
            claims.extend(expanded.map_err(|message| format!("claims.{index}: {message}"))?);
        }
        Ok(claims)
    }
}

impl ClaimTable {
    fn count_max_claims(&self) -> usize {
        let names = [&self.of, &self.against].map(|it| it.as_ref().map(|it| it.as_slice().len()));
        let lists = [
            self.ranking.as_ref().map(Vec::len),
            self.each.as_ref().map(Vec::len),
        ];
        let lengths = names.into_iter().chain(lists).flatten();
        lengths.fold(1, |product, length| product.saturating_mul(length.max(1)))
    }

    /// Returns a claim for each pair of labels and each point that the table lists.
    fn expand(&self, experiment: &str) -> std::result::Result<Vec<Claim>, &'static str> {
        let points: Vec<_> = match (&self.each, &self.paper) {
            (Some(each), PaperValue::Each(paper_value)) if each.len() == paper_value.len() => {
                each.iter().map(Some).zip(paper_value).collect()
            }
            (Some(each), paper_value) => each.iter().map(|at| (Some(at), paper_value)).collect(),
            (None, paper_value) => vec![(self.at.as_ref(), paper_value)],
        };
        let select = |experiment: &str, label: &str, at: Option<&Value>| Selection {
            experiment: experiment.into(),
            label: label.into(),
            case: self.case.clone(),
            at: at.map(format_unquoted),
        };
        let mut claims = Vec::new();
        for (label, baseline) in self.list_label_pairs()? {
            for &(at, paper_value) in &points {
                let against = (baseline.is_some() || self.from.is_some()).then(|| {
                    let experiment = self.against_in.as_deref().unwrap_or(experiment);
                    select(
                        experiment,
                        baseline.unwrap_or(label),
                        self.from.as_ref().or(at),
                    )
                });
                let paper = paper_value.to_expected(against.is_some())?;
                claims.push(Claim {
                    quantity: self.quantity.clone(),
                    of: select(experiment, label, at),
                    against,
                    difference: self.difference || matches!(paper, Expected::Direction(_)),
                    pick: self.pick,
                    paper,
                });
            }
        }
        Ok(claims)
    }

    fn list_label_pairs(
        &self,
    ) -> std::result::Result<Vec<(&String, Option<&String>)>, &'static str> {
        Ok(match (&self.ranking, &self.of, &self.against) {
            (Some(order), None, None) => order.iter().zip(order.iter().skip(1).map(Some)).collect(),
            (None, Some(of), None) => of.as_slice().iter().map(|label| (label, None)).collect(),
            (None, Some(of), Some(baselines)) => {
                let pairs = |label| {
                    baselines
                        .as_slice()
                        .iter()
                        .map(move |baseline| (label, Some(baseline)))
                };
                of.as_slice().iter().flat_map(pairs).collect()
            }
            _ => return Err("give either `of`, perhaps with `against`, or `ranking`"),
        })
    }
}

impl PaperValue {
    fn to_expected(&self, compared: bool) -> std::result::Result<Expected, &'static str> {
        match *self {
            Self::Number(size) if compared => Ok(Expected::Change(size)),
            Self::Number(value) => Ok(Expected::Level(value)),
            Self::Direction(direction) if compared => Ok(Expected::Direction(direction)),
            Self::Direction(_) => Err("a direction needs `against`, `from` or `ranking`"),
            Self::Each(_) => Err("a list of values needs an `each` of the same length"),
            Self::Bounds { above, below } if above.or(below).is_some() => Ok(Expected::Between(
                above.unwrap_or(f64::NEG_INFINITY),
                below.unwrap_or(f64::INFINITY),
            )),
            Self::Bounds { .. } => Err("a range needs `above` or `below`"),
        }
    }
}

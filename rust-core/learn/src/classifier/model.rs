//! A trained classifier's file format, and its predictions for a trace.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skyhop_mobility::Indicators;
use skyhop_report::round_to_significant_digits;
use skyhop_routing::cnn_msbo::compute_checksum;
use skyhop_scenario::{Fading, Scenario};
use skyhop_study::{Result, StudyError};

use super::classes::format_class;
use super::data::{Dataset, INDICATOR_NAMES, Row, get_indicator_values};
use super::network::{Hyperparameters, Network};
use super::scores::{ConfusionMatrix, Split};
use crate::neural::argmax;

const KIND: &str = "skyhop classifier";
const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;
const BUILT_IN_MODELS: [&str; 2] = [
    include_str!("../../models/aodv.json"),
    include_str!("../../models/gpsr.json"),
];

/// An indicator is out of distribution if it exceeds its training range by this fraction.
const RANGE_TOLERANCE: f64 = 0.02;
/// The node count is in distribution if it is within this factor of the model's.
const NODE_COUNT_TOLERANCE: f64 = 1.25;

/// Predicts one protocol's delivery class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    kind: String,
    format: u32,
    /// The protocol.
    pub protocol: String,
    /// The command that trained the model.
    pub command: String,
    /// The settings common to all training runs.
    pub assumes: Assumptions,
    /// The run counts of the training, validation and test sets.
    pub rows: [usize; 3],
    /// The percentage of test runs that were classified correctly.
    pub accuracy: f64,
    /// The percentage of test predictions that were at most one class off.
    pub within_one_class: f64,
    /// The accuracy of always predicting the majority class, in percent.
    pub majority_accuracy: f64,
    /// The minimum and maximum radio range in the training set.
    range_m: [f32; 2],
    /// The minimum and maximum of each indicator in the training set.
    bounds: [[f32; 2]; 5],
    network: Network,
    checksum: u32,
}

/// The scenario settings that the indicators do not capture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assumptions {
    /// The number of nodes.
    pub nodes: usize,
    /// The duration of a run.
    pub duration_s: f64,
    /// A description of the traffic.
    pub traffic: String,
    /// A description of the radio and of store-carry-forward.
    pub radio: String,
}

/// The properties of a trace that a prediction uses.
pub struct PredictionInput<'a> {
    /// The mobility indicators.
    pub indicators: Indicators,
    /// The radio range at which the indicators were computed.
    pub radio_range: f64,
    /// The node count.
    pub nodes: usize,
    /// The mean number of nodes present.
    pub mean_present: f64,
    /// The duration in seconds.
    pub duration: f64,
    /// The scenario that generated the trace, if any.
    pub scenario: Option<&'a Scenario>,
}

/// A model's prediction for a trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prediction {
    /// The most probable class.
    pub class: usize,
    /// That class's range of delivery ratios.
    pub delivery: String,
    /// Each class's probability.
    pub probabilities: Vec<f32>,
    /// The reasons why the trace is out of distribution, if any.
    pub outside: Vec<String>,
}

impl Assumptions {
    fn from_scenario(scenario: &Scenario) -> Self {
        let (traffic, radio) = (&scenario.traffic, &scenario.radio);
        let fading = match radio.fading {
            Fading::None => "no fading",
            Fading::Nakagami => "Nakagami fading",
        };
        let shadowing = match radio.shadowing {
            0.0 => String::new(),
            decibels => format!(", {decibels} dB of shadowing"),
        };
        let carrying = match scenario.routing.hold {
            0.0 => "no carrying".into(),
            hold => format!("carrying for {hold} s"),
        };
        Self {
            nodes: scenario.node_count(),
            duration_s: scenario.duration,
            traffic: format!(
                "{} flows of {} packets/s, {} bytes each",
                traffic.flows,
                traffic.rate,
                (traffic.size.low + traffic.size.high) / 2.0
            ),
            radio: format!(
                "802.11p at {} Mb/s, {fading}{shadowing}, {carrying}",
                radio.bit_rate / 1e6
            ),
        }
    }
}

impl Model {
    /// Trains on 60% of the traces of `data`, validates on 20% and tests on the rest.
    ///
    /// # Errors
    /// If there are too few rows.
    pub fn train(data: &Dataset, command: String) -> Result<Self> {
        let sets = Split::Trace.partition_rows(&Vec::from_iter(&data.rows), 0)?;
        let (network, _) = Network::fit(Hyperparameters::PAPER, &sets, data.scenario.seed);
        let confusion = network.compute_confusion_matrix(&sets.test);
        let compute_bounds = |get_value: &dyn Fn(&Row) -> f64| {
            let all = sets.training.iter().map(|row| get_value(row) as f32);
            [
                all.clone().fold(f32::MAX, f32::min),
                all.fold(f32::MIN, f32::max),
            ]
        };
        let mut model = Self {
            kind: KIND.into(),
            format: FORMAT_VERSION,
            protocol: data.scenario.protocol.clone(),
            command,
            assumes: Assumptions::from_scenario(&data.scenario),
            rows: [&sets.training, &sets.validation, &sets.test].map(Vec::len),
            accuracy: round_to_significant_digits(confusion.compute_accuracy(), 3),
            within_one_class: round_to_significant_digits(
                confusion.compute_accuracy_within_one_class(),
                3,
            ),
            majority_accuracy: round_to_significant_digits(
                ConfusionMatrix::from_majority_class(&sets).compute_accuracy(),
                3,
            ),
            range_m: compute_bounds(&|row| row.range),
            bounds: std::array::from_fn(|index| {
                compute_bounds(&|row| get_indicator_values(&row.indicators)[index])
            }),
            network,
            checksum: 0,
        };
        model.checksum = model.compute_checksum();
        Ok(model)
    }

    /// Returns the built-in models.
    pub fn load_built_in() -> Vec<Self> {
        let parse = |text| Self::parse(text).expect("the shipped models are valid");
        BUILT_IN_MODELS.map(parse).into()
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// If the file is unreadable, is not a model, has another format version or is corrupted.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
            .map_err(|error| format!("cannot be read: {error}"))
            .and_then(|_| Self::parse(&encoding_rs::UTF_8.decode(&bytes).0))
            .map_err(|cause| StudyError::Rejected(format!("{}: {cause}", path.display())))
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        if !text.contains(KIND) {
            return Err("is not a model that `skyhop train classifier` wrote".into());
        }
        let corrupted = |error| format!("{error}; the file is damaged");
        let Header { format } = serde_json::from_str(text).map_err(corrupted)?;
        if format != FORMAT_VERSION {
            return Err(format!(
                "has format {format}, and this version of Skyhop reads format {FORMAT_VERSION}"
            ));
        }
        let model: Self = serde_json::from_str(text).map_err(corrupted)?;
        if !model.network.has_paper_shape() {
            return Err(
                "its weight count does not match the network's shape; the file is damaged".into(),
            );
        }
        if model.checksum != model.compute_checksum() {
            return Err("its parameters do not match their checksum; the file is damaged".into());
        }
        Ok(model)
    }

    /// Returns the contents of the model file.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("a model serialises to JSON") + "\n"
    }

    fn compute_checksum(&self) -> u32 {
        let bounds = self.bounds.into_iter().chain([self.range_m]).flatten();
        compute_checksum(self.network.iter_values().chain(bounds))
    }

    /// Predicts the delivery class of `trace`.
    pub fn predict(&self, trace: &PredictionInput<'_>) -> Prediction {
        // A network extrapolates arbitrarily, so the inputs are clamped to the training range.
        let mut indicators = get_indicator_values(&trace.indicators);
        for (value, [low, high]) in indicators.iter_mut().zip(self.bounds) {
            *value = value.max(low.into()).min(high.into());
        }
        let probabilities = self.network.predict_probabilities(indicators);
        let class = argmax(&probabilities);
        Prediction {
            class,
            delivery: format_class(class),
            probabilities: probabilities.into(),
            outside: self.list_distribution_shifts(trace),
        }
    }

    fn list_distribution_shifts(&self, trace: &PredictionInput<'_>) -> Vec<String> {
        let (assumes, mut reasons) = (&self.assumes, Vec::new());
        let round = |value: f64| round_to_significant_digits(value, 3);
        let named_values = INDICATOR_NAMES
            .into_iter()
            .zip(get_indicator_values(&trace.indicators));
        let named_values = named_values.chain([("range (m)", trace.radio_range)]);
        for ((name, value), bounds) in
            named_values.zip(self.bounds.into_iter().chain([self.range_m]))
        {
            let [low, high] = bounds.map(f64::from);
            let tolerance = RANGE_TOLERANCE * (high - low);
            // A duration or speed near 0 can be below the training minimum by any factor.
            let lower_tolerance = if low > 1.0 {
                low * RANGE_TOLERANCE
            } else {
                tolerance
            };
            if !(low - lower_tolerance..=high + tolerance).contains(&value) {
                let [value, low, high] = [value, low, high].map(round);
                reasons.push(format!("{name} is {value}, not {low} to {high}"));
            }
        }
        let (present, nodes) = (trace.mean_present, assumes.nodes as f64);
        if !(nodes / NODE_COUNT_TOLERANCE..=nodes * NODE_COUNT_TOLERANCE).contains(&present) {
            reasons.push(format!("{} nodes are present, not {nodes}", round(present)));
        }
        if present * NODE_COUNT_TOLERANCE < trace.nodes as f64 {
            reasons.push("nodes come and go".into());
        }
        if trace.duration < assumes.duration_s / 2.0 {
            let (actual, assumed) = (round(trace.duration), assumes.duration_s);
            reasons.push(format!("it lasts {actual} s, not {assumed}"));
        }
        if let Some(actual) = trace.scenario.map(Assumptions::from_scenario) {
            let pairs = [
                (actual.traffic, &assumes.traffic),
                (actual.radio, &assumes.radio),
            ];
            let differing = pairs
                .into_iter()
                .filter(|(actual, assumed)| actual != *assumed);
            reasons.extend(differing.map(|(actual, _)| format!("the scenario has {actual}")));
        }
        reasons
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn model_with_byte_order_mark_round_trips() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("model.json");
        std::fs::write(&path, format!("\u{feff}{}\r\n", BUILT_IN_MODELS[0])).unwrap();
        assert_eq!(Model::read(&path).unwrap().to_text(), BUILT_IN_MODELS[0]);
    }

    #[test]
    fn error_names_each_kind_of_corruption() {
        let text = BUILT_IN_MODELS[0];
        for (corrupted, cause) in [
            (text.replace("\"format\":1", "\"format\":2"), "has format 2"),
            (text.replace("[5,32,48", "[5,48,32"), "shape"),
            (text.replace("\"biases\":[", "\"biases\":[1,"), "shape"),
            (text.replace("[150.0,", "[15.0,"), "checksum"),
            (
                text[..2000].into(),
                "line 1 column 2000; the file is damaged",
            ),
            ("skyhop cnn-msbo model, format 1".into(), "is not a model"),
        ] {
            let message = Model::parse(&corrupted).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn mutated_file_is_rejected_or_has_same_network(index in 0..BUILT_IN_MODELS[0].len() - 9, length in 0..9usize, replacement in "[-0-9e.,]{0,3}") {
            let mut text = BUILT_IN_MODELS[0].to_owned();
            text.replace_range(index..index + length, &replacement);
            match Model::parse(&text) {
                Ok(model) => prop_assert_eq!(model.network, Model::load_built_in().remove(0).network),
                Err(message) => prop_assert_ne!(text, BUILT_IN_MODELS[0], "{}", message),
            }
        }
    }
}

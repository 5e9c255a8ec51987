//! The conditions of a study's runs that a report depends on: the channel and the routing profile.

use std::collections::{BTreeMap, BTreeSet};

use skyhop_scenario::{Document, Fading, Radio, Source};

use super::common::MAX_SERIES;
use crate::error::Result;
use crate::layout::STUDY_FILE;
use crate::plan::Point;
use crate::record::Record;
use crate::results::Results;

/// Whether reachability bounds the delivery of every variant at `point`, which requires a channel
/// without fading and shadowing. False for a script, whose channel is unknown.
pub(super) fn is_reachability_a_ceiling(results: &Results, point: &Point<'_>) -> bool {
    point.case.variants.iter().take(MAX_SERIES).all(|variant| {
        let mut source = Source::new(STUDY_FILE, &results.manifest().scenario);
        source.overrides = point.list_overrides(variant);
        parse_radio(source)
            .is_some_and(|radio| radio.fading == Fading::None && radio.shadowing == 0.0)
    })
}

/// Returns the `[radio]` table of `source` without loading its traces; `None` if it is invalid.
fn parse_radio(source: Source) -> Option<Radio> {
    let radio = Document::parse(source).ok()?.decode_key("radio").ok()?;
    Some(radio.unwrap_or_default())
}

/// Returns a sentence that states the routing profile of the runs, by label if they have several.
pub(super) fn describe_profiles(results: &Results) -> Result<String> {
    let mut labels_by_profile = BTreeMap::<_, BTreeSet<_>>::new();
    for point in results.plan().iter_points() {
        for (cell, variant) in point.iter_cells() {
            let is_failed = |record: &Record| record.error.is_some();
            let mut records = results.read_records(cell);
            if let Some(record) = records.find(|record| !record.as_ref().is_ok_and(is_failed)) {
                let profile = record?.profile.unwrap_or_else(|| "not recorded".into());
                let labels = labels_by_profile.entry(profile).or_default();
                labels.insert(variant.label.as_str());
            }
        }
    }
    let has_several_profiles = labels_by_profile.len() > 1;
    let format_profile = |(profile, labels): (String, BTreeSet<&str>)| {
        if has_several_profiles {
            format!("{profile} for {}", Vec::from_iter(labels).join(", "))
        } else {
            profile
        }
    };
    let profiles: Vec<_> = labels_by_profile.into_iter().map(format_profile).collect();
    Ok(match profiles.as_slice() {
        [] => "The routing profile is not recorded.".into(),
        profiles => format!("The routing profile is {}.", profiles.join("; ")),
    })
}

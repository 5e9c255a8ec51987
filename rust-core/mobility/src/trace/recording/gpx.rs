//! GPX: a node per track.

use super::{Recording, parse_coordinate};
use crate::clock::Clock;
use crate::error::Result;
use crate::trace::datum::Datum;
use crate::trace::files::TextFile;
use crate::trace::xml::{Tag, has_root, read_attributes, visit_elements};
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

pub(super) fn matches_file(file: &TextFile) -> bool {
    has_root(file, "gpx")
}

pub(super) fn parse_file(file: &TextFile) -> Result<Recording> {
    let mut recording = Recording {
        source: "<trkpt> elements",
        datum: Datum::SeaLevel,
        ..Recording::default()
    };
    let (mut track, mut position, mut time) = ((String::new(), Vec::new()), Vec3::NAN, None);
    let mut untimed_count = 0;
    visit_elements(file, |parent, name, tag| {
        match (parent, name, tag) {
            ("trk", "name", Tag::End(text)) => track.0 = text.trim().into(),
            (_, "trkpt", Tag::Start(element)) => {
                let [Some(lon), Some(lat)] = read_attributes(element, ["lon", "lat"])? else {
                    return Err("a <trkpt> needs lat and lon".into());
                };
                position = Vec3::new(parse_coordinate(&lon)?, parse_coordinate(&lat)?, f64::NAN);
            }
            (_, _, Tag::End(text)) if parent == "trkpt" && text.trim().is_empty() => {}
            ("trkpt", "ele", Tag::End(text)) => position.z = parse_coordinate(text)?,
            ("trkpt", "time", Tag::End(text)) => time = Some(recording.parse_time(text)?),
            (_, "trkpt", Tag::End(_)) => match time.take() {
                Some(time) => track.1.push(Waypoint { time, position }),
                None => untimed_count += 1,
            },
            (_, "trk", Tag::End(_)) => recording.tracks.push(std::mem::take(&mut track)),
            _ => {}
        }
        Ok(())
    })?;
    // GPX specifies UTC for times without an offset.
    recording.clock = Clock::Dated {
        zone: recording.clock.get_zone().or(Some(0.0)),
    };
    recording.notes.extend(
        (untimed_count > 0)
            .then(|| format!("{untimed_count} points have no time and were left out")),
    );
    Ok(recording)
}

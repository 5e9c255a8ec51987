//! KML: a node per placemark that has a `gx:Track`.

use super::{Recording, parse_coordinate};
use crate::error::Result;
use crate::trace::datum::Datum;
use crate::trace::files::TextFile;
use crate::trace::xml::{Tag, has_root, visit_elements};
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

pub(super) fn matches_file(file: &TextFile) -> bool {
    has_root(file, "kml")
}

/// Parses `lon lat [height]`. An empty element marks a missing position.
fn parse_position(text: &str) -> Result<Vec3, String> {
    let mut words = text
        .split(|c: char| c.is_whitespace() || c == ',')
        .filter(|word| !word.is_empty());
    let [lon, lat, height] = [(); 3].map(|()| words.next().map_or(Ok(f64::NAN), parse_coordinate));
    Ok(Vec3::new(lon?, lat?, height?))
}

pub(super) fn parse_file(file: &TextFile) -> Result<Recording> {
    let mut recording = Recording {
        source: "<gx:Track> elements",
        ..Recording::default()
    };
    let (mut times, mut positions) = (Vec::new(), Vec::new());
    let (mut node_name, mut altitude_mode, mut first_datum) = (String::new(), String::new(), None);
    visit_elements(file, |parent, name, tag| {
        let Tag::End(text) = tag else { return Ok(()) };
        match (parent, name) {
            ("Placemark", "name") => node_name = text.trim().into(),
            ("Track" | "MultiTrack", "altitudeMode") => altitude_mode = text.trim().into(),
            ("Track", "when") => times.push(recording.parse_time(text)?),
            ("Track", "coord") => positions.push(parse_position(text)?),
            (_, "Track") if times.len() != positions.len() => {
                return Err(
                    "the track has different numbers of <when> and <gx:coord> elements".into(),
                );
            }
            (_, "Placemark") => {
                let (name, mode) = (
                    std::mem::take(&mut node_name),
                    std::mem::take(&mut altitude_mode),
                );
                if times.is_empty() {
                    return Ok(());
                }
                recording.datum = match &*mode {
                    "" => Datum::Unspecified,
                    "absolute" => Datum::SeaLevel,
                    _ => Datum::Ground,
                };
                if *first_datum.get_or_insert(recording.datum) != recording.datum {
                    return Err(
                        "the tracks differ in <altitudeMode>; save them in separate files".into(),
                    );
                }
                let points = times
                    .drain(..)
                    .zip(positions.drain(..))
                    .map(|(time, position)| Waypoint {
                        time,
                        position: if mode.starts_with("clamp") {
                            position.with_z(0.0)
                        } else {
                            position
                        },
                    });
                recording.tracks.push((name, points.collect()));
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(recording)
}

//! `QGC WPL` files: a line of twelve numbers per command.

use super::items::{Mission, MissionItem};
use crate::error::Result;
use crate::text::{parse_number, quote_excerpt};
use crate::trace::files::TextFile;

pub(super) fn is_wpl_file(file: &TextFile) -> bool {
    file.iter_lines()
        .next()
        .is_some_and(|(_, line)| line.to_uppercase().starts_with("QGC WPL"))
}

pub(super) fn parse_mission(file: &TextFile) -> Result<Mission> {
    if !is_wpl_file(file) {
        return Err(file.error_at_line(
            1,
            "a mission begins with `QGC WPL 110`, or is a QGroundControl plan",
        ));
    }
    let mut items = Vec::new();
    for (line, text) in file.iter_lines().skip(1) {
        let parse_value = |word: &str| {
            let parse_value =
                parse_number(word).or(word.eq_ignore_ascii_case("nan").then_some(0.0));
            parse_value.ok_or_else(|| {
                file.error_at_line(line, format!("{} is not a number", quote_excerpt(word)))
            })
        };
        let numbers: Vec<_> = text
            .split_whitespace()
            .map(parse_value)
            .collect::<Result<_>>()?;
        let Ok([id, _current, frame, command, parameters @ .., _continues]) =
            <[f64; 12]>::try_from(&numbers[..])
        else {
            return Err(file.error_at_line(
                line,
                format!(
                    "a command has 12 numbers, not {}; is the file truncated?",
                    numbers.len()
                ),
            ));
        };
        items.push(MissionItem {
            id: id as u32,
            command: command as u32,
            frame: frame as u32,
            parameters,
        });
    }
    // Only version 110 has a home line, and PX4 writes a command there.
    let is_version_110 = file
        .iter_lines()
        .next()
        .is_some_and(|(_, line)| line.split_whitespace().nth(2) == Some("110"));
    let is_home = is_version_110
        && items
            .first()
            .is_some_and(|first| first.id == 0 && first.command == 16);
    let home = is_home
        .then(|| items.remove(0))
        .filter(|home| home.get_target().is_some());
    Ok(Mission {
        home: home.as_ref().and_then(MissionItem::get_target),
        home_elevation: home
            .filter(MissionItem::is_above_sea_level)
            .map(|home| home.parameters[6]),
        is_fixed_wing: false,
        speed: None,
        items,
        patterns_without_waypoints: Vec::new(),
    })
}

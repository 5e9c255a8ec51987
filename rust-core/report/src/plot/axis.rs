//! Titles and coordinates for an axis along a varied scenario key.

/// The maximum number of points that each get a tick label; above it, ticks are round numbers.
pub const MAX_LABELLED_POINTS: usize = 10;

/// Axis titles, by the key without its group index.
const TITLES: &[(&str, &str)] = &[
    ("duration", "Duration (s)"),
    ("nodes.count", "Nodes"),
    ("nodes.model", "Mobility model"),
    ("nodes.file", "Trace"),
    ("nodes.area", "Area (m)"),
    ("nodes.speed", "Speed (m/s)"),
    ("nodes.pause", "Pause (s)"),
    ("nodes.step", "Mobility step (s)"),
    ("nodes.radius", "Group radius (m)"),
    ("nodes.spacing", "Spacing (m)"),
    ("nodes.lateness", "Lateness (s)"),
    ("nodes.energy", "Battery (J)"),
    ("nodes.tx_power", "Transmit power (dBm)"),
    ("nodes.fail_at", "Time of failure (s)"),
    ("nodes.plan_error", "Plan error (m)"),
    ("nodes.off_plan", "Share of nodes off their plan"),
    ("radio.range", "Range (m)"),
    ("radio.nakagami_m", "Nakagami m"),
    ("radio.shadowing", "Shadowing (dB)"),
    ("radio.tx_power", "Transmit power (dBm)"),
    ("radio.queue", "Queue (frames)"),
    ("radio.queue_lifetime", "Queue lifetime (s)"),
    ("radio.cutoff", "Cutoff (dBm)"),
    ("traffic.rate", "Rate of a flow (packets/s)"),
    ("traffic.interval", "Time between packets (s)"),
    ("traffic.size", "Payload (bytes)"),
    ("traffic.roadside", "Least distance of a pair (m)"),
    ("routing.hold", "Longest carrying (s)"),
    ("routing.buffer", "Buffer (packets)"),
    ("routing.gps_noise", "GPS noise (m)"),
    ("routing.gps_velocity_noise", "GPS velocity noise (m/s)"),
    ("routing.cell_size", "Cell size (m)"),
    ("energy.hover", "Hover power (W)"),
    ("energy.reserve", "Reserve (J)"),
];

/// The final words of keys and parameters that are durations.
const DURATION_SUFFIXES: [&str; 6] = ["interval", "delay", "time", "timeout", "latency", "wait"];

/// Returns the axis title, with its unit, for the dotted scenario `key`.
pub fn format_title(key: &str) -> String {
    match key.split('.').collect::<Vec<_>>()[..] {
        ["nodes", "0", name] => format_key_title("nodes", name),
        ["nodes", group, name] => format!("{}, group {group}", format_key_title("nodes", name)),
        ["routing", protocol, name] if name.parse::<usize>().is_err() => {
            format!("{}, {protocol}", format_key_title(protocol, name))
        }
        [table, name] => format_key_title(table, name),
        _ => find_title(key).unwrap_or(key).into(),
    }
}

fn find_title(key: &str) -> Option<&'static str> {
    Some(TITLES.iter().find(|(known, _)| *known == key)?.1)
}

fn format_key_title(table: &str, name: &str) -> String {
    if let Some(title) = find_title(&format!("{table}.{name}")) {
        return title.into();
    }
    let mut words = name.replace('_', " ");
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let is_duration = name
        .rsplit('_')
        .next()
        .is_some_and(|last| DURATION_SUFFIXES.contains(&last));
    words + if is_duration { " (s)" } else { "" }
}

/// Returns the coordinates of `labels` if they are distinct numbers or ranges such as `[15, 25]`.
/// The scale is logarithmic for up to [`MAX_LABELLED_POINTS`] positive values that span a factor of
/// 16 or more.
pub fn compute_coordinates(labels: &[String]) -> Option<Vec<f64>> {
    let midpoint = |label: &String| {
        let bounds = label.trim_matches(['[', ']']).split(',');
        let bounds: Vec<f64> = bounds
            .map(|bound| bound.trim().parse().ok())
            .collect::<Option<_>>()?;
        let midpoint = bounds.iter().sum::<f64>() / bounds.len() as f64;
        (bounds.len() <= 2 && midpoint.abs() < 1e100).then_some(midpoint)
    };
    let xs: Vec<f64> = labels.iter().map(midpoint).collect::<Option<_>>()?;
    let mut sorted = xs.clone();
    sorted.sort_by(f64::total_cmp);
    let is_wide = sorted[0] > 0.0 && sorted[sorted.len() - 1] >= 16.0 * sorted[0];
    let is_logarithmic = is_wide && xs.len() <= MAX_LABELLED_POINTS;
    let to_coordinate = |x| if is_logarithmic { libm::log10(x) } else { x };
    let is_distinct = sorted.windows(2).all(|pair| pair[0] < pair[1]);
    is_distinct.then(|| xs.into_iter().map(to_coordinate).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn titles_have_name_and_unit() {
        for (key, title) in [
            ("nodes.0.speed", "Speed (m/s)"),
            ("nodes.1.count", "Nodes, group 1"),
            ("radio.path_loss_exponent", "Path loss exponent"),
            ("routing.gpsr.beacon_interval", "Beacon interval (s), gpsr"),
            ("nodes.0.area.2", "nodes.0.area.2"),
        ] {
            assert_eq!(super::format_title(key), title);
        }
    }
}

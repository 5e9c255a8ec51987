//! Outcomes as human-readable tables.

use std::collections::BTreeSet;
use std::io::{self, Write};

use skyhop_metrics::{Details, Outcome};
use skyhop_routing::NodeId;

use crate::table::{create_header, format_number, write_table};

/// Writes the outcomes of one world, a column each.
pub(super) fn write_outcomes(outcomes: &[Outcome], output: &mut dyn Write) -> io::Result<()> {
    let Some(first) = outcomes.first() else {
        return Ok(());
    };
    let Outcome {
        nodes,
        range_m,
        seed,
        engine,
        sent,
        ..
    } = first;
    let profile = first.profile.as_deref().unwrap_or_default();
    let degree = format_number(first.mean_degree, 1);
    let usable_range = first.usable_range_m.filter(|usable| usable != range_m);
    let usable_range = usable_range.map_or_default(|usable| format!(" (usable: {usable:.0} m)"));
    writeln!(
        output,
        "{nodes} nodes, range {range_m} m{usable_range}, mean degree {degree}; seed {seed}, {engine} engine, {profile} profile"
    )?;
    if let Some([longitude, latitude]) = first.map_origin {
        writeln!(
            output,
            "map origin at longitude {longitude:.6}, latitude {latitude:.6}"
        )?;
    }
    writeln!(
        output,
        "{sent} packets sent, {}% of them reachable\n",
        format_percent(first.reachable_ratio)
    )?;
    write_table(output, build_summary_rows(outcomes), 1..)?;
    for outcome in outcomes {
        if let Some(details) = &outcome.details {
            write_details(&outcome.protocol, details, output)?;
        }
    }
    Ok(())
}

fn format_percent(ratio: Option<f64>) -> String {
    format_number(ratio.map(|ratio| 100.0 * ratio), 1)
}

fn format_milliseconds(seconds: Option<f64>) -> String {
    format_number(seconds.map(|seconds| 1e3 * seconds), 1)
}

fn build_summary_rows(outcomes: &[Outcome]) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let mut row = |label: &str, cell: &dyn Fn(&Outcome) -> String| {
        rows.push(
            [label.into()]
                .into_iter()
                .chain(outcomes.iter().map(cell))
                .collect(),
        );
    };
    row("", &|outcome| outcome.protocol.clone());
    row("delivered (%)", &|outcome| {
        format_percent(outcome.delivery_ratio)
    });
    row("avoidable loss (%)", &|outcome| {
        format_percent(outcome.avoidable_loss)
    });
    row("median delay (ms)", &|outcome| {
        format_milliseconds(outcome.median_delay_s)
    });
    row("95th percentile (ms)", &|outcome| {
        format_milliseconds(outcome.p95_delay_s)
    });
    row("mean hops", &|outcome| format_number(outcome.mean_hops, 2));
    row("frames", &|outcome| outcome.frames.to_string());
    row("airtime, sum over nodes (s)", &|outcome| {
        format_number(outcome.airtime_s, 2)
    });
    row("routing bytes (kB)", &|outcome| {
        format_number(outcome.control_bytes as f64 / 1e3, 0)
    });
    row("radio energy (J)", &|outcome| {
        format_number(outcome.energy_j, 1)
    });
    if outcomes.iter().any(|outcome| outcome.deaths > 0) {
        row("batteries emptied", &|outcome| outcome.deaths.to_string());
        row("the first at (s)", &|outcome| {
            format_number(outcome.first_death_s, 1)
        });
    }
    let causes: BTreeSet<_> = outcomes
        .iter()
        .flat_map(|outcome| &outcome.drops)
        .filter(|d| *d.1 > 0)
        .map(|d| d.0)
        .collect();
    for cause in causes {
        row(&format!("lost: {cause}"), &|outcome| {
            outcome.drops.get(cause).unwrap_or(&0).to_string()
        });
    }
    if outcomes.iter().any(|outcome| outcome.in_flight > 0) {
        row("in flight at the end", &|outcome| {
            outcome.in_flight.to_string()
        });
    }
    rows
}

fn write_details(protocol: &str, details: &Details, output: &mut dyn Write) -> io::Result<()> {
    let format_node = |node: NodeId, name: &Option<String>| match name {
        Some(name) => format!("{node} ({})", name.escape_debug()),
        None => node.to_string(),
    };
    let ratio = |numerator: u64, denominator: u64| {
        format_percent((denominator > 0).then(|| numerator as f64 / denominator as f64))
    };

    let flows = details.flows.iter().enumerate().map(|(index, flow)| {
        let drops = flow.drops.iter().filter(|drop| *drop.1 > 0);
        vec![
            index.to_string(),
            format_node(flow.source, &flow.source_name),
            format_node(flow.destination, &flow.destination_name),
            flow.sent.to_string(),
            flow.reachable
                .map_or("-".into(), |reachable| ratio(reachable, flow.sent)),
            ratio(flow.delivered, flow.sent),
            format_milliseconds(flow.mean_delay_s),
            format_number(flow.mean_hops, 1),
            drops
                .map(|(cause, count)| format!("{cause} {count}"))
                .collect::<Vec<_>>()
                .join(", "),
        ]
    });
    let column_names = [
        "flow",
        "from",
        "to",
        "sent",
        "reachable (%)",
        "delivered (%)",
        "delay (ms)",
        "hops",
        "lost",
    ];
    writeln!(output, "\n{protocol}, by flow\n")?;
    write_table(
        output,
        [create_header(&column_names)].into_iter().chain(flows),
        ..8,
    )?;

    let nodes = details.nodes.iter().map(|node| {
        vec![
            format_node(node.node, &node.name),
            node.frames.to_string(),
            node.forwards.to_string(),
            format_number(node.energy_j, 2),
            format_number(node.flight_energy_j, 0),
            format_number(node.died_s, 1),
        ]
    });
    let column_names = [
        "node",
        "frames",
        "forwards",
        "radio (J)",
        "flight (J)",
        "emptied at (s)",
    ];
    writeln!(output, "\n{protocol}, by node\n")?;
    write_table(
        output,
        [create_header(&column_names)].into_iter().chain(nodes),
        ..,
    )?;

    let steps = details
        .timeline
        .iter()
        .filter(|step| step.sent > 0)
        .map(|step| {
            vec![
                format_number(step.start_s, 1),
                step.sent.to_string(),
                ratio(step.delivered, step.sent),
                format_milliseconds(step.mean_delay_s),
            ]
        });
    let column_names = ["from (s)", "sent", "delivered (%)", "delay (ms)"];
    writeln!(output, "\n{protocol}, over time\n")?;
    write_table(
        output,
        [create_header(&column_names)].into_iter().chain(steps),
        ..,
    )
}

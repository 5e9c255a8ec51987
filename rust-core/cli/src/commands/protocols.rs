//! `skyhop protocols`

use std::io::Write;

use clap::Args;
use skyhop_routing::parameters::{Allowed, Parameter, Value};
use skyhop_routing::{ProtocolEntry, Registry};
use skyhop_sim::{Engine, NS3_PROTOCOLS};

use crate::error::CliError;
use crate::table::{create_header, write_table};

/// Lists the protocols, with their papers, parameters and defaults
#[derive(Args)]
#[command(after_help = "Example:
  skyhop protocols gpsr
  skyhop run swarm.toml --protocol gpsr --set routing.gpsr.beacon_interval=0.5")]
pub(crate) struct Protocols {
    /// Only these protocols
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl Protocols {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let mut names = Vec::new();
        for name in &self.names {
            let ns3_name = NS3_PROTOCOLS
                .into_iter()
                .find(|candidate| candidate.eq_ignore_ascii_case(name));
            names.push(ns3_name.map_or_else(|| Engine::Native.check_protocol(registry, name), Ok)?);
        }
        let is_selected = |name| names.is_empty() || names.contains(&name);
        for entry in registry
            .entries()
            .iter()
            .filter(|entry| is_selected(entry.name))
        {
            describe_protocol(entry, output)?;
        }
        for name in NS3_PROTOCOLS.into_iter().filter(|name| is_selected(name)) {
            writeln!(
                output,
                "{name}: ns-3's own implementation, with `--engine ns3` only."
            )?;
        }
        Ok(())
    }
}

fn describe_protocol(entry: &ProtocolEntry, output: &mut dyn Write) -> Result<(), CliError> {
    let ProtocolEntry {
        name,
        summary,
        paper,
        ..
    } = entry;
    writeln!(output, "{name}: {summary}\nFrom: {paper}\n")?;
    let rows = entry.parameters().into_iter().map(|parameter| {
        let description = parameter
            .doc
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        vec![
            parameter.name.into(),
            parameter.default.to_string(),
            format_allowed_values(&parameter),
            description,
        ]
    });
    let header = create_header(&[
        &format!("[routing.{name}]"),
        "default",
        "allowed",
        "meaning",
    ]);
    write_table(output, [header].into_iter().chain(rows), 1..2)?;
    Ok(writeln!(output)?)
}

fn format_allowed_values(parameter: &Parameter) -> String {
    match (&parameter.allowed, &parameter.default) {
        (Allowed::Between(range), _) => format!("{} to {}", range.start(), range.end()),
        (Allowed::Words(variants), _) => variants.join(", "),
        (Allowed::Path, _) => "a file".into(),
        (Allowed::Any, Value::Bool(_)) => "true, false".into(),
        (Allowed::Any, _) => "any".into(),
    }
}

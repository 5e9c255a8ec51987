//! The file of `--packets`.

use std::io::{self, Write};

use serde::Serialize;
use skyhop_metrics::Outcome;

use crate::error::CliError;

/// The start of the CSV header.
pub(super) const SIGNATURE: &str = "protocol,packet,flow,time_s,";

#[derive(Serialize)]
struct ProtocolColumn<'a> {
    protocol: &'a str,
}

/// Writes a row per step, with each packet's steps together and in time order. Returns the outcomes
/// without their packet traces.
pub(super) fn write_packet_trace(
    outcomes: impl Iterator<Item = Result<Outcome, CliError>>,
    file: &mut dyn Write,
) -> Result<Vec<Outcome>, CliError> {
    let (mut writer, mut written) = (csv::Writer::from_writer(file), Vec::new());
    for outcome in outcomes {
        let mut outcome = outcome?;
        let (protocol, mut trail) = (&outcome.protocol, std::mem::take(&mut outcome.trail));
        trail.sort_by_key(|step| step.packet);
        for step in trail {
            writer
                .serialize((ProtocolColumn { protocol }, step))
                .map_err(to_io_error)?;
        }
        written.push(outcome);
    }
    writer.flush()?;
    Ok(written)
}

/// Preserves the error kind, such as `BrokenPipe`.
fn to_io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

//! Access to the members of directories and archives, and gzip decompression within the size limit.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::limits::MAX_TRACE_BYTES;

/// Beyond this many decompressed bytes, the total size is checked before more are buffered.
const MAX_UNCHECKED_BYTES: u64 = 64 << 20;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// The extensions of the members that are read. The second set counts only if no member has one of
/// the first, because such files often accompany tables and missions.
#[rustfmt::skip]
pub(super) const EXTENSION_SETS: [&[&str]; 2] = [
    &["csv", "tsv", "txt", "plan", "waypoints", "xml", "tcl", "movements", "ns_movements"],
    &["ulg", "bin", "log", "gpx", "kml", "geojson", "json"],
];

/// A directory or an archive.
pub(super) enum Container {
    Directory,
    Zip(Vec<u8>),
    Tar(Vec<u8>),
}

impl Container {
    /// Calls `visit` with the path, the content and the size of each member that has one of
    /// `extensions`.
    pub(super) fn visit_members(
        &self,
        path: &Path,
        extensions: &[&str],
        mut visit: impl FnMut(&Path, &mut dyn Read, u64) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut visit_member = |name: &Path, reader: &mut dyn Read, size: u64| {
            // A zip member's checksum is verified only by a read past its end.
            let mut reader = reader.take(size.saturating_add(1));
            let result = visit(&path.join(name), &mut reader, size).and_then(|()| {
                let is_longer = reader.limit() == 0;
                let cause = || io::Error::other("it is longer than its stated size");
                (!is_longer).then_some(()).ok_or_else(cause)
            });
            result.map_err(|error| {
                io::Error::new(error.kind(), format!("{}: {error}", name.display()))
            })
        };
        match self {
            Self::Directory => {
                for entry in fs::read_dir(path)? {
                    let entry = entry?;
                    let member = entry.path();
                    if member.is_file() && is_trace_file(&member, extensions) {
                        let size = member.metadata()?.len();
                        visit_member(entry.file_name().as_ref(), &mut File::open(&member)?, size)?;
                    }
                }
            }
            Self::Zip(bytes) => {
                let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
                for index in 0..archive.len() {
                    let mut member = archive.by_index(index)?;
                    let (name, size) = (member.mangled_name()?, member.size());
                    if member.is_file() && is_trace_file(&name, extensions) {
                        visit_member(&name, &mut member, size)?;
                    }
                }
            }
            Self::Tar(bytes) => {
                for member in tar::Archive::new(&bytes[..]).entries()? {
                    let mut member = member?;
                    let (name, size) = (member.path()?.into_owned(), member.size());
                    if member.header().entry_type().is_file() && is_trace_file(&name, extensions) {
                        visit_member(&name, &mut member, size)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Returns the decompressed size of a `reader` of `size` bytes. Stops counting past the limit.
pub(super) fn measure_decompressed_size(reader: &mut dyn Read, size: u64) -> io::Result<u64> {
    let mut reader = BufReader::new(reader);
    if size > MAX_TRACE_BYTES || !reader.fill_buf()?.starts_with(GZIP_MAGIC) {
        return Ok(size);
    }
    let mut decompressed = MultiGzDecoder::new(reader).take(MAX_TRACE_BYTES + 1);
    io::copy(&mut decompressed, &mut io::sink())
}

/// Reads all of `reader`, and removes one layer of gzip compression if there is one.
pub(super) fn read_decompressed(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    check_size_limit(reader.take(MAX_TRACE_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(bytes);
    }
    let (mut decoder, mut decompressed) = (MultiGzDecoder::new(&bytes[..]), Vec::new());
    let buffered_size = (&mut decoder)
        .take(MAX_UNCHECKED_BYTES)
        .read_to_end(&mut decompressed)?;
    let remaining_size = io::copy(&mut decoder.take(MAX_TRACE_BYTES), &mut io::sink())?;
    check_size_limit(buffered_size as u64 + remaining_size)?;
    if remaining_size > 0 {
        decompressed = Vec::with_capacity(buffered_size + remaining_size as usize);
        MultiGzDecoder::new(&bytes[..]).read_to_end(&mut decompressed)?;
    }
    Ok(decompressed)
}

pub(super) fn check_size_limit(bytes: u64) -> io::Result<()> {
    if bytes <= MAX_TRACE_BYTES {
        return Ok(());
    }
    let limit = MAX_TRACE_BYTES >> 30;
    Err(io::Error::other(format!(
        "the trace is larger than the limit of {limit} GiB after decompression"
    )))
}

/// Whether a member has one of `extensions` and is not a hidden file or a README.
fn is_trace_file(path: &Path, extensions: &[&str]) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let extension = name
        .trim_end_matches(".gz")
        .rsplit('.')
        .next()
        .unwrap_or_default();
    !name.starts_with('.') && !name.starts_with("readme") && extensions.contains(&extension)
}

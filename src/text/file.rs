//! Opens text files, which may be UTF-8, or UTF-16 with a byte order mark.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;

/// Transcodes UTF-16 to UTF-8, and strips any byte order mark.
pub(crate) fn decode_to_utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Reads a whole file of up to `max_mib` MiB. `what` names the kind of file for the error, as in "an
/// outline".
pub(crate) fn read_text(path: &Path, max_mib: u64, what: &str) -> crate::Result<String> {
    read_bytes(path, max_mib, what).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// As `read_text`, for XML, which may name another encoding than UTF-8 in its declaration.
pub(crate) fn read_xml(path: &Path, max_mib: u64, what: &str) -> crate::Result<String> {
    read_bytes(path, max_mib, what).map(|bytes| decode_xml(&bytes))
}

/// Decodes XML whose bytes have passed through `decode_to_utf8`.
pub(crate) fn decode_xml(bytes: &[u8]) -> String {
    let declaration = bytes.split(|&byte| byte == b'>').next().unwrap_or_default();
    let label = memchr::memmem::find(declaration, b"encoding")
        .and_then(|at| declaration[at..].split(|byte| b"\"'".contains(byte)).nth(1));
    // UTF-16 has been transcoded already.
    let encoding = label.and_then(Encoding::for_label).map_or(UTF_8, Encoding::output_encoding);
    encoding.decode_without_bom_handling(bytes).0.into_owned()
}

fn read_bytes(path: &Path, max_mib: u64, what: &str) -> crate::Result<Vec<u8>> {
    let (mut bytes, max) = (Vec::new(), max_mib << 20);
    let is_too_long = path.metadata().is_ok_and(|metadata| metadata.len() > max);
    File::open(path)
        .map(decode_to_utf8)
        .and_then(|file| file.take(if is_too_long { 0 } else { max + 1 }).read_to_end(&mut bytes))
        .map_err(|error| Error::read(path, error))?;
    if is_too_long || bytes.len() as u64 > max {
        return Err(Error::read(path, format!("it is over {max_mib} MiB, which is the limit for {what}")));
    }
    Ok(bytes)
}

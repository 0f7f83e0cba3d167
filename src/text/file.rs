//! From bytes to text: UTF-8, or UTF-16 with a byte order mark.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;

pub(super) fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(crate) fn open(path: &Path) -> io::Result<impl Read> {
    File::open(path).map(decoded)
}

/// All of a file. `what` names its kind, as in "an outline".
pub(crate) fn read_text(path: &Path, most_mib: u64, what: &str) -> crate::Result<String> {
    let (mut bytes, most) = (Vec::new(), most_mib << 20);
    let is_too_long = path.metadata().is_ok_and(|metadata| metadata.len() > most);
    open(path)
        .and_then(|file| file.take(if is_too_long { 0 } else { most + 1 }).read_to_end(&mut bytes))
        .map_err(|error| Error::read(path, error))?;
    if is_too_long || bytes.len() as u64 > most {
        return Err(Error::read(path, format!("it is over {most_mib} MiB, which is the limit for {what}")));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

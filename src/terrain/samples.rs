//! The terrains that are built into the library, which inputs name as `sample:NAME`.

use std::io::Cursor;
use std::path::Path;

use crate::pyramid::Pyramid;
use crate::{Error, Result};

const PREFIX: &str = "sample:";
/// The default terrain.
pub(super) const JACKSBORO: &[u8] = include_bytes!("../../pyramids/jacksboro.pyramid");
const SAMPLES: [(&str, &[u8]); 2] =
    [("jacksboro", JACKSBORO), ("rainier", include_bytes!("../../pyramids/rainier.pyramid"))];

/// The NAME of a path that has the form `sample:NAME`, unless a file has that path.
pub(crate) fn sample_name(path: &Path) -> Option<&str> {
    let (head, name) = path.to_str()?.split_at_checked(PREFIX.len())?;
    (head.eq_ignore_ascii_case(PREFIX) && !path.exists()).then_some(name)
}

/// Opens the sample of this `name`, which `path` gave.
pub(super) fn open_sample(path: &Path, name: &str) -> Result<Pyramid> {
    let Some((_, bytes)) = SAMPLES.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)) else {
        let names = SAMPLES.map(|(own, _)| format!("{PREFIX}{own}")).join(" and ");
        return Err(Error::read(path, format!("the built-in terrains are {names}")));
    };
    Pyramid::open(path, Box::new(Cursor::new(bytes.to_vec())))
}

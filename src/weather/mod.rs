//! Reads measured sunshine from weather files.
//!
//! `header` finds the columns and what the file says of itself, and `stamps` parses its times. `table` reads
//! the rows with both. `records` fills short gaps, and repeats a typical year.

mod header;
mod records;
mod stamps;
mod table;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec2;
pub(crate) use records::WeatherInterval;
use records::WeatherRecords;
pub use stamps::Stamps;

use crate::geo::time_zone;
use crate::text::read_text;
use crate::{Error, Result};

/// It holds twenty years of NSRDB's rows, which are five minutes apart.
const MAX_FILE_MIB: u64 = 256;

/// Solar irradiance over time, at one station. Clones share it.
#[derive(Clone)]
#[doc(alias = "EPW", alias = "TMY", alias = "meteorology")]
pub struct Weather(Arc<WeatherFile>);

struct WeatherFile {
    path: PathBuf,
    records: WeatherRecords,
    place_deg: Option<DVec2>,
    timezone: String,
    notices: Vec<String>,
}

/// What a weather file may leave unsaid about its times.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WeatherImport {
    /// What a row's time marks. If `None`, it is what the file's format says, or else the start, with a
    /// notice.
    pub stamps: Option<Stamps>,
    /// The zone of times that have no offset of their own. It overrides a zone in the file's header.
    pub timezone: Option<String>,
}

impl Weather {
    /// Reads EPW, TMY3, a download from PVGIS or NSRDB, or a table with `time`, `ghi` and any of `dni` and
    /// `dhi`. A file of one whole year serves any year.
    pub fn open(path: impl AsRef<Path>, import: &WeatherImport) -> Result<Self> {
        let path = path.as_ref();
        let zone = import.timezone.as_deref().map(time_zone).transpose().map_err(Error::Invalid)?;
        let text = read_text(path, MAX_FILE_MIB, "weather")?;
        let mut table = table::read(&text, import.stamps, zone).map_err(|cause| Error::read(path, cause))?;
        table.notices.extend(table.records.fill_short_gaps());
        Ok(Self(Arc::new(WeatherFile {
            path: path.to_owned(),
            records: table.records,
            place_deg: table.place_deg,
            timezone: table.timezone,
            notices: table.notices.iter().map(|notice| format!("{}: {notice}", path.display())).collect(),
        })))
    }

    /// Returns the zone of the file's times, as [`Span::timezone`](crate::Span::timezone) takes it.
    pub fn timezone(&self) -> &str {
        &self.0.timezone
    }

    /// Returns what was assumed or repaired in reading the file, a line each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.0.notices.iter().cloned()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    /// The station's longitude and latitude, if the file gives them.
    pub(crate) fn place_deg(&self) -> Option<DVec2> {
        self.0.place_deg
    }

    pub(crate) fn records(&self) -> &WeatherRecords {
        &self.0.records
    }
}

impl PartialEq for Weather {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Weather {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Weather").field(&self.0.path).finish()
    }
}

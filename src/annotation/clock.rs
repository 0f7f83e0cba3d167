//! The sun's time, in the zone that the picture shows it in.

use glam::DVec2;
use jiff::{Timestamp, ZonedDateTime};

use crate::geo::{Grid, mean_solar_time, time_zone};
use crate::{Error, Result, Sun};

pub(super) struct LocalTime {
    pub time: ZonedDateTime,
    is_solar: bool,
    /// The longitude and latitude of the terrain's centre.
    pub place_deg: DVec2,
}

impl LocalTime {
    /// Returns `None` for a sun that is given by its angles.
    pub fn of(sun: &Sun, zone: Option<&str>, grid: &Grid) -> Result<Option<Self>> {
        let Some(time) = sun.time else { return Ok(None) };
        let (place_deg, stated) =
            (sun.central_place_deg(grid)?, zone.map(time_zone).transpose().map_err(Error::Invalid)?);
        let time = Timestamp::try_from(time).map_err(|error| Error::Invalid(error.to_string()))?;
        let time = time.to_zoned_datetime(stated.unwrap_or(mean_solar_time(place_deg.x)));
        Ok(Some(Self { time, is_solar: zone.is_none(), place_deg }))
    }

    /// The time of day, and then the date with the zone.
    pub fn lines(&self) -> [String; 2] {
        let abbreviation = self.time.strftime("%Z").to_string();
        let zone = match abbreviation.starts_with(char::is_alphabetic) {
            _ if self.is_solar => "solar time".to_owned(),
            true => abbreviation,
            false => self.time.strftime("UTC%:z").to_string(),
        };
        [self.time.strftime("%H:%M").to_string(), format!("{} {zone}", self.time.strftime("%Y-%m-%d"))]
    }
}

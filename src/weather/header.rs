//! The head of a weather file: its columns with their units, and what the rows above them state.

use jiff::tz::{Offset, TimeZone};

use super::stamps::{DateOrder, Stamps};
use crate::geo::time_zone;
use crate::text::{SEPARATORS, cells, number};

/// The names of global horizontal, direct normal, diffuse horizontal and direct horizontal irradiance, as
/// `key` spells them. PVGIS writes `G(h)` for level ground, and `G(i)` for the plane that its user chose.
#[rustfmt::skip]
const IRRADIANCE_NAMES: [&[&str]; 4] = [
    &["ghi", "gh", "gi", "globalhorizontal", "global", "shortwave", "allskysfcswdwn"],
    &["dni", "gbn", "bni", "directnormal", "allskysfcswdni"],
    &["dhi", "gdh", "gdi", "dif", "diffusehorizontal", "diffuse", "allskysfcswdiff"],
    &["bhi", "gbh", "gbi", "directhorizontal"],
];
/// Words that may stand between a name and its unit.
const FILLERS: [&str; 6] = ["irradiance", "irradiation", "radiation", "avg", "mean", "in"];
const EPW_GHI_COLUMN: usize = 13;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IrradianceUnit {
    /// A mean power, of this many W/m².
    Power(f64),
    /// A sum over the interval, of this many J/m².
    Energy(f64),
}

#[derive(Clone, Copy)]
pub(super) struct IrradianceColumn {
    pub index: usize,
    pub unit: Option<IrradianceUnit>,
}

pub(super) enum TimeColumns {
    /// A date and a time of day, in one cell or two.
    Text(usize, Option<usize>),
    /// The year, month, day and hour, and perhaps the minute.
    Numbers([usize; 4], Option<usize>),
    /// EPW's first five columns. Its hours count from 1, and its minutes matter only with this many rows in
    /// an hour.
    Epw { rows_per_hour: u32 },
}

pub(super) struct WeatherHeader {
    pub separator: u8,
    /// The most cells that a row may have.
    pub width: usize,
    pub time: TimeColumns,
    /// A column that overrides `time` if it holds a time with an offset, as the index of a pandas table does.
    pub index: Option<usize>,
    /// In the order of `IRRADIANCE_NAMES`.
    pub irradiance: [Option<IrradianceColumn>; 4],
    pub date_order: Option<DateOrder>,
    pub zone: Option<TimeZone>,
    pub stamps: Option<Stamps>,
    /// What to add to each time to get the moment that it stands for.
    pub delay_s: i64,
    pub lon_lat_deg: [Option<f64>; 2],
    /// Whether the format is one for typical years.
    pub is_typical: bool,
    pub notices: Vec<String>,
}

/// A heading's letters and digits in lower case, so that `GHI (W/m²)` becomes `ghiwm2`.
fn key(text: &str) -> String {
    text.to_lowercase().replace('²', "2").chars().filter(char::is_ascii_alphanumeric).collect()
}

fn finite(text: &str) -> Option<f64> {
    number(text.as_bytes()).filter(|value| value.is_finite())
}

fn zone_of_hours(hours: f64) -> Option<TimeZone> {
    Offset::from_seconds((3600.0 * hours).round() as i32).ok().map(TimeZone::fixed)
}

impl IrradianceUnit {
    pub fn parse(text: &str) -> Option<Self> {
        Some(match key(text).as_str() {
            "wm2" | "wm" | "wattsm2" => Self::Power(1.0),
            "kwm2" => Self::Power(1e3),
            "whm2" | "whm" => Self::Energy(3600.0),
            "kwhm2" => Self::Energy(3.6e6),
            "jm2" => Self::Energy(1.0),
            "kjm2" => Self::Energy(1e3),
            "jcm2" => Self::Energy(1e4),
            "mjm2" => Self::Energy(1e6),
            "kjm2h" => Self::Power(1e3 / 3600.0),
            "mjm2h" => Self::Power(1e6 / 3600.0),
            _ => return None,
        })
    }
}

/// Finds the heading that is one of `names`, with nothing after it but a unit.
fn find_irradiance(keys: &[String], names: &[&str]) -> Option<IrradianceColumn> {
    let column = |name: &str, index: usize| {
        let rest = keys[index].strip_prefix(name)?;
        let rest = FILLERS.iter().fold(rest, |rest, filler| rest.strip_prefix(filler).unwrap_or(rest));
        let unit = IrradianceUnit::parse(rest);
        (rest.is_empty() || unit.is_some()).then_some(IrradianceColumn { index, unit })
    };
    names.iter().find_map(|name| (0..keys.len()).find_map(|index| column(name, index)))
}

fn find_time(keys: &[String]) -> Option<TimeColumns> {
    let named = |names: &[&str]| keys.iter().position(|key| names.contains(&key.as_str()));
    let starting = |starts: &[&str]| {
        keys.iter().position(|key| key != "timezone" && starts.iter().any(|start| key.starts_with(start)))
    };
    let numbers = [&["year"][..], &["month", "mo"], &["day", "dy"], &["hour", "hr"]].map(named);
    let (date, clock) =
        (starting(&["date", "datum"]), starting(&["time", "zeit", "uhrzeit", "period", "localtime"]));
    match (numbers, date, clock) {
        (_, Some(date), clock) => Some(TimeColumns::Text(date, clock.or(named(&["hour"])))),
        ([Some(year), Some(month), Some(day), Some(hour)], ..) => {
            Some(TimeColumns::Numbers([year, month, day, hour], named(&["minute", "min"])))
        }
        (.., Some(clock)) => Some(TimeColumns::Text(clock, None)),
        // pandas leaves the heading of its index empty.
        _ => keys.first().is_some_and(String::is_empty).then_some(TimeColumns::Text(0, None)),
    }
}

/// Finds the number that the rows above the header give for a name: after a colon, in the next cell, or in
/// the cell under it.
fn stated(above: &[String], separator: u8, names: &[&str]) -> Option<f64> {
    let is_name = |text: &str| names.contains(&key(text.split('(').next().unwrap_or(text)).as_str());
    above.iter().enumerate().find_map(|(index, row)| {
        let after_colon = row.split_once(':').filter(|(name, _)| is_name(name)).and_then(|(_, value)| {
            finite(value.split_whitespace().next()?.trim_matches(['"', ';', ',', '|']))
        });
        after_colon.or_else(|| {
            let own = cells(row, separator);
            let column = own.iter().position(|cell| is_name(cell))?;
            let under = || finite(cells(above.get(index + 1)?, separator).get(column)?);
            own.get(column + 1).and_then(|beside| finite(beside)).or_else(under)
        })
    })
}

impl WeatherHeader {
    /// Returns the header, if the last of `rows` completes one.
    pub fn parse(rows: &[String]) -> Result<Option<Self>, String> {
        let Some((last, above)) = rows.split_last() else { return Ok(None) };
        let parse = |separator| {
            Self::of_epw(last, above, separator).map(Ok).or_else(|| Self::of_table(last, above, separator))
        };
        SEPARATORS.into_iter().find_map(parse).transpose()
    }

    fn of_epw(last: &str, above: &[String], separator: u8) -> Option<Self> {
        let starts_with = |row: &[&str], name: &str| row.first().is_some_and(|first| key(first) == name);
        let periods = Some(cells(last, separator)).filter(|row| starts_with(row, "dataperiods"))?;
        let location =
            above.iter().map(|row| cells(row, separator)).find(|row| starts_with(row, "location"))?;
        // These are counted from the end, since a city's name may have a comma.
        let [lat, lon, hours] =
            [4, 3, 2].map(|back| finite(location.get(location.len().checked_sub(back)?)?));
        let pvgis_delay_h = above.iter().find_map(|row| {
            let comment = cells(row, separator).into_iter().skip(1).collect::<Vec<_>>().join(".");
            stated(&[comment], separator, &["irradiancetimeoffset"])
        });
        let notice = "its hours are taken as UTC, as PVGIS writes them, and not in the zone of its first row";
        let column = |index| Some(IrradianceColumn { index, unit: Some(IrradianceUnit::Power(1.0)) });
        Some(Self {
            separator,
            width: usize::MAX,
            index: None,
            time: TimeColumns::Epw {
                rows_per_hour: periods.get(2).and_then(|cell| cell.parse().ok()).unwrap_or(1),
            },
            irradiance: [
                column(EPW_GHI_COLUMN),
                column(EPW_GHI_COLUMN + 1),
                column(EPW_GHI_COLUMN + 2),
                None,
            ],
            date_order: None,
            zone: pvgis_delay_h.map_or(hours, |_| Some(0.0)).and_then(zone_of_hours),
            stamps: Some(if pvgis_delay_h.is_some() { Stamps::Middle } else { Stamps::End }),
            delay_s: delay_s(pvgis_delay_h),
            lon_lat_deg: [lon, lat],
            is_typical: true,
            notices: Vec::from_iter(pvgis_delay_h.map(|_| notice.to_owned())),
        })
    }

    fn of_table(last: &str, above: &[String], separator: u8) -> Option<Result<Self, String>> {
        let headings = cells(last.trim_start_matches('#'), separator);
        let keys = Vec::from_iter(headings.iter().map(|heading| key(heading)));
        let (time, irradiance) =
            (find_time(&keys)?, IRRADIANCE_NAMES.map(|names| find_irradiance(&keys, names)));
        if !matches!(irradiance, [Some(_), ..] | [_, Some(_), Some(_), _] | [_, _, Some(_), Some(_)]) {
            return None;
        }
        let stated = |names: &[&str]| stated(above, separator, names);
        let has = |name: &str| keys.iter().any(|key| key == name);
        let is_on_plane = has("gi") || has("gbi");
        if is_on_plane && stated(&["slope"]) != Some(0.0) {
            let cause =
                "its irradiance is on a tilted or tracking plane: download it from PVGIS with a slope of 0";
            return Some(Err(cause.to_owned()));
        }
        let (heading, time_key) = match time {
            TimeColumns::Text(date, clock) => {
                (headings[clock.unwrap_or(date)], keys[date].clone() + clock.map_or("", |clock| &keys[clock]))
            }
            _ => ("", String::new()),
        };
        let is_pvgis = is_on_plane || has("gh") && has("gbn");
        let is_nsrdb = above.iter().any(|row| key(row).starts_with("sourcelocationid"));
        // TMY3's first row is the station's number, name and state, and then four numbers.
        let station =
            above.last().map(|row| cells(row, separator)).filter(|row| row.len() == 7 && has("etrwm2"));
        let [hours, lat, lon] = [3, 4, 5].map(|column| finite(station.as_ref()?[column]));
        let in_brackets = heading.split(['(', ')', '[', ']']).nth(1).and_then(|zone| time_zone(zone).ok());
        let hours = (hours.or(stated(&["timezone"])))
            .or(stated(&["utcoffsetseconds"]).map(|seconds| seconds / 3600.0))
            .or((is_pvgis || time_key.ends_with("utc")).then_some(0.0));
        let orders = [("mmdd", DateOrder::Mdy), ("ddmm", DateOrder::Dmy)];
        let stamps = [
            (station.is_some() || time_key.ends_with("end"), Stamps::End),
            (time_key.ends_with("start"), Stamps::Start),
            // Their values are those of an instant.
            (is_pvgis || is_nsrdb, Stamps::Middle),
        ];
        Some(Ok(Self {
            separator,
            width: if separator == b',' { headings.len() } else { usize::MAX },
            time,
            index: keys.iter().take(1).position(|key| ["", "time", "timestamp"].contains(&key.as_str())),
            irradiance,
            date_order: orders.into_iter().find(|(hint, _)| time_key.contains(hint)).map(|(_, order)| order),
            zone: in_brackets.or(hours.and_then(zone_of_hours)),
            stamps: stamps.into_iter().find(|(applies, _)| *applies).map(|(_, stamps)| stamps),
            delay_s: delay_s(stated(&["irradiancetimeoffset"])),
            lon_lat_deg: [lon.or(stated(&["longitude", "lon"])), lat.or(stated(&["latitude", "lat"]))],
            is_typical: station.is_some(),
            notices: Vec::new(),
        }))
    }
}

fn delay_s(hours: Option<f64>) -> i64 {
    hours.map_or(0, |hours| (3600.0 * hours.clamp(-24.0, 24.0)).round() as i64)
}

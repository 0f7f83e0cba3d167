//! Reads the rows of a weather file into records in W/m².

use glam::DVec2;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::header::{IrradianceUnit, TimeColumns, WeatherHeader};
use super::records::{WeatherRecord, WeatherRecords};
use super::stamps::{DateOrder, Stamps, TimeParser, WrittenTime};
use crate::geo::zone_name;
use crate::text::{Row, Rows, cells, is_comment, number};

const MAX_ROWS_ABOVE_HEADER: usize = 200;
/// Over a longer interval, the sun moves too far for the mean to say where the light came from.
const MAX_INTERVAL_S: i64 = 3 * 3600;
/// Sunshine beside bright clouds stays below this.
const MAX_W_M2: f32 = 2000.0;
/// A radiometer reads a little below zero at night. Lower values are codes for a missing one.
const MIN_READING: f64 = -90.0;
const SUMMARY_LABELS: [&str; 4] = ["total", "sum", "mean", "average"];
const UNITS: &str = "W/m2, kW/m2, Wh/m2, kWh/m2, J/m2, kJ/m2, MJ/m2, J/cm2, kJ/m2/h or MJ/m2/h";
/// So many rows in turn at another interval are not a gap.
const ROWS_OF_ANOTHER_INTERVAL: usize = 6;
const MISSING_CODES: [f64; 3] = [9999.0, 99_999.0, 999_999.0];

pub(super) struct WeatherTable {
    pub records: WeatherRecords,
    pub place_deg: Option<DVec2>,
    pub timezone: String,
    pub notices: Vec<String>,
}

/// A row as it is written. Its values are in the order of the header's, and NaN where they are missing.
struct WeatherRow {
    line: usize,
    time: WrittenTime,
    values: [f32; 4],
}

pub(super) fn read(
    text: &str,
    stamps: Option<Stamps>,
    zone: Option<TimeZone>,
) -> Result<WeatherTable, String> {
    let mut lines = Rows::new(text.as_bytes()).map(|row| row.map_err(|error| error.to_string()));
    let mut header = read_header(&mut lines)?;
    let rows = read_rows(lines, &mut header)?;
    let mut notices = std::mem::take(&mut header.notices);
    if zone.is_some() {
        // The header's notices are about its zone.
        notices.clear();
        let unused = "its times have their own offsets, so --weather-timezone is not used";
        notices.extend(rows.iter().all(|row| row.time.zone.is_some()).then(|| unused.to_owned()));
    }
    let zone = zone.or(header.zone.take());
    let times = instants_of(&rows, header.date_order, zone.as_ref())?;
    let interval_s = interval_s(&times)?;
    let stamps = stamps.or(header.stamps).unwrap_or_else(|| {
        notices.push(
            "its times are taken as the start of each interval; --weather-stamps says otherwise".to_owned(),
        );
        Stamps::Start
    });
    let to_start_s = match stamps {
        Stamps::Start => 0,
        Stamps::Middle => interval_s / 2,
        Stamps::End => interval_s,
    };
    let scales = header.irradiance.map(|column| match column.and_then(|column| column.unit) {
        None => 1.0,
        Some(IrradianceUnit::Power(watts)) => watts as f32,
        Some(IrradianceUnit::Energy(joules)) => (joules / interval_s as f64) as f32,
    });
    let mut records = Vec::new();
    for (row, time) in rows.iter().zip(&times) {
        let values = std::array::from_fn(|n| scales[n] * row.values[n]);
        if let Some(value) = values.into_iter().find(|&value| value > MAX_W_M2) {
            return Err(format!(
                "line {}: {value:.0} W/m² is more than the sun gives; another unit goes in the heading, as in ghi (kJ/m2)",
                row.line
            ));
        }
        records.extend(record_of(time.as_second() + header.delay_s - to_start_s, values));
    }
    notices.extend(value_notices(&rows, &records, interval_s));
    let zone = rows[0].time.zone.clone().or(zone).unwrap_or(TimeZone::UTC);
    let [lon, lat] = header.lon_lat_deg;
    Ok(WeatherTable {
        records: WeatherRecords::new(records, interval_s, zone.to_offset(times[0]), header.is_typical)?,
        place_deg: lon.zip(lat).map(DVec2::from),
        timezone: zone_name(&zone)?,
        notices,
    })
}

fn read_header(lines: &mut impl Iterator<Item = Result<Row, String>>) -> Result<WeatherHeader, String> {
    let mut head = Vec::new();
    for row in lines.take(MAX_ROWS_ABOVE_HEADER) {
        head.push(row?.text);
        if let Some(header) = WeatherHeader::parse(&head)? {
            return Ok(header);
        }
    }
    Err(format!(
        "it is not EPW or TMY3, and no row names the columns time and ghi, or time, dni and dhi; \
         a name may be followed by one of {UNITS}"
    ))
}

fn read_rows(
    lines: impl Iterator<Item = Result<Row, String>>,
    header: &mut WeatherHeader,
) -> Result<Vec<WeatherRow>, String> {
    let (mut rows, mut parser) = (Vec::new(), TimeParser::default());
    for row in lines {
        let Row { number: line, text } = row?;
        let row = cells(&text, header.separator);
        let cell = |index: usize| row.get(index).copied().unwrap_or_default();
        let texts = header.irradiance.map(|column| column.map_or("", |column| cell(column.index)));
        let indexed =
            header.index.and_then(|index| parser.parse(cell(index))).filter(|time| time.zone.is_some());
        let Some(time) = indexed.or_else(|| time_in(&cell, &header.time, &mut parser)) else {
            let is_summary = SUMMARY_LABELS.iter().any(|label| cell(0).eq_ignore_ascii_case(label));
            if !is_summary
                && texts.iter().any(|text| number(text.as_bytes()).is_some())
                && !is_comment(text.as_bytes())
            {
                return Err(format!("line {line}: {text:.40?} has no time such as 2026-06-21T13:00+02:00"));
            }
            // Any other row is a row of units, a second header, a total or a footnote.
            for column in header.irradiance.iter_mut().flatten().filter(|_| rows.is_empty()) {
                let (text, unit) = (cell(column.index), IrradianceUnit::parse(cell(column.index)));
                if unit.is_none() && text.contains(['/', '²', '2']) {
                    return Err(format!("line {line}: the unit {text:.40?} is not one of {UNITS}"));
                }
                column.unit = column.unit.or(unit);
            }
            continue;
        };
        if row.len() > header.width {
            return Err(format!(
                "line {line}: it has {} columns, and the header {}",
                row.len(),
                header.width
            ));
        }
        let mut values = [f32::NAN; 4];
        for (value, text) in values.iter_mut().zip(texts).filter(|(_, text)| !["", "-"].contains(text)) {
            let read =
                number(text.as_bytes()).ok_or_else(|| format!("line {line}: {text:.40?} is not a number"))?;
            *value = if read < MIN_READING || MISSING_CODES.contains(&read) { f32::NAN } else { read as f32 };
        }
        rows.push(WeatherRow { line, time, values });
    }
    Ok(rows)
}

fn time_in<'a>(
    cell: &dyn Fn(usize) -> &'a str,
    columns: &TimeColumns,
    parser: &mut TimeParser,
) -> Option<WrittenTime> {
    let whole = |index| {
        let value = number(cell(index).as_bytes())?;
        (value.fract() == 0.0 && (0.0..1e4).contains(&value)).then_some(value as i16)
    };
    let of_numbers = |[year, month, day, hour]: [usize; 4], minutes: i32| {
        let seconds = 3600 * i32::from(whole(hour).filter(|&hour| hour <= 24)?) + 60 * minutes;
        let date = [whole(year)?, whole(month)?, whole(day)?];
        Some(WrittenTime { date, order: Some(DateOrder::Ymd), seconds, zone: None })
    };
    match *columns {
        TimeColumns::Text(only, None) => parser.parse(cell(only)),
        TimeColumns::Text(date, Some(clock)) => (parser.parse(&format!(
            "{} {}",
            cell(date).trim_end_matches(" 00:00:00"),
            cell(clock)
        )))
        .or_else(|| {
            [clock, date].into_iter().filter(|&n| cell(n).contains(':')).find_map(|n| parser.parse(cell(n)))
        }),
        TimeColumns::Numbers(columns, minute) => of_numbers(columns, minute.map_or(Some(0), whole)?.into()),
        TimeColumns::Epw { rows_per_hour } => {
            let minute = whole(4).filter(|&minute| minute > 0 && rows_per_hour > 1).unwrap_or(60);
            of_numbers([0, 1, 2, 3], i32::from(minute) - 60)
        }
    }
}

fn instants_of(
    rows: &[WeatherRow],
    hint: Option<DateOrder>,
    zone: Option<&TimeZone>,
) -> Result<Vec<Timestamp>, String> {
    let mut orders = rows.iter().filter_map(|row| row.time.order).filter(|&order| order != DateOrder::Ymd);
    let (order, mut times) = (orders.next(), Vec::new());
    if orders.any(|other| Some(other) != order) {
        return Err("some of its dates have the day first, and others the month".to_owned());
    }
    for WeatherRow { line, time, .. } in rows {
        let time = time.resolve(order.or(hint), zone, times.last().copied());
        times.push(time.map_err(|cause| format!("line {line}: {cause}"))?);
    }
    Ok(times)
}

/// The median time between rows.
fn interval_s(times: &[Timestamp]) -> Result<i64, String> {
    let mut seconds = Vec::from_iter(times.iter().map(|time| time.as_second()));
    seconds.sort_unstable();
    let in_turn = Vec::from_iter(seconds.array_windows().map(|[a, b]| b - a).filter(|&step| step > 0));
    let mut steps = in_turn.clone();
    steps.sort_unstable();
    match steps.get(steps.len().saturating_sub(1) / 2) {
        None => Err("it needs rows at two times or more".to_owned()),
        Some(&step) if step > MAX_INTERVAL_S => Err(format!(
            "its rows are {:.0} hours apart, and irradiance must be given every 3 hours or more often",
            step as f64 / 3600.0
        )),
        Some(&step) => {
            let is_other =
                |run: &&[i64]| run.len() >= ROWS_OF_ANOTHER_INTERVAL && 4 * (run[0] - step).abs() > step;
            in_turn.chunk_by(i64::eq).find(is_other).map_or(Ok(step), |run| {
Err(format!("its rows are {step} s apart in one part and {} s in another: resample it to one interval", run[0]))
})
        }
    }
}

/// Returns the record of a row, unless too many of its values are missing.
fn record_of(start_s: i64, values: [f32; 4]) -> Option<WeatherRecord> {
    let [ghi, dni, dhi, level_beam] = values.map(|value| if value < 0.0 { 0.0 } else { value });
    let ghi = if ghi.is_nan() { level_beam + dhi } else { ghi };
    let dhi = if dhi.is_nan() && level_beam <= ghi { ghi - level_beam } else { dhi };
    (!ghi.is_nan() || !(dni + dhi).is_nan())
        .then_some(WeatherRecord { start_s, ghi_dni_dhi: [ghi, dni, dhi] })
}

fn value_notices(
    rows: &[WeatherRow],
    records: &[WeatherRecord],
    interval_s: i64,
) -> impl Iterator<Item = String> {
    let negative = rows.iter().filter(|row| row.values.iter().any(|&value| value < 0.0)).count();
    let brightest = records.iter().flat_map(|record| record.ghi_dni_dhi).fold(0.0, f32::max);
    let is_dim = brightest > 0.0 && brightest < 15.0 && records.len() as i64 * interval_s >= 43_200;
    let dim = format!(
        "its highest value is {brightest:.1} W/m²; another unit goes in the heading, as in ghi (kW/m2)"
    );
    let negative = (negative > 0).then(|| format!("values below 0 count as 0, in {negative} of its rows"));
    negative.into_iter().chain(is_dim.then_some(dim))
}

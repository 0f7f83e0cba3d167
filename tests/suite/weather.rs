//! Weather files as their makers write them and as people save them.

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, ToSpan};
use ridgelight::{
    Diffuse, Irradiance, IrradianceSeries, Irradiation, Position, Result, Span, Stamps, Weather,
    WeatherImport,
};

use crate::support::folder::Folder;
use crate::support::scenery::incline;
use crate::support::sunlight::{energy_of, gaps, site, time};

/// The day of most tests, in the zone UTC+1.
const DAY: [&str; 2] = ["2026-06-21T00:00+01:00", "2026-06-22T00:00+01:00"];

/// GHI, DNI and DHI in the hour from `start`. They differ from hour to hour and from day to day.
fn light(start: DateTime) -> [f64; 3] {
    let up = (7.0 - (f64::from(start.hour()) - 12.0).abs()).max(0.0);
    [100.0 * up, 90.0 * up, (10.5 + f64::from(start.day())) * up]
}

/// A row for each hour of some days.
fn rows(first: DateTime, days: i32, row: impl Fn(DateTime, [f64; 3]) -> String) -> String {
    (0..24 * days).map(|hours| first + hours.hours()).map(|start| row(start, light(start)) + "\n").collect()
}

fn june(row: impl Fn(DateTime, [f64; 3]) -> String) -> String {
    rows(date(2026, 6, 20).into(), 3, row)
}

fn clean() -> String {
    "time,ghi,dni,dhi\n".to_owned() + &june(|t, [g, n, d]| format!("{t}+01:00,{g},{n},{d}"))
}

/// A year whose months come from different years, as EPW.
fn epw() -> String {
    let head = "LOCATION,\"Sion, VS\",-,CHE,IWEC,067200,46.0,8.0,1.0,482\nCOMMENTS 1,a\nDATA PERIODS,1,1,Data,Sunday,1/1,12/31\n";
    head.to_owned()
        + &rows(date(2001, 1, 1).into(), 365, |t, [g, n, d]| {
            format!(
                "{},{},{},{},60,?,0,0,0,0,0,0,0,{g},{n},{d},999999",
                1990 - i16::from(t.month()),
                t.month(),
                t.day(),
                t.hour() + 1
            )
        })
}

fn follow(
    text: &str,
    [from, to]: [&str; 2],
    set: impl FnOnce(&mut WeatherImport),
) -> Result<IrradianceSeries> {
    let (folder, mut import, mut irradiation) =
        (Folder::new(), WeatherImport::default(), Irradiation::new(Span::new(time(from), time(to))));
    set(&mut import);
    irradiation.weather = Some(Weather::open(folder.write("weather", text).join("weather"), &import)?);
    irradiation.diffuse = Diffuse::Isotropic;
    site(&incline(3, 10.0, 0.0)).irradiance(&[Position::Xy(10.0, 10.0)], &irradiation)
}

fn values(series: &[Irradiance]) -> Vec<f32> {
    series.iter().flat_map(|one| [one.beam_w_m2 as f32, one.diffuse_w_m2 as f32]).collect()
}

#[track_caller]
fn assert_notice(series: &IrradianceSeries, part: &str) {
    assert!(series.notices.iter().any(|notice| notice.contains(part)), "{part}: {:?}", series.notices);
}

#[test]
fn every_format_gives_the_same_hours() {
    let expected = follow(&clean(), DAY, |_| {}).unwrap();
    assert_notice(&expected, "taken as the start");
    let (expected, minutes) = (&expected.points[0], |count| SignedDuration::from_mins(count));
    assert!(
        expected.len() == 24
            && (expected[12].diffuse_w_m2 - 220.5).abs() < 0.01
            && expected[0].start == time(DAY[0])
    );
    let with = |head: &str, row: &dyn Fn(DateTime, [f64; 3]) -> String| format!("{head}\n{}", june(row));
    let tmy3 = "1,\"A\",B,1.0,46.0,8.0,482\nDate (MM/DD/YYYY),Time (HH:MM),ETR (W/m^2),GHI (W/m^2),GHI source,DNI (W/m^2),DHI (W/m^2)";
    let nsrdb = "Source,Location ID,Latitude,Longitude,Time Zone,Local Time Zone\nNSRDB,1,46,8,1,2\nYear,Month,Day,Hour,Minute,Clearsky GHI,DHI,DNI,GHI";
    let pvgis = "Latitude (decimal degrees): 46.0\nIrradiance Time Offset (h): 0.5\nmonth,year\n1,2014\ntime(UTC),T2m,G(h),Gb(n),Gd(h)";
    let serial = |t: DateTime| t.duration_since(date(1899, 12, 30).into()).as_secs_f64() / 86_400.0;
    let files = [
        with(",year,month,day,hour,ghi,dni,dhi", &|t, [g, n, d]| {
            format!("{t}+01:00,2026,6,{},{},{g},{n},{d}", t.day(), t.hour() + 1)
        }),
        with("Date,Time (UTC+1),ghi,dni,dhi", &|t, [g, n, d]| {
            format!("{} 00:00:00,{},{g},{n},{d}", t.date(), t.time())
        }),
        with("time,ghi,dni,dhi", &|t, [g, n, d]| {
            format!("{},{g},{n},{d}", t.duration_since(date(1970, 1, 1).at(1, 0, 0, 0)).as_secs())
        }),
        with("Date (UTC+1),ghi,dni,dhi", &|t, [g, n, d]| format!("{:.5},{g},{n},{d}", serial(t)))
            + "Total,9,9,9",
        with("time (UTC+1);ghi;dni;dhi", &|t, [g, n, d]| {
            format!("{};{g};{n};{d}", t.strftime("%B %-d, %Y %H:%M"))
        }),
        with("time (UTC+1),ghi,dni,dhi", &|t, [g, n, d]| {
            format!("{},{g},{n},{d}", t.strftime("%d-%b-%y %H:%M"))
        }),
        epw(),
        with(tmy3, &|t, [g, n, d]| {
            format!("{},{:02}:00,0,{g},1,{n},{d}", t.strftime("%m/%d/1988"), t.hour() + 1)
        }),
        with(nsrdb, &|t, [g, n, d]| format!("2026,6,{},{},30,999,{d},{n},{g},,", t.day(), t.hour())),
        with(pvgis, &|t, [g, n, d]| format!("{},9,{g},{n},{d}", (t - minutes(60)).strftime("%Y%m%d:%H%M")))
            + "\nT2m: air temperature\nPVGIS (c) European Union, 2001-2026\n",
        with("\u{feff}Station 7\r\n\r\nDatum;Zeit (UTC+1);GHI [W/m²];DNI;DHI", &|t, [g, n, d]| {
            format!("{};{}\r", t.strftime("%d.%m.%Y;%H:%M"), format!("{g};{n};{d}").replace('.', ","))
        }),
        with(",dhi,dni,ghi", &|t, [g, n, d]| {
            format!("{}+00:00,{d},{n},{g}", (t - minutes(60)).strftime("%F %T"))
        }),
        with("PeriodEnd\tghi\tdni\tdhi\n\tkJ/m2\tkW/m2\tWh/m2", &|t, [g, n, d]| {
            format!("{}Z\t{}\t{}\t{d}", t, 3.6 * g, n / 1000.0)
        }),
    ];
    for text in files {
        let found = follow(&text, DAY, |_| {}).unwrap();
        assert!(gaps(&values(&found.points[0]), &values(expected)).1 < 0.01, "{text:.300}");
        assert!(
            !found
                .notices
                .iter()
                .any(|notice| notice.contains("km from") || notice.contains("its light comes"))
        );
    }
    let logger = with("Timestamp,GHI_Avg,DNI_Avg,DHI_Avg", &|t, [g, n, d]| {
        format!("{},{g},{n},{d}", (t + minutes(120)).strftime("%-m/%-d/%Y %-I:%M %p"))
    });
    let found = follow(&logger, DAY, |import| {
        (import.stamps, import.timezone) = (Some(Stamps::End), Some("Europe/Zurich".to_owned()))
    });
    assert_eq!(values(&found.unwrap().points[0]), values(expected));
}

#[test]
fn any_one_or_two_quantities_give_level_ground_the_global_irradiance() {
    let pvgis = "Latitude (decimal degrees):\t46.000\nSlope: 0 deg.\ntime,Gb(i),Gd(i),Gr(i)\n".to_owned()
        + &june(|t, [g, _, d]| format!("{},{},{d},0.0", (t - 30.minutes()).strftime("%Y%m%d:%H%M"), g - d));
    for text in [
        clean().replace(",dni,", ",a,"),
        clean().replace(",dhi", ",a"),
        clean().replace("dni,dhi", "a,b"),
        pvgis,
    ] {
        let found = follow(&text, DAY, |_| {}).unwrap();
        let [beam, diffuse, _] = energy_of(&found.points[0]);
        assert!((beam + diffuse - 4.9).abs() < 0.005 && beam > 1.0, "{beam} {diffuse}: {text:.40}");
        if text.contains("a,b") {
            assert_notice(&found, "Erbs");
            // From pvlib's `irradiance.erbs`, for 700 W/m² in the hour of noon.
            assert!(
                (found.points[0][12].diffuse_w_m2 / 348.9 - 1.0).abs() < 0.015,
                "{:?}",
                found.points[0][12]
            );
        }
    }
}

#[test]
fn a_typical_year_serves_a_leap_day_and_a_span_over_new_year() {
    let diffuse_on = |date: &str, next: &str| {
        let span = [date, next].map(|date| format!("{date}T00:00+01:00"));
        energy_of(&follow(&epw(), [&span[0], &span[1]], |_| {}).unwrap().points[0])[1] / 0.049
    };
    assert!((diffuse_on("2028-02-29", "2028-03-01") - 38.5).abs() < 0.01);
    assert!((diffuse_on("2030-12-31", "2031-01-02") - (41.5 + 11.5)).abs() < 0.01);
    let year = "time,ghi,dni,dhi\n".to_owned()
        + &rows(date(2020, 1, 1).into(), 366, |t, [g, n, d]| format!("{t}+01:00,{g},{n},{d}"));
    let found = follow(&year, DAY, |_| {}).unwrap();
    assert_notice(&found, "taken as a typical year");
    assert_eq!(found.points, follow(&clean(), DAY, |_| {}).unwrap().points);
}

#[test]
fn gaps_a_far_station_and_a_wrong_clock_get_notices() {
    let without = |hours: &[u8]| {
        let is_kept = |row: &&str| !hours.iter().any(|hour| row.contains(&format!("06-21T{hour:02}")));
        Vec::from_iter(clean().lines().filter(is_kept)).join("\n")
    };
    let filled = follow(&without(&[0, 1, 2, 9, 10]), DAY, |_| {}).unwrap();
    assert_notice(&filled, "interpolation: 2 of its rows");
    assert!(
        gaps(&values(&filled.points[0]), &values(&follow(&clean(), DAY, |_| {}).unwrap().points[0])).1 < 0.01
    );
    let dark =
        follow(&without(&[9, 10, 11]), ["2026-06-20T00:00+01:00", "2026-06-23T00:00+01:00"], |_| {}).unwrap();
    assert_notice(&dark, "no values for 3.0 hours");
    assert_eq!(dark.points[0].iter().filter(|one| one.beam_w_m2.is_nan()).count(), 3);
    assert_notice(&follow(&epw().replace("46.0,8.0", "48.0,8.0"), DAY, |_| {}).unwrap(), "222 km");
    let dead_tracker = "time,ghi,dni,dhi\n".to_owned() + &june(|t, [g, _, d]| format!("{t}+01:00,{g},0,{d}"));
    assert_notice(&follow(&dead_tracker, DAY, |_| {}).unwrap(), "1.54 kWh/m², but its ghi gives 4.90");
    let late =
        follow(&epw().replace("8.0,1.0", "8.0,0.0"), ["2026-06-01T00:00Z", "2026-07-01T00:00Z"], |_| {});
    assert_notice(&late.unwrap(), "1.0 hours later");
}

#[test]
fn what_cannot_be_known_is_refused_by_its_cause() {
    for (text, cause) in [
        (clean().replace("+01:00", ""), "--weather-timezone"),
        (clean().replace("2026-06", "2026-07"), "it runs from 2026-07-20T00:00:00+01:00"),
        (clean().replace(",700,", ",2520,"), "line 14: 2520 W/m²"),
        (clean().replace(",700,", ",cloudy,"), "line 14: \"cloudy\""),
        (clean().replace("ghi,dni", "temperature,wind"), "no row names"),
        (clean().replace("dhi\n", "dhi\n,Btu/ft2\n"), "the unit \"Btu/ft2\""),
        (
            clean()
                + &String::from_iter((10..20).map(|minute| format!("2026-06-23T00:{minute}+01:00,0,0,0\n"))),
            "60 s in another",
        ),
        (clean() + "2026-06-21T12:00+01:00,1,1,1", "two rows"),
        ("time,ghi\n1/2/2026 10:00Z,5\n1/2/2026 11:00Z,5".to_owned(), "day or the month first"),
        ("time,ghi\n2026-06-21T00:00Z,250\n2026-06-22T00:00Z,250".to_owned(), "24 hours apart"),
        ("Slope: 35 deg.\ntime,G(i)\n20260621:1010,5".to_owned(), "slope of 0"),
    ] {
        let error = follow(&text, DAY, |_| {}).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("weather"), "{cause}: {error}");
    }
}

//! Lists of places and zones on the command line, and the tables that come back.

use serde_json::json;

use crate::support::program::{ridgelight, run, succeed};
use crate::support::scenery::{collection, feature, rectangle};
use crate::support::sunlight::zurich;

#[test]
fn a_list_gives_what_each_place_gives_alone_and_its_names_stay_text() {
    let folder = zurich();
    let places =
        [("=1+1", "'=1+1", 47.36), ("Hut \"B\"; Süd", "\"Hut \"\"B\"\"; Süd\"", 47.385), ("far", "", 12.0)];
    let rows = places
        .map(|(name, _, lat)| format!("\"{}\";{lat};8.54\r\n", name.replace('"', "\"\"")).replace('.', ","));
    let points = places.map(|(name, _, lat)| feature("Point", json!([8.54, lat]), json!({ "NAME": name })));
    folder
        .write("a.csv", format!("Sites\r\nStation Name;Lat;Lon\r\n{}", rows.concat()))
        .write("a.geojson", collection(points));
    for command in [
        "horizon zurich.tif --azimuths 8",
        "sun-times zurich.tif --from 2026-06-21",
        "irradiation zurich.tif --from 2026-06-21",
    ] {
        let mut expected = String::new();
        for (_, cell, lat) in &places[..2] {
            let alone = succeed(&folder, &format!("{command} --at {lat}N,8.54E")).printed;
            let (header, rows) = alone.split_once('\n').unwrap();
            expected = if expected.is_empty() { format!("name,{header}\n") } else { expected };
            expected.extend(rows.lines().map(|row| format!("{cell},{row}\n")));
        }
        for list in ["a.csv", "a.geojson"] {
            let listed = succeed(&folder, &format!("{command} --points {list}"));
            assert_eq!(listed.printed, expected);
            assert!(
                listed.errors.contains("1 place is left out") && listed.errors.contains("(far)"),
                "{}",
                listed.errors
            );
        }
    }
    let overwriting = run(&mut ridgelight(&folder.join("."), "horizon zurich.tif --points a.csv -o a.csv"));
    assert!(
        overwriting.status != Some(0)
            && std::fs::read_to_string(folder.join("a.csv")).unwrap().starts_with("Sites")
    );
}

#[test]
fn daily_rows_include_the_days_with_no_sun() {
    let folder = zurich();
    folder.write("plain.asc", "ncols 2\nnrows 2\nxllcenter 0\nyllcenter 0\ncellsize 10\n0 0\n0 0\n");
    let command =
        "sun-times plain.asc --at 5,5 --location 69.65N,18.96E --from 2026-01-10 --to 2026-01-20 --daily";
    let printed = succeed(&folder, command).printed;
    let rows = Vec::from_iter(printed.lines());
    assert_eq!(rows[..2], ["date,start,end,hours,spells", "2026-01-10,,,0.0000,0"]);
    assert!(
        rows.len() == 12 && rows[11].starts_with("2026-01-20,2026-01-20T1") && rows[11].ends_with(",1"),
        "{printed}"
    );
}

#[test]
fn a_series_is_in_the_weathers_zone_and_sums_to_the_mean_of_a_zone_there() {
    let folder = zurich();
    let hours = (0..24).map(|hour| {
        format!("2026-06-21T{hour:02}:00+02:00,{}\n", if (7..20).contains(&hour) { 400 } else { 0 })
    });
    folder.write("w.csv", format!("time,ghi\n{}", String::from_iter(hours)));
    folder.write(
        "z.geojson",
        collection([rectangle([8.5395, 47.3595, 8.5405, 47.3605], json!({ "name": "@roof" }))]),
    );
    let command = "irradiation zurich.tif --weather w.csv --from 2026-06-21 --tilt 30";
    let [series, zones] = ["--at 47.36N,8.54E", "--zones z.geojson"]
        .map(|place| succeed(&folder, &format!("{command} {place}")));
    assert!(
        series.errors.contains("faces south") && series.errors.contains("to shading"),
        "{}",
        series.errors
    );
    assert!(
        series.printed.starts_with("time,poa_global,poa_direct,poa_diffuse,")
            && series.printed.contains("\n2026-06-21T00:00:00+02:00,0.00,")
    );
    let column = |text: &str, n: usize| {
        text.lines().skip(1).map(|row| row.split(',').nth(n).unwrap().parse::<f64>().unwrap()).sum::<f64>()
    };
    assert!(zones.printed.starts_with("name,area,mean,total\n'@roof,"), "{}", zones.printed);
    // The zone is one cell of 0.001°, which is 75.5 m by 111.2 m there.
    assert!((column(&zones.printed, 1) / 8398.0 - 1.0).abs() < 2e-3, "{}", zones.printed);
    assert!((column(&series.printed, 1) / 1000.0 / column(&zones.printed, 2) - 1.0).abs() < 2e-3);
}

#[test]
fn days_keep_their_dates_over_a_change_of_the_clocks_and_their_sums_over_a_gap() {
    let (folder, hours) = (zurich(), (0..24 * 4).filter(|hour| !(58..61).contains(hour)));
    let rows = hours.map(|hour| format!("2026-03-{}T{:02}:00Z,100,0,100\n", 27 + hour / 24, hour % 24));
    folder.write("w.csv", format!("time,ghi,dni,dhi\n{}", String::from_iter(rows)));
    let command =
        "irradiation zurich.tif --weather w.csv --from 2026-03-28 --to 2026-03-30 --timezone Europe/Zurich";
    let printed = succeed(&folder, &format!("{command} --at 47.36N,8.54E --per day")).printed;
    let rows = Vec::from_iter(printed.lines().skip(1).map(|row| Vec::from_iter(row.split(','))));
    assert_eq!(rows[2][0], "2026-03-30T00:00:00+02:00");
    assert!((rows[1][1].parse::<f64>().unwrap() - 100.0 * 20.0 / 23.0).abs() < 3.0, "{printed}");
}

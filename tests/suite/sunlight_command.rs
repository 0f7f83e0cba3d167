//! The commands for sunlight, run as their users run them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::folder::{Folder, height};
use crate::support::program::{ridgelight, run, succeed};
use crate::support::sunlight::zurich;

fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.join("."))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    entries.filter(|name| name != "cache").collect()
}

#[test]
fn sunrise_is_at_the_same_moment_however_the_day_is_given() {
    let folder = zurich();
    for (span, start, end) in [
        ("--from 2026-12-21 --timezone Europe/Zurich", "2026-12-21T08:10", "+01:00"),
        ("--from 2026/3/30 --to 2026.03.30 --timezone europe/zurich", "2026-03-30T07:09", "+02:00"),
        ("--from 2026-12-21T00:00Z --to 2026-12-21", "2026-12-21T07:10", "+00:00"),
        ("--from 2026-12-21", "2026-12-21T07:44", "+00:34"),
    ] {
        let run = succeed(&folder, &format!("sun-times zurich.tif --at 47.36N,8.54E {span}"));
        let rows: Vec<Vec<_>> = run.printed.lines().map(|line| line.split(',').collect()).collect();
        assert_eq!(rows[0], ["date", "start", "end", "hours", "start_azimuth", "end_azimuth"]);
        assert!(
            rows.len() == 2 && rows[1][1].starts_with(start) && rows[1][1].ends_with(end),
            "{span}: {rows:?}"
        );
        assert_eq!(run.errors.contains("mean solar time"), end == "+00:34", "{}", run.errors);
    }
}

#[test]
fn a_horizon_is_a_table_a_pvgis_file_or_a_chart() {
    let (folder, command) = (zurich(), "horizon zurich.tif --at 8.54,47.37 --azimuths 4");
    let run = succeed(&folder, &format!("{command} --chart sky.png"));
    assert_eq!(
        run.printed,
        "azimuth,elevation,distance\n0,12.663,2223.6\n90,0.000,nan\n180,0.000,nan\n270,0.000,nan\n"
    );
    assert!(run.errors.contains("the data ends 1.5 km to 2.2 km from this point"), "{}", run.errors);
    assert_eq!(succeed(&folder, &format!("{command} --format pvgis -o h.txt")).printed, "");
    assert_eq!(fs::read_to_string(folder.join("h.txt")).unwrap(), "12.66\n0.00\n0.00\n0.00\n");

    // The June sun is highest in the middle, and the wall is at both ends.
    let chart = image::open(folder.join("sky.png")).unwrap().into_rgb8();
    let top_of =
        |x: u32, color: [u8; 3]| (90..chart.height()).find(|&y| chart.get_pixel(x, y).0 == color).unwrap();
    assert!(top_of(800, [214, 72, 40]) + 150 < top_of(480, [214, 72, 40]));
    assert!(top_of(80, [88, 98, 108]) + 50 < top_of(800, [88, 98, 108]));
}

#[test]
fn a_map_is_a_geotiff_or_a_texture_with_a_chart() {
    let folder = zurich();
    let run = succeed(&folder, "shadow zurich.tif --time 2026-06-21T13:28+02:00 -o noon.tif");
    assert!(run.errors.contains("azimuth 180.") && run.errors.contains("elevation 66.0"), "{}", run.errors);
    succeed(&folder, "shadow zurich.tif --sun 0,12.663 -o lit.PNG --chart chart.png --window 20,10,1,21");
    let greys = image::open(folder.join("lit.PNG")).unwrap().into_luma16().into_raw();
    assert!(
        greys.len() == 21 && (greys[0], greys[20]) == (0, 65535) && greys[10].abs_diff(32768) < 100,
        "{greys:?}"
    );
    let chart = image::open(folder.join("chart.png")).unwrap().into_rgb8();
    let brightness = |y| chart.get_pixel(40, y).0[0];
    assert!(brightness(200) < 30 && brightness(1200) > 230);

    succeed(
        &folder,
        "sun-hours zurich.tif --from 2026-12-21 --to 2026-12-22 --per day --first-last -o days.tif",
    );
    let band =
        |band| height(&folder.import(&["days.tif"], |import| import.band = Some(band)).unwrap(), 8.54, 47.36);
    assert!((band(4) - 8.4).abs() < 0.1 && (band(5) - 7.75).abs() < 0.1 && (band(6) - 16.2).abs() < 0.1);
    assert!(
        fs::read(folder.join("days.tif")).unwrap().windows(22).any(|text| text == b"2026-12-22 first light")
    );

    let night = succeed(&folder, "shadow zurich.tif --sun 180,-5 -o night.tif");
    assert!(night.errors.contains("below the horizon"), "{}", night.errors);
    assert_eq!(folder.open("night.tif").unwrap().info().highest_m, 0.0);
}

#[test]
fn a_mistake_is_one_line_and_writes_nothing() {
    let folder = zurich();
    for (arguments, status, cause) in [
        ("sun-hours zurich.tif -o o.tif --from 2026-12-21 --to 2026-12-20", 2, "runs backward"),
        ("sun-hours zurich.tif -o o.tif --from 2026-12-21T08:00 --to 2026-12-22", 2, "no offset"),
        ("sun-hours zurich.tif -o o.tif --from 2026-12-21T08:00Z", 2, "needs --to"),
        ("sun-hours zurich.tif -o o.tif --from 21/12/2026", 2, "2026-12-21"),
        ("sun-hours zurich.tif -o o.tif --from 2026-12-21 --step 10", 2, "with its unit"),
        ("sun-hours zurich.tif -o o.png --from 2026-12-21 --first-last", 2, "one band"),
        ("sun-hours zurich.tif -o o.tif --from 2026-12-21 --crs none", 1, "needs --location"),
        ("shadow zurich.tif -o o.tif --sun 90,9 --window 41,0,5,5", 1, "41 columns"),
        ("shadow zurich.tif -o o.tif --sun 90,9 --exaggeration 2", 2, "real heights"),
        ("shadow zurich.tif -o o.tif --sun 90,9 --above -1", 2, "above the ground"),
        ("shadow zurich.tif -o o.tif --sun 90,9 --planet-radius 1737.4", 2, "in metres"),
        ("shadow zurich.tif -o o.tif --sun 90,9 --surround far.tif", 1, "far.tif"),
        ("sky-view zurich.tif -o o.jpg", 2, "must end in .tif"),
        ("sky-view zurich.tif -o zurich.tif", 1, "also the input"),
        ("horizon zurich.tif --at 47.37,8.54 -o o.csv", 1, "did you mean 8.54,47.37"),
    ] {
        let run = run(&mut ridgelight(&folder.join("."), arguments));
        assert!(run.errors.contains(cause) && run.errors.lines().count() == 1, "{arguments}: {}", run.errors);
        assert_eq!(
            (run.status, names(&folder)),
            (Some(status), vec!["zurich.tif".to_owned()]),
            "{arguments}"
        );
    }
}

#[test]
fn a_long_run_reports_the_time_left_and_leaves_nothing_when_it_is_stopped() {
    let folder = Folder::new();
    let mut command = ridgelight(
        &folder.join("."),
        "sky-view fractal:1 --window 0,0,20000,20000 --memory 32MiB -o sky.tif",
    );
    let mut child = command.env("RAYON_NUM_THREADS", "1").stderr(Stdio::piped()).spawn().unwrap();
    // On a slow machine, the first lines come before any share of the work is done.
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap).take(4);
    let line = lines.find(|line| !line.ends_with("so far")).unwrap_or_default();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(line.starts_with("mapping: 0%, about ") && line.ends_with(" left"), "{line}");
    assert_eq!(names(&folder), [""; 0]);
}

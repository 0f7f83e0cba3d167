//! Measures a year of energy on ten times the area, 200 stations, and a viewshed beside GRASS's.
//!
//! `cargo bench --bench sunlight` needs GNU `time`, and GRASS.

mod support;

use std::path::Path;

use anyhow::Result;
use ridgelight::{Position, Terrain};
use support::{Survey, run, scatter};

const YEAR: &str = "--from 2026-01-01 --to 2026-12-31";

fn ridgelight(folder: &Path, arguments: &str) -> Result<(f64, f64)> {
    run(folder, env!("CARGO_BIN_EXE_ridgelight"), arguments)
}

fn energy(folder: &Path) -> Result<()> {
    for side in [900, 2846] {
        Terrain::build_from(&Survey::new(side), folder.join(format!("{side}.pyramid")), |_| {})?;
        let flags = "--location 46N,8E --components --memory 256MiB -o year.nc";
        let (seconds, mib) = ridgelight(folder, &format!("irradiation {side}.pyramid {YEAR} {flags}"))?;
        println!("a year on {side} x {side}: {seconds:.1} s, {mib:.0} MiB");
    }
    Ok(())
}

fn stations(folder: &Path) -> Result<()> {
    let row =
        |n: u64| format!("{n},{},{}\n", 46.79 + 0.12 * scatter(2 * n), -121.84 + 0.16 * scatter(2 * n + 1));
    std::fs::write(
        folder.join("stations.csv"),
        "name,lat,lon\n".to_owned() + &String::from_iter((1..=200).map(row)),
    )?;
    for (command, span) in [("horizon", "--azimuths 360"), ("sun-times", YEAR), ("irradiation", YEAR)] {
        let (seconds, mib) =
            ridgelight(folder, &format!("{command} sample:rainier {span} --points stations.csv -o a.csv"))?;
        println!("{command} at 200 stations: {seconds:.1} s, {mib:.0} MiB");
    }
    Ok(())
}

/// Both programs get the sample as a grid with no CRS. GRASS's start and its import are not counted.
fn viewshed(folder: &Path) -> Result<()> {
    let sample = Terrain::sample()?;
    let ([west, south, east, north], mut surface, side) = (sample.info().bounds, sample.surface(), 1000);
    let mut grid = format!("ncols {side}\nnrows {side}\nxllcorner 0\nyllcorner 0\ncellsize 20\n");
    for n in 0..side * side {
        let [across, down] = [n % side, n / side].map(|index| 0.1 + 0.8 * f64::from(index) / f64::from(side));
        let height_m =
            surface.height_m(Position::Xy(west + across * (east - west), north + down * (south - north)))?;
        grid += &format!("{:.2}{}", height_m.unwrap_or(0.0), if n % side == side - 1 { '\n' } else { ' ' });
    }
    std::fs::write(folder.join("dem.asc"), grid)?;
    let grass = |module: &str| run(folder, "grass", &format!("place/PERMANENT --exec {module} --quiet"));
    run(folder, "grass", "-c EPSG:32610 place -e")?;
    grass("r.in.gdal -o input=dem.asc output=dem")?;
    let (start_seconds, _) = grass("g.region raster=dem")?;
    for (at, above) in [("10010,9010", 100), ("4010,5010", 2)] {
        let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
        for _ in 0..3 {
            ours = ours.min(
                ridgelight(folder, &format!("viewshed dem.asc --at {at} --above {above} -o seen.tif"))?.0,
            );
            let module = format!(
                "r.viewshed -b --overwrite input=dem output=seen coordinates={at} observer_elevation={above}"
            );
            theirs = theirs.min(grass(&module)?.0 - start_seconds);
        }
        println!(
            "a viewshed from {above} m up: {ours:.2} s; r.viewshed {theirs:.2} s: {:.1} x",
            theirs / ours
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    [viewshed, stations, energy].iter().try_for_each(|measure| measure(folder.path()))
}

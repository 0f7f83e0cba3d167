//! Maps as GDAL reads them back from NetCDF and GeoTIFF.

use std::process::Command;

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::program::{run, succeed};
use crate::support::sunlight::zurich;

fn gdal_info(folder: &Folder, name: &str) -> Value {
    let read = run(Command::new("gdalinfo").current_dir(folder.join(".")).args([
        "-json",
        "-proj4",
        "-checksum",
        "-mm",
        name,
    ]));
    assert_eq!((read.status, &*read.errors), (Some(0), ""), "{name}");
    serde_json::from_str(&read.printed).unwrap()
}

#[test]
fn netcdf_holds_what_the_geotiff_holds_in_the_same_place() {
    let folder = zurich();
    folder.write(
        "grid.asc",
        "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\n1 20 3\n4 5 60\n",
    );
    for (command, variable, stride) in [
        ("sky-view grid.asc --crs EPSG:32632 --on-slope", "sky_view", 1),
        ("shadow zurich.tif --time 2026-06-21T05:00Z", "sun_visibility", 1),
        ("viewshed zurich.tif --at 47.36N,8.54E --range 900", "viewshed", 1),
        ("sun-hours zurich.tif --from 2026-06-21 --to 2026-06-22 --per day --first-last", "sun_hours", 3),
        ("irradiation zurich.tif --from 2026-06-21 --per hour --components --window 3,0,20,9", "global", 4),
    ] {
        for name in ["a.tif", "a.nc"] {
            succeed(&folder, &format!("{command} -o {name}"));
        }
        let [tiff, netcdf] =
            ["a.tif".to_owned(), format!("NETCDF:a.nc:{variable}")].map(|name| gdal_info(&folder, &name));
        let bands = |info: &Value, stride| {
            let bands = info["bands"].as_array().unwrap().iter().step_by(stride);
            Vec::from_iter(bands.map(|band| {
                ["checksum", "computedMin", "computedMax"].map(|key| band[key].as_f64().unwrap())
            }))
        };
        assert_eq!(bands(&tiff, stride), bands(&netcdf, 1), "{command}");
        assert_eq!(
            tiff["coordinateSystem"]["proj4"].as_str().unwrap(),
            netcdf["coordinateSystem"]["proj4"],
            "{command}"
        );
        let term = |info: &Value, n: usize| info["geoTransform"][n].as_f64().unwrap();
        assert!((0..6).all(|n| (term(&tiff, n) - term(&netcdf, n)).abs() < 1e-9), "{command}");
    }
    let second = &gdal_info(&folder, "NETCDF:a.nc:beam")["bands"][1];
    // 2026-06-21T01:00 in mean solar time, which is 34 minutes ahead of UTC.
    assert_eq!([&second["metadata"][""]["NETCDF_DIM_time"], &second["unit"]], ["1782001560", "kW h m-2"]);
}

#[test]
fn both_formats_state_the_run_and_a_files_name_stays_text() {
    let (folder, name) = (zurich(), "Zürich&amp;'s.csv");
    folder.write(name, "time,ghi\n2026-06-21T10:00Z,500\n2026-06-21T11:00Z,600\n");
    for (output, prefix) in [("a.tif", ""), ("a.nc", "NC_GLOBAL#")] {
        succeed(
            &folder,
            &format!(
                "irradiation zurich.tif --weather {name} --from 2026-06-21T10:00Z --to 2026-06-21T12:00Z -o {output}"
            ),
        );
        let info = gdal_info(&folder, output);
        let stated = ["weather", "diffuse", "to"].map(|key| &info["metadata"][""][format!("{prefix}{key}")]);
        assert_eq!(stated, [name, "perez", "2026-06-21T12:00:00+00:00"]);
        assert!(info["bands"][0]["unit"].as_str().unwrap().starts_with("kW"));
    }
}

//! NetCDF as an input.

use ridgelight::Position;

use crate::support::folder::{Folder, assert_height, has_notice};
use crate::support::formats::{Variable, assert_is_plane, gdal, netcdf_of, save_plane};
use crate::support::program::succeed;

const LON: &[(&str, &str)] = &[("units", "degrees_east")];
const LAT: &[(&str, &str)] = &[("units", "degrees_north")];

/// A file with 3 longitudes from 7 and 2 latitudes from 46, and these variables.
fn with_grids(grids: &[Variable<'_>]) -> Vec<u8> {
    let axes: [Variable<'_>; 2] =
        [("lon", &["lon"], LON, vec![7.0, 7.5, 8.0]), ("lat", &["lat"], LAT, vec![46.0, 46.5])];
    netcdf_of(false, &[("time", 2), ("lat", 2), ("lon", 3)], &[&axes, grids].concat())
}

#[test]
fn what_gdal_writes_reads_as_its_source() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 300);
    for (options, name) in [
        ("", "a.nc"),
        ("-co FORMAT=NC4 -co COMPRESS=DEFLATE", "b.grd"),
        ("-co FORMAT=NC4C -co WRITE_BOTTOMUP=NO -ot Int16", "c.nc"),
    ] {
        gdal(&folder, &format!("gdal_translate -of netCDF {options} a.tif {name}"));
        assert_is_plane(&folder.open(name).unwrap(), 300, 300);
    }
}

#[test]
fn any_order_and_direction_of_axes_gives_the_same_terrain() {
    let folder = Folder::new();
    let height_m = |lon: f64, lat: f64| 100.0 * (lon - 238.0) + 10.0 * (lat - 46.0);
    for case in 0..16 {
        let [is_version_4, is_transposed, flips_x, flips_y] = [1, 2, 4, 8].map(|bit| case & bit != 0);
        let axis = |first: f64, count: u32, flips| {
            Vec::from_iter((0..count).map(|n| first + f64::from(if flips { count - 1 - n } else { n })))
        };
        let (lons, lats) = (axis(238.0, 4, flips_x), axis(46.0, 3, flips_y));
        let pairs = (0..12).map(|n| if is_transposed { (n / 3, n % 3) } else { (n % 4, n / 4) });
        let packed = pairs
            .map(|(i, j)| {
                if (lons[i], lats[j]) == (241.0, 48.0) {
                    -1.0
                } else {
                    (height_m(lons[i], lats[j]) + 50.0) * 2.0
                }
            })
            .collect();
        let attributes =
            [("scale_factor", "0.5"), ("add_offset", "-50"), ("_FillValue", "-1"), ("units", "feet")];
        let order: &[_] = if is_transposed { &["i", "j"] } else { &["j", "i"] };
        let variables: [Variable<'_>; 3] =
            [("i", &["i"], LON, lons), ("j", &["j"], LAT, lats), ("a", order, &attributes, packed)];
        let terrain = folder
            .write("a.nc", netcdf_of(is_version_4, &[("i", 4), ("j", 3)], &variables))
            .open("a.nc")
            .unwrap();
        assert_eq!(
            (terrain.info().bounds, terrain.info().crs),
            ([-122.0, 46.0, -119.0, 48.0], Some("EPSG:4326".to_owned())),
            "{case}"
        );
        for (x, y) in [(238.0, 46.0), (-121.5, 47.5), (241.0, 46.0)] {
            assert_height(&terrain, x, y, 0.3048 * height_m(f64::rem_euclid(x, 360.0), y));
        }
        assert_height(&terrain, 241.0, 48.0, f64::NAN);
    }
}

#[test]
fn the_heights_are_found_by_standard_name_then_by_name_and_else_listed() {
    let folder = Folder::new();
    let grid = |name, attributes, height_m| -> Variable<'static> {
        (name, &["lat", "lon"], attributes, vec![height_m; 6])
    };
    let highest_m = |grids: &[Variable<'_>]| {
        folder.write("a.nc", with_grids(grids)).open("a.nc").unwrap().info().highest_m
    };
    assert_eq!(
        highest_m(&[grid("z", &[], 1.0), grid("b", &[("standard_name", "surface_altitude")], 2.0)]),
        2.0
    );
    assert_eq!(highest_m(&[grid("count", &[], 1.0), grid("Elevation", &[], 3.0)]), 3.0);
    assert!(has_notice(&folder.open("a.nc").unwrap(), "Elevation is taken as the heights, and not count"));

    folder.write(
        "a.nc",
        with_grids(&[grid("bed", &[], 1.0), grid("surface", &[], 2.0), grid("mask", &[], 0.0)]),
    );
    assert!(folder.refusal("a.nc").contains("any of bed, surface may be its heights; --variable"));
    assert_eq!(
        folder
            .import(&["a.nc"], |import| import.variable = Some("Surface".to_owned()))
            .unwrap()
            .info()
            .highest_m,
        2.0
    );
    assert!(
        folder
            .write("a.nc", with_grids(&[grid("t2m", &[("units", "K")], 280.0)]))
            .refusal("a.nc")
            .contains("(t2m)")
    );

    assert_eq!(highest_m(&[grid("z", &[("positive", "down")], 30.0)]), -30.0);
    assert_eq!([30.0, -30.0].map(|stored| highest_m(&[grid("depth", &[], stored)])), [-30.0; 2]);
}

#[test]
fn a_third_dimension_is_chosen_with_the_band() {
    let folder = Folder::new();
    folder.write("a.nc", with_grids(&[("z", &["time", "lat", "lon"], &[], [[1.0; 6], [2.0; 6]].concat())]));
    assert!(folder.refusal("a.nc").contains("2 grids along time; --band"));
    assert_eq!(folder.import(&["a.nc"], |import| import.band = Some(2)).unwrap().info().lowest_m, 2.0);
}

#[test]
fn gmts_older_layout_is_read_in_both_registrations() {
    let folder = Folder::new();
    for (offset, bounds) in [("0", [1000.0, 2000.0, 1060.0, 2020.0]), ("1", [1010.0, 2005.0, 1050.0, 2015.0])]
    {
        let pair = |name, values: [f64; 2]| -> Variable<'static> { (name, &["side"], &[], values.to_vec()) };
        let attributes = [("node_offset", offset)];
        let variables = [
            pair("x_range", [1000.0, 1060.0]),
            pair("y_range", [2000.0, 2020.0]),
            pair("spacing", [30.0, 20.0]),
            pair("dimension", [3.0, 2.0]),
            ("z", &["xysize"], &attributes, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        ];
        let terrain = folder
            .write("a.grd", netcdf_of(false, &[("side", 2), ("xysize", 6)], &variables))
            .open("a.grd")
            .unwrap();
        assert_eq!(terrain.info().bounds, bounds);
        assert_height(&terrain, bounds[0], bounds[1], 4.0);
    }
}

#[test]
fn a_projection_in_cfs_terms_places_kilometres() {
    let folder = Folder::new();
    let mapping = [
        ("grid_mapping_name", "polar_stereographic"),
        ("latitude_of_projection_origin", "90"),
        ("standard_parallel", "70"),
        ("straight_vertical_longitude_from_pole", "-45"),
    ];
    let variables: [Variable<'_>; 4] = [
        ("x", &["x"], &[("units", "km")], vec![-1.0, 1.0]),
        ("y", &["y"], &[("units", "km")], vec![-2188.928, -2186.928]),
        ("polar", &[], &mapping, vec![0.0]),
        ("bed", &["y", "x"], &[("grid_mapping", "polar")], vec![5.0; 4]),
    ];
    let terrain =
        folder.write("a.nc", netcdf_of(true, &[("x", 2), ("y", 2)], &variables)).open("a.nc").unwrap();
    // EPSG:3413 has 70°N, 45°W at 0, -2,187,928 m.
    assert!(terrain.surface().height_m(Position::LonLat(-45.0, 70.0)).unwrap().is_some());
    assert!((terrain.info().cell_size_m[0] - 2000.0).abs() < 1.0);
}

#[test]
fn an_uneven_axis_is_refused_and_our_own_maps_are_left_out_of_folders() {
    let folder = Folder::new();
    let variables: [Variable<'_>; 3] = [
        ("lon", &["lon"], LON, vec![7.0, 7.1, 8.0]),
        ("lat", &["lat"], LAT, vec![46.0, 47.0]),
        ("z", &["lat", "lon"], &[], vec![0.0; 6]),
    ];
    assert!(
        folder
            .write("a.nc", netcdf_of(false, &[("lat", 2), ("lon", 3)], &variables))
            .refusal("a.nc")
            .contains("lon is not evenly")
    );

    folder.write("all/a.nc", with_grids(&[("z", &["lat", "lon"], &[], vec![700.0; 6])]));
    succeed(&folder, "sky-view all -o all/0.nc");
    let terrain = folder.open("all").unwrap();
    assert!(terrain.info().lowest_m == 700.0 && has_notice(&terrain, "0.nc is left out, as it is a map"));
}

#[test]
fn a_rotated_poles_degrees_are_not_metres() {
    let folder = Folder::new();
    let variables: [Variable<'_>; 4] = [
        ("rlon", &["rlon"], &[("units", "degrees")], vec![0.0, 0.1]),
        ("rlat", &["rlat"], &[("units", "degrees")], vec![0.0, 0.1]),
        ("pole", &[], &[("grid_mapping_name", "rotated_latitude_longitude")], vec![0.0]),
        ("HSURF", &["rlat", "rlon"], &[("grid_mapping", "pole")], vec![5.0; 4]),
    ];
    let terrain =
        folder.write("a.nc", netcdf_of(false, &[("rlon", 2), ("rlat", 2)], &variables)).open("a.nc").unwrap();
    assert!((terrain.info().cell_size_m[0] - 11_120.0).abs() < 1.0 && has_notice(&terrain, "not understood"));
}

//! Crops, and mosaics across CRSs.

use ridgelight::{Measure, Part, Position, Site, Terrain};
use tiff::encoder::colortype::Gray32Float;

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL};
use crate::support::folder::{Folder, assert_height, has_notice};
use crate::support::formats::{gdal, plane_m, plane_xy, save_plane};
use crate::support::program::succeed;

#[test]
fn a_crop_keeps_the_samples_within_it_and_opens_no_other_file() {
    let folder = Folder::new();
    save_plane(&folder, "all/a.tif", (0, 0), 20);
    save_plane(&folder, "all/b.tif", (20, 0), 20);
    folder.write(
        "all/c.asc",
        "ncols 2\nnrows 2\nxllcorner 600000\nyllcorner 5200000\ncellsize 10\n1 2 3 damaged\n",
    );
    let ((west, north), (east, south)) = (plane_xy(15, 2), plane_xy(24, 8));
    let crop = |bounds| {
        folder.import(&["all"], |import| {
            (import.crop, import.crs) = (Some(bounds), Some("EPSG:32632".to_owned()))
        })
    };
    let terrain = crop([west, south - 9.0, east + 9.0, north]).unwrap();
    assert_eq!(terrain.info().bounds, [west, south, east, north]);
    assert_height(&terrain, east, south, plane_m(east, south));

    let in_degrees = crop([9.001, 46.9525, 9.003, 46.953]).unwrap();
    assert!(has_notice(&in_degrees, "taken as longitudes") && in_degrees.info().columns == 15);
    assert!(
        crop([1e3, 1e3, 2e3, 2e3])
            .unwrap_err()
            .to_string()
            .contains("which span 500005,5199805,600015,5200015")
    );
}

#[test]
fn a_crop_of_a_global_grid_may_cross_its_seam() {
    let folder = Folder::new();
    let keys = vec![(MODEL, 2), (GEOGRAPHIC_CRS, 4326)];
    let fixture = Fixture {
        columns: 360,
        transform: Some([0.0, 1.0, 0.0, 50.0, 0.0, -1.0]),
        short_keys: keys,
        ..Fixture::default()
    };
    fixture.write::<Gray32Float>(&folder.join("a.tif"), &Vec::from_iter((0..3600).map(|n| (n % 360) as f32)));
    let terrain = folder.import(&["a.tif"], |import| import.crop = Some([-5.0, 42.0, 5.0, 48.0])).unwrap();
    assert_eq!(terrain.info().bounds, [-4.5, 42.5, 4.5, 47.5]);
    assert_height(&terrain, -2.5, 45.0, 357.0);
    assert_height(&terrain, 2.5, 45.0, 2.0);
    let whole = folder.open("a.tif").unwrap();
    assert_height(&whole, -2.5, 45.0, 357.0);
    assert!(whole.explain_outside(Position::LonLat(0.1, 45.0)).unwrap().contains("--crop joins"));

    let window = |bounds| {
        let mut part = Part::default();
        part.bounds = Some(bounds);
        Site::new(&whole).map(&Measure::SkyView(4), &part).map(|map| map.window())
    };
    assert_eq!(window([-80.0, 42.0, -60.0, 48.0]).unwrap(), [280, 2, 20, 6]);
    assert_eq!(window([-180.0, 42.0, 180.0, 48.0]).unwrap(), [0, 2, 360, 6]);
    assert!(window([-5.0, 42.0, 5.0, 48.0]).unwrap_err().to_string().contains("--crop joins"));
    succeed(&folder, "render a.tif --top --bounds -80,42,-60,48 --size 40x40 -o a.png");
    assert_eq!(image::image_dimensions(folder.join("a.png")).unwrap(), (40, 17));
}

#[test]
fn files_in_other_crss_are_resampled_onto_the_finest_with_no_seam() {
    let folder = Folder::new();
    save_plane(&folder, "all/a.tif", (0, 0), 300);
    for (name, first, options) in
        [("b", (290, 0), "EPSG:32633 -tr 10 10"), ("c", (0, 290), "EPSG:4326 -tr 0.0002 0.0002")]
    {
        save_plane(&folder, "own.tif", first, 300);
        gdal(
            &folder,
            &format!("gdalwarp -et 0 -r bilinear -dstnodata -9999 -t_srs {options} own.tif all/{name}.tif"),
        );
    }
    let terrain: Terrain = folder.open("all").unwrap();
    assert_eq!(terrain.info().crs.as_deref(), Some("EPSG:32632"));
    assert!(
        has_notice(&terrain, "b.tif: it is in EPSG:32633")
            && has_notice(&terrain, "c.tif: it is in EPSG:4326")
    );
    let mut surface = terrain.surface();
    for (x, y) in (5..580).flat_map(|n| [plane_xy(n, 140), plane_xy(140, n)]) {
        let height_m = surface.height_m(Position::Xy(x, y)).unwrap().unwrap_or(f64::NAN);
        // GDAL's own resampling to wider cells is not exact on a plane.
        assert!((height_m - plane_m(x, y)).abs() < 0.3, "{height_m} at {x},{y}, not {}", plane_m(x, y));
    }
}

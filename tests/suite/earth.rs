//! `earth`, from a server on this machine that has the layout of the public Copernicus bucket. Its tiles have
//! a tenth of the real ones' samples each way.

use tiff::encoder::colortype::Gray32Float;

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, RASTER_TYPE};
use crate::support::folder::Folder;
use crate::support::formats::{gdal, save_plane};
use crate::support::program::{fail, info, printed_height, succeed};
use crate::support::server::Server;

const PIXEL_IS_POINT: u16 = 2;

/// Serves the tile with this south-west corner, and returns its name. `product` is 10 for GLO-30, and 30 for
/// GLO-90.
fn serve_tile(
    folder: &Folder,
    product: u32,
    (lon, lat): (i32, i32),
    height_m: impl Fn(f64, f64) -> f64,
) -> String {
    let (rows, [north, east]) =
        (3600 / product, [if lat < 0 { 'S' } else { 'N' }, if lon < 0 { 'W' } else { 'E' }]);
    let columns = if (-50..50).contains(&lat) { rows } else { rows * 2 / 3 };
    let name =
        format!("Copernicus_DSM_COG_{product}_{north}{:02}_00_{east}{:03}_00_DEM", lat.abs(), lon.abs());
    let ([west, top], [width, depth]) =
        ([lon, lat + 1].map(f64::from), [columns, rows].map(|count| 1.0 / f64::from(count)));
    let fixture = Fixture {
        columns,
        transform: Some([west, width, 0.0, top, 0.0, -depth]),
        short_keys: vec![(MODEL, 2), (RASTER_TYPE, PIXEL_IS_POINT), (GEOGRAPHIC_CRS, 4326)],
        ..Fixture::default()
    };
    let heights = (0..columns * rows).map(|n| {
        height_m(west + f64::from(n % columns) * width, top - f64::from(n / columns) * depth) as f32
    });
    fixture
        .write::<Gray32Float>(&folder.join(&format!("served/{name}/{name}.tif")), &Vec::from_iter(heights));
    name + "\r\n"
}

#[test]
fn tiles_join_across_a_change_of_spacing_and_the_sea_is_at_zero() {
    let folder = Folder::new();
    let slope_m = |lon: f64, lat: f64| 500.0 + 100.0 * lon + 200.0 * (lat - 50.0);
    let list = [(-1, 49), (0, 49), (-1, 50)].map(|corner| serve_tile(&folder, 10, corner, slope_m)).concat();
    let server = Server::of(&folder);
    let flags = format!("earth --earth-url {} --crop -0.2,49.8,0.2,50.2", server.url);
    let described = info(&folder, &flags);
    assert!(described["has_holes"] == false && described["notices"].to_string().contains("WorldDEM-30"));
    assert!(described["notices"].to_string().contains("taken as sea at 0 m: N50E000"));
    for (lon, lat) in [(-0.1, 49.9), (0.0, 49.999), (-0.101, 50.001), (-0.15, 50.1)] {
        assert!(
            (printed_height(&folder, &format!("{flags} -- {lon},{lat}")) - slope_m(lon, lat)).abs() < 2e-3,
            "{lon},{lat}"
        );
    }
    assert_eq!(printed_height(&folder, &format!("{flags} 0.1,50.1")), 0.0);

    folder.write("served/tileList.txt", list);
    server.take_requests();
    assert!(!info(&folder, &format!("{flags} --z-unit m"))["notices"].to_string().contains("as sea"));
    assert!(server.take_requests().iter().all(|request| !request.target.contains("N50_00_E000")));
}

#[test]
fn withheld_and_missing_tiles_are_not_taken_for_sea() {
    let folder = Folder::new();
    let list = serve_tile(&folder, 10, (42, 39), |_, _| 1500.0) + "Copernicus_DSM_COG_10_N40_00_E042_00_DEM";
    serve_tile(&folder, 30, (43, 39), |_, _| 1800.0);
    let server = Server::of(folder.write("served/tileList.txt", list));
    let flags = format!("earth --earth-url {} --crop 42.9,39.9,43.1,40.1", server.url);
    let notices = info(&folder, &flags)["notices"].to_string();
    assert!(
        notices.contains("90 m are used: N39E043") && notices.contains("left open: N40E042, N40E043"),
        "{notices}"
    );
    assert_eq!(printed_height(&folder, &format!("{flags} 43.05,39.95")), 1800.0);
    assert!(printed_height(&folder, &format!("{flags} 43.05,40.05")).is_nan());
}

#[test]
fn a_view_fetches_its_surroundings_whose_far_mountains_cast() {
    let folder = Folder::new();
    let height_m = |lon: f64, _| if (-179.55..-179.45).contains(&lon) { 4100.0 } else { 100.0 };
    for corner in [(179, -17), (-180, -17)] {
        serve_tile(&folder, 10, corner, height_m);
    }
    let mut server = Server::of(&folder);
    let earth = format!("earth --earth-url {}", server.url);
    succeed(
        &folder,
        &format!("render {earth} --look-at 16.5S,179.99E --size 32x18 -o a.png --save-scene a.toml"),
    );
    server.stop();
    succeed(&folder, "render --scene a.toml -o b.png");
    assert!(folder.read("a.png") == folder.read("b.png"));
    assert_eq!(info(&folder, &earth.replacen("earth", "earth:16.5S,179.99E", 1))["has_holes"], false);

    // The ridge is 4,000 m high and 49 km to the east, where the ground has curved down by 190 m.
    let horizon = succeed(&folder, &format!("horizon {earth} --at 16.5S,179.99E")).printed;
    let to_east: f64 =
        horizon.lines().find_map(|row| row.strip_prefix("90,")?.split(',').next()?.parse().ok()).unwrap();
    assert!((to_east - 4.45).abs() < 0.1, "{to_east}");
}

#[test]
fn as_a_surround_it_is_read_from_overviews_far_away() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 8);
    for lon in [8, 9] {
        let name = serve_tile(&folder, 10, (lon, 46), |lon, _| if lon > 9.5 { 4000.0 } else { 900.0 });
        let tile = format!("served/{0}/{0}.tif", name.trim());
        std::fs::rename(folder.join(&tile), folder.join("coarse.tif")).unwrap();
        let options =
            "-co BLOCKSIZE=256 -co COMPRESS=NONE -co RESAMPLING=NEAREST -ot Int16 -outsize 900 3600";
        gdal(&folder, &format!("gdal_translate -of COG {options} coarse.tif {tile}"));
    }
    let server = Server::of(&folder);
    let horizon = succeed(
        &folder,
        &format!("horizon a.tif --at 500075,5199925 --surround earth --earth-url {}", server.url),
    );
    let to_east: f64 = horizon
        .printed
        .lines()
        .find_map(|row| row.strip_prefix("90,")?.split(',').next()?.parse().ok())
        .unwrap();
    assert!((to_east - 4.25).abs() < 0.1, "{to_east}");
    assert_eq!(horizon.errors.matches("WorldDEM-30").count(), 1, "{}", horizon.errors);
    // The two tiles have 20 MB.
    assert!(server.take_sent_bytes() < 4_000_000);
}

#[test]
fn it_needs_a_place_and_a_wrong_url_is_not_an_ocean() {
    let folder = Folder::new();
    let server = Server::of(&folder);
    let earth = format!("earth --earth-url {}", server.url);
    assert!(fail(&folder, &format!("render {earth} -o a.png")).contains("say where"));
    assert!(
        fail(&folder, &format!("render {earth} --look-at 500000,5200000 -o a.png"))
            .contains("latitude and longitude")
    );
    assert!(server.take_requests().is_empty());
    let refusal = fail(&folder, &format!("render {earth} --look-at 46N,8E -o a.png"));
    assert!(refusal.contains("_DEM.tif: the server answered 404"), "{refusal}");
    assert!(fail(&folder, &format!("info {earth} --crop -10,35,30,60")).contains("--max-download"));
}

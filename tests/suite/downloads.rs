//! Terrain and imagery over HTTP, from a server on this machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ridgelight::{Cache, Error, Import, Monitor};

use crate::support::folder::{Folder, zip_of};
use crate::support::formats::{gdal, plane_m, plane_xy, save_plane, terrarium_of, vrt_of};
use crate::support::looks::{BLUE, RED, is_like};
use crate::support::program::{fail, info, printed_height, ridgelight, run, succeed};
use crate::support::server::{Reply, Server};

/// Ten samples each way in the middle of `serve_cog`'s terrain.
const CROP: &str = "--crop 505000,5194900,505100,5195000";

/// Returns a folder that serves `a.tif`: an uncompressed COG of the plane, of about 5 MB.
fn serve_cog() -> Folder {
    let folder = Folder::new();
    save_plane(&folder, "served/plain.tif", (0, 0), 1024);
    gdal(&folder, "gdal_translate -of COG -co BLOCKSIZE=128 -co COMPRESS=NONE served/plain.tif served/a.tif");
    folder
}

fn lowest_in_crop_m() -> f64 {
    let (x, y) = plane_xy(500, 500);
    plane_m(x, y)
}

/// The names and the contents of all the files under a folder.
fn everything_in(folder: &Folder, name: &str) -> String {
    let files = walkdir::WalkDir::new(folder.join(name))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            format!(
                "{} {}",
                file.path().display(),
                String::from_utf8_lossy(&std::fs::read(file.path()).unwrap())
            )
        })
        .collect()
}

#[test]
fn only_the_crop_is_fetched_and_a_second_run_works_offline() {
    let folder = serve_cog();
    let mut server = Server::of(&folder);
    let flags = format!("{}/a.tif {CROP}", server.url);
    assert_eq!(info(&folder, &flags)["min"], lowest_in_crop_m());
    assert!((1..250_000).contains(&server.take_sent_bytes()));
    assert_eq!(info(&folder, &flags)["notices"], serde_json::json!([]));
    assert_eq!(server.take_sent_bytes(), 1);

    server.stop();
    for flags in [flags.clone(), format!("{flags} --z-unit m")] {
        let offline = info(&folder, &flags);
        assert!(
            offline["min"] == lowest_in_crop_m()
                && offline["notices"][0].to_string().contains("the cached copy is used")
        );
    }
    assert!(succeed(&folder, "cache").printed.contains("a_tif-"));
    succeed(&folder, "cache clear");
    assert_eq!(everything_in(&folder, "cache"), "");
}

#[test]
fn failures_are_retried_and_redirects_followed() {
    let folder = serve_cog();
    let server = Server::with(&folder, |request| match request.number {
        _ if request.target == "/old.tif" => Reply::Status("302 Found\r\nLocation: /a.tif".to_owned(), ""),
        1 => Reply::Status("503 Service Unavailable".to_owned(), "busy"),
        3 | 7 => Reply::CutShort,
        _ => Reply::File,
    });
    assert_eq!(info(&folder, &format!("{}/old.tif {CROP}", server.url))["min"], lowest_in_crop_m());
    assert!(server.take_requests().len() >= 10);
}

#[test]
fn a_proxy_is_used_and_a_server_may_ignore_ranges() {
    let folder = serve_cog();
    let proxy = Server::with(&folder, |_| Reply::WholeFile);
    let mut command = ridgelight(&folder.join("."), &format!("info http://terrain.invalid/a.tif {CROP}"));
    let printed = run(command.env("ALL_PROXY", &proxy.url)).printed;
    assert!(printed.contains("10 x 10") && printed.contains("ignores ranges"), "{printed}");
    assert_eq!(
        Vec::from_iter(proxy.take_requests().into_iter().map(|request| request.target)),
        ["http://terrain.invalid/a.tif"]
    );
}

#[test]
fn a_file_that_changes_is_never_mixed_with_its_older_self() {
    let folder = serve_cog();
    save_plane(&folder, "newer.tif", (100, 0), 1024);
    let [newer, served] = ["newer.tif", "served/plain.tif"].map(|name| folder.join(name));
    let server = Server::with(&folder, move |request| {
        if request.range.is_some_and(|(first, _)| (1_000_000..3_000_000).contains(&first)) && newer.exists() {
            std::fs::rename(&newer, &served).unwrap();
        }
        Reply::File
    });
    let url = format!("{}/plain.tif", server.url);
    let message = fail(&folder, &format!("info {url}"));
    assert!(message.contains("plain.tif: it changed on the server"), "{message}");
    assert_eq!(everything_in(&folder, "cache"), "");
    assert_eq!(info(&folder, &url)["bounds"][0], plane_xy(100, 0).0);
    save_plane(&folder, "served/plain.tif", (200, 0), 8);
    assert_eq!(info(&folder, &url)["bounds"][0], plane_xy(200, 0).0);
}

#[test]
fn a_failure_names_the_url_and_the_status_and_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.write("served/junk.tif", "junk, and no TIFF");
    let server = Server::with(&folder, |request| match request.target.split(['/', '.']).nth(1) {
        Some("page") => Reply::Status("200 OK\r\nContent-Type: text/html".to_owned(), "<html>Sign in</html>"),
        Some("forbidden") => Reply::Status("403 Forbidden".to_owned(), ""),
        Some("loop") => Reply::Status("301 Moved Permanently\r\nLocation: /loop.tif".to_owned(), ""),
        Some("local") => Reply::Status("302 Found\r\nLocation: file:///a.tif".to_owned(), ""),
        Some("silent") => Reply::Silence,
        _ => Reply::File,
    });
    let causes = [
        ("none", "404"),
        ("forbidden", "403"),
        ("page", "web page"),
        ("loop", "redirects"),
        ("local", "not valid"),
        ("silent", "in time"),
        ("junk", "not a TIFF"),
    ];
    for (name, cause) in causes {
        let mut command =
            ridgelight(&folder.join("."), &format!("info {}/{name}.tif?token=hunter2", server.url));
        let run = run(command.env("RIDGELIGHT_HTTP_TIMEOUT", if name == "silent" { "0.2" } else { "60" }));
        assert!(
            run.status == Some(1) && run.errors.contains(&format!("{}/{name}.tif?token=***: ", server.url)),
            "{}",
            run.errors
        );
        assert!(run.errors.contains(cause) && !run.errors.contains("hunter2"), "{}", run.errors);
    }
    assert_eq!(std::fs::read_dir(folder.join("cache")).unwrap().count(), 0);
}

#[test]
fn a_stalled_download_can_be_cancelled() {
    let (folder, monitor) = (Folder::new(), Monitor::new());
    let canceller = monitor.clone();
    let server = Server::with(&folder, move |_| {
        canceller.cancel();
        Reply::Silence
    });
    let opened = monitor.watch(|| {
        Cache::new(folder.join("cache")).open(&[format!("{}/a.tif", server.url)], &Import::default(), |_| {})
    });
    assert!(matches!(opened, Err(Error::Cancelled)) && server.take_requests().len() == 1);
}

#[test]
fn keys_are_sent_but_never_shown_or_saved() {
    let folder = serve_cog();
    gdal(&folder, "gdal_translate -ot Byte -outsize 64 64 served/a.tif served/photo.tif");
    let server = Server::with(&folder, |request| match request.target.ends_with("?k=hunter/2000") {
        true => Reply::File,
        false => Reply::Status("401 Unauthorized".to_owned(), ""),
    });
    let url = |name: &str| format!("{}/{name}?k=hunter/2000", server.url.replace("//", "//me:hunter1@"));
    let terrain = format!("{} {CROP} --surround {}", url("a.tif"), url("photo.tif"));
    folder.join("out/a.png");
    let runs = [
        format!(
            "render {terrain} --imagery {} --size 16x16 -o out/a.png --save-scene out/a.toml",
            url("photo.tif")
        ),
        format!("sky-view {terrain} -o out/a.nc"),
        format!("mesh {} {CROP} -o out/a.obj", url("a.tif")),
    ];
    let said = String::from_iter(runs.iter().map(|arguments| succeed(&folder, arguments).errors));
    for text in [said, everything_in(&folder, "out"), everything_in(&folder, "cache")] {
        assert!(!text.contains("hunter") && !text.contains("2000?") && !text.contains(": 2000"));
    }
    assert!(fail(&folder, "render --scene out/a.toml -o b.png").contains("write the key in place of ***"));
}

#[test]
fn a_url_in_the_wrong_place_is_shown_without_its_keys() {
    let folder = Folder::new();
    for before in [
        "",
        "cache list",
        "height a.tif",
        "mesh a.tif -o a.glb --format",
        "sky-view a.tif -o b.tif --azimuths",
    ] {
        let arguments = format!("{before} http://me:hunter1@127.0.0.1/a.tif?key=hunter2");
        let message = run(&mut ridgelight(&folder.join("."), &arguments)).errors;
        assert!(message.contains("http://***@127.0.0.1/a.tif?key=***"), "{message}");
        assert!(!message.contains("hunter"), "{message}");
    }
}

#[test]
fn a_vast_download_is_refused_before_it_starts() {
    let folder = serve_cog();
    folder.write("served/a.zip", zip_of(&[("a.tif", &folder.read("served/a.tif"))]));
    let server = Server::of(&folder);
    for name in ["a.tif", "a.zip"] {
        let refusal = fail(&folder, &format!("info {}/{name} --max-download 70KiB", server.url));
        assert!(refusal.contains("would download about") && refusal.contains("--max-download"), "{refusal}");
        assert!(server.take_sent_bytes() <= 1 << 16);
        assert_eq!(info(&folder, &format!("{}/{name} --max-download 5MiB", server.url))["width"], 1024);
        server.take_requests();
    }
}

#[test]
fn a_remote_vrt_reads_only_its_own_server_and_a_local_one_no_server() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let (server, other) = (Server::of(&folder), Server::of(&elsewhere));
    for (folder, name) in
        [(&folder, "served/my tiles/a.tif"), (&folder, "local.tif"), (&elsewhere, "served/b.tif")]
    {
        save_plane(folder, name, (0, 0), 4);
    }
    let naming = |name: &str| vrt_of((8, 4), &[(name, 4, (0, 0)), ("unused.tif", 4, (4, 0))]);
    let flags = |name: &str| format!("{name} --crop 500000,5199960,500040,5200000");
    let remote = flags(&format!("{}/a.vrt", server.url));
    folder.write("served/a.vrt", naming("my tiles/a.tif"));
    assert_eq!(info(&folder, &remote)["width"], 4);
    assert!(server.take_requests().iter().all(|request| !request.target.contains("unused")));

    let lowest_m = info(&folder, &remote)["min"].clone();
    save_plane(&folder, "served/my tiles/a.tif", (9, 0), 4);
    assert_ne!(info(&folder, &remote)["min"], lowest_m);

    let local = folder.join("local.tif").display().to_string();
    for (name, cause) in [
        (local.as_str(), "may not read a local"),
        ("../local.tif", "404"),
        (&format!("file://{local}"), "--follow-urls"),
    ] {
        folder.write("served/a.vrt", naming(name));
        assert!(fail(&folder, &format!("info {remote}")).contains(cause), "{name}");
    }
    let on_other = naming(&format!("/vsicurl/{}/b.tif", other.url));
    folder.write("served/a.vrt", &on_other).write("a.vrt", &on_other);
    folder
        .write("derived.vrt", on_other.replace("band=\"1\"", "band=\"1\" subClass=\"VRTDerivedRasterBand\""));
    for flags in [&remote, &flags("a.vrt"), &flags("derived.vrt")] {
        assert!(fail(&folder, &format!("info {flags}")).contains("--follow-urls allows that"));
    }
    assert!(other.take_requests().is_empty());
    assert_eq!(info(&folder, &format!("{} --follow-urls", flags("a.vrt")))["width"], 4);
}

#[test]
fn a_template_gives_terrain_at_the_zoom_that_the_server_has() {
    let folder = Folder::new();
    for x in [1066, 1067] {
        folder.write(
            &format!("served/11/{x}/728.png"),
            terrarium_of(image::ImageFormat::Png, |_, _| f64::from(x)),
        );
    }
    let is_broken = Arc::new(AtomicBool::new(true));
    let breaks = is_broken.clone();
    let mut server = Server::with(&folder, move |request| {
        match breaks.load(Ordering::SeqCst) && request.target.contains("1067") {
            true => Reply::Status("200 OK".to_owned(), "over quota"),
            false => Reply::File,
        }
    });
    let template = format!("{}/{{z}}/{{x}}/{{y}}.png", server.url);
    assert!(fail(&folder, &format!("info {template}")).contains("give --crop"));
    let flags = format!("{template} --crop 7.45,45.98,7.65,46.05");
    assert!(fail(&folder, &format!("info {flags}")).contains("no sound PNG"));

    is_broken.store(false, Ordering::SeqCst);
    let described = info(&folder, &flags);
    assert!(
        described["min"] == 1066.0
            && described["max"] == 1067.0
            && described["notices"].to_string().contains("zoom 11")
    );
    server.stop();
    assert_eq!(printed_height(&folder, &format!("{flags} 46N,7.46E")), 1066.0);
}

#[test]
fn a_bucket_may_refuse_the_tiles_that_it_lacks() {
    let folder = Folder::new();
    folder.write("served/11/1066/728.png", terrarium_of(image::ImageFormat::Png, |_, _| 7.0));
    let server = Server::with(&folder, |request| match request.target == "/11/1066/728.png" {
        true => Reply::File,
        false => Reply::Status("403 Forbidden".to_owned(), ""),
    });
    let flags =
        |folder: &str| format!("{}{folder}/{{z}}/{{x}}/{{y}}.png --crop 7.45,45.98,7.65,46.05", server.url);
    let described = info(&folder, &flags(""));
    assert!(described["min"] == 7.0 && described["notices"].to_string().contains("403 Forbidden"));
    assert!(fail(&folder, &format!("info {}", flags("/private"))).contains("403 Forbidden"));
}

#[test]
fn imagery_is_fetched_only_where_and_as_finely_as_it_is_seen() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 32);
    let tile = |color| image::RgbImage::from_pixel(256, 256, image::Rgb(color));
    for zoom in 0..=17 {
        let [x, y] = [0.525_006, 0.351_923].map(|share: f64| (share * f64::from(1 << zoom)) as u32);
        for (x, y) in (0..25).map(|n| ((x + n % 5).saturating_sub(2), (y + n / 5).saturating_sub(2))) {
            tile(RED).save(folder.join(&format!("served/{zoom}/{x}/{y}.png"))).unwrap();
        }
    }
    tile(BLUE).save(folder.join("blue.png")).unwrap();
    let corners = "-a_srs EPSG:32632 -a_ullr 490000 5210000 510000 5190000";
    gdal(
        &folder,
        &format!(
            "gdal_translate -of COG -co COMPRESS=NONE -co BLOCKSIZE=256 -outsize 2048 2048 {corners} blue.png served/photo.tif"
        ),
    );
    gdal(&folder, "gdalbuildvrt served/photo.vrt served/photo.tif");
    let mut server = Server::of(&folder);
    let url = server.url.clone();
    let color_of = |name: &str| {
        succeed(
            &folder,
            &format!(
                "render a.tif --imagery {url}/{name} --top --sun 180,89 --exaggeration 0.001 --size 32x32 -o a.png"
            ),
        );
        image::open(folder.join("a.png")).unwrap().into_rgb8().get_pixel(16, 16).0
    };
    for (name, color) in [("{z}/{x}/{y}.png", RED), ("photo.tif", BLUE), ("photo.vrt", BLUE)] {
        assert!(is_like(color_of(name), color), "{name}");
        let requests = server.take_requests();
        assert!(
            requests.len() < 40
                && requests.iter().map(|request| request.sent_bytes).sum::<usize>() < 2_000_000,
            "{name}: {requests:?}"
        );
    }
    server.stop();
    assert!(is_like(color_of("{z}/{x}/{y}.png"), RED) && is_like(color_of("photo.vrt"), BLUE));
}

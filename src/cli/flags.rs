//! The flags that are keys of the library's `Settings`. This file has only their help. The library parses and
//! checks their values, exactly as it does a scene file's.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::Usage;
use crate::{Scene, Scenery, Settings};

/// Returns the settings that a command's flags give.
pub fn read(matches: &ArgMatches) -> Result<Settings, Usage> {
    let (mut settings, matches) = (Settings::default(), matches.subcommand().map_or(matches, |(_, own)| own));
    for flag in all().chain([terrain()]) {
        let key = flag.get_id().as_str();
        let Ok(Some(values)) = matches.try_get_raw(key) else { continue };
        if flag.get_action().takes_values() || matches.get_flag(key) {
            settings.set_list(key, values)?;
        }
    }
    Ok(settings)
}

/// Returns single flags, for a command that does not take their whole group.
pub fn pick<const N: usize>(keys: [&str; N]) -> [Arg; N] {
    keys.map(|key| all().find(|flag| flag.get_id() == key).expect("it is in a group").help_heading(None))
}

fn all() -> impl Iterator<Item = Arg> {
    [scene(), projections(), time_lapse(), reading(), vec![bits(), adapter()]].into_iter().flatten()
}

fn switch(key: &'static str, help: &'static str) -> Arg {
    Arg::new(key).long(key).help(help).action(ArgAction::SetTrue)
}

fn value(key: &'static str, value_name: &'static str, help: &str) -> Arg {
    let flag = Arg::new(key).long(key).value_name(value_name).help(help.to_owned());
    flag.action(ArgAction::Set).value_parser(value_parser!(OsString))
}

/// A value that may start with a minus sign, although it is not one number.
fn signed(key: &'static str, value_name: &'static str, help: &str) -> Arg {
    value(key, value_name, help).allow_hyphen_values(true)
}

fn number(key: &'static str, value_name: &'static str, help: &str, default: impl ToString) -> Arg {
    value(key, value_name, &format!("{help} [default: {}]", default.to_string()))
}

fn file(key: &'static str, value_name: &'static str, help: &str) -> Arg {
    value(key, value_name, help).value_parser(value_parser!(PathBuf))
}

fn files(key: &'static str, value_name: &'static str, help: &str) -> Arg {
    file(key, value_name, &format!("{help}; may be repeated")).action(ArgAction::Append)
}

pub fn group(heading: &'static str, flags: impl IntoIterator<Item = Arg>) -> Vec<Arg> {
    flags.into_iter().map(|flag| flag.help_heading(heading)).collect()
}

/// Any number of inputs. With none, the terrain is the built-in sample.
pub fn terrain() -> Arg {
    let help = "Elevation files, folders or archives of them, a URL, earth, a pyramid, sample:rainier, fractal:SEED, a .toml \
                file, or tile_{x}_{y}.png [default: the built-in sample]";
    let flag = Arg::new("terrain").index(1).value_name("TERRAIN").help(help).help_heading(None);
    flag.num_args(1..).action(ArgAction::Append).value_parser(value_parser!(PathBuf))
}

pub fn required_terrain() -> Arg {
    terrain()
        .required(true)
        .help("Elevation files, folders or archives of them, a URL, earth, a pyramid, or an endless terrain")
}

pub fn single_terrain(help: &'static str) -> Arg {
    required_terrain().num_args(1).action(ArgAction::Set).help(help)
}

pub fn adapter() -> Arg {
    let help = "Use the adapter with this in its name, such as nvidia, integrated or software [default: the fastest kind]";
    value("adapter", "NAME", help).help_heading(None)
}

pub fn bits() -> Arg {
    number("bits", "N", "8 or 16, for each channel of a PNG or a TIFF", 8).help_heading(None)
}

pub fn reading() -> Vec<Arg> {
    let memory =
        "The budget for tiles and working buffers, as in 256MiB [default: 1GiB, or 2GiB with a discrete GPU]";
    let flags = [
        signed(
            "crop",
            "W,S,E,N",
            "Read only the samples within these, in the source's CRS; the rest is not fetched and casts no shadow",
        ),
        signed("crs", "CRS", "EPSG:32632, a PROJ string, WKT, a .prj file, or none"),
        value("z-unit", "UNIT", "The unit of heights: km, m, dm, cm, mm, ft or us-ft"),
        signed("nodata", "VALUE", "The stored value that marks no data, or none"),
        value(
            "cell-size",
            "M",
            "The distance between samples, in metres or the CRS's unit [default for a point cloud: by its density]",
        ),
        number(
            "surface",
            "WHICH",
            "What to make of a point cloud: top, or ground without buildings and trees",
            "top",
        ),
        signed(
            "height-range",
            "LO,HI",
            "The heights of an integer type's least and greatest value, or of a float's 0 and 1",
        ),
        value("band", "N", "The band or channel that holds heights, from 1"),
        value("variable", "NAME", "The NetCDF variable that holds heights"),
        value("zoom", "N", "The zoom of web tiles [default: a folder's deepest, or what suits the area]"),
        value(
            "encoding",
            "NAME",
            "How web tiles or a PNG keep heights in colour: terrain-rgb, terrarium or gsi",
        ),
        value("raw-size", "WxH", "A raw file's columns and rows [default: a square]"),
        value(
            "raw-type",
            "TYPE",
            "A raw file's samples: u8 to u64, i8 to i64, or f16 to f64 [default: f32 for .r32, else u16]",
        ),
        switch("big-endian", "A raw file has its most significant bytes first"),
        switch("south-first", "A raw file or an image has its southern row first"),
        value(
            "fill-value",
            "METRES",
            "The height of the gaps between a mosaic's files, such as 0 for missing ocean tiles",
        ),
        switch("fill-voids", "Close holes, such as SRTM's, with a smooth surface"),
        value(
            "planet-radius",
            "RADIUS",
            "The radius that the ground curves with: metres, moon or mars [default: the CRS's]",
        ),
    ];
    let heading = "Reading files (these override what a file states)";
    let downloads = [
        number("max-download", "SIZE", "Refuse to fetch more than this for one terrain or image", "2GiB"),
        switch("follow-urls", "Let a VRT read URLs on other servers than its own"),
        value(
            "earth-url",
            "URL",
            "Where earth's Copernicus GLO-30 tiles are [default: RIDGELIGHT_EARTH_URL, or the public bucket]",
        ),
    ];
    let memory = value("memory", "SIZE", memory).help_heading(None);
    [group(heading, flags), group("Downloads", downloads), vec![memory]].concat()
}

/// All that both `render` and `view` take.
pub fn scene() -> Vec<Arg> {
    [sun_and_sky(), camera(), look(), slab(), annotations(), objects(), quality()].concat()
}

fn sun_and_sky() -> Vec<Arg> {
    let Scene { sun, sky, sky_light, .. } = Scene::default();
    let flags = [
        switch(
            "relief",
            "A grey map of the light alone, to multiply over other layers; level ground is white",
        ),
        number(
            "light",
            "LIGHT",
            "daylight, or studio for a white sun and an even white sky with no air",
            "daylight",
        ),
        value(
            "bounces",
            "N",
            "Trace the sky's light, and up to this many reflections between slopes, from 0 to 8 [default: none traced in daylight, 0 in the studio, 2 in a relief]",
        ),
        number(
            "sky-light",
            "SHARE",
            "What the studio's sky gives level ground, from 0 to 50; the sun gives 1",
            sky_light,
        ),
        signed(
            "sun",
            "AZ,EL",
            "Degrees clockwise from north, and up from level [default: 250,12, on a map 315,35, on a slab 285,35]",
        ),
        value("time", "TIME", "The real sun, as in 2026-12-21T15:30-08:00"),
        signed(
            "timezone",
            "ZONE",
            "The zone of dates, and of times with no offset, as in Europe/Zurich [default for dates: mean solar time]",
        ),
        signed(
            "location",
            "POSITION",
            "Where a terrain with no CRS is, for the real sun, as in 46.85N,121.76W",
        ),
        number(
            "north",
            "NORTH",
            "What azimuths and bearings count from: true for the pole, or grid for +Y",
            "true",
        ),
        number(
            "sun-diameter",
            "DEGREES",
            "The sun's width, from 0 for hard shadows to 160",
            sun.diameter_deg,
        ),
        number("haze", "AMOUNT", "From 0 to 50: 0 is pure air, 1 a clear day, 5 a hazy one", sky.haze),
        number(
            "ground-albedo",
            "SHARE",
            "How much light the land around reflects, from 0 to 1",
            sky.ground_albedo,
        ),
    ];
    group("Sun and sky", flags)
}

fn camera() -> Vec<Arg> {
    let eye = "Where it stands: X,Y,Z in the terrain's CRS and metres, X,Y,+30 above the ground, or X,Y on it. X,Y \
               may be WGS 84, as in 45.976N,7.658E";
    let flags = [
        signed("eye", "PLACE", eye),
        signed("look-at", "PLACE", "What is in the middle of the picture, written as --eye is"),
        value("bearing", "DEGREES", "The way it faces, clockwise from north"),
        value("pitch", "DEGREES", "The way it faces, up from level; -90 is straight down"),
        value("distance", "METRES", "How far it stands from what it looks at"),
        number(
            "fov",
            "DEGREES",
            "The vertical field of view, from 0.1 to 170",
            Scene::default().camera.fov_deg,
        ),
        value(
            "focal-length",
            "MM",
            "The field of view of this lens on a full-frame camera, in place of --fov",
        ),
        value(
            "view-distance",
            "METRES",
            "How far it sees; haze hides the end [default: all of a finite terrain]",
        ),
    ];
    group("Camera (what is left out is chosen to frame the terrain)", flags)
}

pub fn colors() -> Vec<Arg> {
    let colors = "natural, town for a surface model, plain, one colour as '#rrggbb', a ramp by height (atlas, alpine, desert, globe, \
                  viridis), or a colour file of gdaldem's or GMT's [default: natural]";
    vec![
        file("colors", "NAME|FILE", colors).alias("colours"),
        value(
            "snow-line",
            "METRES",
            "Where natural colours have snow on level ground [default: by latitude and climate]",
        ),
        value(
            "dryness",
            "SHARE",
            "Natural colours from 0, where forest grows, to 1 in a desert [default: by the place]",
        ),
        file(
            "land-cover",
            "FILE",
            "A raster of classes in any CRS, or a vector file of polygons, roads and rivers with a class",
        )
        .alias("landcover"),
        file(
            "legend",
            "NAME|FILE",
            "worldcover, nlcd, corine, simple, or a table of class and color [default: the raster's palette]",
        ),
        files(
            "imagery",
            "FILE",
            "A GeoTIFF, a VRT, an image with a world file, {z}/{x}/{y} tiles, or a plain image to stretch, on disk or at a URL, over any before it",
        ),
        value("blocks", "METRES", "Turn the terrain into cubes of this size"),
    ]
}

fn look() -> Vec<Arg> {
    let flags = [
        file(
            "surround",
            "TERRAIN",
            "A wider terrain in any CRS, or earth, that goes on where this one has no data",
        ),
        number(
            "surround-offset",
            "METRES",
            "Add this to the surround's heights, where they do not meet the terrain's",
            0,
        ),
        number(
            "texture",
            "STRENGTH",
            "The procedural rock, grass and snow of natural colours, and grain on overlays; from 0 for none to 1",
            Scene::default().texture,
        ),
        value("contours", "INTERVAL", "Contour lines this far apart in height, in metres or as in 200ft"),
        value("contour-color", "COLOR", "Their colour [default: #462d19]").alias("contour-colour"),
        value("water-level", "METRES", "Flood all that is lower, and any holes"),
        number(
            "ripples",
            "DEGREES",
            "How much ripples blur the water's reflections, from 0 for a mirror to 10",
            Scene::default().ripples_deg,
        ),
        number(
            "exaggeration",
            "FACTOR",
            "Multiply all heights, by 0.001 to 1000; a relief chooses its own",
            Scene::default().exaggeration,
        ),
        number(
            "exposure",
            "STOPS",
            "Brighten the automatic exposure, or darken it if negative; from -30 to 30",
            0,
        ),
        switch("fixed-exposure", "Count --exposure from what suits noon, so that it does not follow the sun"),
    ];
    group("Look", colors().into_iter().chain(flags))
}

fn slab() -> Vec<Arg> {
    let flags = [
        signed("window", "COL,ROW,W,H", "Only these samples, counted from 0"),
        signed("bounds", "W,S,E,N", "Only the samples within these, in the terrain's CRS"),
        file(
            "clip",
            "F.geojson",
            "Only the samples within these polygons: GeoJSON, a shapefile or a GeoPackage",
        ),
        value("background", "COLOR", "The floor under a slab, as in '#fff8e0' [default: white]"),
        value("wall-color", "COLOR", "A slab's walls [default: #968878]").alias("wall-colour"),
        value(
            "base",
            "METRES",
            "A slab's thickness below its lowest ground [default: a fiftieth of its diagonal]",
        ),
    ];
    group("Cut-outs (each makes a slab on a floor, but the first three only crop a --top map)", flags)
}

fn annotations() -> Vec<Arg> {
    let text = |key, help: &str| {
        signed(key, "TEXT", &format!("{help}; repeat it for more lines")).action(ArgAction::Append)
    };
    let flags = [
        files("draw", "FILE", "Lines, outlines and named points: GPX, GeoJSON, a shapefile or a GeoPackage"),
        value(
            "line-color",
            "COLOR",
            "For lines and markers with no style of their own [default: red lines, dark markers]",
        )
        .alias("line-colour"),
        value("line-width", "PX", "For lines with no style of their own [default: 4 at 1080p]"),
        value("label-size", "PX", "The size of the points' names [default: 20 at 1080p]"),
        files("font", "F.ttf", "A font to use before the built-in one, which has Latin, Greek and Cyrillic"),
        text("title", "A title at the top left"),
        text("credit", "A credit at the bottom right"),
        switch("scale-bar", "A scale bar, on a map or an orthographic picture"),
        switch("north-arrow", "A north arrow"),
        switch("compass", "A strip of bearings along the top of a panorama or a view"),
        switch("sun-path", "The sun's path on the day of --time, with its hours"),
        switch("clock", "Stamp the sun's time on"),
    ];
    group("Drawn over the picture (default sizes grow with it)", flags)
}

pub fn objects() -> Vec<Arg> {
    let Scenery { woods_height_m, seed, .. } = Scenery::default();
    let crs = "The CRS of those files that name none, as in EPSG:2056 [default: WGS 84 if they are in degrees, or \
               else the terrain's]";
    let flags = [
        files(
            "trees",
            "F.csv",
            "Single trees: x and y or lon and lat, height, and any of species, crown width and DBH",
        ),
        files("stands", "F.geojson", "Polygons with stems_per_ha, and any of species, height and dbh"),
        files("buildings", "F.geojson", "Footprints with a height or building:levels"),
        signed("objects-crs", "CRS", crs),
        value(
            "woods",
            "STEMS",
            "Scatter this many trees on each wooded hectare: of --land-cover, or else of natural colours; 400 suits most",
        ),
        number("woods-height", "METRES", "Their mean height", woods_height_m),
        value(
            "wooded-classes",
            "N,N",
            "The classes that they grow on [default: those that the legend or their names tell]",
        )
        .action(ArgAction::Append),
        number("seed", "N", "Another seed scatters other trees", seed),
    ];
    group("Trees and buildings", flags)
}

fn quality() -> Vec<Arg> {
    let Scene { shadow_rays, detail_px, .. } = Scene::default();
    let flags = [
        value(
            "size",
            "WxH",
            "In pixels, up to 32768; one side may be left out, as in 7000x [default: 1920x1080, or a map's own]",
        ),
        number(
            "samples",
            "N",
            "Rays for each pixel, up to 1024; auto takes more only where the picture has detail",
            "auto",
        ),
        number(
            "shadow-rays",
            "N",
            "Vertical slices of the sun's disc for each sample to trace, from 1 to 64",
            shadow_rays,
        ),
        number(
            "detail",
            "PX",
            "Simplify terrain that is smaller than this on screen, up to 1000; 0 never does",
            detail_px,
        ),
    ];
    group("Size and quality", flags)
}

pub fn projections() -> Vec<Arg> {
    let flags = [
        switch("top", "A map, straight down. As a .tif with no --size, it is on the terrain's own grid"),
        switch("orthographic", "An oblique view in parallel rays, as of a block cut from the land")
            .alias("ortho"),
        switch("panorama", "All round --eye, or the highest point [default size: 4096x2048]"),
        switch("transparent", "Leave out the sky and all else but the terrain and a slab's shadow"),
    ];
    group("Maps and other projections", flags)
}

pub fn time_lapse() -> Vec<Arg> {
    let flags = [
        value(
            "from",
            "TIME",
            "The real sun from this time, as in 2026-12-21T08:00-08:00, or from the start of this date",
        ),
        value(
            "to",
            "TIME",
            "A time, which is left out, or a date, which is included [default: the end of a --from date]",
        ),
        value("step", "TIME", "The time between frames [default: 10m]"),
        switch("daylight", "Leave out the times when the sun is down"),
        signed("sun-to", "AZ,EL", "Sweep the sun from --sun to here; the azimuth may run past 360"),
        switch("turntable", "Take the camera once round what it looks at"),
        signed("eye-to", "PLACE", "Fly straight from --eye to here, which is written in the same form"),
        file(
            "follow",
            "FILE",
            "Fly behind and above this track; --distance, --pitch and --bearing adjust it, and --draw shows it",
        ),
        value("frames", "N", "How many frames [default: 72, 360 along a track, or one for each step]"),
        number("fps", "N", "Frames a second in a film", Settings::default().frames_per_second()),
    ];
    group("Films (-o F.gif, F.mp4, F.webm or an animated F.png; frame_####.png numbers the frames)", flags)
}

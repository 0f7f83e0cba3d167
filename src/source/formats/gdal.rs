//! Reads the formats that are left to GDAL, by running its `gdal_translate`.
//!
//! A header is read as a VRT. The values are converted to a temporary GeoTIFF when they are needed, so that
//! only a few files of a mosaic are on disk at once.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::file_format::GdalFormat;
use super::{geotiff, vrt};
use crate::draft::DraftFolder;
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::{Import, Window};
use crate::storage::InputFile;

const INSTALL: &str = "install it (Debian: gdal-bin; conda and Homebrew: gdal)";
/// The drivers for which a local file can name a server.
const NETWORK_DRIVERS: &str = "HTTP WMS WMTS WCS OGCAPI STACIT STACTA GTI PLMOSAIC PLSCENES EEDAI DAAS NGW PostGISRaster KMLSUPEROVERLAY";

/// A file whose format is not known. GDAL tries all its drivers on it.
pub(super) static UNKNOWN: GdalFormat = GdalFormat::new("in no format that is built in", &[], &[], &[]);
pub(super) static ENVI: GdalFormat = GdalFormat::new("an ENVI file of an unusual kind", &["ENVI"], &[], &[]);
pub(super) static VRT: GdalFormat = GdalFormat::new("a VRT that is more than a mosaic", &["VRT"], &[], &[]);
#[cfg(not(feature = "netcdf"))]
pub(super) static NETCDF: GdalFormat = GdalFormat::new("a NetCDF file", &["netCDF"], &[], &[]);

#[derive(Clone)]
struct Conversion {
    file: InputFile,
    format: &'static GdalFormat,
}

/// The values of a window that has been converted.
struct Converted {
    reader: Box<dyn ValueReader>,
    window: Window,
    _folder: DraftFolder,
}

/// `sources` are the other files that the values come from, if the format lists them.
pub(super) fn read(
    file: &InputFile,
    format: &'static GdalFormat,
    sources: &[InputFile],
    import: &Import,
) -> Outcome<Raster> {
    let name = format.name;
    // What GDAL would go on to open cannot be known.
    if file.is_remote() {
        return Err(format!(
            "it is {name}, which only GDAL reads, and only from your disk: download it first"
        )
        .into());
    }
    if file.is_packed() && *format == VRT {
        return Err(format!("it is {name}, which only GDAL reads: unpack it first").into());
    }
    let conversion = Conversion { file: file.clone(), format };
    let (_folder, xml) =
        conversion.translate(&file.storage.scratch, &["-of".into(), "VRT".into()], "header.vrt")?;
    // A BAG's bands are elevation and uncertainty. Its elevations count upward, though its CRS may be of
    // depth.
    let is_bag = format.drivers == ["BAG"];
    let asked_band = import.band.or(is_bag.then_some(1));
    let mut raster = vrt::describe(&file.path, &String::from_utf8_lossy(&fs::read(xml)?), asked_band)?;
    raster.georeference.height_unit_m.iter_mut().filter(|_| is_bag).for_each(|unit_m| *unit_m = unit_m.abs());
    let parts = companions(file)?.into_iter().chain(sources.iter().cloned());
    raster.check_plausible(parts.map(|part| part.len().unwrap_or(0)).sum())?;
    raster.notices.push(format!("it is {name}, so GDAL has converted it"));
    let band = import.band.unwrap_or(1);
    raster.open = Arc::new(move |scratch: &Scratch, needed: &Window| conversion.open(band, needed, scratch));
    Ok(raster)
}

/// Returns `file` and the files that may belong to it: those whose names start as its own does, and for an
/// Arc/Info grid all of its folder.
pub(super) fn companions(file: &InputFile) -> io::Result<Vec<InputFile>> {
    let lower = |name: &Path| name.as_os_str().as_encoded_bytes().to_ascii_lowercase();
    let (start, is_grid) =
        ([lower(&file.name().with_extension("")), b".".to_vec()].concat(), file.extension() == "adf");
    let mut all = file.siblings(&|name| {
        if is_grid { lower(name).ends_with(b".adf") } else { lower(name).starts_with(&start) }
    })?;
    all.retain(|other| other.path != file.path);
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all.insert(0, file.clone());
    Ok(all)
}

impl Conversion {
    fn open(&self, band: u16, needed: &Window, scratch: &Scratch) -> Outcome<Box<dyn ValueReader>> {
        let Window { columns, rows } = needed;
        let options = format!(
            "-of GTiff -co TILED=YES -co BIGTIFF=YES -b {band} -srcwin {} {} {} {}",
            columns.start,
            rows.start,
            columns.len(),
            rows.len()
        );
        let options: Vec<_> = options.split(' ').map(OsString::from).collect();
        let (folder, tiff) = self.translate(&scratch.folder, &options, "values.tif")?;
        let raster = geotiff::read(&self.file.storage.file(&tiff), &Import::default())?;
        let reader = (raster.open)(scratch, &Window::whole(raster.samples))?;
        Ok(Box::new(Converted { reader, window: needed.clone(), _folder: folder }))
    }

    /// Runs `gdal_translate`, and returns a new folder in `scratch` and the file `output` in that.
    fn translate(
        &self,
        scratch: &Path,
        options: &[OsString],
        output: &str,
    ) -> Outcome<(DraftFolder, PathBuf)> {
        let folder = DraftFolder::new(&scratch.join("gdal")).map_err(Fault::Other)?;
        let (output, unpacked) = (folder.path.join(output), folder.path.join("input"));
        let unwritten = |error| Fault::Scratch(scratch.to_owned(), error);
        let mut input = self.file.path.clone();
        if self.file.is_packed() {
            fs::create_dir(&unpacked).map_err(unwritten)?;
            for part in companions(&self.file)? {
                io::copy(
                    &mut part.stream()?,
                    &mut File::create(unpacked.join(part.name())).map_err(unwritten)?,
                )?;
            }
            input = unpacked.join(self.file.name());
        }
        let mut command = Command::new("gdal_translate");
        command.arg("-q").args(self.format.drivers.iter().flat_map(|driver| ["-if", driver])).args(options);
        // An absolute path cannot be taken for a flag, or for a connection to a database.
        command.arg(std::path::absolute(input)?).arg(&output);
        command.env("GDAL_VRT_ENABLE_PYTHON", "NO").env("PROJ_NETWORK", "OFF");
        if !self.file.storage.downloads.rules.follows_urls {
            command.env("CPL_VSIL_CURL_ALLOWED_FILENAME", "none").env("GDAL_SKIP", NETWORK_DRIVERS);
        }
        self.run(command, tempfile::tempfile_in(&folder.path).map_err(unwritten)?)?;
        let _ = fs::remove_dir_all(unpacked);
        Ok((folder, output))
    }

    /// Waits for `command`, whose complaints go to `log`.
    fn run(&self, mut command: Command, mut log: File) -> Outcome<()> {
        let name = self.format.name;
        let mut child =
            match command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?).spawn() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Err(format!("it is {name}, which takes GDAL's gdal_translate: {INSTALL}").into());
                }
                spawned => spawned.map_err(|error| format!("gdal_translate did not start: {error}"))?,
            };
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            Fault::checkpoint().inspect_err(|_| drop(child.kill().and_then(|()| child.wait())))?;
            std::thread::sleep(Duration::from_millis(5));
        };
        let mut complaints = Vec::new();
        log.rewind().and_then(|()| log.take(1 << 16).read_to_end(&mut complaints))?;
        let complaints = String::from_utf8_lossy(&complaints);
        // Some drivers report a damaged block, and go on with zeros.
        let error =
            complaints.lines().find_map(|line| Some(line.strip_prefix("ERROR ")?.split_once(": ")?.1));
        match error.or((!status.success()).then(|| complaints.lines().last().unwrap_or("it stopped"))) {
            Some(cause) => Err(format!("it is {name}, and GDAL cannot read it: {cause:.300}").into()),
            None => Ok(()),
        }
    }
}

impl ValueReader for Converted {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        self.reader
            .read(&Window::new(window.first() - self.window.first(), window.end() - self.window.first()))
    }

    fn cached_bytes(&self) -> usize {
        self.reader.cached_bytes()
    }
}

//! Reads one band of a VRT. A source is opened only when a window needs it.

use std::sync::{Arc, Mutex};

use glam::{DAffine2, DVec2, USizeVec2};

use super::document::{Vrt, VrtSource};
use crate::lock;
use crate::parallel::on_threads;
use crate::source::open_readers::OpenReaders;
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::resample::{BilinearSum, accumulate, samples_around, transformed_bounds};
use crate::source::{Import, Window};
use crate::storage::{ByteRange, InputFile, PARALLEL_REQUESTS};

/// With more remote sources than this, the size of a download is estimated before any is asked for its own.
const MAX_ASKED_FIRST: usize = 32;
/// A source that is reduced is read in windows of about this many samples.
const MAX_WINDOW_SAMPLES: f64 = 4e6;

/// Reads the header of a file in any format.
type ReadHeader = fn(&InputFile, &Import) -> Outcome<Raster>;

#[derive(Clone)]
struct SourcedBand {
    vrt: Arc<Vrt>,
    index: usize,
    import: Import,
    read_header: ReadHeader,
}

struct VrtReader {
    band: SourcedBand,
    needed: Window,
    scratch: Scratch,
    /// Each open source's values, with its header.
    open: OpenReaders<Raster>,
}

pub(in crate::source::formats) fn raster_of(
    vrt: Arc<Vrt>,
    import: &Import,
    read_header: ReadHeader,
) -> Outcome<Raster> {
    let band =
        SourcedBand { index: vrt.band_index(import.band)?, vrt, import: import.of_machine(), read_header };
    let mut header = band.vrt.bands[band.index].header.clone();
    // gdalbuildvrt does not copy the unit of height.
    if header.georeference.height_unit_m.is_none()
        && !band.vrt.file.is_remote()
        && header.scale == Some((1.0, 0.0))
    {
        let is_plain = |source: &&VrtSource| {
            source.scale == (1.0, 0.0) && source.file().is_ok_and(|file| !file.is_remote())
        };
        let first = band.sources().first().filter(is_plain).and_then(|source| band.header_of(source).ok());
        header.georeference.height_unit_m = first.and_then(|first| first.georeference.height_unit_m);
    }
    let for_ranges = band.clone();
    Ok(Raster {
        occupied: Some(band.sources().iter().map(|source| source.window.clone()).collect()),
        has_gaps: true,
        find_ranges: Some(Arc::new(move |window| for_ranges.find_ranges(window))),
        open: Arc::new(move |scratch: &Scratch, needed: &Window| {
            let (band, needed, open) = (band.clone(), needed.clone(), OpenReaders::new(scratch.budget));
            Ok(Box::new(VrtReader { band, needed, scratch: scratch.clone(), open }) as _)
        }),
        ..header
    })
}

impl SourcedBand {
    fn sources(&self) -> &[VrtSource] {
        &self.vrt.bands[self.index].sources
    }

    fn header_of(&self, source: &VrtSource) -> Outcome<Raster> {
        let (file, import) = (source.file()?, Import { band: Some(source.band), ..self.import.clone() });
        let header = match source.nested.as_ref().filter(|inner| !inner.needs_gdal) {
            Some(inner) => raster_of(inner.clone(), &import, self.read_header),
            None => (self.read_header)(file, &import),
        };
        header.map_err(|fault| fault.within(&file.path))
    }

    /// Also fails if a source that `window` needs is missing.
    fn find_ranges(&self, window: &Window) -> Outcome<Vec<ByteRange>> {
        let (mut remote, mut samples) = (Vec::new(), 0.0);
        for (source, part) in self.sources().iter().filter_map(|own| Some((own, own.window.overlap(window)?)))
        {
            if source.file()?.url().is_some() || source.nested.is_some() {
                samples += part.len() as f64 * source.to_source.matrix2.determinant();
                remote.push((source, part));
            }
        }
        let file = &self.vrt.file;
        if remote.len() > MAX_ASKED_FIRST
            && remote.iter().any(|(source, _)| source.file().is_ok_and(InputFile::is_remote))
        {
            // Heights compress to about half.
            let bytes = samples * self.vrt.bands[self.index].header.sample_type.bytes() as f64 / 2.0;
            file.storage.downloads.check_allowed(&file.path, bytes).map_err(Fault::Other)?;
        }
        let ranges = Mutex::new(Vec::new());
        let find = |(source, part): &(&VrtSource, Window)| {
            let header = self.header_of(source)?;
            if let Some((find, needed)) = header.find_ranges.as_ref().zip(needed_of(source, &header, part)) {
                let found = find(&needed).map_err(|fault| fault.within(&header.path))?;
                lock(&ranges).extend(found);
            }
            Outcome::Ok(())
        };
        on_threads(PARALLEL_REQUESTS, remote.len(), |n| {
            find(&remote[n]).map_err(|fault| fault.of(&file.path))
        })
        .map_err(Fault::Other)?;
        Ok(std::mem::take(&mut lock(&ranges)))
    }
}

/// The samples of a source that `part` of the VRT is made from.
fn needed_of(source: &VrtSource, header: &Raster, part: &Window) -> Option<Window> {
    let bounds = transformed_bounds(source.to_source, part.first().as_dvec2(), (part.end() - 1).as_dvec2());
    samples_around(bounds, header.samples)
}

impl VrtReader {
    /// Returns the values that a source gives `part` of the VRT, with NaN where it gives none.
    fn read_source(&mut self, index: usize, part: &Window) -> Outcome<Vec<f32>> {
        let (band, source) = (&self.band, &self.band.sources()[index]);
        let (header, reader) = self.open.get_or_open(index, source.window.rows.end, || {
            let header = band.header_of(source)?;
            let needed = source.window.overlap(&self.needed).and_then(|all| needed_of(source, &header, &all));
            let reader = (header.open)(&self.scratch, &needed.unwrap_or(Window::whole(header.samples)));
            reader.map_err(|fault| fault.within(&header.path)).map(|reader| (header, reader))
        })?;
        let Some(needed) = needed_of(source, header, part) else { return Ok(vec![f32::NAN; part.len()]) };
        let mut stored = reader.read(&needed).map_err(|fault| fault.within(&header.path))?;
        for no_data in [source.no_data, header.no_data].into_iter().flatten() {
            stored.iter_mut().filter(|value| **value == no_data as f32).for_each(|value| *value = f32::NAN);
        }
        let shift = needed.first().as_dvec2() - part.first().as_dvec2();
        let is_copied = needed.end() - needed.first() == part.end() - part.first()
            && source.to_source == DAffine2::from_translation(shift);
        let mut values = if is_copied { stored } else { resampled(source, &needed, &stored, part) };

        let (own_type, (scale, offset)) = (band.vrt.bands[band.index].header.sample_type, source.scale);
        if source.scale != (1.0, 0.0)
            || (!own_type.is_float() && own_type != header.sample_type)
            || !is_copied
        {
            let (min, max) = own_type.value_range();
            for value in &mut values {
                let scaled = f64::from(*value) * scale + offset;
                *value = if own_type.is_float() { scaled } else { scaled.round().clamp(min, max) } as f32;
            }
        }
        Ok(values)
    }
}

/// Resamples the `stored` values of the window `needed` of a source onto `part` of the VRT.
fn resampled(source: &VrtSource, needed: &Window, stored: &[f32], part: &Window) -> Vec<f32> {
    let to_source = |sample: DVec2| source.to_source.transform_point2(sample);
    if source.is_nearest {
        let nearest = |sample: USizeVec2| {
            let at = (to_source(sample.as_dvec2()) + 0.5 + 1e-9).floor();
            let is_inside = (at.cmpge(needed.first().as_dvec2()) & at.cmplt(needed.end().as_dvec2())).all();
            if is_inside { stored[needed.index(at.x as usize, at.y as usize)] } else { f32::NAN }
        };
        return part.samples().map(nearest).collect();
    }
    let mut sums = vec![BilinearSum::default(); part.len()];
    accumulate((&mut sums, part), part, to_source, (stored, needed), 0.5);
    sums.into_iter().map(BilinearSum::height).collect()
}

impl ValueReader for VrtReader {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        self.open.close_above(window.rows.start);
        let mut values = vec![f32::NAN; window.len()];
        for index in 0..self.band.sources().len() {
            let source = &self.band.sources()[index];
            let Some(overlap) = source.window.overlap(window) else { continue };
            let samples_per_row = overlap.columns.len() as f64 * source.to_source.matrix2.determinant();
            let rows_at_once = (MAX_WINDOW_SAMPLES / samples_per_row).clamp(1.0, 1e6) as usize;
            for top in overlap.rows.clone().step_by(rows_at_once) {
                Fault::checkpoint()?;
                let part =
                    Window { rows: top..(top + rows_at_once).min(overlap.rows.end), ..overlap.clone() };
                let own = self.read_source(index, &part)?;
                window.merge(
                    &mut values,
                    &part,
                    &own,
                    |under, over| if over.is_nan() { under } else { over },
                );
            }
        }
        Ok(values)
    }

    fn cached_bytes(&self) -> usize {
        self.open.cached_bytes()
    }
}

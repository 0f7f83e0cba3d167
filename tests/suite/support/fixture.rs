//! Writes GeoTIFFs to test on.

use std::fs::File;
use std::path::Path;

use ridgelight::Terrain;
use tiff::encoder::colortype::{ColorType, Gray32Float};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::Tag;

pub const MODEL: u16 = 1024;
pub const RASTER_TYPE: u16 = 1025;
pub const GEOGRAPHIC_CRS: u16 = 2048;
pub const PROJECTED_CRS: u16 = 3072;

#[derive(Clone, Default)]
pub struct Fixture {
    pub columns: u32,
    /// `[x0, x per column, x per row, y0, y per column, y per row]`, from the first cell's corner.
    pub transform: Option<[f64; 6]>,
    pub short_keys: Vec<(u16, u16)>,
    pub double_keys: Vec<(u16, f64)>,
    /// The Z of the pixel scale and of the tiepoint.
    pub vertical_scale: (f64, f64),
    pub no_data: Option<&'static str>,
    /// GDAL's XML.
    pub metadata: Option<&'static str>,
}

impl Fixture {
    /// North up, with the middle of `side` x `side` samples at `centre`.
    pub fn square(side: u32, cell: f64, centre: (f64, f64), short_keys: &[(u16, u16)]) -> Self {
        let half = f64::from(side) / 2.0 * cell;
        let transform = Some([centre.0 - half, cell, 0.0, centre.1 + half, 0.0, -cell]);
        Self { columns: side, transform, short_keys: short_keys.to_vec(), ..Self::default() }
    }

    pub fn write<C: ColorType>(&self, path: &Path, samples: &[C::Inner])
    where
        [C::Inner]: TiffValue,
    {
        let mut encoder = TiffEncoder::new(File::create(path).unwrap()).unwrap();
        let rows = (samples.len() / C::BITS_PER_SAMPLE.len()) as u32 / self.columns;
        let mut image = encoder.new_image::<C>(self.columns, rows).unwrap();
        let tags = image.encoder();
        match self.transform {
            Some([x, width, 0.0, y, 0.0, height]) if height < 0.0 => {
                tags.write_tag(Tag::ModelPixelScaleTag, &[width, -height, self.vertical_scale.0][..])
                    .unwrap();
                tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, self.vertical_scale.1][..])
                    .unwrap();
            }
            Some([x, a, b, y, c, d]) => {
                let matrix = [[a, b, 0.0, x], [c, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
                tags.write_tag(Tag::ModelTransformationTag, matrix.as_flattened()).unwrap();
            }
            None => {}
        }
        let shorts = self.short_keys.iter().map(|&(key, value)| [key, 0, 1, value]);
        let doubles = self.double_keys.iter().zip(0..).map(|(&(key, _), index)| [key, 34736, 1, index]);
        let mut keys: Vec<_> = shorts.chain(doubles).collect();
        if !keys.is_empty() {
            keys.push([1, 1, 0, keys.len() as u16]);
            keys.sort_unstable();
            tags.write_tag(Tag::GeoKeyDirectoryTag, keys.as_flattened()).unwrap();
        }
        if !self.double_keys.is_empty() {
            let values: Vec<_> = self.double_keys.iter().map(|&(_, value)| value).collect();
            tags.write_tag(Tag::GeoDoubleParamsTag, &values[..]).unwrap();
        }
        if let Some(no_data) = self.no_data {
            tags.write_tag(Tag::GdalNodata, no_data).unwrap();
        }
        if let Some(metadata) = self.metadata {
            tags.write_tag(Tag::Unknown(42112), metadata).unwrap();
        }
        image.write_data(samples).unwrap();
    }

    pub fn open_as<C: ColorType>(&self, samples: &[C::Inner]) -> ridgelight::Result<Terrain>
    where
        [C::Inner]: TiffValue,
    {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("fixture.tif");
        self.write::<C>(&path, samples);
        Terrain::open(path)
    }

    pub fn open(&self, heights: &[f32]) -> Terrain {
        self.open_as::<Gray32Float>(heights).unwrap()
    }
}

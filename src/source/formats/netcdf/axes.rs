//! Finds which dimensions of a NetCDF variable are X and Y, and where its samples lie.

use glam::{DAffine2, DVec2, UVec2};
use netcdf_reader::{NcDimension, NcFile, NcType, NcVariable};

use super::variables::{GridVariable, damaged, number_in, text_in};
use crate::geo::{Definition, Georeference, north_up};
use crate::source::formats::aux_xml::parse_transform;
use crate::source::raster::{Fault, Outcome};
use crate::units::{DEGREE_M, unit_m};

/// A coordinate may be this share of a cell off an even spacing.
const TOLERANCE: f64 = 0.02;
/// A global grid at a third of an arc second has fewer columns.
const MAX_AXIS_LEN: u64 = 1 << 22;

/// How a variable's values map to a grid whose first sample is its north-west one.
#[derive(Clone)]
pub(super) struct Axes {
    pub samples: UVec2,
    pub to_xy: Option<DAffine2>,
    /// The numbers of the dimensions of X and of Y, or `None` if the rows follow each other in one dimension.
    pub dimensions: Option<[usize; 2]>,
    /// Whether the file's X runs west, and whether its Y runs north.
    pub is_reversed: [bool; 2],
    /// The index at which each dimension is read, if it is neither X nor Y.
    pub indices: Vec<u64>,
}

/// A dimension, and the variable that gives its coordinates.
struct Axis<'a> {
    dimension: &'a NcDimension,
    coordinates: Option<(String, &'a NcVariable)>,
}

impl Axis<'_> {
    fn text(&self, attribute: &str) -> String {
        let text = self.coordinates.as_ref().and_then(|(_, own)| text_in(&own.attributes, attribute));
        text.unwrap_or_default().to_lowercase()
    }

    /// Whether it is a longitude (0) or a latitude (1).
    fn is_angle(&self, axis: usize) -> bool {
        let (name, direction) = [("longitude", 'e'), ("latitude", 'n')][axis];
        let unit = self.text("units");
        let own_name =
            self.coordinates.as_ref().map_or(&self.dimension.name, |(_, own)| &own.name).to_lowercase();
        let is_named = own_name.len() >= 3 && name.starts_with(&own_name) && unit_m(&unit).is_none();
        unit.strip_prefix("degree")
            .is_some_and(|rest| rest.trim_start_matches(['s', '_', ' ']).starts_with(direction))
            || is_named
            || [self.text("standard_name"), self.text("long_name")].contains(&name.to_owned())
    }

    /// Whether it is X (0) or Y (1).
    fn is(&self, axis: usize) -> bool {
        let (letter, word) = [("x", "easting"), ("y", "northing")][axis];
        self.is_angle(axis)
            || self.text("axis") == letter
            || self.text("standard_name") == format!("projection_{letter}_coordinate")
            || [letter, word].contains(&self.dimension.name.to_lowercase().as_str())
    }

    /// Returns the first coordinate and the spacing, if the axis has coordinates.
    fn spacing(&self, file: &NcFile) -> Outcome<Option<[f64; 2]>> {
        let Some((path, variable)) = &self.coordinates else { return Ok(None) };
        let mut values: Vec<_> = file.read_variable_unpacked(path).map_err(damaged)?.into_iter().collect();
        for n in (1..values.len()).filter(|_| self.is_angle(0)) {
            values[n] -= 360.0 * ((values[n] - values[n - 1]) / 360.0).round();
        }
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return Ok(None) };
        let step = (last - first) / (values.len() - 1).max(1) as f64;
        let epsilon = if variable.dtype == NcType::Float { f32::EPSILON.into() } else { 0.0 };
        let tolerance = TOLERANCE * step.abs() + 2.0 * epsilon * first.abs().max(last.abs());
        if !values.iter().zip(0..).all(|(value, n)| (value - first - step * f64::from(n)).abs() <= tolerance)
        {
            let name = &variable.name;
            return Err(format!(
                "its {name} is not evenly spaced: resample it first, as `cdo remapbil` does"
            )
            .into());
        }
        Ok(Some([first, step]))
    }
}

impl Axes {
    /// `band` counts along a third dimension. Longitudes and latitudes give `georeference` a CRS, if it has
    /// none.
    pub fn of(
        file: &NcFile,
        grid: &GridVariable<'_>,
        mapping: Option<&NcVariable>,
        georeference: &mut Georeference,
        band: Option<u16>,
    ) -> Outcome<Self> {
        if grid.variable.ndim() < 2 {
            return Self::of_gmt(file, grid);
        }
        let axis_of = |dimension: &'_ NcDimension| {
            let along = |own: &NcVariable| matches!(&own.dimensions[..], [only] if only.name == dimension.name && only.size == dimension.size);
            let all: Vec<_> = grid.neighbours().filter(|(_, own)| along(own)).collect();
            let is_placing = |own: &&(String, &NcVariable)| {
                (0..2).any(|axis| Axis { dimension, coordinates: Some((*own).clone()) }.is_angle(axis))
            };
            all.iter().find(|(_, own)| own.name == dimension.name).or(all.iter().find(is_placing)).cloned()
        };
        let axes: Vec<_> = grid
            .variable
            .dimensions
            .iter()
            .map(|dimension| Axis { dimension, coordinates: axis_of(dimension) })
            .collect();
        let dimensions = choose_dimensions(&axes);
        let [x, y] = dimensions.map(|number| &axes[number]);
        let [columns, rows] = [x, y].map(|axis| axis.dimension.size);
        if columns.min(rows) == 0 || columns.max(rows) > MAX_AXIS_LEN {
            return Err(format!(
                "it claims {columns} x {rows} samples, and each must be from 1 to {MAX_AXIS_LEN}"
            )
            .into());
        }
        let samples = UVec2::new(columns as u32, rows as u32);
        let indices = indices_of(&axes, dimensions, band)?;
        let unplaced =
            Self { samples, to_xy: None, dimensions: Some(dimensions), is_reversed: [false; 2], indices };

        let Some(([west, east_step], [south, north_step])) = x.spacing(file)?.zip(y.spacing(file)?) else {
            if text_in(&grid.variable.attributes, "coordinates").is_some_and(|names| {
                names.split_whitespace().filter_map(|name| grid.neighbour(name)).any(|own| own.ndim() >= 2)
            }) {
                return Err("its grid is curvilinear: `gdalwarp -geoloc` makes a regular one of it".into());
            }
            let transform = mapping.and_then(|mapping| text_in(&mapping.attributes, "GeoTransform"));
            return Ok(Self { to_xy: transform.and_then(|text| parse_transform(&text)), ..unplaced });
        };
        let is_geographic = x.is_angle(0) && y.is_angle(1);
        let crs = georeference.understood().ok().flatten();
        if is_geographic && !crs.as_ref().is_some_and(|crs| crs.is_geographic()) {
            georeference.replace_with(Georeference::of(Definition::epsg(4326)));
        }
        // A grid with a rotated pole is in degrees, and lies near its own equator.
        let degree_m = x.text("units").starts_with("degree").then_some(DEGREE_M);
        let axis_unit_m = unit_m(&x.text("units")).or(degree_m).filter(|_| !is_geographic);
        georeference.length_unit_m = axis_unit_m.or(georeference.length_unit_m);
        // Some writers say "m" whatever the CRS's unit is, so only kilometres are converted.
        let to_crs = match crs.filter(|crs| !crs.is_geographic() && axis_unit_m == Some(1000.0)) {
            Some(crs) => 1000.0 / crs.unit_m(),
            None => 1.0,
        };
        let (first, step) = (DVec2::new(west, south) * to_crs, DVec2::new(east_step, north_step) * to_crs);
        let last = first + step * (samples - 1).as_dvec2();
        let mut north_west = DVec2::new(first.x.min(last.x), first.y.max(last.y));
        // As in GDAL, a region that lies wholly past 180 is taken as west of Greenwich.
        if is_geographic && north_west.x >= 180.0 {
            north_west.x -= 360.0;
        }
        // A single row or column has no spacing across it, so its cells are taken as square.
        let cell = step.abs().map(|size| if size > 0.0 { size } else { step.abs().max_element() });
        Ok(Self {
            to_xy: Some(north_up(north_west, cell)),
            is_reversed: [step.x < 0.0, step.y > 0.0],
            ..unplaced
        })
    }

    /// Reads GMT's older layout, whose rows run from the north.
    fn of_gmt(file: &NcFile, grid: &GridVariable<'_>) -> Outcome<Self> {
        let pair = |name: &str| -> Outcome<DVec2> {
            let is_pair = grid.neighbour(name).is_some_and(|own| own.shape() == [2]);
            let values = is_pair
                .then(|| file.read_variable_as_f64(name))
                .ok_or_else(|| format!("its {name} is not two numbers"))?;
            let values: Vec<_> = values.map_err(damaged)?.into_iter().collect();
            Ok(values.first_chunk().map_or(DVec2::NAN, |&pair| pair.into()))
        };
        let (xs, ys, size) = (pair("x_range")?, pair("y_range")?, pair("dimension")?);
        if size.min_element() < 1.0
            || grid.variable.shape() != [size.as_uvec2().as_dvec2().element_product() as u64]
        {
            return Err(
                format!("its z does not have the {} x {} values that it claims", size.x, size.y).into()
            );
        }
        // The ranges are those of the cells' edges if this is 1, and else those of the samples.
        let offset = f64::from(number_in(&grid.variable.attributes, "node_offset") == Some(1.0));
        let cell = DVec2::new(xs.y - xs.x, ys.y - ys.x) / (size - 1.0 + offset);
        let north_west = DVec2::new(xs.x, ys.y) + offset * cell * DVec2::new(0.5, -0.5);
        let (samples, to_xy) = (size.as_uvec2(), Some(north_up(north_west, cell)));
        Ok(Self { samples, to_xy, dimensions: None, is_reversed: [false; 2], indices: Vec::new() })
    }
}

/// Returns the numbers of the dimensions of X and Y. Where nothing says, they are the last two, as CF
/// advises.
fn choose_dimensions(axes: &[Axis<'_>]) -> [usize; 2] {
    let last_but = |taken: Option<usize>| {
        let free = (0..axes.len()).filter(|&number| Some(number) != taken);
        free.max_by_key(|&number| (axes[number].dimension.size > 1, number)).unwrap_or(0)
    };
    let known_y = axes.iter().position(|axis| axis.is(1) && !axis.is_angle(0));
    let x = (0..axes.len())
        .find(|&number| Some(number) != known_y && axes[number].is(0))
        .unwrap_or(last_but(known_y));
    [x, known_y.unwrap_or(last_but(Some(x)))]
}

fn indices_of(axes: &[Axis<'_>], dimensions: [usize; 2], band: Option<u16>) -> Outcome<Vec<u64>> {
    let is_long = |number: &usize| !dimensions.contains(number) && axes[*number].dimension.size != 1;
    let (mut indices, band) = (vec![0; axes.len()], band.map(u64::from));
    match (&Vec::from_iter((0..axes.len()).filter(is_long))[..], band) {
        ([], None | Some(1)) => {}
        ([], Some(band)) => return Err(format!("it has no band {band}, only 1").into()),
        (&[number], Some(band)) if band <= axes[number].dimension.size => indices[number] = band - 1,
        (&[number], _) => {
            let NcDimension { name, size, .. } = axes[number].dimension;
            return Err(Fault::NoTerrain(format!(
                "it has {size} grids along {name}; --band takes one, from 1"
            )));
        }
        _ => return Err("its variable has over three dimensions: save one grid of it alone".into()),
    }
    Ok(indices)
}

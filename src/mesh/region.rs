//! The part of a terrain that is being meshed, and the meshing of any rectangle within it.

use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, I64Vec2};
use serde_json::json;

use super::blocks::{BlockFaces, FACE_BYTES};
use super::ground::{APRON, hole_boundary_samples};
use super::kit::{KitWorld, PIECE_BYTES};
use super::paint::{MeshPainter, MeshPalette};
use super::tin::{HeightWindow, Tin, TinOptions, VERTEX_BYTES};
use super::units::{MeshUnits, y_up};
use super::{Mesh, Meshing};
use crate::budget::{Budget, share};
use crate::monitor::{begin_call, checkpoint};
use crate::source::{Field, Rect};
use crate::terrain::Crop;
use crate::{Error, North, Result, Terrain};

/// A CRS's stated unit is used as it is if its true length on the ground differs by no more than this share.
const UNIT_TOLERANCE: f64 = 0.01;

/// What all the meshes of one part of a terrain share, including their coordinate system.
pub(super) struct MeshRegion<'a> {
    pub terrain: &'a Terrain,
    pub meshing: &'a Meshing,
    pub crop: Crop,
    palette: Arc<MeshPalette>,
    kit_world: Option<KitWorld>,
    /// The mesh's units per metre.
    scale: f64,
    /// Converts a point of the grid to the mesh's units east and north.
    to_units: DAffine2,
    /// The mesh's origin in the CRS.
    origin: DVec2,
    /// The length of one unit of the CRS along X and along Y.
    unit_m: DVec2,
    shared_lowest_m: Option<f32>,
    base_m: Option<f64>,
}

impl Terrain {
    /// Makes a single mesh, which must fit in the terrain's memory budget. It needs no GPU.
    #[doc(alias = "triangulate")]
    pub fn mesh(&self, meshing: &Meshing) -> Result<Mesh> {
        begin_call()?;
        let region = MeshRegion::new(self, meshing)?;
        let mesh = region.mesh(region.crop.samples, false, self.pager.budget().part(share::MESH_WORK))?;
        mesh.ok_or_else(|| Error::Invalid("that part of the terrain has no data".to_owned()))
    }
}

/// Returns the thickness of the base in metres of terrain. A user who fits a print to 150 mm and asks for a
/// base of 3 means millimetres, since 3 m of terrain would be too thin to see.
fn base_m(terrain: &Terrain, meshing: &Meshing, scale: f64) -> Option<f64> {
    let base = meshing.base_m?;
    let is_in_units = scale < 1.0
        && meshing.fit.is_some_and(|length| base * scale < 0.004 * length && base <= 0.1 * length);
    if is_in_units {
        terrain.pager.add_notice(format!(
            "a base of {base} m would be only {:.3} units thick, so it is taken as {base} units; --scale keeps it in metres",
            base * scale
        ));
    }
    Some(if is_in_units { base / scale } else { base })
}

impl<'a> MeshRegion<'a> {
    pub fn new(terrain: &'a Terrain, meshing: &'a Meshing) -> Result<Self> {
        meshing.validate()?;
        let (grid, mut part) = (terrain.pyramid().grid(), meshing.part.clone());
        if grid.block_m.is_some() {
            if meshing.max_vertices.is_some() {
                return Err(Error::Invalid("blocks take no number of vertices: make them larger".to_owned()));
            }
            // A window counts blocks, and n blocks span n + 1 samples.
            part.window = part
                .window
                .map(|[x, y, columns, rows]| [x, y, columns.saturating_add(1), rows.saturating_add(1)]);
        }
        let crop = part.of(grid)?;
        let (samples, size) = (crop.samples, crop.samples.size());
        if size.min_element() < 2 {
            return Err(Error::Invalid(format!(
                "a mesh needs at least 2 x 2 samples, not {} x {}",
                size.x, size.y
            )));
        }
        terrain.pager.limit_cache(share::MESH_TILES);

        let on_ground =
            grid.basis(samples.centre(), North::True).inverse() * grid.transform().matrix2.inverse();
        let on_ground = DVec2::new(on_ground.x_axis.length(), on_ground.y_axis.length());
        let stated = DVec2::splat(grid.crs().map_or(grid.unit_m(), |crs| crs.unit_m()));
        let unit_m =
            if (on_ground / stated).abs_diff_eq(DVec2::ONE, UNIT_TOLERANCE) { stated } else { on_ground };
        let [west, south, east, north] = grid.bounds_within(samples.area());
        let longer_m = (unit_m * DVec2::new(east - west, north - south)).max_element();
        let scale = meshing.fit.map_or(meshing.scale, |length| length / longer_m);
        let (to_units, (first, last)) =
            (DMat2::from_diagonal(unit_m * scale) * grid.transform().matrix2, samples.area());
        let corners = [first.with_x(last.x), first.with_y(last.y), last].map(|corner| to_units * corner);
        Ok(Self {
            palette: Arc::new(MeshPalette::new(terrain, meshing)?),
            kit_world: (meshing.kit.as_ref())
                .map(|kit| KitWorld::new(kit, terrain, meshing.land_cover.as_ref(), samples.cells()))
                .transpose()?,
            to_units: DAffine2::from_mat2_translation(
                to_units,
                -corners.into_iter().fold(to_units * first, DVec2::min),
            ),
            origin: DVec2::new(west, south),
            unit_m,
            scale,
            base_m: base_m(terrain, meshing, scale),
            shared_lowest_m: None,
            terrain,
            meshing,
            crop,
        })
    }

    /// Finds the lowest height of the whole region, if the base or the zero height depends on it. All tiles
    /// must use the same value.
    pub fn find_shared_lowest(&mut self) -> Result<()> {
        if self.meshing.base_m.is_some() || self.meshing.starts_at_zero {
            let lower = |lowest_m, part| Ok(self.read(part)?.values.into_iter().fold(lowest_m, f32::min));
            self.shared_lowest_m =
                Some(self.crop.samples.cut_from(I64Vec2::ZERO, 1024).try_fold(f32::MAX, lower)?);
        }
        Ok(())
    }

    /// Returns the most memory that a vertex may need, including its copies in a base or in flat facets.
    pub fn vertex_bytes(&self) -> usize {
        if self.terrain.pyramid().grid().block_m.is_some() {
            return 2 * if self.kit_world.is_some() { PIECE_BYTES } else { FACE_BYTES };
        }
        VERTEX_BYTES
            * (if self.meshing.base_m.is_some() { 3 } else { 1 })
            * (1 + usize::from(self.meshing.is_low_poly))
    }

    /// Reads the heights of `rect`, with NaN for samples outside the region or its clip.
    fn read(&self, rect: Rect) -> Result<Field> {
        let mut field = Field::filled(rect, f32::NAN);
        for part in
            rect.overlap(self.crop.samples).iter().flat_map(|shared| shared.cut_from(I64Vec2::ZERO, 1024))
        {
            checkpoint()?;
            let mut read = self.terrain.pyramid().bare().read(0, part)?;
            if self.meshing.part.clip.is_some() {
                read.values
                    .iter_mut()
                    .zip(self.crop.mask(part))
                    .filter(|(_, is_inside)| !is_inside)
                    .for_each(|(height, _)| *height = f32::NAN);
            }
            field.combine(&read, |_, height| height);
        }
        Ok(field)
    }

    /// Meshes `rect`, or returns `None` if it has no surface. `has_seams` makes its border match those of
    /// neighbouring tiles.
    pub fn mesh(&self, rect: Rect, has_seams: bool, budget: Budget) -> Result<Option<Mesh>> {
        let (size, block_m) = (rect.size(), self.terrain.pyramid().grid().block_m);
        let too_large = |what: String| {
            let advice = if has_seams {
                "lower --tile-size"
            } else {
                "mesh it in tiles with --tile-size, or a part with --window"
            };
            Error::TooLarge(format!("{what}: {advice}, or raise --memory"))
        };
        // A sample takes 4 bytes, and a block takes 4 more for its colour.
        let samples_kib = rect.grown(APRON).len() / if block_m.is_some() { 128 } else { 256 };
        let spare_bytes = budget.capacity_for(1.0, 1024).checked_sub(samples_kib).map(|kib| 1024 * kib);
        let Some(spare_bytes) = spare_bytes.filter(|_| size.max_element() <= u16::MAX.into()) else {
            return Err(too_large(format!("{} x {} samples are too many for one mesh", size.x, size.y)));
        };
        let field = Arc::new(self.read(rect.grown(APRON))?);
        let painter = MeshPainter { palette: self.palette.clone(), field: field.clone(), rect };
        let height_m = |sample| field.values[field.rect.index(sample)];
        if let Some(world) = &self.kit_world {
            let (mut mesh, _) = self.empty_mesh(painter, rect.cells().points().map(height_m));
            mesh.spare_bytes = spare_bytes;
            return match world.fill(&mut mesh, self.crop.samples.cells(), self.terrain.objects.as_deref())? {
                true => Ok((mesh.piece_count() > 0).then_some(mesh)),
                false => Err(too_large("its pieces and trees are too many for one mesh".to_owned())),
            };
        }
        let (mut mesh, units);
        if let Some(block_m) = block_m {
            let ([own, all], has_base) =
                ([rect, self.crop.samples].map(Rect::cells), self.meshing.base_m.is_some());
            let (occluders, capacity) = (if has_base { own } else { all }, spare_bytes / FACE_BYTES);
            let blocks = BlockFaces {
                own,
                colors: painter.block_colors()?,
                strata: painter.strata_colors(),
                occluders,
                tops_m: &field,
                block_m,
                has_base,
            };
            (mesh, units) = self.empty_mesh(painter, own.points().map(height_m));
            blocks
                .add_to(&mut mesh, &units, capacity)
                .ok_or_else(|| too_large(format!("these blocks need over {capacity} faces")))?;
        } else {
            let capacity = spare_bytes / self.vertex_bytes();
            let tin = self.triangulate(&field, rect, has_seams, capacity)?;
            let tin = tin.ok_or_else(|| too_large(format!("this mesh needs over {capacity} vertices")))?;
            (mesh, units) = self.empty_mesh(
                painter,
                tin.vertices.iter().map(|vertex| height_m(rect.first + vertex.as_i64vec2())),
            );
            if !tin.triangles.is_empty() {
                mesh.set_ground(tin, &units, has_seams);
            }
        }
        mesh.spare_bytes = spare_bytes.saturating_sub(mesh.triangles.len() * VERTEX_BYTES / 2);
        // Objects exactly on the region's far edges belong to this mesh, since there is no next tile.
        let beyond = DVec2::select(rect.end.cmpeq(self.crop.samples.end), DVec2::splat(1e-6), DVec2::ZERO);
        if let Some(objects) = &self.terrain.objects
            && !mesh.add_objects(objects, (rect.area().0, rect.area().1 + beyond), &units)?
        {
            return Err(too_large("its trees and buildings are too many for one mesh".to_owned()));
        }
        if self.meshing.is_y_up {
            mesh.is_y_up = true;
            mesh.positions.iter_mut().chain(&mut mesh.normals).for_each(|vector| *vector = y_up(*vector));
        }
        Ok((!mesh.triangles.is_empty()).then_some(mesh))
    }

    /// Triangulates `rect`, or returns `None` if that needs more than `capacity` vertices.
    fn triangulate(
        &self,
        field: &Field,
        rect: Rect,
        has_seams: bool,
        capacity: usize,
    ) -> Result<Option<Tin>> {
        let (pins, max_vertices) = (
            hole_boundary_samples(field, rect, self.crop.samples),
            self.meshing.max_vertices.unwrap_or(usize::MAX),
        );
        if pins.len() > capacity {
            return Ok(None);
        }
        let heights = HeightWindow {
            values: &field.values[field.rect.index(rect.first)..],
            stride: field.rect.size().x,
            last: (rect.size() - 1).as_u16vec2(),
        };
        let options = TinOptions {
            allows_ties: self.meshing.max_vertices.is_none(),
            error_m: self.meshing.error_m(self.terrain),
            max_vertices: max_vertices.min(capacity),
            pins,
        };
        let tin = Tin::of_grid(heights, options, has_seams)?;
        match tin.vertices.len() {
            _ if tin.hit_vertex_limit && capacity < max_vertices => Ok(None),
            needed if needed > max_vertices => Err(Error::Invalid(format!(
                "the rims of its holes or its clip alone take {needed} vertices: allow more"
            ))),
            _ => Ok(Some(tin)),
        }
    }

    /// Returns an empty mesh and its units, for ground with the heights `heights_m`.
    fn empty_mesh(&self, painter: MeshPainter, heights_m: impl Iterator<Item = f32>) -> (Mesh, MeshUnits) {
        let (&Meshing { exaggeration, starts_at_zero, .. }, scale) = (self.meshing, self.scale);
        let lowest_m = f64::from(self.shared_lowest_m.unwrap_or_else(|| heights_m.fold(f32::MAX, f32::min)));
        let floor_m = self.base_m.map(|base_m| lowest_m - base_m / exaggeration);
        let zero_m = if starts_at_zero { floor_m.unwrap_or(lowest_m) } else { 0.0 };
        let units = MeshUnits {
            from_points: self.to_units,
            per_m: scale,
            per_m_up: scale * exaggeration,
            zero_m,
            floor_m,
        };
        let georeference = vec![
            ("crs", json!(self.terrain.pyramid().grid().stated_crs().map(|crs| &crs.name))),
            ("origin", json!([self.origin.x, self.origin.y, zero_m])),
            ("units_per_crs_unit", json!((self.unit_m * scale).to_array())),
            ("units_per_metre_up", json!(units.per_m_up)),
        ];
        (Mesh::empty(painter, units, georeference), units)
    }
}

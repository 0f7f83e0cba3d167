//! Bakes the maps that give a simplified mesh back the terrain's shading: normals and ambient occlusion.

use glam::{DVec2, I64Vec2, Vec2, Vec3, Vec4};
use image::{GrayImage, Luma, Rgb, RgbImage};

use super::Mesh;
use super::units::y_up;
use crate::Result;
use crate::monitor::checkpoint;
use crate::pyramid::{MIN_OCCLUSION, OCCLUSION_SIDE, TILE_CELLS, interpolate_height};
use crate::shapes::Polygon;
use crate::source::{Field, Rect};

/// The colour of a normal that is the mesh's own.
const UNCHANGED: Rgb<u8> = Rgb([128, 128, 255]);

impl Mesh {
    /// The vectors of one cell along the texture's U and V, and of one metre up, in the mesh's coordinates.
    fn texture_axes(&self) -> [Vec3; 3] {
        let cells = self.units.from_points.matrix2.as_mat2();
        let axes = [cells.x_axis.extend(0.0), cells.y_axis.extend(0.0), self.units.per_m_up as f32 * Vec3::Z];
        axes.map(|axis| if self.is_y_up { y_up(axis) } else { axis })
    }

    /// The tangent that goes with a normal of the ground, with its handedness, as glTF defines them. It runs
    /// along U, so engines that compute their own tangents find the same.
    pub(super) fn tangent(&self, normal: Vec3) -> Vec4 {
        let [along_u, along_v, up] = self.texture_axes().map(Vec3::normalize);
        let tangent = (along_u * normal.dot(up) - up * normal.dot(along_u)).normalize_or(along_u);
        // In a normal map, green points to the top of the image, which is against V.
        tangent.extend(-up.cross(along_u).dot(along_v).signum())
    }

    /// The terrain's normals in the tangent space of the mesh's triangles.
    pub(super) fn normal_map(&self) -> Result<RgbImage> {
        let (size, surface) = (self.painter.texture_size(1.0), self.painter.surface_sampler());
        let (texels, [along_u, along_v, up]) =
            (Rect { first: I64Vec2::ZERO, end: size.as_i64vec2() }, self.texture_axes());
        let mut image = RgbImage::from_pixel(size.x as u32, size.y as u32, UNCHANGED);
        for triangle in &self.triangles[..self.ground_triangles] {
            checkpoint()?;
            let corners @ [a, b, c] = triangle.map(|index| self.uvs[index as usize].as_dvec2() * size - 0.5);
            let mut bake = |texel: I64Vec2| {
                let at = texel.as_dvec2();
                let weights =
                    [(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).perp_dot(at - from).abs());
                let weighted = |n: usize| self.normals[triangle[n] as usize] * weights[n] as f32;
                let normal = (weighted(0) + weighted(1) + weighted(2)).normalize_or(up.normalize());
                let tangent = self.tangent(normal);
                let axes = [tangent.truncate(), normal.cross(tangent.truncate()) * tangent.w, normal];

                let (_, rise): (_, Vec2) = surface(((at + 0.5) / size).as_vec2());
                let across = (along_u + up * rise.x).as_dvec3().cross((along_v + up * rise.y).as_dvec3());
                let true_normal = (across.normalize() * across.dot(up.as_dvec3()).signum()).as_vec3();
                image[texel.as_uvec2().into()] =
                    Rgb(axes.map(|axis| (127.5 * axis.dot(true_normal) + 128.0) as u8));
            };
            Polygon { rings: vec![corners.to_vec()] }
                .fill(texels, |run| run.for_each(|n| bake(texels.point(n))));
        }
        Ok(image)
    }

    /// The share of the sky's light that the terrain around each texel leaves, as a linear value.
    pub(super) fn occlusion_map(&self) -> Result<GrayImage> {
        let (pyramid, rect, size) =
            (self.painter.palette.pyramid.bare(), self.painter.rect, self.painter.texture_size(1.0));
        let cells_per_texel = (rect.size() - 1).as_dvec2() / size;
        let level = (cells_per_texel.max_element().log2().round() as i32).clamp(0, pyramid.top_level());
        let samples = pyramid.samples_under(level, rect.area()).unwrap_or(rect);
        let mut sines = Field::filled(samples, 0.0);
        for part in samples.cut_from(I64Vec2::ZERO, TILE_CELLS) {
            checkpoint()?;
            let key = pyramid.tile_containing(level, part.first);
            let Some(tile) = pyramid.tile(key)? else { continue };
            let to_sine = |&byte: &u8| MIN_OCCLUSION + (1.0 - MIN_OCCLUSION) * f32::from(byte) / 255.0;
            let values = pyramid.occlusion(key, &tile)?.iter().map(to_sine).collect();
            let own = Field { rect: Rect::square(key.index * TILE_CELLS as i64, OCCLUSION_SIDE), values };
            sines.combine(&own, |_, sine| sine);
        }
        let exaggeration = (self.units.per_m_up / self.units.per_m) as f32;
        Ok(GrayImage::from_fn(size.x as u32, size.y as u32, |x, y| {
            let point = rect.area().0 + (DVec2::new(x.into(), y.into()) + 0.5) * cells_per_texel;
            let sine = interpolate_height(&sines, point / 2f64.powi(level)).clamp(0.0, 0.99);
            let slope = exaggeration * sine / (1.0 - sine * sine).sqrt();
            Luma([(255.0 * (1.0 - slope / slope.hypot(1.0)) + 0.5) as u8])
        }))
    }
}

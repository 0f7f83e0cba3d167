//! The colours of a finished mesh's vertices and triangles.

use glam::Vec2;
use rayon::prelude::*;

use super::Mesh;
use super::paint::BASE_COLOR;
use crate::Result;

impl Mesh {
    pub(super) fn is_low_poly(&self) -> bool {
        self.painter.palette.is_low_poly
    }

    pub(super) fn vertex_colors(&self) -> Result<Vec<[u8; 3]>> {
        let uvs = self.uvs.par_iter().with_min_len(1 << 14).map(|uv| uv.clamp(Vec2::ZERO, Vec2::ONE));
        let mut colors: Vec<_> = uvs.map(self.painter.sampler()?).collect();
        for (triangle, &color) in self.triangles.iter().rev().zip(self.face_colors.iter().rev()) {
            triangle.iter().for_each(|&corner| colors[corner as usize] = color);
        }
        Ok(colors)
    }

    /// Returns the colour of each triangle that follows the ground's.
    pub(super) fn flat_colors(&self) -> impl Iterator<Item = [u8; 3]> {
        let base_triangles = self.triangles.len() - self.ground_triangles - self.face_colors.len();
        std::iter::repeat_n(BASE_COLOR, base_triangles).chain(self.face_colors.iter().copied())
    }

    /// Returns one colour for each triangle. A ground triangle gets the medoid of the colours at seven points
    /// in it, because their mean might be the colour of no land cover class.
    pub(super) fn facet_colors(&self) -> Result<Vec<[u8; 3]>> {
        /// Barycentric coordinates, in twelfths.
        const SAMPLE_POINTS: [[f32; 3]; 7] = [
            [4.0, 4.0, 4.0],
            [8.0, 2.0, 2.0],
            [2.0, 8.0, 2.0],
            [2.0, 2.0, 8.0],
            [5.0, 5.0, 2.0],
            [5.0, 2.0, 5.0],
            [2.0, 5.0, 5.0],
        ];
        if self.ground_triangles == 0 {
            return Ok(self.flat_colors().collect());
        }
        let color_at = self.painter.sampler()?;
        let medoid = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| self.uvs[index as usize]);
            let colors = SAMPLE_POINTS.map(|[x, y, z]| color_at((a * x + b * y + c * z) / 12.0));
            let total_distance = |color: &[u8; 3]| -> u32 {
                colors
                    .iter()
                    .flat_map(|other| other.iter().zip(color))
                    .map(|(a, b)| u32::from(a.abs_diff(*b)))
                    .sum()
            };
            colors.into_iter().min_by_key(total_distance).unwrap_or_default()
        };
        Ok(self.triangles[..self.ground_triangles].iter().map(medoid).chain(self.flat_colors()).collect())
    }
}

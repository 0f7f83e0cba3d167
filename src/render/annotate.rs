//! Annotates a frame: projects its annotations, has the device find which of them the ground hides, and draws
//! the rest.

use glam::{UVec2, Vec2};

use super::plan::Plan;
use crate::annotation::{AnnotatedView, AnnotationLayout, GroundProbe, LabelHistory, Lens, Projector};
use crate::frame::{Costs, FrameDescriptor, Pass, Run, Tracer};
use crate::output::Canvas;
use crate::{Part, Projection, Result, Scene, Terrain};

/// Depth queries are traced in rows of this many.
const QUERY_ROW: usize = 64;
/// Haze has hidden the ground at this share of the view distance.
const LEGIBLE_DISTANCE_SHARE: f64 = 0.85;

/// A frame's annotations, whose depth queries the device is working on.
pub(super) struct PendingAnnotations {
    layout: AnnotationLayout,
    queries: Option<Run>,
}

impl Scene {
    /// Notices about this scene's overlays and annotations on a terrain, one line each, for showing to the
    /// user. It fails if all the features of a drawing are outside the terrain.
    pub fn notices(&self, terrain: &Terrain) -> Result<Vec<String>> {
        let (annotations, projection) = (&self.annotations, self.camera.projection);
        let mut notices =
            Vec::from_iter(self.land_cover.iter().chain(&self.imagery).flat_map(|overlay| overlay.notices()));
        notices.extend(annotations.notices(terrain.as_drawn().pyramid().grid())?);
        let left_out = [
            (
                annotations.has_scale_bar && !projection.is_parallel(),
                "the scale bar, since the scale of a view changes with distance",
            ),
            (
                annotations.has_north_arrow && projection == Projection::Panorama,
                "the north arrow; --compass suits a panorama",
            ),
            (
                annotations.has_compass && projection.is_parallel(),
                "the compass strip; --north-arrow suits a map",
            ),
            (annotations.has_sun_path && projection.is_parallel(), "the sun's path, since a map has no sky"),
            (
                (annotations.has_sun_path || annotations.has_clock) && self.sun.time.is_none(),
                "the hours, since the sun has no time",
            ),
        ];
        let left_out = left_out.into_iter().filter(|(applies, _)| *applies);
        notices.extend(left_out.map(|(_, what)| format!("the picture leaves out {what}")));
        Ok(notices)
    }
}

impl PendingAnnotations {
    /// Starts on the annotations of `frame`, if it has any. They are laid out for a picture of `size`, which
    /// for a preview is larger than the frame.
    pub fn start(
        tracer: &mut Tracer,
        terrain: &Terrain,
        (scene, plan): (&Scene, &Plan),
        frame: &FrameDescriptor,
        size: UVec2,
    ) -> Result<Option<Self>> {
        if scene.annotations.is_empty() {
            return Ok(None);
        }
        let (pyramid, view, frame_px) =
            (terrain.pyramid(), &plan.view, f64::from(frame.uniforms.size.y) / f64::from(size.y));
        let lens = match scene.camera.projection {
            Projection::Perspective => Lens::Pinhole,
            Projection::Panorama => Lens::Panorama,
            _ => Lens::Parallel,
        };
        let (eye, rays) =
            (view.eye.extend(view.eye_height_m), (plan.rays.0, plan.rays.1.map(|step| step * frame_px)));
        let part = (scene.part != Part::default() || scene.is_slab())
            .then(|| terrain.slab(&scene.part))
            .transpose()?;
        let has_haze = lens != Lens::Parallel && !scene.is_slab();
        let view = AnnotatedView {
            projector: Projector::new(
                lens,
                size.as_dvec2(),
                eye,
                view.basis,
                rays,
                pyramid.grid().curvature_per_m(),
            ),
            ground: GroundProbe {
                pyramid,
                part: part.as_deref(),
                exaggeration: scene.exaggeration,
                water_level_m: scene.water_level_m,
                view_distance_m: view.distance_m * if has_haze { LEGIBLE_DISTANCE_SHARE } else { 1.0 },
            },
            sun: scene.sun,
            north: scene.north,
            error_px: scene.detail_px.max(0.5) / frame_px,
            background: scene.is_slab().then(|| scene.background.unwrap_or([u8::MAX; 3])),
        };
        let layout = AnnotationLayout::new(&scene.annotations, &view)?;
        let mut positions = Vec::from_iter(layout.queries().map(|position| (position * frame_px).as_vec2()));
        if positions.is_empty() {
            return Ok(Some(Self { layout, queries: None }));
        }
        positions.resize(positions.len().next_multiple_of(QUERY_ROW), Vec2::ZERO);
        let rows = UVec2::new(QUERY_ROW as u32, (positions.len() / QUERY_ROW) as u32);
        let mut queries =
            FrameDescriptor { depth_queries: positions, ..frame.for_rays(rows, vec![Pass::DepthQuery]) };
        // Only the ground hides things. A trail in a forest would otherwise never show.
        (queries.features.has_objects, queries.features.is_draped) = (false, false);
        let mut run = Run::new(queries);
        while run.record(tracer)? {}
        Ok(Some(Self { layout, queries: Some(run) }))
    }

    /// Waits for the depths, and draws. Loading for them is added to `costs`. Also returns how many labels
    /// had no room.
    pub fn finish(
        self,
        tracer: &mut Tracer,
        history: &mut LabelHistory,
        costs: &mut Costs,
    ) -> Result<(Canvas, usize)> {
        let mut depths_m = vec![0.0; self.layout.queries().len().next_multiple_of(QUERY_ROW)];
        if let Some(mut run) = self.queries {
            run.finish(tracer, &mut |strip| {
                let depths_m = depths_m[strip.rows.start as usize * QUERY_ROW..].iter_mut();
                depths_m.zip(strip.layers().flatten()).for_each(|(depth_m, hit)| *depth_m = hit[0]);
            })?;
            costs.loading += run.costs.loading;
            costs.tiles_uploaded += run.costs.tiles_uploaded;
        }
        Ok(self.layout.draw(&depths_m, history))
    }
}

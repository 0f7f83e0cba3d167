//! Projects a picture's annotations, and draws them once the depths that they need are known.

use glam::DVec2;

use super::clock::LocalTime;
use super::labels::{LabelHistory, Marker};
use super::lines::LineSampler;
use super::margins::draw_margins;
use super::queries::{DepthQueries, Projected};
use super::sun_path::DrawnSunPath;
use super::{Annotations, GroundProbe, Lens, Projector, default_scale};
use crate::monitor::checkpoint;
use crate::output::{Canvas, INK};
use crate::palette::Rgba;
use crate::{North, Result, Sun};

/// The defaults, in pixels at 1080p.
const LINE_WIDTH_PX: f64 = 4.0;
const LABEL_SIZE_PX: f64 = 20.0;
const LINE_COLOR: [u8; 3] = [226, 48, 30];
/// A marker's radius, as a share of its label's size.
const MARKER_RADIUS_EM: f64 = 0.25;

/// What annotations need to know about their picture.
pub(crate) struct AnnotatedView<'a> {
    pub projector: Projector,
    pub ground: GroundProbe<'a>,
    pub sun: Sun,
    pub north: North,
    /// How far the traced surface may be from the true one, in pixels.
    pub error_px: f64,
    /// The colour around the terrain, if there is just one.
    pub background: Option<[u8; 3]>,
}

pub(crate) struct AnnotationLayout {
    annotations: Annotations,
    projector: Projector,
    background: Option<[u8; 3]>,
    time: Option<LocalTime>,
    queries: DepthQueries,
    lines: Vec<ProjectedLine>,
    points: Vec<ProjectedPoint>,
    sun_path: Option<DrawnSunPath>,
}

struct ProjectedLine {
    points: Vec<Option<Projected>>,
    width_px: f64,
    color: Rgba,
}

struct ProjectedPoint {
    /// Its place among the points of all the drawings.
    id: usize,
    /// The indices of its drawing, and of its feature there.
    source: (usize, usize),
    projected: Projected,
}

impl AnnotationLayout {
    pub fn new(annotations: &Annotations, view: &AnnotatedView<'_>) -> Result<Self> {
        let (projector, grid) = (view.projector, view.ground.pyramid.grid());
        let mut layout = Self {
            annotations: annotations.clone(),
            projector,
            background: view.background,
            time: LocalTime::of(&view.sun, annotations.timezone.as_deref(), grid)?,
            queries: DepthQueries::default(),
            lines: Vec::new(),
            points: Vec::new(),
            sun_path: None,
        };
        layout.queries.are_needless = projector.lens == Lens::Parallel && projector.forward.z < -0.9999;
        layout.project_lines(view)?;
        layout.project_points(view)?;
        if let Some(day) =
            layout.time.as_ref().filter(|_| annotations.has_sun_path && projector.lens != Lens::Parallel)
        {
            layout.sun_path =
                Some(DrawnSunPath::new(day, grid, view.north, &projector, &mut layout.queries)?);
        }
        Ok(layout)
    }

    fn project_lines(&mut self, view: &AnnotatedView<'_>) -> Result<()> {
        let default_px = self.annotations.line_width_px.unwrap_or(LINE_WIDTH_PX * self.scale());
        let default_color = opaque(self.annotations.line_color.unwrap_or(LINE_COLOR));
        let mut sampler = LineSampler {
            projector: &view.projector,
            ground: view.ground,
            queries: &mut self.queries,
            lift_px: 0.5 + view.error_px,
            points_so_far: 0,
        };
        for drawing in &self.annotations.drawings {
            for (feature, line) in &drawing.placed_on(view.ground.pyramid.grid())?.lines {
                checkpoint()?;
                let style = drawing.style(*feature);
                let (width_px, mut color) =
                    (style.stroke_width_px.unwrap_or(default_px), style.stroke.unwrap_or(default_color));
                color[3] = (f64::from(color[3]) * style.stroke_opacity.unwrap_or(1.0)).round() as u8;
                let points =
                    if width_px > 0.0 && color[3] > 0 { sampler.sample(line, width_px)? } else { Vec::new() };
                self.lines.extend((!points.is_empty()).then_some(ProjectedLine { points, width_px, color }));
            }
        }
        Ok(())
    }

    fn project_points(
        &mut self,
        AnnotatedView { projector, ground, error_px, .. }: &AnnotatedView<'_>,
    ) -> Result<()> {
        // A summit's point is seldom on its very top, so a point may be a pixel below a crest.
        let (lift_px, mut id) = (error_px + 1.0, 0);
        for (index, drawing) in self.annotations.drawings.iter().enumerate() {
            for &(feature, point) in &drawing.placed_on(ground.pyramid.grid())?.points {
                id += 1;
                if ground.distance_outside_m(projector, point, 0.0) > 0.0 {
                    continue;
                }
                let offset_m = ground.offset_m(projector, point, ground.nearest_height_m(projector))?;
                let projected =
                    offset_m.and_then(|offset_m| self.queries.of_ground(projector, offset_m, lift_px));
                let projected = projected.filter(|projected| projector.shows(projected.pixel));
                self.points.extend(projected.map(|projected| ProjectedPoint {
                    id,
                    source: (index, feature),
                    projected,
                }));
            }
        }
        Ok(())
    }

    fn scale(&self) -> f64 {
        default_scale(self.projector.size.as_uvec2())
    }

    fn label_size_px(&self) -> f64 {
        self.annotations.label_size_px.unwrap_or(LABEL_SIZE_PX * self.scale())
    }

    /// The positions in the picture whose depths `draw` needs, in pixels from its centre.
    pub fn queries(&self) -> impl ExactSizeIterator<Item = DVec2> {
        self.queries.pixels.iter().map(|pixel| pixel - self.projector.size / 2.0)
    }

    /// Draws what is visible. `depths_m` has the depth at each of the `queries`, which is negative where
    /// there is no terrain. Also returns how many labels had no room.
    pub fn draw(&self, depths_m: &[f32], history: &mut LabelHistory) -> (Canvas, usize) {
        let Self { annotations, projector, queries, .. } = self;
        let (mut canvas, size_px) =
            (Canvas::new(projector.size.as_uvec2(), &annotations.fonts), self.label_size_px());
        for ProjectedLine { points, width_px, color } in &self.lines {
            for run in queries.visible_runs(projector, points, depths_m) {
                canvas.line(run, *width_px, *color);
            }
        }
        self.sun_path
            .iter()
            .for_each(|path| path.draw(&mut canvas, projector, queries, depths_m, self.scale()));

        let marker = |&ProjectedPoint { id, source: (drawing, feature), projected }| {
            let style = annotations.drawings[drawing].style(feature);
            Marker {
                id,
                pixel: projected.pixel,
                radius_px: MARKER_RADIUS_EM * size_px * style.marker_size,
                color: style.marker_color.unwrap_or(opaque(annotations.line_color.unwrap_or(INK))),
                name: style.name.as_deref(),
            }
        };
        let visible =
            self.points.iter().filter(|point| queries.is_visible(point.projected, depths_m) != Some(false));
        let left_out = history.draw(&mut canvas, &Vec::from_iter(visible.map(marker)), size_px);
        draw_margins(
            &mut canvas,
            annotations,
            projector,
            (self.time.as_ref(), self.background),
            self.scale(),
        );
        (canvas, left_out)
    }
}

fn opaque([red, green, blue]: [u8; 3]) -> Rgba {
    [red, green, blue, u8::MAX]
}

//! Places labels beside their markers, so that none overlaps another.
//!
//! Placement is greedy: each label takes the first free place around its marker. In a film, the labels of the
//! frame before go first and keep their places, and a new one needs extra room and fades in. So a label never
//! jumps, and does not flicker where two only just fit.

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use crate::geo::{Area, overlaps, widened};
use crate::output::{Align, Canvas, INK};
use crate::palette::Rgba;

/// Where a label may lie from its marker, from the best place down: above, at a corner, beside, or below.
const PLACES: [(f64, f64); 8] =
    [(0.0, -1.0), (1.0, -1.0), (-1.0, -1.0), (1.0, 0.0), (-1.0, 0.0), (1.0, 1.0), (-1.0, 1.0), (0.0, 1.0)];
/// A label's height, and the room that a new one needs around it, in ems.
const HEIGHT_EM: f64 = 1.1;
const CLEARANCE_EM: f64 = 0.25;
/// The most frames over which a label fades in.
const FADE_FRAMES: usize = 6;
const HALO: Rgba = [255, 255, 255, 225];

/// A point that is visible.
pub(super) struct Marker<'a> {
    /// Tells the point from all others, in every frame.
    pub id: usize,
    pub pixel: DVec2,
    pub radius_px: f64,
    pub color: Rgba,
    pub name: Option<&'a str>,
}

/// The labels that the last picture of a sequence showed.
#[derive(Default)]
pub(crate) struct LabelHistory {
    /// For each marker's id, the index of its label's place, and its opacity.
    shown: FxHashMap<usize, (usize, f32)>,
    /// A new label fades in over this many frames before its last, once the sequence has begun.
    fade_frames: usize,
    has_begun: bool,
}

/// Rectangles that are taken, in a hash grid.
struct Occupied {
    cell_px: f64,
    cells: FxHashMap<IVec2, Vec<Area>>,
}

impl LabelHistory {
    /// A sequence of a few frames is looked at frame by frame, so its labels do not fade.
    pub fn for_frames(frames: usize) -> Self {
        Self { fade_frames: (frames / 24).min(FADE_FRAMES), ..Self::default() }
    }

    /// Draws markers and their labels. Returns how many labels had no room.
    pub(super) fn draw(&mut self, canvas: &mut Canvas, markers: &[Marker<'_>], size_px: f64) -> usize {
        let [mut labels, mut dots] =
            [(); 2].map(|()| Occupied { cell_px: 3.0 * size_px, cells: FxHashMap::default() });
        canvas.halo = Some(HALO.into());
        for marker in markers.iter().filter(|marker| marker.color[3] > 0) {
            canvas.halo_px = 0.35 * marker.radius_px;
            canvas.dot(marker.pixel, marker.radius_px, marker.color);
            dots.add(marker.area());
        }

        canvas.halo_px = 0.13 * size_px;
        let (before, picture) = (std::mem::take(&mut self.shown), (DVec2::ZERO, canvas.size.as_dvec2()));
        let mut named = Vec::from_iter(markers.iter().filter_map(|marker| Some((marker, marker.name?))));
        named.sort_by_key(|(marker, _)| !before.contains_key(&marker.id));
        for &(marker, name) in &named {
            let area_at = |place: usize, width_em: f64| {
                marker.label_area(place, size_px * DVec2::new(width_em, HEIGHT_EM))
            };
            let has_room = |place: usize, width_em: f64| {
                let area = area_at(place, width_em);
                let is_in_picture = area.0.cmpge(picture.0).all() && area.1.cmple(picture.1).all();
                is_in_picture && !labels.touches(widened(area, DVec2::splat(CLEARANCE_EM * size_px)))
            };
            // Setting text is slow, so it is skipped where even the narrowest letters would have no room.
            let kept = before.get(&marker.id).copied();
            let least_em = 0.2 * name.chars().filter(|letter| letter.is_alphanumeric()).count() as f64;
            if kept.is_none() && !(0..PLACES.len()).any(|place| has_room(place, least_em)) {
                continue;
            }
            let line = canvas.typesetter.set(name);
            let free = (0..PLACES.len()).filter(|&place| has_room(place, line.width_em));
            let place = match kept {
                Some((place, _)) => {
                    Some(place).filter(|&place| !labels.touches(area_at(place, line.width_em)))
                }
                None => free.min_by_key(|&place| dots.touches(area_at(place, line.width_em))),
            };
            let Some(place) = place else { continue };
            let fade_step = if self.has_begun { 1.0 / (self.fade_frames + 1) as f32 } else { 1.0 };
            let (area, opacity) = (
                area_at(place, line.width_em),
                (kept.map_or(0.0, |(_, opacity)| opacity) + fade_step).min(1.0),
            );
            canvas.opacity = opacity;
            canvas.text_line(line, area.0.midpoint(area.1), size_px, Align::Centre, INK);
            labels.add(area);
            labels.add(marker.area());
            self.shown.insert(marker.id, (place, opacity));
        }
        (canvas.opacity, self.has_begun) = (1.0, true);
        named.len() - self.shown.len()
    }
}

impl Marker<'_> {
    fn area(&self) -> Area {
        widened((self.pixel, self.pixel), DVec2::splat(self.radius_px))
    }

    /// The rectangle of a label of this size, in one of the `PLACES`.
    fn label_area(&self, place: usize, size: DVec2) -> Area {
        let side = DVec2::from(PLACES[place]);
        let gap = (1.35 * self.radius_px + 0.15 * size.y) * side.normalize();
        let centre = self.pixel + gap + side * size / 2.0;
        (centre - size / 2.0, centre + size / 2.0)
    }
}

impl Occupied {
    fn cells_under(&self, (min, max): Area) -> impl Iterator<Item = IVec2> + use<> {
        let [first, last] = [min, max].map(|corner| (corner / self.cell_px).floor().as_ivec2());
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
    }

    fn add(&mut self, area: Area) {
        self.cells_under(area).for_each(|cell| self.cells.entry(cell).or_default().push(area));
    }

    fn touches(&self, area: Area) -> bool {
        self.cells_under(area)
            .filter_map(|cell| self.cells.get(&cell))
            .flatten()
            .any(|&taken| overlaps(taken, area))
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;

    /// Lays out 300 points that drift past each other, as in a flight.
    fn layout(history: &mut LabelHistory, frame: u32) -> Vec<(usize, usize, Area)> {
        let marker = |id: usize| {
            let start = (id as f64 * DVec2::new(0.754_877, 0.569_84)).fract() * DVec2::new(800.0, 400.0);
            let pixel = start + DVec2::X * f64::from(frame) * (id % 7) as f64 * 0.3;
            Marker { id, pixel, radius_px: 4.0, color: [0, 0, 0, 255], name: Some("Little Tahoma") }
        };
        let (markers, mut canvas) =
            (Vec::from_iter((0..300).map(marker)), Canvas::new(UVec2::new(800, 400), &[]));
        let left_out = history.draw(&mut canvas, &markers, 14.0);
        assert!(left_out > 0 && history.shown.len() > 50);
        let size = 14.0 * DVec2::new(canvas.typesetter.set("Little Tahoma").width_em, HEIGHT_EM);
        history
            .shown
            .iter()
            .map(|(&id, &(place, _))| (id, place, markers[id].label_area(place, size)))
            .collect()
    }

    #[test]
    fn labels_never_overlap_and_never_change_their_place_while_they_show() {
        let (mut history, mut last) = (LabelHistory::for_frames(100), Vec::new());
        for frame in 0..40 {
            let shown = layout(&mut history, frame);
            for (index, (id, place, area)) in shown.iter().enumerate() {
                assert!(shown[..index].iter().all(|(.., other)| !overlaps(*area, *other)));
                assert!(last.iter().all(|(last_id, last_place, _)| last_id != id || last_place == place));
            }
            last = shown;
        }
    }

    #[test]
    fn a_new_label_fades_in_and_a_still_camera_changes_nothing() {
        let mut history = LabelHistory::for_frames(100);
        layout(&mut history, 0);
        let first = history.shown.clone();
        layout(&mut history, 0);
        assert!(history.shown == first && first.values().all(|&(_, opacity)| opacity == 1.0));
        layout(&mut history, 30);
        let new = Vec::from_iter(history.shown.iter().filter(|(id, _)| !first.contains_key(id)));
        assert!(!new.is_empty() && new.iter().all(|(_, (_, opacity))| *opacity == 0.2));
    }
}

//! Finds the planes in a surface model by region growing, and joins those that meet into buildings.

use std::collections::VecDeque;

use glam::{DAffine2, DMat3, DVec2, DVec3, I64Vec2};
use rustc_hash::FxHashSet;

use super::ground::BareGround;
use super::{Block, MARGIN, outline};
use crate::scenery::Building;
use crate::scenery::buildings::default_roof_albedo;
use crate::scenery::pitched_roof::{PitchedRoof, Plane};
use crate::source::{Rect, hash};

/// A plane grows from a sample whose 3 x 3 neighbours fit one to within this root mean square.
const MAX_SEED_ERROR_M: f64 = 0.13;
/// A sample joins a plane that it is at most this far above or below.
const MAX_ERROR_M: f64 = 0.25;
/// A smaller or rougher patch may be a chance plane in a crown.
const MIN_PLANE_SAMPLES: usize = 12;
const MIN_SEEDS: usize = 3;
const MAX_SLOPE: f64 = 2.2;
/// Planes belong to one building if the step between them is less than this.
const MAX_STEP_M: f64 = 1.6;
const MIN_BUILDING_M2: f32 = 18.0;
const MIN_WALL_SHARE: f64 = 0.3;
/// A roof that is steeper than this over most of its area is taken to be tiled.
const TILED_SLOPE: f64 = 0.25;
/// A roof's planes are known this many samples beyond it, since straight walls may stand there.
const ROOF_MARGIN: i64 = 3;
const NO_PLANE: u32 = u32::MAX;

/// The sums of a least-squares fit. Points are measured from `origin`, which keeps the sums small.
struct PlaneFit {
    origin: DVec2,
    normal_matrix: DMat3,
    moments: DVec3,
}

impl PlaneFit {
    fn new(origin: I64Vec2) -> Self {
        Self { origin: origin.as_dvec2(), normal_matrix: DMat3::ZERO, moments: DVec3::ZERO }
    }

    fn add(&mut self, sample: I64Vec2, height_m: f32) {
        let terms = (sample.as_dvec2() - self.origin).extend(1.0);
        self.normal_matrix += DMat3::from_cols(terms * terms.x, terms * terms.y, terms);
        self.moments += terms * f64::from(height_m);
    }

    fn plane(&self) -> Plane {
        let local = self.normal_matrix.inverse() * self.moments;
        Plane(local.with_z(local.z - local.truncate().dot(self.origin)))
    }
}

struct Segmentation<'a> {
    block: &'a Block<'a>,
    is_raised: Vec<bool>,
    plane_of: Vec<u32>,
    planes: Vec<Plane>,
}

/// Returns the buildings that belong to a block, and whether each of its samples is on any roof.
pub(super) fn buildings_in(block: &Block<'_>, ground: &BareGround) -> (Vec<Building>, Vec<bool>) {
    let (raised, count) = (block.raised(), block.above_m.len());
    let mut found = Segmentation {
        block,
        is_raised: vec![false; count],
        plane_of: vec![NO_PLANE; count],
        planes: Vec::new(),
    };
    raised.iter().for_each(|&index| found.is_raised[index] = true);
    found.grow_planes(&raised);
    found.absorb_details(&raised);

    let (mut buildings, mut is_roof, mut is_seen) = (Vec::new(), vec![false; count], vec![false; count]);
    for &index in &raised {
        if found.plane_of[index] != NO_PLANE && !is_seen[index] {
            let roof = found.roof_around(index, &mut is_seen);
            let area_m2 = roof.len() as f32 * block.model.cell_m.element_product();
            if area_m2 >= MIN_BUILDING_M2 && found.has_walls(&roof) {
                roof.iter().for_each(|&index| is_roof[index] = true);
                buildings.extend(found.buildings_of(&roof, ground));
            }
        }
    }
    (buildings, is_roof)
}

impl Segmentation<'_> {
    fn error_m(&self, plane: Plane, index: usize) -> f64 {
        plane.height_m(self.block.sample(index).as_dvec2()) - f64::from(self.block.heights.values[index])
    }

    /// The fit to a sample and its eight neighbours.
    fn local_fit(&self, index: usize) -> PlaneFit {
        let mut fit = PlaneFit::new(self.block.sample(index));
        for near in self.block.around(index).into_iter().chain([index]) {
            fit.add(self.block.sample(near), self.block.heights.values[near]);
        }
        fit
    }

    /// Grows a plane from each smooth sample that has none yet, from the smoothest on.
    fn grow_planes(&mut self, raised: &[usize]) {
        let roughness_m = |index: usize| {
            let plane = self.local_fit(index).plane();
            (self.block.around(index).map(|near| self.error_m(plane, near).powi(2)).iter().sum::<f64>() / 8.0)
                .sqrt()
        };
        let mut seeds: Vec<_> = raised.iter().map(|&index| (roughness_m(index), index)).collect();
        seeds.retain(|&(error_m, _)| error_m < MAX_SEED_ERROR_M);
        seeds.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut is_seed = vec![false; self.plane_of.len()];
        seeds.iter().for_each(|&(_, index)| is_seed[index] = true);

        for (_, seed) in seeds {
            if self.plane_of[seed] != NO_PLANE || !is_seed[seed] {
                continue;
            }
            let (plane, members) = self.grow_plane(seed);
            let slope = (plane.0.truncate() / self.block.model.cell_m.as_dvec2()).length();
            let seeds = members.iter().filter(|&&index| is_seed[index]).count();
            if members.len() >= MIN_PLANE_SAMPLES && seeds >= MIN_SEEDS && slope <= MAX_SLOPE {
                self.planes.push(plane);
            } else {
                members
                    .into_iter()
                    .for_each(|index| (self.plane_of[index], is_seed[index]) = (NO_PLANE, false));
            }
        }
    }

    /// Marks the samples that are joined to `seed` on one plane as the next plane's, and returns them.
    fn grow_plane(&mut self, seed: usize) -> (Plane, Vec<usize>) {
        let (label, mut fit) = (self.planes.len() as u32, self.local_fit(seed));
        let (mut plane, mut members, mut done) = (fit.plane(), vec![seed], 0);
        self.plane_of[seed] = label;
        while let Some(&from) = members.get(done) {
            for &index in &self.block.around(from)[..4] {
                let is_free = self.is_raised[index] && self.plane_of[index] == NO_PLANE;
                if is_free && self.error_m(plane, index).abs() < MAX_ERROR_M {
                    self.plane_of[index] = label;
                    fit.add(self.block.sample(index), self.block.heights.values[index]);
                    members.push(index);
                }
            }
            done += 1;
            if done % 4 == 0 {
                plane = fit.plane();
            }
        }
        (fit.plane(), members)
    }

    /// Gives ridges, dormers, chimneys and eaves to the nearest of the planes around them.
    fn absorb_details(&mut self, raised: &[usize]) {
        for min_neighbours in [2, 3, 4, 5, 5] {
            let nearest_plane = |&index: &usize| {
                let labels = self.block.around(index).map(|near| self.plane_of[near]);
                let labels = labels.into_iter().filter(|&label| label != NO_PLANE);
                let errors_m =
                    labels.map(|label| (self.error_m(self.planes[label as usize], index).abs(), label));
                let (count, (error_m, label)) =
                    (errors_m.clone().count(), errors_m.min_by(|a, b| a.0.total_cmp(&b.0))?);
                (count >= min_neighbours && (error_m < MAX_STEP_M || count >= 5)).then_some((index, label))
            };
            let absorbed: Vec<_> = raised
                .iter()
                .filter(|&&index| self.plane_of[index] == NO_PLANE)
                .filter_map(nearest_plane)
                .collect();
            absorbed.into_iter().for_each(|(index, label)| self.plane_of[index] = label);
        }
    }

    /// The samples that are joined to `first` by planes with no step between them.
    fn roof_around(&self, first: usize, is_seen: &mut [bool]) -> Vec<usize> {
        let (mut members, mut done) = (vec![first], 0);
        is_seen[first] = true;
        while let Some(&from) = members.get(done) {
            for &to in &self.block.around(from)[..4] {
                if self.plane_of[to] != NO_PLANE && !is_seen[to] {
                    let between = (self.block.sample(from) + self.block.sample(to)).as_dvec2() / 2.0;
                    let [a_m, b_m] =
                        [from, to].map(|index| self.planes[self.plane_of[index] as usize].height_m(between));
                    if (a_m - b_m).abs() < MAX_STEP_M {
                        is_seen[to] = true;
                        members.push(to);
                    }
                }
            }
            done += 1;
        }
        members
    }

    /// Whether the surface steps up or down around enough of a roof's edge. That tells it from a smooth
    /// hilltop, which goes on as it was sloping.
    fn has_walls(&self, roof: &[usize]) -> bool {
        let members: FxHashSet<_> = roof.iter().copied().collect();
        let pairs = roof
            .iter()
            .flat_map(|&from| self.block.around(from).into_iter().take(4).map(move |to| (from, to)));
        let (mut edges, mut walls) = (0, 0);
        for (from, to) in pairs.filter(|(_, to)| !members.contains(to)) {
            edges += 1;
            walls += usize::from(self.error_m(self.plane(from), to).abs() > MAX_STEP_M);
        }
        walls as f64 >= MIN_WALL_SHARE * f64::from(edges)
    }

    /// A roof belongs to the block that has its middle. One that is too long for a margin is cut between the
    /// blocks, and may then fall into several buildings.
    fn buildings_of(&self, roof: &[usize], ground: &BareGround) -> Vec<Building> {
        let Block { own, model, .. } = *self.block;
        let samples: Vec<_> = roof.iter().map(|&index| self.block.sample(index)).collect();
        let [first, last] =
            [I64Vec2::min, I64Vec2::max].map(|pick| samples.iter().copied().fold(samples[0], pick));
        let is_own = |sample: I64Vec2| {
            let deciding =
                if (last - first).max_element() < MARGIN - 2 { (first + last) / 2 } else { sample };
            own.contains(deciding)
        };
        let own_samples: Vec<_> = samples.iter().copied().filter(|&sample| is_own(sample)).collect();
        let heights_m = || {
            samples
                .iter()
                .zip(roof)
                .map(|(sample, &index)| self.plane(index).height_m(sample.as_dvec2()) as f32)
        };
        let slope = |&index: &usize| (self.plane(index).0.truncate() / model.cell_m.as_dvec2()).length();
        let is_tiled = 2 * roof.iter().filter(|index| slope(index) > TILED_SLOPE).count() > roof.len();
        let random = hash(0, first + last);

        let footprints = outline::straight_outlines(&own_samples, model.cell_m.as_dvec2());
        let building = |footprint: crate::shapes::Polygon| {
            let corners =
                footprint.rings.iter().flatten().copied().chain(own_samples.iter().map(|at| at.as_dvec2()));
            let lowest_m = corners.map(|corner| ground.height_m(corner)).fold(f32::MAX, f32::min);
            let (samples, plane_of, planes) =
                self.planes_over(roof, Rect { first, end: last + 1 }.grown(ROOF_MARGIN));
            Building {
                footprint: footprint
                    .transformed(DAffine2::from_scale(DVec2::splat(model.scale())))
                    .oriented(),
                lowest_m,
                roof_m: heights_m().fold(lowest_m, f32::max) + 0.5,
                pitched_roof: Some(Box::new(PitchedRoof {
                    samples,
                    plane_of,
                    planes,
                    scale: model.scale(),
                    lowest_m: heights_m().fold(f32::MAX, f32::min) - 0.5,
                    mean_m: heights_m().sum::<f32>() / roof.len() as f32,
                })),
                roof_albedo: default_roof_albedo(is_tiled, random),
                tone: f32::from((random >> 16) as u8) / 255.0,
            }
        };
        footprints.into_iter().map(building).collect()
    }

    fn plane(&self, index: usize) -> Plane {
        self.planes[self.plane_of[index] as usize]
    }

    /// Numbers a roof's own planes, and gives each of `samples` that of the nearest sample of the roof.
    fn planes_over(&self, roof: &[usize], samples: Rect) -> (Rect, Vec<u32>, Vec<Plane>) {
        let mut labels: Vec<_> = roof.iter().map(|&index| self.plane_of[index]).collect();
        labels.sort_unstable();
        labels.dedup();
        let (mut plane_of, mut pending) = (vec![NO_PLANE; samples.len()], VecDeque::new());
        for &index in roof {
            let own = labels.partition_point(|&label| label < self.plane_of[index]);
            plane_of[samples.index(self.block.sample(index))] = own as u32;
            pending.push_back(self.block.sample(index));
        }
        while let Some(from) = pending.pop_front() {
            for to in [I64Vec2::X, I64Vec2::Y, I64Vec2::NEG_X, I64Vec2::NEG_Y].map(|step| from + step) {
                if samples.contains(to) && plane_of[samples.index(to)] == NO_PLANE {
                    plane_of[samples.index(to)] = plane_of[samples.index(from)];
                    pending.push_back(to);
                }
            }
        }
        (samples, plane_of, labels.into_iter().map(|label| self.planes[label as usize]).collect())
    }
}

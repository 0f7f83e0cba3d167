//! Computes the energy on one chunk of a map, from swept horizons or from rays.

use std::ops::Range;

use glam::I64Vec2;
use rayon::prelude::*;

use super::step_sky::ReceivedEnergy;
use super::sums::{EnergySums, ReceiverMap};
use super::timeline::SkyTimeline;
use crate::geo::{local_axes, refracted, system_time};
use crate::source::{Field, Rect};
use crate::sunlight::chunk::Chunk;
use crate::sunlight::ground::Ground;
use crate::sunlight::hours::{HorizonMap, MAX_SQUARE_SIDE, groups_of, lane_indices, sun_squares};
use crate::sunlight::rays::MapTracer;
use crate::sunlight::schedule::Step;
use crate::sunlight::sky_view::{DEFAULT_AZIMUTHS, sky_view_of_chunk};
use crate::{Irradiation, North, Orientation, Result, Site, Sun};

/// The memory of one sample's receiver, sums and results.
pub(in crate::sunlight) const ENERGY_BYTES: usize = 128;
/// The share of a chunk's time that its sky view takes. It weights the progress reports.
const SKY_VIEW_SHARE: f64 = 0.2;

/// The bands of each period.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::sunlight) enum EnergyBands {
    Global,
    Components,
    BeamFactor,
}

pub(in crate::sunlight) struct EnergyWork {
    timeline: SkyTimeline,
    orientation: Orientation,
    albedo: f64,
    bands: EnergyBands,
    pub is_traced: bool,
    /// The site without its trees, for the light that passes through them.
    pub treeless: Option<(Site, Ground)>,
}

impl EnergyBands {
    fn count(self) -> usize {
        if self == Self::Components { 4 } else { 1 }
    }

    fn fields(self, rect: Rect, totals: &[(ReceivedEnergy, f32)]) -> impl Iterator<Item = Field> {
        let value = move |band: usize, &(energy, level_beam): &(ReceivedEnergy, f32)| match self {
            Self::BeamFactor if level_beam > 0.0 => energy.beam / level_beam,
            Self::BeamFactor => 0.0,
            _ => [energy.global(), energy.beam, energy.diffuse, energy.reflected][band],
        };
        (0..self.count())
            .map(move |band| Field { rect, values: totals.iter().map(|total| value(band, total)).collect() })
    }
}

impl EnergyWork {
    pub fn new(
        site: &Site,
        settings: &Irradiation,
        timeline: SkyTimeline,
        bands: EnergyBands,
        is_traced: bool,
    ) -> Result<Self> {
        let treeless = timeline.has_translucent_crowns().then(|| Ground::treeless(site)).transpose()?;
        Ok(Self {
            timeline,
            orientation: settings.orientation,
            albedo: settings.albedo,
            bands,
            is_traced,
            treeless,
        })
    }

    fn receivers(
        &self,
        chunk: &mut Chunk<'_>,
        site: &Site,
        ground: &Ground,
        tracer: Option<&mut MapTracer<'_>>,
    ) -> Result<ReceiverMap> {
        let (samples, side) = (chunk.samples, MAX_SQUARE_SIDE as i64);
        let squares =
            Rect { first: samples.first & !(side - 1), end: (samples.end + side - 1) & !(side - 1) };
        let mut heights_m = ground.pyramid().bare().read(0, squares)?;
        heights_m.values.iter_mut().for_each(|height_m| *height_m += site.above_m as f32);
        let normals = self.orientation.normals(ground, samples, North::True)?;
        let sky_view = if self.bands == EnergyBands::BeamFactor {
            Field::filled(samples, 0.0)
        } else {
            let tracer = tracer.filter(|_| ground.objects.is_some());
            chunk.stage(SKY_VIEW_SHARE, |chunk| {
                sky_view_of_chunk(
                    chunk,
                    (ground, site.above_m, North::True),
                    tracer,
                    DEFAULT_AZIMUTHS,
                    Some(&normals),
                )
            })?
        };
        let albedo_at = |(sample, &is_wanted): (I64Vec2, _)| {
            if is_wanted { site.albedo_at((sample - ground.offset).as_dvec2(), self.albedo) } else { Ok(0.0) }
        };
        let albedos = samples.points().zip(&chunk.mask).map(albedo_at).collect::<Result<_>>()?;
        Ok(ReceiverMap { heights_m, sky_view, normals, albedos })
    }

    pub fn sweep(
        &self,
        mut chunk: Chunk<'_>,
        site: &Site,
        ground: &Ground,
        mut tracer: Option<&mut MapTracer<'_>>,
    ) -> Result<()> {
        let SkyTimeline { sun_paths, lights, place_deg, .. } = &self.timeline;
        let receivers = self.receivers(&mut chunk, site, ground, tracer.as_deref_mut())?;
        let bands_of = |horizons: &HorizonMap<'_>, [square, whole]: [Rect; 2], periods: Range<usize>| {
            let (suns, groups) = (horizons.suns_over(whole), horizons.of_square(square));
            let (mut sums, mut bands) = (EnergySums::new(square, whole, &receivers), Vec::new());
            for period in periods {
                for (to_sun, step) in sun_paths[period].earth_fixed().zip(&lights[period]) {
                    let Some((to_sun, disc)) = suns.risen(to_sun) else {
                        sums.add_night(&step.sky);
                        continue;
                    };
                    let Some(light) = sums.add_step(&step.sky, 1.0, to_sun) else { continue };
                    groups.visit_lit(disc, |group, shade| match shade {
                        None => sums.add_direct(group, &light, |_| 1.0),
                        Some(shade) => sums.add_direct(group, &light, |n| shade.rounded_visibility(n)),
                    });
                }
                let mut totals = vec![Default::default(); square.len()];
                sums.move_into(&mut totals, &receivers);
                bands.extend(self.bands.fields(square, &totals));
            }
            bands
        };
        chunk.sweep_periods((site, ground), tracer, (sun_paths, *place_deg), self.bands.count(), &bands_of)
    }

    /// `tracers` has that of the site, and then that of any `treeless` one.
    pub fn trace(
        &self,
        mut chunk: Chunk<'_>,
        site: &Site,
        ground: &Ground,
        tracers: &mut [MapTracer<'_>],
    ) -> Result<()> {
        let SkyTimeline { periods, sun_paths, lights, place_deg, .. } = &self.timeline;
        let (grid, samples) = (ground.grid(), chunk.samples);
        let squares = sun_squares(samples, grid.central_cell_m().max_element());
        let squares = Vec::from_iter(squares.filter(|[square, _]| chunk.has_unmasked_in(*square)));
        let axes_at = |whole: Rect| {
            local_axes(grid.lon_lat_deg(whole.centre().min(grid.area().1)).unwrap_or(*place_deg))
        };
        let (axes, mut scenes) =
            (Vec::from_iter(squares.iter().map(|&[_, whole]| axes_at(whole))), Vec::new());
        let grounds = [ground].into_iter().chain(self.treeless.iter().map(|(_, ground)| ground));
        for (ground, tracer) in grounds.zip(tracers) {
            let receivers = self.receivers(&mut chunk, site, ground, Some(tracer))?;
            let sums = Vec::from_iter(
                squares.iter().map(|&[square, whole]| EnergySums::new(square, whole, &receivers)),
            );
            scenes.push((tracer, receivers, sums));
        }
        let parts = (periods.len() * scenes.len()) as f64;
        for (index, period) in periods.iter().enumerate() {
            let mut totals =
                Vec::from_iter(squares.iter().map(|[square, _]| vec![Default::default(); square.len()]));
            let first_part = index * scenes.len();
            for (scene, (tracer, receivers, sums)) in scenes.iter_mut().enumerate() {
                let steps = period.steps.iter().zip(sun_paths[index].earth_fixed()).zip(&lights[index]);
                let steps = Vec::from_iter(steps.filter(|(_, light)| light.share(scene > 0) > 0.0));
                let sun_in = |step: &Step| Ok(Sun { time: Some(system_time(step.middle())?), ..site.sun });
                let suns = steps.iter().map(|((step, _), _)| sun_in(step)).collect::<Result<Vec<_>>>()?;
                let mask = chunk.mask.clone();
                tracer.visibility(samples, &mask, &suns, &mut |n, visibility| {
                    let (((_, to_sun), step), is_dark) =
                        (steps[n], !visibility.values.iter().any(|&seen| seen > 0.0));
                    sums.par_iter_mut().zip(&axes).for_each(|(sums, axes)| {
                        let to_sun = refracted(*axes * to_sun);
                        let light = sums.add_step(&step.sky, step.share(scene > 0), to_sun);
                        let Some(light) = light.filter(|_| !is_dark) else { return };
                        for (group, own) in groups_of(sums.square).enumerate() {
                            let seen = lane_indices(own, samples).map(|at| visibility.values[at]);
                            sums.add_direct(group, &light, |n| seen[n]);
                        }
                    });
                    chunk.report(((first_part + scene) as f64 + (n + 1) as f64 / steps.len() as f64) / parts)
                })?;
                sums.iter_mut().zip(&mut totals).for_each(|(sums, totals)| sums.move_into(totals, receivers));
            }
            let mut bands = vec![Field::filled(samples, 0.0); self.bands.count()];
            for ([square, _], totals) in squares.iter().zip(&totals) {
                for (band, part) in bands.iter_mut().zip(self.bands.fields(*square, totals)) {
                    band.combine(&part, |_, value| value);
                }
            }
            chunk.deliver((index * bands.len()..).zip(bands))?;
        }
        Ok(())
    }
}

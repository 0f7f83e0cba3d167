//! Colours the ground by sun hours, energy or a viewshed, which a background job computes.

use std::path::PathBuf;

use glam::{DVec2, Vec3Swizzles};
use jiff::ToSpan;

use super::background::BackgroundJob;
use super::clock::Clock;
use super::loading::LoadedTerrain;
use super::rounding::round_to;
use crate::sunlight::ColorScale;
use crate::{
    Error, Hours, Irradiation, Light, Measure, Overlay, Part, Position, Result, Scene, Site, Span, Sun,
    Viewshed, Weather, WeatherImport,
};

/// On a larger terrain, only a square of this many samples in the middle of the view is mapped.
const MAX_SIDE: f64 = 1536.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum MapKind {
    #[default]
    SunHours,
    Energy,
    Viewshed,
}

/// The day, month or year that holds the clock's date.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum MapSpan {
    #[default]
    Day,
    Month,
    Year,
}

#[derive(Default)]
pub(super) struct DataMap {
    pub kind: MapKind,
    pub span: MapSpan,
    /// With none, the sky is clear.
    pub weather: Option<PathBuf>,
    pub job: Option<BackgroundJob<(ShownMap, Vec<String>)>>,
    pub shown: Option<ShownMap>,
}

pub(super) struct ShownMap {
    imagery: Overlay,
    pub scale: ColorScale,
}

impl MapSpan {
    fn around(self, clock: Clock) -> Span {
        let (first, length) = match self {
            Self::Day => (clock.date, 1.day()),
            Self::Month => (clock.date.first_of_month(), 1.month()),
            Self::Year => (clock.date.first_of_year(), 1.year()),
        };
        let [from, to] =
            [first, first.saturating_add(length)].map(|date| Clock { date, seconds: 0.0, ..clock }.time());
        Span { timezone: clock.zone(), ..Span::new(from, to) }
    }
}

/// The point of the drawn terrain that is in the middle of the view, if any is.
fn ground_ahead(LoadedTerrain { terrain, camera, .. }: &LoadedTerrain, exaggeration: f64) -> Option<DVec2> {
    let (grid, forward) = (terrain.pyramid().grid(), camera.axes().forward);
    let (from, direction) = (grid.xy(camera.eye.xy()), forward.with_z(forward.z / exaggeration));
    let hit = terrain.surface().cast(Position::Xy(from.x, from.y), camera.eye.z, direction.into()).ok()??;
    grid.point(hit.position).ok()
}

impl DataMap {
    /// Starts computing the map. A viewshed is that of the walker, or else of someone who stands in the
    /// middle of the view.
    pub fn start(&mut self, loaded: &LoadedTerrain, clock: Option<Clock>, scene: &Scene) {
        let (site, camera) = (Site { sun: scene.sun, ..Site::new(&loaded.built) }, &loaded.camera);
        let (grid, drawn) = (site.terrain.pyramid().grid(), loaded.terrain.pyramid().grid());
        let centre = if camera.is_walking {
            camera.eye.xy()
        } else {
            ground_ahead(loaded, scene.exaggeration).unwrap_or(camera.centre().xy())
        };
        let centre =
            grid.point_over(drawn, centre).unwrap_or(grid.centre()).clamp(grid.area().0, grid.area().1);
        let size = (grid.area().1 - grid.area().0 + 1.0).min(DVec2::splat(MAX_SIDE));
        let first = (centre - size / 2.0).min(grid.area().1 + 1.0 - size).max(grid.area().0).as_i64vec2();
        let part = Part { window: Some([first.x, first.y, size.x as i64, size.y as i64]), ..Part::default() };
        let precision = grid.transform().matrix2.x_axis.length() / 100.0;
        let (eye, kind, weather) = (
            grid.xy(centre).map(|coordinate| round_to(coordinate, precision)),
            self.kind,
            self.weather.clone(),
        );
        let no_place = || {
            Error::Invalid("this terrain's place on the earth is not known: start with --location".to_owned())
        };
        let span = clock.map(|clock| self.span.around(clock)).ok_or_else(no_place);
        self.job = Some(BackgroundJob::spawn("Mapping".to_owned(), move || -> Result<_> {
            let measure = match kind {
                MapKind::SunHours => Measure::SunHours(Hours::new(span?)),
                MapKind::Energy => {
                    let weather =
                        weather.map(|path| Weather::open(path, &WeatherImport::default())).transpose()?;
                    Measure::Irradiation(Irradiation { weather, ..Irradiation::new(span?) })
                }
                MapKind::Viewshed => Measure::Viewshed(Viewshed::new([Position::Xy(eye.x, eye.y)])),
            };
            let map = site.map(&measure, &part)?;
            let (imagery, scale) = map.to_imagery()?;
            Ok((ShownMap { imagery, scale }, map.notices().collect()))
        }));
    }

    pub fn clear(&mut self) {
        (self.job, self.shown) = (None, None);
    }

    /// Returns `scene` with any map on it. The light is then white and from high up, so that shadows and the
    /// sky's tint do not pass for data.
    pub fn applied_to(&self, scene: &Scene) -> Scene {
        let Some(ShownMap { imagery, .. }) = &self.shown else { return scene.clone() };
        Scene {
            imagery: [scene.imagery.clone(), Some(imagery.clone())]
                .into_iter()
                .flatten()
                .reduce(|under, upper| upper.over(under)),
            texture: 0.0,
            light: Light::Studio,
            sun: Sun::new(315.0, 75.0),
            ..scene.clone()
        }
    }
}

//! What a user asks of sunlight.

use std::time::{Duration, SystemTime};

use crate::error::check_range;
use crate::{Gpu, North, Result, Sun, Terrain};

/// A terrain whose sunlight is to be measured.
///
/// ```
/// use ridgelight::{Measure, Part, Site, Sun, Terrain};
///
/// let mut site = Site::new(&Terrain::sample()?);
/// site.sun = Sun::new(255.0, 6.0);
/// let bands = site.map(&Measure::Shadow, &Part::default())?.values(|_| {})?;
/// assert!(bands[0].contains(&0.0) && bands[0].contains(&1.0));
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// Its budget of memory bounds the work.
    pub terrain: Terrain,
    /// A wider terrain in any CRS, which casts where `terrain` has no data, from up to 300 km away.
    pub surround: Option<Terrain>,
    /// Added to the surround's heights, as when it has another vertical datum. A notice tells what would fit.
    pub surround_offset_m: f64,
    /// The sun of [`Measure::Shadow`]. Its diameter and location serve for spans of time too.
    pub sun: Sun,
    /// What the sun's and a horizon's azimuths count from.
    pub north: North,
    /// Vertical slices of the sun's disc to trace, from 1 to 64.
    pub shadow_rays: u32,
    /// How far over the ground the light is received.
    pub above_m: f64,
    /// Ground nearer than this is no part of a point's horizon. Maps refuse it.
    pub min_distance_m: f64,
    /// With none, the fastest is opened if rays are to be traced.
    pub gpu: Option<Gpu>,
}

/// What a map holds at each sample.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// The visible share of the disc of the site's sun, from 0 to 1.
    Shadow,
    /// The same for the real sun, with a band for the start of each step.
    Shadows(Span),
    /// That share summed over time, in hours.
    SunHours(Hours),
    /// The mean of cos²(horizon) over this many azimuths, a horizon below level counting as level. Sky that is
    /// seen under a crown counts too.
    SkyView(u32),
}

/// A stretch of time, without its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Span {
    /// Its first moment.
    pub from: SystemTime,
    /// The first moment after it.
    pub to: SystemTime,
    /// For maps, from a second up. Sun hours divide a step of over 3 hours, with a notice.
    pub step: Duration,
    /// What days and clock times are reckoned in: a name such as `Europe/Zurich`, or an offset such as `+01:00` or `UTC+1`.
    pub timezone: String,
}

/// How sun hours are summed. Each step counts with the sun at its middle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hours {
    /// The time to sum over.
    pub span: Span,
    /// Each such period has a band, and its steps start anew.
    pub per: Per,
    /// Whether each period also has a band for its earliest and its latest light by the clock, in hours
    /// from midnight and to the nearest step. They are -1 where the sun never comes.
    pub first_and_last: bool,
    /// How horizons are found.
    pub method: Method,
}

/// What a span is cut into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Per {
    /// Nothing: it stays whole.
    #[default]
    Span,
    /// Calendar days.
    Day,
    /// Calendar months.
    Month,
}

/// How sun hours find what hides the sun.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Rays for up to 24 steps or for more than one slice of the sun, and otherwise horizons.
    #[default]
    Auto,
    /// A ray for each sample at each step.
    Rays,
    /// Each sample's horizon every 2°, found once. It needs no graphics adapter, unless there are objects. Light passes
    /// under trees, so among them it is a ray for each sun instead, which those within 2° across and 1° up may share.
    Horizons,
}

impl Site {
    /// On the ground, under the real sun's disc.
    pub fn new(terrain: &Terrain) -> Self {
        Self {
            terrain: terrain.clone(),
            surround: None,
            surround_offset_m: 0.0,
            sun: Sun::new(250.0, 12.0),
            north: North::True,
            shadow_rays: 1,
            above_m: 0.0,
            min_distance_m: 0.0,
            gpu: None,
        }
    }

    /// Checks all that does not depend on the terrain. Measuring does this too.
    pub fn validate(&self) -> Result<()> {
        self.sun.validate()?;
        check_range("the number of shadow rays", self.shadow_rays, 1..=64)?;
        check_range("the surround's offset", self.surround_offset_m, -1e5..=1e5)?;
        check_range("the height above the ground", self.above_m, 0.0..=1e5)?;
        check_range("the least distance", self.min_distance_m, 0.0..=1e7)
    }

    pub(super) fn sun_radius_rad(&self) -> f64 {
        (self.sun.diameter_deg / 2.0).to_radians()
    }
}

impl Span {
    /// In steps of ten minutes, and in UTC.
    pub fn new(from: SystemTime, to: SystemTime) -> Self {
        Self { from, to, step: Duration::from_secs(600), timezone: "UTC".to_owned() }
    }
}

impl Hours {
    /// One band for all of `span`.
    pub fn new(span: Span) -> Self {
        Self { span, per: Per::Span, first_and_last: false, method: Method::Auto }
    }
}

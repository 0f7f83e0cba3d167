//! The public settings of a sunlight analysis: the site, the quantity to measure and the span of time.

use std::time::{Duration, SystemTime};

use crate::error::check_range;
use crate::frame::SpareTracer;
use crate::{Gpu, Irradiation, North, Result, Sun, Terrain, Viewshed};

/// A terrain and the settings for measuring sunlight on it.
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
#[doc(alias = "solar analysis")]
pub struct Site {
    /// The terrain to measure. Its memory budget limits the work.
    pub terrain: Terrain,
    /// A wider terrain in any CRS. It casts shadows where `terrain` has no data, from up to 300 km away.
    pub surround: Option<Terrain>,
    /// An offset added to the surround's heights, for example to match vertical datums. If the two terrains
    /// meet in a step, a notice suggests a value.
    pub surround_offset_m: f64,
    /// The sun for [`Measure::Shadow`]. Its diameter and location also apply to spans of time.
    pub sun: Sun,
    /// The north from which the azimuths of the sun and of horizons are measured.
    pub north: North,
    /// The number of vertical slices of the sun's disc to trace, from 1 to 64.
    pub shadow_rays: u32,
    /// The height of the receivers above the ground.
    pub above_m: f64,
    /// A point's horizon ignores ground nearer than this. Maps require it to be 0.
    pub min_distance_m: f64,
    /// A raster of the surroundings' albedo for [`Irradiation`], in any CRS. It is opened as a terrain whose
    /// heights are from 0 to 1.
    pub albedo: Option<Terrain>,
    /// The GPU that traces rays. If `None`, that of [`Gpu::new`] is used when rays are needed.
    pub gpu: Option<Gpu>,
    /// Where a host program keeps its tracer between calls.
    pub(crate) spare_tracer: Option<SpareTracer>,
}

/// The quantity that a map holds at each sample.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// Sun visibility: the share of the disc of [`Site::sun`] that is visible, from 0 to 1.
    Shadow,
    /// The visibility of the real sun, with one band for the start of each step.
    Shadows(Span),
    /// Sunshine duration: the sun's visibility summed over time, in hours.
    #[doc(alias = "sunshine duration")]
    #[doc(alias = "insolation time")]
    SunHours(Hours),
    /// The sky view factor of a level receiver: the mean of cos²(horizon) over this many azimuths. A horizon
    /// below level counts as level. Sky that is visible under a tree's crown counts too.
    #[doc(alias = "sky view factor")]
    #[doc(alias = "SVF")]
    SkyView(u32),
    /// The sky view factor of a receiver on the slope: the cosine-weighted share of its hemisphere in which
    /// it sees sky above both the horizon and level. The number is that of the azimuths.
    SkyViewOnSlope(u32),
    /// Solar energy on each square metre of a receiver, in kWh/m².
    Irradiation(Irradiation),
    /// The beam on the receiver in each period, divided by that on open, level ground at the same height. It
    /// is 0 where that ground gets none. Snow and climate models multiply their direct irradiance by it.
    #[doc(alias = "shortwave correction factor")]
    BeamFactor(Irradiation),
    /// The number of eyes that see each sample.
    Viewshed(Viewshed),
}

/// A time interval that includes its start and excludes its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "interval")]
#[doc(alias = "time range")]
pub struct Span {
    /// The start, which is included.
    pub from: SystemTime,
    /// The end, which is excluded.
    pub to: SystemTime,
    /// The time step for maps, at least one second. Sums use a shorter step in place of one over 3
    /// hours, with a notice.
    pub step: Duration,
    /// The time zone of days and clock times: a name such as `Europe/Zurich`, or an offset such as `+01:00`
    /// or `UTC+1`.
    pub timezone: String,
}

/// The settings of a map of sun hours. Each step uses the sun's position at the middle of the step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hours {
    /// The time to sum over.
    pub span: Span,
    /// How the span is divided into periods. Each period gets a band, and steps restart at its beginning.
    pub per: Per,
    /// Whether each period gets two more bands, for the clock times of its earliest and latest sunlight. They
    /// are in hours from midnight, to the nearest step, and are -1 where the sun never shines.
    pub first_and_last: bool,
    /// How shadows are found.
    pub method: Method,
}

/// The periods into which a span is divided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "period")]
pub enum Per {
    /// The whole span is one period.
    #[default]
    Span,
    /// Calendar days.
    Day,
    /// Calendar months.
    Month,
    /// The hours of the clock.
    Hour,
}

/// The algorithm that finds shadows for a map of sun hours or of energy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Uses rays for up to 24 steps or for more than one slice of the sun, and otherwise horizons.
    #[default]
    Auto,
    /// Traces a ray from each sample at each step.
    Rays,
    /// Finds each sample's horizon once, every 2° of azimuth. This needs no graphics adapter unless there are
    /// objects.
    ///
    /// Light passes under crowns, so among trees a ray is traced to each sun position instead. Positions
    /// within 2° of azimuth and 1° of elevation may share a ray.
    #[doc(alias = "horizon mapping")]
    Horizons,
}

impl Site {
    /// Creates a site with receivers on the ground and a sun of the real sun's diameter.
    pub fn new(terrain: &Terrain) -> Self {
        Self {
            terrain: terrain.clone(),
            surround: terrain.surround.as_ref().map(|surround| surround.terrain.clone()),
            surround_offset_m: terrain.surround.as_ref().map_or(0.0, |surround| surround.offset_m),
            sun: Sun::new(250.0, 12.0),
            north: North::True,
            shadow_rays: 1,
            above_m: 0.0,
            min_distance_m: 0.0,
            albedo: None,
            gpu: None,
            spare_tracer: None,
        }
    }

    /// Checks the settings that do not depend on the terrain. Every measurement also runs this check.
    pub fn validate(&self) -> Result<()> {
        crate::error::check_range(
            "the sun's diameter",
            self.sun.diameter_deg,
            0.0..=crate::geo::MAX_DISC_DIAMETER_DEG,
        )?;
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
    /// Creates a span with steps of ten minutes, in UTC.
    pub fn new(from: SystemTime, to: SystemTime) -> Self {
        Self { from, to, step: Duration::from_secs(600), timezone: "UTC".to_owned() }
    }
}

impl Hours {
    /// Creates the settings for one band that covers all of `span`.
    pub fn new(span: Span) -> Self {
        Self { span, per: Per::Span, first_and_last: false, method: Method::Auto }
    }
}

//! The public settings of a measurement of solar energy.

use crate::error::check_range;
use crate::{Method, Orientation, Per, Result, Span, Weather};

/// The sky, the receiver and the time for measuring solar energy.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
///
/// use ridgelight::{Irradiation, Measure, Part, Site, Span, Terrain};
///
/// let midsummer = UNIX_EPOCH + Duration::from_secs(1_782_028_800);
/// let day = Irradiation::new(Span::new(midsummer, midsummer + Duration::from_secs(86_400)));
/// let mut part = Part::default();
/// part.window = Some([300, 300, 32, 32]);
/// let map = Site::new(&Terrain::sample()?).map(&Measure::Irradiation(day), &part)?;
/// assert!(map.values(|_| {})?[0].iter().all(|kwh_m2| (2.0..11.0).contains(kwh_m2)));
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "insolation", alias = "solar radiation", alias = "r.sun")]
pub struct Irradiation {
    /// The time to sum over. Its steps restart with each interval of the weather.
    pub span: Span,
    /// How the span is divided into periods.
    pub per: Per,
    /// Measured irradiance. With none, the sky is clear, as the European Solar Radiation Atlas models it.
    pub weather: Option<Weather>,
    /// The Linke turbidity of a clear sky in each month, from January on. Each is from 1 to 10.
    pub linke: [f64; 12],
    /// How diffuse light is spread over the sky.
    pub diffuse: Diffuse,
    /// The share of light that the surroundings reflect, wherever [`Site::albedo`](crate::Site::albedo) does
    /// not give it.
    pub albedo: f64,
    /// How the receivers lie.
    pub orientation: Orientation,
    /// The share of light that passes through trees in each month, from January on. It is the same for one
    /// crown as for several in a row.
    pub crown_transmittance: [f64; 12],
    /// Whether each period of a map has four bands: global, beam, diffuse and reflected.
    pub components: bool,
    /// How a map's shadows are found.
    pub method: Method,
}

/// A model of how diffuse light is spread over the sky.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diffuse {
    /// Brighter around the sun and along the horizon, after Perez and others (1990).
    #[default]
    Perez,
    /// Even over the whole sky.
    Isotropic,
}

impl Irradiation {
    /// Creates the settings for one band of global irradiation on the ground's slope, under a clear sky of
    /// turbidity 3, with an albedo of 0.2 and opaque trees.
    pub fn new(span: Span) -> Self {
        Self {
            span,
            per: Per::Span,
            weather: None,
            linke: [3.0; 12],
            diffuse: Diffuse::Perez,
            albedo: 0.2,
            orientation: Orientation::Slope,
            crown_transmittance: [0.0; 12],
            components: false,
            method: Method::Auto,
        }
    }

    /// Checks the settings that do not depend on the terrain. Every measurement also runs this check.
    pub fn validate(&self) -> Result<()> {
        self.linke.iter().try_for_each(|&linke| check_range("the Linke turbidity", linke, 1.0..=10.0))?;
        (self.crown_transmittance.iter())
            .try_for_each(|&share| check_range("the crowns' transmittance", share, 0.0..=1.0))?;
        check_range("the albedo", self.albedo, 0.0..=1.0)?;
        self.orientation.validate()?;
        self.span.validate()
    }

    /// The settings by name, for a file's metadata.
    pub(in crate::sunlight) fn parameters(&self) -> Vec<(&'static str, String)> {
        let by_month = |values: [f64; 12]| {
            let count = if values == [values[0]; 12] { 1 } else { 12 };
            Vec::from_iter(values[..count].iter().map(f64::to_string)).join(",")
        };
        let sky = match &self.weather {
            Some(weather) => {
                ("weather", weather.path().file_name().unwrap_or_default().display().to_string())
            }
            None => ("linke", by_month(self.linke)),
        };
        vec![
            sky,
            ("diffuse", format!("{:?}", self.diffuse).to_lowercase()),
            ("albedo", self.albedo.to_string()),
            ("orientation", self.orientation.describe()),
            ("crown_transmittance", by_month(self.crown_transmittance)),
        ]
    }
}

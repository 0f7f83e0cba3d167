//! Positions and heights as users give them, before they are resolved against a terrain.

use std::fmt;
use std::str::FromStr;

use crate::text::number_pair;
use crate::url::without_keys;
use crate::{Error, Result};

/// A horizontal position. It parses from `X,Y`, or from a latitude and longitude in either order as web maps
/// give them: `45.976N,7.658E` or `45°58'34"N 7°39'29"E`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Coordinate")]
pub enum Position {
    /// X and Y in the terrain's CRS. If the CRS is in degrees, X is the longitude.
    Xy(f64, f64),
    /// WGS 84 longitude and latitude in degrees, which can be used on any georeferenced terrain.
    LonLat(f64, f64),
}

/// The height of a [`Place`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Altitude")]
pub enum Height {
    /// Metres on the terrain's own vertical scale. Vertical exaggeration applies to this height too.
    Absolute(f64),
    /// Metres above the ground.
    AboveGround(f64),
    /// On the ground. A camera placed here is 1.7 m above the ground.
    OnGround,
}

/// A position and a height. It parses from `X,Y`, `X,Y,Z` or `X,Y,+ABOVE`, where `X,Y` may be
/// written with hemisphere letters in either order.
///
/// ```
/// use ridgelight::{Height, Place, Position};
///
/// let place: Place = "45.976N,7.658E,+30".parse()?;
/// assert_eq!(place, Place::new(Position::LonLat(7.658, 45.976), Height::AboveGround(30.0)));
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Location")]
pub struct Place {
    /// The horizontal position.
    pub position: Position,
    /// The height.
    pub height: Height,
}

impl Place {
    /// Creates the place at `height` over `position`.
    pub fn new(position: Position, height: Height) -> Self {
        Self { position, height }
    }
}

impl FromStr for Place {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let with_height = || {
            let (position, z) = text.rsplit_once(',')?;
            let height = if z.trim().starts_with('+') { Height::AboveGround } else { Height::Absolute };
            Some(Self::new(position.parse().ok()?, height(parse_finite(z)?)))
        };
        with_height().or_else(|| Some(Self::new(text.parse().ok()?, Height::OnGround))).ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a place: write X,Y or X,Y,Z or X,Y,+30 or 45.976N,7.658E"
            ))
        })
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bare =
            text.trim_matches(|c: char| c.is_whitespace() || "()[]@\u{feff}".contains(c)).replace('−', "-");
        // A comma is a decimal mark only if something else separates the two numbers.
        let separated_by = |separator: char| {
            bare.match_indices(separator).find_map(|(at, _)| {
                let [first, second] =
                    [&bare[..at], &bare[at + 1..]].map(|field| field.trim().trim_matches('"'));
                // Outside quotes, a further comma or space starts a further value.
                let has_more = |field: &str| match separator {
                    ',' | ' ' if field.contains(' ') => !field.contains(char::is_alphabetic),
                    ',' => field.contains(',') && !bare.contains(&format!("\"{field}\"")),
                    _ => false,
                };
                parse_position(first, second).filter(|_| !has_more(first) && !has_more(second))
            })
        };
        [';', '|', '\t', ',', ' ']
            .into_iter()
            .filter(|&separator| separator != ' ' || !bare.contains(", "))
            .find_map(separated_by)
            .ok_or_else(|| {
                let shown = without_keys(text.as_ref());
                Error::Invalid(format!("{shown:?} is not a position: write X,Y or 45.976N,7.658E"))
            })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.height {
            Height::Absolute(height_m) => write!(f, "{},{height_m}", self.position),
            Height::AboveGround(above_m) => write!(f, "{},+{above_m}", self.position),
            Height::OnGround => self.position.fmt(f),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Xy(x, y) => write!(f, "{x},{y}"),
            Self::LonLat(lon, lat) => {
                let (north, east) = (if lat < 0.0 { 'S' } else { 'N' }, if lon < 0.0 { 'W' } else { 'E' });
                write!(f, "{}{north},{}{east}", lat.abs(), lon.abs())
            }
        }
    }
}

/// Parses two fields as X and Y, or as a longitude and a latitude with hemisphere letters.
pub(super) fn parse_position(first: &str, second: &str) -> Option<Position> {
    let lon_lat = |lon, lat| {
        Some(Position::LonLat(parse_angle(lon, ['E', 'W'], 360.0)?, parse_angle(lat, ['N', 'S'], 90.0)?))
    };
    match number_pair([first, second]) {
        [Some(x), Some(y)] if x.is_finite() && y.is_finite() => Some(Position::Xy(x, y)),
        _ => lon_lat(first, second).or_else(|| lon_lat(second, first)),
    }
}

/// Parses degrees with optional minutes and seconds, and with a hemisphere letter before or after them.
fn parse_angle(text: &str, [positive, negative]: [char; 2], limit: f64) -> Option<f64> {
    let text = text.to_ascii_uppercase().replace(',', ".");
    let with_letter = |letter| {
        let digits = text.strip_suffix(letter).or_else(|| text.strip_prefix(letter))?;
        let parts: Vec<_> =
            digits.split(|c| "°º'′\"″ ".contains(c)).filter(|part| !part.is_empty()).collect();
        let part = |(text, (size, max)): (&&str, (f64, f64))| {
            Some(parse_finite(text).filter(|n| (0.0..=max).contains(n))? / size)
        };
        let degrees: f64 =
            parts.iter().zip([(1.0, limit), (60.0, 60.0), (3600.0, 60.0)]).map(part).sum::<Option<_>>()?;
        ((1..=3).contains(&parts.len()) && degrees <= limit).then_some(degrees)
    };
    with_letter(positive).or_else(|| Some(-with_letter(negative)?))
}

fn parse_finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hemisphere_letters_parse_however_they_are_typed() {
        for text in ["46.85N,121.76W", "121.76w, 46.85n", "46.85° N, 121.76° W", "N46.85,W121.76"] {
            assert_eq!(text.parse::<Place>().unwrap().position, Position::LonLat(-121.76, 46.85), "{text}");
        }
    }

    #[test]
    fn positions_parse_as_maps_and_spreadsheets_give_them() {
        for text in [
            "7.5,-2.25",
            " 7.5, -2.25\r",
            "7.5 -2.25",
            "7,5;-2,25",
            "7,5\t−2,25",
            "7,5 -2,25",
            "(7.5, -2.25)",
            "\"7.5\",\"-2.25\"",
        ] {
            assert_eq!(text.parse::<Position>().unwrap(), Position::Xy(7.5, -2.25), "{text}");
        }
        for text in ["2°15'00.0\"S 7°30'00.0\"E", "2° 15′ 0″ S, 7° 30′ E", "2.25°S 7.5°E"] {
            assert_eq!(text.parse::<Position>().unwrap(), Position::LonLat(7.5, -2.25), "{text}");
        }
    }

    #[test]
    fn only_a_plus_sign_means_above_the_ground() {
        let height = |text: &str| text.parse::<Place>().unwrap().height;
        assert_eq!(height("-1e3,2"), Height::OnGround);
        assert_eq!(height("1,2,-30"), Height::Absolute(-30.0));
        assert_eq!(height("1,2, +30"), Height::AboveGround(30.0));
    }

    #[test]
    fn ambiguous_places_are_refused() {
        for text in ["", "1", "1,2,3,4", "45N,7", "45N,7N", "-45S,7E", "95N,7E", "nan,1", "1,2,inf"] {
            assert!(text.parse::<Place>().is_err(), "{text}");
        }
    }
}

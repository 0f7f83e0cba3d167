//! Positions and heights as people give them, before a terrain resolves them.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A position on the map.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Position {
    /// X and Y in the terrain's CRS, longitude first if that is in degrees.
    Xy(f64, f64),
    /// Degrees east and north in WGS 84, on any georeferenced terrain.
    LonLat(f64, f64),
}

/// How high a [`Place`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Height {
    /// Metres on the terrain's own scale, so exaggerated with it.
    Absolute(f64),
    /// Metres above the ground.
    AboveGround(f64),
    /// On the ground. An eye there is 1.7 m above it.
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
pub struct Place {
    /// Where on the map.
    pub position: Position,
    /// How high.
    pub height: Height,
}

impl Place {
    /// The place at `height` over `position`.
    pub fn new(position: Position, height: Height) -> Self {
        Self { position, height }
    }
}

impl FromStr for Place {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let place = || {
            let fields: Vec<_> = text.split(',').map(str::trim).collect();
            let height = match fields[..] {
                [_, _] => Height::OnGround,
                [_, _, z] if z.starts_with('+') => Height::AboveGround(finite(z)?),
                [_, _, z] => Height::Absolute(finite(z)?),
                _ => return None,
            };
            Some(Self::new(position(fields[0], fields[1])?, height))
        };
        place().ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a place: write X,Y or X,Y,Z or X,Y,+30 or 45.976N,7.658E"
            ))
        })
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

fn position(first: &str, second: &str) -> Option<Position> {
    let lon_lat =
        |lon, lat| Some(Position::LonLat(angle(lon, ['E', 'W'], 360.0)?, angle(lat, ['N', 'S'], 90.0)?));
    match (finite(first), finite(second)) {
        (Some(x), Some(y)) => Some(Position::Xy(x, y)),
        _ => lon_lat(first, second).or_else(|| lon_lat(second, first)),
    }
}

/// Degrees with a hemisphere letter before or after them.
fn angle(text: &str, [positive, negative]: [char; 2], limit: f64) -> Option<f64> {
    let text = text.to_ascii_uppercase();
    let beside = |letter| {
        let digits = text.strip_suffix(letter).or_else(|| text.strip_prefix(letter))?;
        finite(digits.trim().trim_end_matches('°')).filter(|degrees| (0.0..=limit).contains(degrees))
    };
    beside(positive).or_else(|| Some(-beside(negative)?))
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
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

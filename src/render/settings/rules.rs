//! Which settings exclude each other, and which need each other.

use super::table::Settings;
use crate::{Error, Result};

type Keys = &'static [&'static str];

pub(super) const CAMERA_PLACEMENT: Keys = &["eye", "look-at", "bearing", "pitch", "distance"];
pub(super) const PART: Keys = &["window", "bounds", "clip"];
const PROJECTIONS: Keys = &["top", "orthographic", "panorama"];
/// Each of these makes a time-lapse.
pub(super) const MOTIONS: Keys = &["from", "sun-to", "turntable", "eye-to", "follow"];

/// No key on the left can go with another key on the right.
const CONFLICTS: [(Keys, Keys); 11] = [
    (&["relief", "background"], &["transparent"]),
    (&["focal-length"], &["fov"]),
    (&["follow"], &["eye", "look-at", "eye-to", "turntable", "top", "panorama"]),
    (&["time"], &["sun", "sun-to"]),
    (&["from"], &["sun", "sun-to", "time"]),
    (&["step"], &["frames"]),
    (&["turntable"], &["top", "panorama"]),
    (&["eye-to"], &["turntable"]),
    (&["eye"], &["distance"]),
    (&["top"], CAMERA_PLACEMENT),
    (PROJECTIONS, PROJECTIONS),
];

/// Each key on the left needs at least one key on the right.
const REQUIREMENTS: [(Keys, Keys); 11] = [
    (&["contour-color"], &["contours"]),
    (&["line-color", "line-width", "label-size"], &["draw"]),
    (&["font"], &["draw", "title", "credit", "scale-bar", "north-arrow", "compass", "sun-path", "clock"]),
    (&["sun-path", "clock"], &["time", "from"]),
    (&["surround-offset"], &["surround"]),
    (&["ripples"], &["water-level"]),
    (&["to", "step", "daylight"], &["from"]),
    (&["eye-to"], &["eye"]),
    (&["frames", "fps"], MOTIONS),
    (&["legend", "wooded-classes"], &["land-cover"]),
    (&["woods-height", "wooded-classes"], &["woods"]),
];

/// A new value on the left outdates old values on the right, although the keys can go together.
const OUTDATES: [(Keys, Keys); 3] = [(&["from"], &["to"]), (&["land-cover"], &["legend"]), (PART, PART)];

fn are_paired(pairs: &[(Keys, Keys)], left: &str, right: &str) -> bool {
    left != right && pairs.iter().any(|(lefts, rights)| lefts.contains(&left) && rights.contains(&right))
}

fn conflict(a: &str, b: &str) -> bool {
    are_paired(&CONFLICTS, a, b) || are_paired(&CONFLICTS, b, a)
}

/// Whether overriding settings with the key `new` drops their key `old`.
pub(super) fn displaces(new: &str, old: &str) -> bool {
    conflict(new, old) || are_paired(&OUTDATES, new, old)
}

impl Settings {
    /// Returns a key that is set and cannot go with `key`, if `key` is set too.
    pub(super) fn in_conflict_with(&self, key: &str) -> Option<&'static str> {
        self.keys().find(|other| self.has(key) && conflict(key, other))
    }

    /// Returns a key that is of no use once `removed` has been unset.
    pub(super) fn dependent_on(&self, removed: &str) -> Option<&'static str> {
        self.keys().find(|key| self.unmet_requirement(key).is_some_and(|needed| needed.contains(&removed)))
    }

    pub(super) fn unmet_requirement(&self, key: &str) -> Option<Keys> {
        let (_, needed) = REQUIREMENTS.iter().find(|(keys, _)| keys.contains(&key))?;
        (!needed.iter().any(|key| self.has(key))).then_some(needed)
    }

    pub(super) fn check_rules(&self) -> Result<()> {
        for key in self.keys() {
            if let Some(other) = self.in_conflict_with(key) {
                return Err(Error::Invalid(format!("--{key} cannot be used with --{other}: give one")));
            }
            if let Some(needed) = self.unmet_requirement(key) {
                return Err(Error::Invalid(format!("--{key} needs --{}", needed.join(" or --"))));
            }
        }
        Ok(())
    }
}

//! Sets, unsets and overrides settings, and checks them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use jiff::tz::TimeZone;

use super::parse::Input;
use super::rules::{PART, displaces};
use super::table::{KEYS, Settings, find_key, normalized};
use crate::geo::{parse_date, parse_time};
use crate::url::without_keys;
use crate::{Error, Result};

/// A scene file may come from anyone, so it cannot say what to write.
const OUTPUT_FLAGS: [&str; 7] = ["output", "format", "layer", "stats", "save-scene", "scene", "unset"];

impl Settings {
    /// Sets `key` to a value that is written as on the command line. A switch takes `true` or `false`.
    ///
    /// It fails, and changes nothing, if the key is unknown or the value is malformed or out of range.
    pub fn set(&mut self, key: &str, value: impl AsRef<OsStr>) -> Result<()> {
        self.set_list(key, [value])
    }

    /// Sets a key that takes several files or numbers, such as `terrain`, `trees` or `bounds`.
    pub fn set_list(&mut self, key: &str, values: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
        let words: Vec<OsString> = values.into_iter().map(|value| value.as_ref().to_owned()).collect();
        self.set_input(known_key(key)?, &Input::new(&words, Path::new("")))
    }

    pub(super) fn set_input(&mut self, key: &'static str, input: &Input<'_>) -> Result<()> {
        let mut alone = Self::default();
        alone.parse_into(key, input).map_err(|cause| {
            Error::Invalid(format!(
                "invalid value {:.80?} for --{key}: {cause}",
                without_keys(input.text.as_ref()).to_string_lossy()
            ))
        })?;
        alone.check_ranges()?;
        self.copy_from(&alone, key);
        Ok(())
    }

    /// Returns `key` to its default, and with it the keys that need it: unsetting `from` also unsets `to`.
    pub fn unset(&mut self, key: &str) -> Result<()> {
        let was_map = self.is_map();
        self.remove(known_key(key)?);
        self.remove_map_part(was_map);
        Ok(())
    }

    /// Returns the settings of these keys alone.
    pub(crate) fn only<'a>(&self, keys: impl IntoIterator<Item = &'a str>) -> Self {
        let mut part = Self::default();
        keys.into_iter().for_each(|key| part.copy_from(self, key));
        part
    }

    /// A part that was meant for a map goes with the map, and does not turn into a slab.
    fn remove_map_part(&mut self, was_map: bool) {
        if was_map && !self.is_map() {
            PART.iter().for_each(|key| self.remove(key));
        }
    }

    fn remove(&mut self, key: &str) {
        self.copy_from(&Self::default(), key);
        self.remove_dependents(key);
    }

    fn remove_dependents(&mut self, key: &str) {
        while let Some(dependent) = self.dependent_on(key) {
            self.remove(dependent);
        }
    }

    /// Takes every value that `newer` has, as flags override a scene file.
    ///
    /// Keys that contradict the new ones are unset: `sun` drops `time`, and `top` drops `eye`. It returns the
    /// keys that it dropped, so that you can tell the user.
    pub fn override_with(&mut self, newer: &Self) -> Vec<&'static str> {
        let was_map = self.is_map();
        let old_keys: Vec<_> = self.keys().filter(|key| !newer.is_given(key)).collect();
        KEYS.iter().filter(|key| newer.is_given(key)).for_each(|key| self.copy_from(newer, key));

        let is_displaced = |old: &&str| newer.keys().any(|new| displaces(new, old));
        let mut dropped: Vec<_> = old_keys.iter().copied().filter(is_displaced).collect();
        // An eye is aimed by a place or by angles, and not by both.
        if self.has("eye") && self.has("look-at") {
            let prefers_angles = newer.has("bearing") || newer.has("pitch");
            dropped.extend(if prefers_angles { &["look-at"][..] } else { &["bearing", "pitch"] });
        }
        dropped.into_iter().for_each(|key| self.remove(key));
        let switched_off = KEYS.iter().filter(|key| newer.is_given(key) && !newer.has(key));
        switched_off.for_each(|key| self.remove_dependents(key));
        self.remove_map_part(was_map);
        if !self.is_time_lapse() {
            (self.frames, self.fps) = (None, None);
        }

        // The new keys all stay, so that `validate` reports any fault among them.
        newer.keys().for_each(|key| self.copy_from(newer, key));
        old_keys.into_iter().filter(|key| !self.has(key)).collect()
    }

    /// Checks that the keys go together. It reads no file but that of a CRS, so call it before any long work.
    pub fn validate(&self) -> Result<()> {
        self.check_rules()?;
        let mut scene = self.scene_without_files();
        scene.sun.time = self.system_time()?;
        scene.validate()?;
        // The longitude only shifts the span, so any will do.
        self.zoned_span(0.0)?;
        let import = self.import()?;
        import.validate()?;
        if !self.has("terrain") && import != import.of_machine() {
            return Err(Error::Invalid("flags for reading files need a terrain to read".to_owned()));
        }
        Ok(())
    }

    /// Checks each value alone. The ranges are those of the types that the settings resolve into.
    fn check_ranges(&self) -> Result<()> {
        let scene = self.scene_without_files();
        scene.validate()?;
        self.scenery(&scene).validate()?;
        self.import_without_files().validate()?;
        self.check_time_lapse_ranges()?;
        // A time's zone may come from another key, so UTC stands in for it.
        let span_times = self.from.iter().chain(&self.to).filter(|text| parse_date(text).is_none());
        self.time
            .iter()
            .chain(span_times)
            .try_for_each(|text| parse_time(text, Some(&TimeZone::UTC)).map(drop))
    }
}

/// As `find_key`, with an error that suggests what was meant.
pub(super) fn known_key(typed: &str) -> Result<&'static str> {
    find_key(typed).ok_or_else(|| {
        let name: String = normalized(typed).chars().take(40).collect();
        if OUTPUT_FLAGS.contains(&name.as_str()) {
            return Error::Invalid(format!(
                "{typed} is no part of a scene: give --{name} on the command line"
            ));
        }
        let similarities = KEYS.iter().map(|key| (key, strsim::jaro_winkler(&name, key)));
        let hint = match similarities.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((key, 0.8..)) => format!("did you mean {key}?"),
            _ => "its keys are the flags of `ridgelight render`".to_owned(),
        };
        Error::Invalid(format!("{typed:.40?} is not a key of a scene; {hint}"))
    })
}

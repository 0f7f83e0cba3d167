//! Starts a viewer from a scene's settings.

use super::Viewer;
use crate::{Result, Settings};

/// The settings that apply only to `ridgelight render`.
const PICTURE_KEYS: [&str; 14] = [
    "window",
    "bounds",
    "clip",
    "panorama",
    "transparent",
    "bits",
    "from",
    "to",
    "step",
    "sun-to",
    "turntable",
    "eye-to",
    "frames",
    "fps",
];

impl Viewer {
    /// Returns a viewer that starts from `settings`, whose `size` is then the window's.
    ///
    /// It leaves out the [`ignored_keys`](Self::ignored_keys).
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        let (mut settings, default) = (settings.clone(), Self::default());
        PICTURE_KEYS.iter().try_for_each(|key| settings.unset(key))?;
        settings.validate()?;
        let mut scene = settings.scene()?;
        (scene.width, scene.height) = match (scene.width, scene.height) {
            (0, 0) => (default.scene.width, default.scene.height),
            (0, height) => (height * 16 / 9, height),
            (width, 0) => (width, (width * 9).div_ceil(16)),
            size => size,
        };
        Ok(Self {
            inputs: settings.inputs().to_vec(),
            import: settings.import()?,
            surround: settings.surround.clone().map(|path| (path, settings.surround_offset_m.unwrap_or(0.0))),
            scenery: settings.scenery(&scene),
            scene,
            utc_offset_minutes: settings.zoned_time()?.map(|time| time.offset().seconds() / 60),
            adapter: settings.adapter,
            ..default
        })
    }

    /// Returns the keys of `settings` that the viewer has no use for. They are those for parts of maps,
    /// panoramas, picture files and time-lapses.
    pub fn ignored_keys(settings: &Settings) -> Vec<&'static str> {
        settings.keys().filter(|key| PICTURE_KEYS.contains(key)).collect()
    }
}

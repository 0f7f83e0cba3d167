//! Starts a viewer from a scene's settings.

use super::Viewer;
use crate::{Result, Settings};

/// The settings that apply only to `ridgelight render`.
const PICTURE_KEYS: [&str; 13] = [
    "panorama",
    "transparent",
    "bits",
    "from",
    "to",
    "step",
    "daylight",
    "sun-to",
    "turntable",
    "eye-to",
    "follow",
    "frames",
    "fps",
];

impl Viewer {
    /// Returns a viewer that starts from `settings`, whose `size` is then the window's.
    ///
    /// It leaves out the [`ignored_keys`](Self::ignored_keys).
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        let (settings, default) = (without_picture_keys(settings)?, Self::default());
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

    /// Returns the keys of `settings` that the viewer has no use for. They are those for panoramas, picture
    /// files and time-lapses, and any that need those.
    pub fn ignored_keys(settings: &Settings) -> Vec<&'static str> {
        let kept = without_picture_keys(settings).unwrap_or_default();
        settings.keys().filter(|key| !kept.has(key)).collect()
    }
}

fn without_picture_keys(settings: &Settings) -> Result<Settings> {
    let mut settings = settings.clone();
    PICTURE_KEYS.iter().try_for_each(|key| settings.unset(key)).map(|()| settings)
}

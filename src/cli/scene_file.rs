//! The flags that start `render` or `view` from a scene file.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Usage, note};
use crate::Settings;

#[derive(Args)]
pub struct SceneFileFlags {
    /// Start from a saved scene; flags override it
    #[arg(long = "scene", value_name = "F.toml")]
    pub scene_file: Option<PathBuf>,
    /// Switch a key of that scene off, as in --unset water-level; may be repeated
    #[arg(long, value_name = "KEY", requires = "scene_file", value_delimiter = ',')]
    unset: Vec<String>,
}

impl SceneFileFlags {
    /// Returns the scene file's settings, overridden by `flags`.
    pub fn overridden_by(&self, flags: &Settings) -> Result<Settings> {
        let Some(path) = &self.scene_file else { return Ok(flags.clone()) };
        let mut settings = Settings::open(path)?;
        for key in &self.unset {
            let before: Vec<_> = settings.keys().collect();
            settings.unset(key).map_err(Usage::from)?;
            let unset: Vec<_> = before.into_iter().filter(|key| !settings.has(key)).collect();
            if unset.len() > 1 {
                note(format_args!("--unset leaves out the scene's {}", unset.join(", ")));
            }
        }
        let dropped = settings.override_with(flags);
        if !dropped.is_empty() {
            note(format_args!(
                "these keys of the scene conflict with other settings, and are left out: {}",
                dropped.join(", ")
            ));
        }
        Ok(settings)
    }
}

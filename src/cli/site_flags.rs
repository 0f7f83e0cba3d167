//! The flags that all the sunlight commands share, and the site that they describe.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Arg, Args};
use ridgelight::{Import, Outputs, Scene, Settings, Site, Terrain};

use super::{Usage, cache, flags, note, terrain, with_progress};

#[derive(Args)]
#[command(arg(flags::required_terrain()), args(flags::pick(["adapter", "exaggeration"])))]
#[command(args(flags::objects()), args(flags::group("Trees and buildings", flags::pick(["land-cover", "legend"]))))]
#[command(args(flags::reading()), mut_arg("exaggeration", |flag| flag.hide(true)))]
pub struct SiteFlags {
    /// Receive the light this far above the ground, as a panel or a window does
    #[arg(long, value_name = "METRES", default_value_t = 0.0)]
    above: f64,
    /// A wider terrain, in any CRS, that casts shadows from where this one has no data
    #[arg(long, value_name = "TERRAIN")]
    surround: Option<PathBuf>,
    /// Add this to the surround's heights, where they do not meet the terrain's
    #[arg(long, value_name = "METRES", default_value_t = 0.0, requires = "surround")]
    surround_offset: f64,
}

/// The flags of a command that follows the real sun through a span of time.
pub fn span_flags() -> [Arg; 6] {
    flags::pick(["from", "to", "timezone", "location", "sun-diameter", "shadow-rays"])
}

impl SiteFlags {
    /// Returns outputs that protect every file that the site is read from.
    pub fn outputs(&self, settings: &Settings) -> Outputs {
        Outputs::new(settings.files().iter().chain(&self.surround))
    }

    /// Opens the site. All values are checked first, since an import can take long.
    pub fn open(&self, settings: &Settings, scene: &Scene, min_distance_m: f64) -> Result<Site> {
        let refusal = "sunlight is measured on the real heights, so --exaggeration is for pictures alone";
        ensure!(!settings.has("exaggeration"), Usage(refusal.to_owned()));
        let refusal = "a land cover casts no shadow unless --woods puts trees on it";
        ensure!(settings.has("woods") || !settings.has("land-cover"), Usage(refusal.to_owned()));

        let mut site = Site::new(&Terrain::from_heights(&[0.0; 4], 2, 1.0)?);
        (site.sun, site.north, site.shadow_rays) = (scene.sun, scene.north, scene.shadow_rays);
        (site.above_m, site.surround_offset_m) = (self.above, self.surround_offset);
        site.min_distance_m = min_distance_m;
        site.validate().map_err(Usage::from)?;
        // Many measurements need no device, so one is opened here only if it is named.
        site.gpu = settings.has("adapter").then(|| settings.gpu()).transpose()?;
        site.terrain = terrain::open_with_scenery(settings, scene)?;
        if let Some(path) = &self.surround {
            // The flags for reading files describe only the main terrain.
            let (cache, mut import) = (cache::of_user()?, Import::default());
            import.memory = settings.import()?.memory;
            let surround = with_progress("importing the surround", || cache.open(&[path], &import, |_| {}))?;
            // Few of the surround's tiles are needed at once.
            surround.set_memory((import.memory.unwrap_or(1 << 30) / 4).max(16 << 20))?;
            site.surround = Some(surround);
        }
        Ok(site)
    }
}

/// Prints what was assumed about the terrain and its surround, and then `more`.
pub fn print_notices(site: &Site, more: impl IntoIterator<Item = String>) {
    let of_surround = site.surround.iter().flat_map(|surround| surround.notices());
    let notices =
        site.terrain.notices().chain(of_surround.map(|notice| format!("in the surround, {notice}")));
    notices.chain(more).for_each(note);
}

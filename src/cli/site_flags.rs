//! The flags that all commands for sunlight share, and opening a site by them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ridgelight::{Gpu, Import, Outputs, Site, Sun};

use super::look_flags::CoverFlags;
use super::scenery_flags::SceneryFlags;
use super::terrain_flags::TerrainFlags;
use super::{Usage, cache, progress, tell, values};

#[derive(Args)]
pub struct SiteFlags {
    /// Elevation files, folders of them, a pyramid, or an endless terrain
    #[arg(required = true)]
    terrain: Vec<PathBuf>,
    /// Receive the light this far above the ground, as a panel or a window does
    #[arg(long, value_name = "METRES", default_value_t = 0.0)]
    above: f64,
    /// A wider terrain, in any CRS, that casts where this one has no data
    #[arg(long, value_name = "TERRAIN")]
    surround: Option<PathBuf>,
    /// Add this to the surround's heights, where they do not meet the terrain's
    #[arg(long, value_name = "METRES", default_value_t = 0.0, requires = "surround")]
    surround_offset: f64,
    /// Trace rays on the adapter with this in its name [default: the fastest kind]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[arg(long, hide = true)]
    exaggeration: Option<String>,
    #[command(flatten)]
    objects: SceneryFlags,
    #[command(flatten)]
    cover: CoverFlags,
    #[command(flatten)]
    flags: TerrainFlags,
}

#[derive(Args)]
pub struct DiscFlags {
    /// Where a terrain with no CRS is, for the real sun, as in 46.85N,121.76W
    #[arg(long, value_name = "POSITION", value_parser = values::location, allow_hyphen_values = true)]
    location: Option<[f64; 2]>,
    /// The sun's width; 0 is a point
    #[arg(long, value_name = "DEGREES", default_value_t = Sun::new(0.0, 0.0).diameter_deg)]
    sun_diameter: f64,
    /// Vertical slices of the sun's disc to trace
    #[arg(long, value_name = "N", default_value_t = 1)]
    shadow_rays: u32,
}

impl DiscFlags {
    pub fn apply(&self, site: &mut Site) {
        (site.sun.location_deg, site.sun.diameter_deg) = (self.location, self.sun_diameter);
        site.shadow_rays = self.shadow_rays;
    }
}

impl SiteFlags {
    /// They keep clear of all that these flags read.
    pub fn outputs(&self) -> Outputs {
        let inputs =
            self.terrain.iter().chain(&self.surround).chain(self.objects.files()).chain(self.cover.files());
        Outputs::new(inputs.chain(&self.flags.crs_file()))
    }

    /// `set` applies a command's own flags. They are checked before any long import.
    pub fn open(&self, set: impl FnOnce(&mut Site)) -> Result<Site> {
        let refusal = "sunlight is measured on the real heights, so --exaggeration is for pictures alone";
        ensure!(self.exaggeration.is_none(), Usage(refusal.to_owned()));
        let mut site = Site::new(&ridgelight::Terrain::from_heights(&[0.0; 4], 2, 1.0)?);
        (site.above_m, site.surround_offset_m) = (self.above, self.surround_offset);
        set(&mut site);
        site.validate().map_err(Usage::from)?;
        site.gpu = self.adapter.as_deref().map(Gpu::named).transpose()?;
        let scenery = self.objects.scenery(None, self.cover.open()?.as_ref())?;
        let is_of_use = scenery.land_cover.is_none() || scenery.woods_per_ha.is_some();
        ensure!(is_of_use, Usage("a land cover casts no shadow unless --woods puts trees on it".to_owned()));
        site.terrain = self.flags.open_with(&self.terrain, &scenery)?;
        if let Some(path) = &self.surround {
            // The flags for reading files are about the main terrain's. Few of this one's tiles are needed at once.
            let mut import = Import::default();
            import.memory = self.flags.import()?.memory;
            let surround = cache::of_user()?.open(&[path], &import, progress("importing the surround"))?;
            surround.set_memory((import.memory.unwrap_or(1 << 30) / 4).max(16 << 20))?;
            site.surround = Some(surround);
        }
        Ok(site)
    }
}

/// Tells what was assumed about the terrains, and then `more`.
pub fn tell_notices(site: &Site, more: impl IntoIterator<Item = String>) {
    let of_surround = site.surround.iter().flat_map(|surround| surround.notices());
    let notices =
        site.terrain.notices().chain(of_surround.map(|notice| format!("in the surround, {notice}")));
    notices.chain(more).for_each(|notice| tell("note", notice));
}

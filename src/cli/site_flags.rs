//! The flags that all the sunlight commands share, and the site that they describe.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Arg, Args};

use super::call::Call;
use super::{Usage, flags, terrain};
use crate::{Outputs, Position, Scene, Settings, Site, Terrain};

#[derive(Args)]
#[command(arg(flags::required_terrain()), args(flags::pick(["adapter", "exaggeration", "surround", "surround-offset"])))]
#[command(args(flags::objects()), args(flags::group("Trees and buildings", flags::pick(["land-cover", "legend"]))))]
#[command(args(flags::reading()), mut_arg("exaggeration", |flag| flag.hide(true)))]
pub struct SiteFlags {
    /// Receive the light this far above the ground, as a panel or a window does
    #[arg(long, value_name = "METRES", default_value_t = 0.0)]
    pub above: f64,
}

/// The flags of a command that follows the real sun through a span of time.
pub fn span_flags() -> [Arg; 6] {
    flags::pick(["from", "to", "timezone", "location", "sun-diameter", "shadow-rays"]).map(|flag| match flag
        .get_id()
        .as_str()
    {
        "sun-diameter" => flag.help("The sun's width, from 0 for hard shadows to 20 [default: 0.533]"),
        "shadow-rays" => flag.help("Vertical slices of the sun's disc to trace, from 1 to 64 [default: 1]"),
        _ => flag,
    })
}

impl SiteFlags {
    /// Returns outputs that protect every file that the site is read from, and the command's `other_inputs`.
    pub fn outputs<'a>(
        &self,
        settings: &Settings,
        other_inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Outputs {
        Outputs::new(settings.files().into_iter().chain(other_inputs.into_iter().cloned()))
    }

    /// Opens the site. All values are checked first, since an import can take long. `places` are those
    /// that the command measures at.
    pub fn open(
        &self,
        settings: &Settings,
        scene: &Scene,
        places: &[Position],
        min_distance_m: f64,
    ) -> Result<Site> {
        let refusal = "sunlight is measured on the real heights, so --exaggeration is for pictures alone";
        ensure!(!settings.has("exaggeration"), Usage(refusal.to_owned()));
        let refusal = "a land cover casts no shadow unless --woods puts trees on it";
        ensure!(settings.has("woods") || !settings.has("land-cover"), Usage(refusal.to_owned()));

        let mut site = Site::new(&Terrain::from_heights(&[0.0; 4], 2, 1.0)?);
        (site.sun, site.north, site.shadow_rays) = (scene.sun, scene.north, scene.shadow_rays);
        site.above_m = self.above;
        site.min_distance_m = min_distance_m;
        site.validate().map_err(Usage::from)?;
        site.spare_tracer = Call::current_terrain().map(|open| open.spare_tracer.clone());
        // Many measurements need no device, so one is opened here only if it is named.
        site.gpu = settings.has("adapter").then(|| settings.gpu()).transpose()?;
        let Site { terrain, surround, surround_offset_m, .. } =
            Site::new(&terrain::open_with_scenery(settings, scene, places)?);
        (site.terrain, site.surround, site.surround_offset_m) = (terrain, surround, surround_offset_m);
        Ok(site)
    }
}

/// Returns what was assumed about the terrain, its surround and the times.
pub fn notices_of(site: &Site, settings: &Settings) -> crate::Result<impl Iterator<Item = String>> {
    // With colours chosen, there is no advice on them, which would be of no use here.
    let mut settings = settings.clone();
    settings.set("colors", "plain")?;
    Ok(site.terrain.notices().chain(settings.notices(&site.terrain)?))
}

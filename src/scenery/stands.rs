//! Reads forest stands from a GeoJSON file, and places them on a grid.

use std::path::Path;

use super::context::ReadContext;
use super::scatter::{ScatterParams, Stand};
use super::species::{is_code, leaf_of, parse_mix};
use super::tree::Sizes;
use super::tree_table::{CROWN_NAMES, DBH_NAMES, HEIGHT_NAMES, SPECIES_NAMES};
use super::{CRS_REMEDY, LeafType, MAX_STEMS_PER_HA};
use crate::monitor::checkpoint;
use crate::shapes::{FeatureCollection, Tags, Tally};
use crate::text::number;
use crate::{Error, Result};

const ACRES_PER_HA: f64 = 2.471_053_814_671_653;
const STANDS: [&str; 2] = ["stand", "stands"];
const PER_HA_NAMES: [&str; 16] = [
    "stemsperha",
    "stemsperhectare",
    "stemsha",
    "stemsha1",
    "treesperha",
    "treesperhectare",
    "treesha",
    "tph",
    "sph",
    "nha",
    "nperha",
    "stemdensity",
    "densityha",
    "density",
    "stems",
    "stammzahl",
];
const PER_ACRE_NAMES: [&str; 5] = ["tpa", "treesperacre", "stemsperacre", "treesacre", "stemsacre"];

struct StandProperties {
    stems_per_ha: Option<f64>,
    /// Whether the stem count's property name was truncated before its unit, as in `stems_per_`.
    lacks_unit: bool,
    mix: Vec<(String, f64)>,
    sizes: Sizes,
}

fn stems_per_ha(tags: &Tags) -> Result<Option<f64>, String> {
    // The unit may end a longer name, as in `density (stems/ha)`.
    let ending_in =
        |ends: &[&str]| tags.0.iter().find(|(heading, _)| ends.iter().any(|end| heading.name.ends_with(end)));
    let per_ha =
        tags.find(&PER_HA_NAMES).or_else(|| ending_in(&PER_HA_NAMES[..7])).map(|(_, text)| (text, 1.0));
    let per_acre = tags
        .find(&PER_ACRE_NAMES)
        .or_else(|| ending_in(&PER_ACRE_NAMES[1..]))
        .map(|(_, text)| (text, ACRES_PER_HA));
    // A shapefile truncates `stems_per_acre` and `stems_per_ha` to the same name, so that name gets a notice.
    let Some((text, factor)) = per_ha.or(per_acre) else { return Ok(None) };
    // Three digits after a comma or a space are a group of thousands, since nobody counts stems to a
    // thousandth.
    let is_grouped = text.rsplit_once([',', ' ']).is_some_and(|(_, last)| last.len() == 3);
    match number(if is_grouped { text.replace([',', ' '], "") } else { text.clone() }.as_bytes())
        .map(|stems| stems * factor)
    {
        Some(stems) if stems.is_nan() => Ok(None),
        Some(stems) if (0.0..=MAX_STEMS_PER_HA).contains(&stems) => Ok(Some(stems)),
        _ => Err(format!("its stems per hectare must be from 0 to {MAX_STEMS_PER_HA}, not {text:.40?}")),
    }
}

fn parse_properties(tags: &Tags) -> Result<StandProperties, String> {
    let mean_m = |names: &[&str], more: &[&str], default_unit_m| {
        let forms = |name: &&str| {
            ["mean{}", "{}mean", "avg{}", "{}avg", "average{}", "{}"].map(|form| form.replace("{}", name))
        };
        let names: Vec<_> = names.iter().filter(|name| **name != "z").flat_map(forms).collect();
        let names: Vec<_> = names.iter().map(|name| &**name).chain(more.iter().copied()).collect();
        tags.length_m(&names, default_unit_m)
    };
    let sizes = Sizes {
        height_m: mean_m(&HEIGHT_NAMES, &["standheight", "topheight", "hdom", "hg"], 1.0)?,
        crown_m: mean_m(&CROWN_NAMES, &[], 1.0)?,
        dbh_m: mean_m(&DBH_NAMES, &["qmd", "dg"], 0.01)?,
    };
    // Each species may have a property of its own, as in `spruce_pct`.
    let shares = tags.0.iter().filter_map(|(heading, text)| {
        let name = ["pct", "percent", "share", "fraction"]
            .iter()
            .fold(&*heading.name, |name, word| name.trim_end_matches(word).trim_start_matches(word));
        Some((
            leaf_of(name).map(|_| name.to_owned())?,
            number(text.trim_end_matches('%').as_bytes()).filter(|share| *share >= 0.0)?,
        ))
    });
    // Species codes are not accepted here, because other short names, such as `acres`, would pass for them.
    let mut shares: Vec<_> = shares.filter(|(name, _)| !is_code(name)).collect();
    if let [(name, share)] = &shares[..] {
        let rest = if leaf_of(name) == Some(LeafType::Conifer) { "broadleaf" } else { "conifer" };
        shares.push((rest.to_owned(), (if *share <= 1.0 { 1.0 } else { 100.0 } - share).max(0.0)));
    }
    let listed = tags
        .text(&["speciesmix", "mix", "composition", "speciescomposition"])
        .or(tags.text(&SPECIES_NAMES[..15]));
    let mix = match listed {
        Some(text) if shares.is_empty() => parse_mix(text)?,
        _ => shares,
    };
    let lacks_unit = tags.find(&PER_HA_NAMES).is_some_and(|(heading, _)| heading.name.ends_with("per"));
    Ok(StandProperties { stems_per_ha: stems_per_ha(tags)?, lacks_unit, mix, sizes: sizes.checked()? })
}

/// Reads a file's stands. `seed` makes their trees differ from those of other files.
pub(super) fn read(path: &Path, seed: u64, context: &mut ReadContext<'_>) -> Result<Vec<Stand>> {
    let (features, grid) = (FeatureCollection::read(path, parse_properties)?, context.ground.grid());
    if features
        .all
        .iter()
        .all(|feature| feature.properties.stems_per_ha.is_none() || feature.polygons.is_empty())
    {
        return Err(Error::read(
            path,
            "it has no polygon with a number of stems, as in \"stems_per_ha\": 800",
        ));
    }
    let (placer, mut stands, mut is_any_inside) =
        (features.placer(grid, context.crs.as_ref()), Vec::new(), false);
    let [mut outside, mut shapeless, mut uncounted, mut sizeless, mut unknown]: [Tally; 5] =
        Default::default();
    for feature in &features.all {
        checkpoint()?;
        let StandProperties { stems_per_ha, mix, sizes, .. } = &feature.properties;
        let polygons = feature.polygons.iter().filter_map(|polygon| placer.polygon(polygon));
        let polygons: Vec<_> = polygons.filter(|polygon| placer.touches(polygon.bounds())).collect();
        is_any_inside |= !polygons.is_empty();
        let left_out = match stems_per_ha {
            _ if feature.polygons.is_empty() => &mut shapeless,
            _ if polygons.is_empty() => &mut outside,
            None => &mut uncounted,
            Some(..0.01) => continue,
            &Some(stems_per_ha) => {
                if sizes.are_missing() {
                    sizeless.add(feature.number);
                }
                mix.iter()
                    .filter(|(name, _)| leaf_of(name).is_none())
                    .for_each(|(name, _)| unknown.add(name));
                let conifers = mix.iter().filter(|(name, _)| leaf_of(name) == Some(LeafType::Conifer));
                let [conifers, all] =
                    [conifers.map(|part| part.1).sum::<f64>(), mix.iter().map(|part| part.1).sum()];
                let conifer_share = if all > 0.0 { (conifers / all) as f32 } else { 1.0 };
                stands.extend(polygons.into_iter().map(|polygon| {
                    let (min_corner, max_corner) = polygon.bounds();
                    let seed = seed.wrapping_add(feature.number as u64);
                    let params = ScatterParams::new(
                        grid.cell_m_at(min_corner.midpoint(max_corner)),
                        stems_per_ha,
                        *sizes,
                        seed,
                    );
                    Stand { polygon, conifer_share, params }
                }));
                continue;
            }
        };
        left_out.add(feature.number);
    }
    if !is_any_inside {
        return Err(placer.no_overlap_error(path, "stands", CRS_REMEDY));
    }
    context.add_notices(
        path,
        [
            outside.notice(STANDS, "outside the terrain", "feature"),
            shapeless.notice(STANDS, "with no polygon, left out", "feature"),
            (features.all.iter().any(|feature| feature.properties.lacks_unit)).then(|| {
                "the name of its number of stems is cut short, so that is taken to be for a hectare"
                    .to_owned()
            }),
            uncounted.notice(STANDS, "with no number of stems, left bare", "feature"),
            sizeless.notice(STANDS, "with no size, taken as 15 m tall", "feature"),
            unknown.notice(["species", "species"], "unknown, taken as broadleaved", ""),
        ],
    );
    Ok(stands)
}

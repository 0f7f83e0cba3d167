//! Forest stands from a file, onto a grid.

use std::path::Path;

use super::objects::ObjectsBuilder;
use super::scatter::{Growth, Stand};
use super::species::{is_code, leaf_of, mix_of};
use super::tree::Sizes;
use super::tree_table::{CROWN_NAMES, DBH_NAMES, HEIGHT_NAMES, SPECIES_NAMES};
use super::{CRS_REMEDY, Leaf, MOST_STEMS_PER_HA};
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
    /// Whether the name of that number has lost its unit.
    lacks_unit: bool,
    mix: Vec<(String, f64)>,
    sizes: Sizes,
}

fn stems_per_ha(tags: &Tags) -> Result<Option<f64>, String> {
    // As in `density (stems/ha)`.
    let ending_in =
        |ends: &[&str]| tags.0.iter().find(|(heading, _)| ends.iter().any(|end| heading.name.ends_with(end)));
    let per_ha =
        tags.find(&PER_HA_NAMES).or_else(|| ending_in(&PER_HA_NAMES[..7])).map(|(_, text)| (text, 1.0));
    let per_acre = tags
        .find(&PER_ACRE_NAMES)
        .or_else(|| ending_in(&PER_ACRE_NAMES[1..]))
        .map(|(_, text)| (text, ACRES_PER_HA));
    // A shapefile cuts `stems_per_acre` to the same name, which gets a notice.
    let Some((text, factor)) = per_ha.or(per_acre) else { return Ok(None) };
    // Nobody counts stems to a thousandth.
    let is_grouped = text.rsplit_once([',', ' ']).is_some_and(|(_, last)| last.len() == 3);
    match number(if is_grouped { text.replace([',', ' '], "") } else { text.clone() }.as_bytes())
        .map(|stems| stems * factor)
    {
        Some(stems) if stems.is_nan() => Ok(None),
        Some(stems) if (0.0..=MOST_STEMS_PER_HA).contains(&stems) => Ok(Some(stems)),
        _ => Err(format!("its stems per hectare must be from 0 to {MOST_STEMS_PER_HA}, not {text:.40?}")),
    }
}

fn facts_of(tags: &Tags) -> Result<StandProperties, String> {
    let mean_m = |names: &[&str], more: &[&str], usual_m| {
        let forms = |name: &&str| {
            ["mean{}", "{}mean", "avg{}", "{}avg", "average{}", "{}"].map(|form| form.replace("{}", name))
        };
        let names: Vec<_> = names.iter().filter(|name| **name != "z").flat_map(forms).collect();
        let names: Vec<_> = names.iter().map(|name| &**name).chain(more.iter().copied()).collect();
        tags.length_m(&names, usual_m)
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
    // Other names of four or five letters, such as `acres`, would pass for codes.
    let mut shares: Vec<_> = shares.filter(|(name, _)| !is_code(name)).collect();
    if let [(name, share)] = &shares[..] {
        let rest = if leaf_of(name) == Some(Leaf::Conifer) { "broadleaf" } else { "conifer" };
        shares.push((rest.to_owned(), (if *share <= 1.0 { 1.0 } else { 100.0 } - share).max(0.0)));
    }
    let listed = tags
        .text(&["speciesmix", "mix", "composition", "speciescomposition"])
        .or(tags.text(&SPECIES_NAMES[..15]));
    let mix = match listed {
        Some(text) if shares.is_empty() => mix_of(text)?,
        _ => shares,
    };
    let lacks_unit = tags.find(&PER_HA_NAMES).is_some_and(|(heading, _)| heading.name.ends_with("per"));
    Ok(StandProperties { stems_per_ha: stems_per_ha(tags)?, lacks_unit, mix, sizes: sizes.checked()? })
}

/// `seed` tells its trees from those of other files.
pub(super) fn read(path: &Path, seed: u64, builder: &mut ObjectsBuilder<'_>) -> Result<Vec<Stand>> {
    let (features, grid) = (FeatureCollection::read(path, facts_of)?, builder.ground.grid());
    if features.all.iter().all(|feature| feature.facts.stems_per_ha.is_none() || feature.polygons.is_empty())
    {
        return Err(Error::read(
            path,
            "it has no polygon with a number of stems, as in \"stems_per_ha\": 800",
        ));
    }
    let (placer, mut stands, mut is_any_inside) =
        (features.placer(grid, builder.crs.as_ref()), Vec::new(), false);
    let [mut outside, mut shapeless, mut uncounted, mut sizeless, mut unknown]: [Tally; 5] =
        Default::default();
    for feature in &features.all {
        let StandProperties { stems_per_ha, mix, sizes, .. } = &feature.facts;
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
                let conifers = mix.iter().filter(|(name, _)| leaf_of(name) == Some(Leaf::Conifer));
                let [conifers, all] =
                    [conifers.map(|part| part.1).sum::<f64>(), mix.iter().map(|part| part.1).sum()];
                let conifer_share = if all > 0.0 { (conifers / all) as f32 } else { 1.0 };
                stands.extend(polygons.into_iter().map(|polygon| {
                    let (least, most) = polygon.bounds();
                    let seed = seed.wrapping_add(feature.number as u64);
                    let growth =
                        Growth::new(grid.cell_m_at(least.midpoint(most)), stems_per_ha, *sizes, seed);
                    Stand { polygon, conifer_share, growth }
                }));
                continue;
            }
        };
        left_out.add(feature.number);
    }
    if !is_any_inside {
        return Err(placer.missing(path, "stands", CRS_REMEDY));
    }
    builder.tell(
        path,
        [
            outside.tell(STANDS, "outside the terrain", "feature"),
            shapeless.tell(STANDS, "with no polygon, left out", "feature"),
            (features.all.iter().any(|feature| feature.facts.lacks_unit)).then(|| {
                "the name of its number of stems is cut short, so that is taken to be for a hectare"
                    .to_owned()
            }),
            uncounted.tell(STANDS, "with no number of stems, left bare", "feature"),
            sizeless.tell(STANDS, "with no size, taken as 15 m tall", "feature"),
            unknown.tell(["species", "species"], "unknown, taken as broadleaved", ""),
        ],
    );
    Ok(stands)
}

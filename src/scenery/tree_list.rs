//! Reads single trees from a table or a GeoJSON file, and places them on a grid.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::context::{ReadContext, hash_position};
use super::species::leaf_of;
use super::tree::Sizes;
use super::tree_table::{CROWN_NAMES, DBH_NAMES, HEIGHT_NAMES, SPECIES_NAMES, TreeRecord, TreeTable};
use super::{CRS_REMEDY, LeafType, Tree};
use crate::monitor::{checkpoint, unless_cancelled};
use crate::shapes::{FeatureCollection, Placer, Tags, Tally, is_vector_file, parse_crs};
use crate::text::read_text;
use crate::{Error, Result};

/// The largest table that is read. It holds some ten million trees.
const MAX_FILE_MIB: u64 = 512;
const TREES: [&str; 2] = ["tree", "trees"];

/// The trees read so far, with tallies for the notices. Their points are still in the file's X and Y.
#[derive(Default)]
struct TreeList {
    trees: Vec<Tree>,
    /// Each tree's row or feature number.
    numbers: Vec<u32>,
    leaves: FxHashMap<String, Option<LeafType>>,
    unplaced: Tally,
    sizeless: Tally,
    estimated: Tally,
    unknown: Tally,
}

impl TreeList {
    fn add(&mut self, TreeRecord { number, xy, sizes, species }: TreeRecord<'_>) {
        let Some(xy) = xy else { return self.unplaced.add(number) };
        if sizes.are_missing() {
            self.sizeless.add(number);
        } else if sizes.height_m.is_none() {
            self.estimated.add(number);
        }
        let mut known = |name: &&str| match self.leaves.get(*name) {
            Some(&leaf) => leaf,
            None => *self.leaves.entry((*name).to_owned()).or_insert(leaf_of(name)),
        };
        let leaf = species.iter().find_map(&mut known).unwrap_or_else(|| {
            species.first().into_iter().for_each(|name| self.unknown.add(name));
            if species.is_empty() { LeafType::Conifer } else { LeafType::Broadleaf }
        });
        let random_bits = hash_position(xy) as u16;
        self.trees.push(sizes.tree(xy, leaf, random_bits));
        self.numbers.push(number as u32);
    }
}

fn parse_properties(tags: &Tags) -> Result<(Sizes, Vec<String>), String> {
    let sizes = Sizes {
        height_m: tags.length_m(&HEIGHT_NAMES, 1.0)?,
        crown_m: tags.length_m(&CROWN_NAMES, 1.0)?,
        dbh_m: tags.length_m(&DBH_NAMES, 0.01)?,
    };
    Ok((
        sizes.checked()?,
        SPECIES_NAMES.iter().filter_map(|name| tags.text(&[name])).map(str::to_owned).collect(),
    ))
}

pub(super) fn read(path: &Path, context: &mut ReadContext<'_>) -> Result<Vec<Tree>> {
    let (mut list, grid) = (TreeList::default(), context.ground.grid());
    let (placer, named_by) = if is_vector_file(path) {
        let features = FeatureCollection::read(path, parse_properties)?;
        for feature in &features.all {
            checkpoint()?;
            let (sizes, species) = &feature.properties;
            let places =
                feature.points.iter().copied().map(Some).chain(feature.points.is_empty().then_some(None));
            for xy in places {
                list.add(TreeRecord {
                    number: feature.number,
                    xy,
                    sizes: *sizes,
                    species: species.iter().map(|name| &**name).collect(),
                });
            }
        }
        (features.placer(grid, context.crs.as_ref()), "feature")
    } else {
        let text = read_text(path, MAX_FILE_MIB, "a table of trees")?;
        if text.starts_with("PK\x03\x04") {
            return Err(Error::read(path, "it is a workbook or an archive: save the table as CSV"));
        }
        let mut table =
            TreeTable::find(&text, grid.crs().is_some()).map_err(|cause| Error::read(path, cause))?;
        unless_cancelled(
            table.read(&text, |record| list.add(record)).map_err(|cause| Error::read(path, cause)),
        )?;
        let crs = if table.position.is_in_degrees && grid.crs().is_some() {
            parse_crs("4326")
        } else {
            context.crs.clone()
        };
        (Placer::new(grid, crs.as_ref(), list.trees.iter().map(|tree| tree.point)), "row")
    };
    let TreeList { trees, numbers, unplaced, sizeless, estimated, unknown, .. } = list;
    if trees.is_empty() {
        return Err(Error::read(path, "it has no tree with a position"));
    }
    // No tree is a thousand times as tall as it is thick, so such a DBH must be in metres.
    if trees.iter().all(|tree| tree.dbh_m < 0.03)
        && trees.iter().any(|tree| tree.dbh_m < 1e-3 * tree.height_m)
    {
        return Err(Error::read(
            path,
            "its DBH is too small for centimetres: if it is in metres, name it `dbh_m`",
        ));
    }

    let (mut placed, mut outside) = (Vec::with_capacity(trees.len()), Tally::default());
    for (tree, number) in trees.into_iter().zip(numbers) {
        checkpoint()?;
        match placer.point(tree.point).filter(|&point| grid.has_point(point)) {
            Some(point) => placed.push(Tree { point, ..tree }),
            None => outside.add(number),
        }
    }
    if placed.is_empty() {
        return Err(placer.no_overlap_error(path, "trees", CRS_REMEDY));
    }
    context.add_notices(
        path,
        [
            outside.notice(TREES, "outside the terrain", named_by),
            unplaced.notice(TREES, "with no position, left out", named_by),
            sizeless.notice(TREES, "with no size, taken as 15 m tall", named_by),
            estimated.notice(TREES, "with no height, given one by the DBH or the crown", named_by),
            unknown.notice(TREES, "of unknown species, taken as broadleaved", ""),
        ],
    );
    Ok(placed)
}

//! Reads a list of named places from a table or a vector file.

use std::path::Path;

use super::Terrain;
use crate::geo::PositionList;
use crate::shapes::{FeatureCollection, NAME_KEYS, Tally, is_vector_file};
use crate::text::{Rows, read_text};
use crate::{Error, Position, Result};

const MAX_TABLE_MIB: u64 = 256;

/// Named places on a terrain.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "points", alias = "places")]
pub struct Stations {
    /// Each place's name or id, or else its number in the file, counted from 1.
    pub names: Vec<String>,
    /// Their positions, in the same order.
    pub positions: Vec<Position>,
    /// One-line notices for the user, such as which places were left out.
    pub notices: Vec<String>,
}

/// A place's name, and its position unless it has none in the terrain's CRS.
type ListedPlace = (String, Option<Position>);

impl Terrain {
    /// Reads the points of a vector file, or a table as [`read_positions`](Self::read_positions) does. Places
    /// where this terrain has no data are left out, with a notice.
    pub fn read_stations(&self, path: impl AsRef<Path>) -> Result<Stations> {
        let path = path.as_ref();
        let places =
            if is_vector_file(path) { self.places_in_features(path) } else { self.places_in_table(path) }?;
        let (mut stations, mut surface) = (Stations::default(), self.surface());
        let [mut outside, mut garbled] = [(); 2].map(|()| Tally::default());
        let first = places.iter().find_map(|(_, position)| *position);
        for (name, position) in places {
            if name.contains(char::REPLACEMENT_CHARACTER) {
                garbled.add(&name);
            }
            match position.filter(|&position| self.pyramid().grid().point(position).is_ok()) {
                Some(position) if surface.height_m(position)?.is_some() => {
                    stations.names.push(name);
                    stations.positions.push(position);
                }
                _ => outside.add(name),
            }
        }
        if stations.names.is_empty() {
            let first = first.ok_or_else(|| Error::read(path, "it has no point"))?;
            let unplaced = self.pyramid().grid().point(first).err().map(|error| error.to_string());
            let cause = unplaced
                .or(self.explain_outside(first))
                .unwrap_or_else(|| format!("it has no data at {first}"));
            return Err(Error::read(path, format!("none of its places is on the terrain: {cause}")));
        }
        let notices = [
            outside.notice(
                ["place is", "places are"],
                "left out for having no point on the terrain's data",
                "",
            ),
            (garbled.notice(["name has", "names have"], "lost letters", ""))
                .map(|text| text + "; save the file as UTF-8"),
        ];
        stations.notices =
            notices.into_iter().flatten().map(|text| format!("{}: {text}", path.display())).collect();
        Ok(stations)
    }

    fn places_in_table(&self, path: &Path) -> Result<Vec<ListedPlace>> {
        let (text, mut places) = (read_text(path, MAX_TABLE_MIB, "a list of places")?, Vec::new());
        let mut list = PositionList::new(self.pyramid().grid().crs().is_some());
        for row in Rows::new(text.as_bytes()) {
            let row = row.map_err(|error| Error::read(path, error))?;
            if let Some(position) = list.read(&row).map_err(|error| Error::read(path, error))? {
                let name = list.name_in(&row, NAME_KEYS).unwrap_or_else(|| (places.len() + 1).to_string());
                places.push((name, Some(position)));
            }
        }
        Ok(places)
    }

    fn places_in_features(&self, path: &Path) -> Result<Vec<ListedPlace>> {
        let features = FeatureCollection::read(path, |tags| Ok(tags.text(NAME_KEYS).map(str::to_owned)))?;
        let (grid, mut places) = (self.pyramid().grid(), Vec::new());
        let placer = features.placer(grid, None);
        for feature in &features.all {
            let name = feature.properties.clone().unwrap_or_else(|| feature.number.to_string());
            let position =
                |&xy| placer.point(xy).map(|point| grid.xy(point)).map(|xy| Position::Xy(xy.x, xy.y));
            places.extend(feature.points.iter().map(|xy| (name.clone(), position(xy))));
            places.extend(feature.points.is_empty().then_some((name, None)));
        }
        Ok(places)
    }
}

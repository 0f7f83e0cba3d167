//! Trees, buildings and land cover as files, and scenes that have them.

use glam::DVec2;
use ridgelight::{Result, Scenery, Terrain};
use serde_json::{Value, json};

use super::field::Field;
use super::folder::Folder;

/// The GeoJSON ring of a rectangle.
pub fn ring([west, south, east, north]: [f64; 4]) -> Value {
    json!([[west, south], [east, south], [east, north], [west, north], [west, south]])
}

pub fn feature(kind: &str, coordinates: Value, properties: Value) -> Value {
    json!({ "type": "Feature", "properties": properties, "geometry": { "type": kind, "coordinates": coordinates } })
}

pub fn rectangle(bounds: [f64; 4], properties: Value) -> Value {
    feature("Polygon", json!([ring(bounds)]), properties)
}

pub fn collection(features: impl IntoIterator<Item = Value>) -> String {
    json!({ "type": "FeatureCollection", "features": Vec::from_iter(features) }).to_string()
}

/// The text of each file that is not empty.
#[derive(Default)]
pub struct Files {
    pub trees: String,
    pub stands: String,
    pub buildings: String,
}

impl Files {
    pub fn trees(text: impl Into<String>) -> Self {
        Self { trees: text.into(), ..Self::default() }
    }

    pub fn stands(features: impl IntoIterator<Item = Value>) -> Self {
        Self { stands: collection(features), ..Self::default() }
    }

    pub fn buildings(features: impl IntoIterator<Item = Value>) -> Self {
        Self { buildings: collection(features), ..Self::default() }
    }

    pub fn try_on(&self, ground: &Terrain, mut scenery: Scenery) -> Result<Terrain> {
        let folder = Folder::new();
        let write = |name: &str, text: &str| {
            Vec::from_iter((!text.is_empty()).then(|| folder.write(name, text).join(name)))
        };
        scenery.trees = write("trees.csv", &self.trees);
        scenery.stands = write("stands.geojson", &self.stands);
        scenery.buildings = write("buildings.geojson", &self.buildings);
        ground.with(&scenery)
    }

    #[track_caller]
    pub fn on(&self, ground: &Terrain) -> Terrain {
        self.try_on(ground, Scenery::default()).unwrap()
    }

    #[track_caller]
    pub fn refusal(&self, ground: &Terrain) -> String {
        self.try_on(ground, Scenery::default()).unwrap_err().to_string()
    }
}

pub fn blocks(block_m: f64) -> Scenery {
    let mut scenery = Scenery::default();
    scenery.block_m = Some(block_m);
    scenery
}

/// A plane that is 100 m high at its west edge, and rises by `slope` toward the east.
pub fn incline(side: u32, cell_m: f64, slope: f64) -> Terrain {
    Field::new(side, side, cell_m, |at: DVec2| 100.0 + slope * at.x).terrain()
}

/// A building with a yard, on cells of 30 m.
pub fn courtyard() -> Terrain {
    let rings = json!([ring([280.0, 280.0, 320.0, 330.0]), ring([290.0, 295.0, 310.0, 315.0])]);
    Files::buildings([feature("Polygon", rings, json!({ "height": 20 }))]).on(&incline(21, 30.0, 0.1))
}

/// Four hectares, with 500 stems on each.
pub fn mixed_stand() -> Files {
    let facts = json!({ "stems_per_ha": 500, "species": "spruce 70, beech 30", "height": 18 });
    Files::stands([rectangle([200.0, 200.0, 400.0, 400.0], facts)])
}

/// A house and two trees about `middle`, on level ground with cells of 4 m. Four tiles meet at 1024,1024.
pub fn homestead(middle: DVec2) -> Terrain {
    let corners = [(-7.0, -2.0), (4.0, -6.0), (7.0, 2.0), (-4.0, 6.0), (-7.0, -2.0)];
    let house = json!([corners.map(|corner| (middle + DVec2::from(corner)).to_array())]);
    let (x, y) = (middle.x, middle.y);
    let mut files = Files::buildings([feature("Polygon", house, json!({ "height": 7, "color": "#a04020" }))]);
    files.trees = format!("x,y,height,species\n{x},{},14,oak\n{},{y},17,fir", y + 15.0, x - 16.0);
    files.on(&incline(513, 4.0, 0.0))
}

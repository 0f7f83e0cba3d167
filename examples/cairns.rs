//! Flies over endless terrain, and places a cairn on the summit of each fine tile as it arrives.
//!
//! `cargo run --release --example cairns` needs no GPU.

use ridgelight::{Height, Listener, LoadedTile, Observer, Place, Position, Scene, Terrain};

struct Cairn([f64; 3]);

struct Builder;

impl Listener for Builder {
    fn on_load(&mut self, tile: &mut LoadedTile) {
        if tile.id().level > 1 {
            return;
        }
        let along = 0..tile.cells();
        let samples = along.clone().flat_map(|row| along.clone().map(move |column| (column, row)));
        let summit =
            samples.filter_map(|(column, row)| tile.sample(column, row)).max_by(|a, b| a[2].total_cmp(&b[2]));
        if let Some(summit @ [x, y, _]) = summit {
            // A game would spawn its object here, and keep the handle with the tile.
            tile.attach(Cairn(summit));
            tile.paint(|[east, north, _]| ((east - x).hypot(north - y) < 8.0).then_some([200, 40, 30]));
        }
    }

    fn on_evict(&mut self, tile: &LoadedTile) {
        if let Some(Cairn([x, y, _])) = tile.data() {
            println!("  the cairn at {x},{y} is taken down");
        }
    }
}

fn main() -> ridgelight::Result<()> {
    let terrain = Terrain::open("fractal:7")?;
    terrain.set_memory(256 << 20)?;
    terrain.add_listener(Builder);

    let (mut observer, mut scene) = (Observer::new(&terrain), Scene::default());
    (scene.width, scene.height) = (640, 360);
    for north in [0.0, 1000.0, 2000.0] {
        scene.camera.eye = Some(Place::new(Position::Xy(0.0, north), Height::AboveGround(80.0)));
        observer.look(&scene)?;
        // A game would draw now, with the tiles that are loaded.
        observer.wait()?;
        println!("from 0,{north}:");
        for Cairn([x, y, height_m]) in observer.tiles().filter_map(LoadedTile::data) {
            println!("  a cairn stands at {x},{y}, {height_m:.0} m up");
        }
    }
    Ok(())
}

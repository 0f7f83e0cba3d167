//! Asks a terrain for a height, a slope and a line of sight. None of them needs a GPU.
//!
//!     cargo run --example queries

use ridgelight::{Position, Terrain};

fn main() -> ridgelight::Result<()> {
    let (mut surface, here) = (Terrain::sample()?.surface(), Position::LonLat(-84.216, 36.6));
    let Some((height_m, [.., up])) = surface.height_m(here)?.zip(surface.normal(here)?) else {
        println!("there is no ground at {here}");
        return Ok(());
    };
    println!("{here} is {height_m:.1} m up, on a slope of {:.1}°", up.acos().to_degrees());

    for (name, way) in [("west", [-1.0, 0.0, 0.0]), ("east", [1.0, 0.0, 0.0])] {
        match surface.cast(here, height_m + 100.0, way)? {
            Some(hit) => println!("from 100 m over it, the view {name} ends after {:.0} m", hit.distance_m),
            None => println!("from 100 m over it, the view {name} is open"),
        }
    }
    Ok(())
}

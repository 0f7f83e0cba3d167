//! The places that a scene is about, which tell what to fetch of a terrain that covers the world.

use super::scene::Scene;
use crate::{Drawing, Outline, Position};

impl Scene {
    /// The camera's places, and the corners of the part. With neither, the corners of the drawings.
    pub(crate) fn places(&self) -> impl Iterator<Item = Position> + use<> {
        let of_camera = self.camera.eye.iter().chain(&self.camera.look_at).map(|place| place.position);
        let of_bounds =
            self.part.bounds.iter().flat_map(|&[west, south, east, north]| {
                [Position::Xy(west, south), Position::Xy(east, north)]
            });
        let mut all: Vec<_> =
            of_camera.chain(of_bounds).chain(self.part.clip.iter().flat_map(Outline::corners)).collect();
        if all.is_empty() {
            all.extend(self.annotations.drawings.iter().flat_map(Drawing::corners));
        }
        all.into_iter()
    }
}

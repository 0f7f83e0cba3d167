//! The memory for tiles and working buffers, host and device together.

use bytesize::ByteSize;

use crate::{Error, Result};

const LEAST_BYTES: u64 = 16 << 20;

/// Who may take how much of a budget. A test adds up the shares of each job, and docs/memory.md lists them.
pub(crate) mod share {
    /// Tiles of heights on the host, in any job that has no atlas.
    pub const HOST_TILES: f64 = 0.35;

    /// An import: the tiles that are being made, and what all open files keep of their blocks.
    pub const TILES_IN_MAKING: f64 = 0.25;
    pub const OPEN_FILES: f64 = 0.2;
    /// The values of a file that cannot be read in windows, and the heights found for voids, until they go to disk.
    pub const SPOOL: f64 = 0.075;
    pub const VOID_SEARCH: f64 = 0.05;

    /// A picture: each tile that is shown, on the host and in the atlas. Overlays take theirs out of that.
    pub const SHOWN_TILES: f64 = 0.7;
    pub const OVERLAYS: f64 = 0.25;
    /// The workspaces and downloads of the strips in flight.
    pub const STRIPS: f64 = 0.125;

    /// A map: its rays if it is traced, its horizons if it is swept, and its bands on their way out.
    pub const RAYS: f64 = 0.07;
    pub const HORIZONS: f64 = 0.45;
    pub const MAP_BANDS: f64 = 0.1;

    /// A mesh: its triangulation, the tiles that it is made from, and what colours it.
    pub const MESH_TILES: f64 = 0.1;
    pub const MESH_WORK: f64 = 0.6;
    pub const MESH_OVERLAYS: f64 = 0.1;

    #[test]
    fn no_job_takes_more_than_its_budget() {
        for shares in [
            &[HOST_TILES, TILES_IN_MAKING, OPEN_FILES, SPOOL, SPOOL, VOID_SEARCH][..],
            &[SHOWN_TILES, STRIPS, RAYS, MAP_BANDS],
            &[HOST_TILES, HORIZONS, MAP_BANDS],
            &[MESH_TILES, MESH_WORK, MESH_OVERLAYS],
        ] {
            assert!(shares.iter().sum::<f64>() <= 1.0 + 1e-9, "{shares:?}");
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget(u64);

impl Budget {
    pub const USUAL: Self = Self(1 << 30);
    /// Most of it is then in the card's own memory.
    pub const WITH_DISCRETE_GPU: Self = Self(2 << 30);

    pub fn new(bytes: u64) -> Result<Self> {
        if bytes < LEAST_BYTES {
            let [given, least] = [bytes, LEAST_BYTES].map(ByteSize);
            return Err(Error::Invalid(format!("{given} of memory is too little: the least is {least}")));
        }
        Ok(Self(bytes))
    }

    /// With a large picture and the program itself, the usual budget would come to well over itself.
    pub fn beside(picture_bytes: u64) -> Self {
        const PROGRAM_BYTES: u64 = 256 << 20;
        match picture_bytes >> 20 {
            ..64 => Self::USUAL,
            _ => Self(Self::USUAL.0.saturating_sub(PROGRAM_BYTES + picture_bytes).max(128 << 20)),
        }
    }

    /// `None` if it is the least already.
    pub fn halved(self) -> Option<Self> {
        (self.0 > LEAST_BYTES).then(|| Self((self.0 / 2).max(LEAST_BYTES)))
    }

    pub fn part(self, share: f64) -> Self {
        Self((self.0 as f64 * share) as u64)
    }

    /// How many things of `bytes_each` fit in `share` of it, and at least one.
    pub fn holds(self, share: f64, bytes_each: usize) -> usize {
        ((self.0 as f64 * share / bytes_each as f64) as u32).max(1) as usize
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        ByteSize(self.0).fmt(f)
    }
}

//! The memory budget: how many bytes a terrain's tiles and working buffers may take, on the host and the
//! device together.

use bytesize::ByteSize;

use crate::{Error, Result};

const MIN_BYTES: u64 = 16 << 20;

/// The fraction of a budget that each consumer may take. A test checks that the shares of each job add up to
/// at most 1, and docs/memory.md lists them.
pub(crate) mod share {
    /// The cache of tiles on the host.
    pub const HOST_TILES: f64 = 0.35;

    /// Import: the tiles that are being built.
    pub const TILES_IN_MAKING: f64 = 0.25;
    /// Import: the block caches of all open files together.
    pub const OPEN_FILES: f64 = 0.2;
    /// Import: one spool, before it spills to disk. Spools hold the values of a file that cannot be read in
    /// windows, and the heights that fill voids.
    pub const SPOOL: f64 = 0.075;
    /// Import: the rows that are being searched for voids.
    pub const VOID_SEARCH: f64 = 0.05;

    /// Picture: the copies of the loaded tiles on the device.
    pub const ATLAS: f64 = 0.42;
    /// Picture: overlays. This share is taken out of `HOST_TILES` and `ATLAS`.
    pub const OVERLAYS: f64 = 0.25;
    /// Picture: the working and download buffers of the strips in flight.
    pub const STRIPS: f64 = 0.125;
    /// Picture: the bricks in which ambient light is traced. Any more is taken out of `HOST_TILES` and
    /// `ATLAS`.
    pub const BRICKS: f64 = 0.04;

    /// Map: the rays of a traced map.
    pub const RAYS: f64 = 0.07;
    /// Map: the horizons of a swept map.
    pub const HORIZONS: f64 = 0.45;
    /// Map: the bands that are waiting to be written.
    pub const MAP_BANDS: f64 = 0.1;
    /// The terrain without its trees, through which a map of energy follows the light that passes them. Such
    /// a map is traced, and so leaves `HORIZONS` unused.
    pub const TREELESS: f64 = 0.2;

    /// Mesh: the height tiles that it is made from.
    pub const MESH_TILES: f64 = 0.1;
    /// Mesh: its triangulation.
    pub const MESH_WORK: f64 = 0.6;
    /// Mesh: the overlays that colour it.
    pub const MESH_OVERLAYS: f64 = 0.1;

    #[test]
    fn no_job_takes_more_than_its_budget() {
        for shares in [
            &[HOST_TILES, TILES_IN_MAKING, OPEN_FILES, SPOOL, SPOOL, VOID_SEARCH][..],
            &[HOST_TILES, ATLAS, STRIPS, BRICKS],
            // A traced map's atlas has no ambient occlusion, which leaves a fifth of its share unused.
            &[HOST_TILES, 0.8 * ATLAS, STRIPS, RAYS, MAP_BANDS],
            &[HOST_TILES, HORIZONS, MAP_BANDS],
            &[MESH_TILES, MESH_WORK, MESH_OVERLAYS],
        ] {
            assert!(shares.iter().sum::<f64>() <= 1.0 + 1e-9, "{shares:?}");
        }
    }
}

/// A memory budget in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget(u64);

impl Budget {
    pub const DEFAULT: Self = Self(1 << 30);
    /// The default with a discrete GPU, where most of the budget is spent in the card's own memory.
    pub const WITH_DISCRETE_GPU: Self = Self(2 << 30);

    pub fn new(bytes: u64) -> Result<Self> {
        if bytes < MIN_BYTES {
            let [given, min] = [bytes, MIN_BYTES].map(ByteSize);
            return Err(Error::Invalid(format!("{given} of memory is too little: the least is {min}")));
        }
        Ok(Self(bytes))
    }

    /// The default budget for rendering a picture of `picture_bytes`. It shrinks for a large picture, which
    /// with the program itself would take the process well past the usual budget.
    pub fn beside(picture_bytes: u64) -> Self {
        const PROGRAM_BYTES: u64 = 256 << 20;
        match picture_bytes >> 20 {
            ..64 => Self::DEFAULT,
            _ => Self(Self::DEFAULT.0.saturating_sub(PROGRAM_BYTES + picture_bytes).max(128 << 20)),
        }
    }

    /// Returns half of the budget but at least the minimum, or `None` if it is at the minimum already.
    pub fn halved(self) -> Option<Self> {
        (self.0 > MIN_BYTES).then(|| Self((self.0 / 2).max(MIN_BYTES)))
    }

    /// Returns `share` of the budget, as a budget of its own.
    pub fn part(self, share: f64) -> Self {
        Self((self.0 as f64 * share) as u64)
    }

    /// Returns `share` of the budget, in bytes.
    pub fn bytes_for(self, share: f64) -> usize {
        (self.0 as f64 * share) as usize
    }

    /// Returns how many items of `bytes_each` fit in `share` of the budget, and at least 1.
    pub fn capacity_for(self, share: f64, bytes_each: usize) -> usize {
        ((self.0 as f64 * share / bytes_each as f64) as u32).max(1) as usize
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        ByteSize(self.0).fmt(f)
    }
}

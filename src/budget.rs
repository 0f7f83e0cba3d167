//! The memory for tiles and working buffers, host and device together.

use bytesize::ByteSize;

use crate::{Error, Result};

const LEAST_BYTES: u64 = 16 << 20;

/// Each user takes a stated share. docs/memory.md adds them up.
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

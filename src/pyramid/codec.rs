//! Compresses a tile without loss: each sample less its prediction, byte plane by byte plane, in Zstandard.

use super::{TILE_SIDE, Tile};

const COUNT: usize = TILE_SIDE * TILE_SIDE;
const SIGN: u32 = 1 << 31;
/// More than a tile can grow to.
pub(super) const MOST_BYTES: u32 = 5 * COUNT as u32;

/// Between two's complement and sign and magnitude, either way. Small differences then have zeros
/// in all their unused bytes, whichever their sign.
fn fold(word: u32) -> u32 {
    if word & SIGN == 0 { word } else { word.wrapping_neg() | SIGN }
}

pub(super) fn encode(tile: &Tile) -> Vec<u8> {
    let bits: &[u32] = bytemuck::cast_slice(&tile.samples);
    let mut rises = bits.to_vec();
    for (rise, above) in rises[TILE_SIDE..].iter_mut().zip(bits) {
        *rise = rise.wrapping_sub(*above);
    }
    let mut planes = vec![0; 4 * COUNT];
    for (plane, bytes) in planes.chunks_exact_mut(COUNT).enumerate() {
        bytes[0] = (fold(rises[0]) >> (8 * plane)) as u8;
        for (byte, (rise, before)) in bytes[1..].iter_mut().zip(rises[1..].iter().zip(&rises)) {
            *byte = (fold(rise.wrapping_sub(*before)) >> (8 * plane)) as u8;
        }
    }
    zstd::bulk::compress(&planes, 1).expect("compressing in memory cannot fail")
}

pub(super) fn decode(bytes: &[u8]) -> Option<Tile> {
    let planes = zstd::bulk::decompress(bytes, 4 * COUNT).ok().filter(|planes| planes.len() == 4 * COUNT)?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|plane| &planes[plane * COUNT..][..COUNT]);
    let mut bits: Vec<_> = (0..COUNT).map(|n| fold(u32::from_le_bytes([a[n], b[n], c[n], d[n]]))).collect();
    let mut rise = 0u32;
    for word in &mut bits {
        rise = rise.wrapping_add(*word);
        *word = rise;
    }
    for n in TILE_SIDE..COUNT {
        bits[n] = bits[n].wrapping_add(bits[n - TILE_SIDE]);
    }
    Some(Tile::new(bytemuck::cast_vec(bits)))
}

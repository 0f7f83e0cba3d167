//! Lossless tile compression: delta coding down and across, a split into byte planes, and then Zstandard.

use super::{TILE_SIDE, Tile};

const SAMPLE_COUNT: usize = TILE_SIDE * TILE_SIDE;
const SIGN: u32 = 1 << 31;
/// An upper bound on the size of a compressed tile.
pub(super) const MAX_ENCODED_BYTES: u32 = 5 * SAMPLE_COUNT as u32;

/// Converts two's complement to sign and magnitude, or back. Small differences then have zeros in all their
/// unused bytes, whichever their sign.
fn swap_sign_encoding(word: u32) -> u32 {
    if word & SIGN == 0 { word } else { word.wrapping_neg() | SIGN }
}

pub(super) fn encode(tile: &Tile) -> Vec<u8> {
    let bits: &[u32] = bytemuck::cast_slice(&tile.samples);
    let mut deltas = bits.to_vec();
    for (delta, above) in deltas[TILE_SIDE..].iter_mut().zip(bits) {
        *delta = delta.wrapping_sub(*above);
    }
    let mut planes = vec![0; 4 * SAMPLE_COUNT];
    for (plane, bytes) in planes.chunks_exact_mut(SAMPLE_COUNT).enumerate() {
        bytes[0] = (swap_sign_encoding(deltas[0]) >> (8 * plane)) as u8;
        for (byte, (delta, before)) in bytes[1..].iter_mut().zip(deltas[1..].iter().zip(&deltas)) {
            *byte = (swap_sign_encoding(delta.wrapping_sub(*before)) >> (8 * plane)) as u8;
        }
    }
    zstd::bulk::compress(&planes, 1).expect("compressing in memory cannot fail")
}

pub(super) fn decode(bytes: &[u8]) -> Option<Tile> {
    let planes = zstd::bulk::decompress(bytes, 4 * SAMPLE_COUNT)
        .ok()
        .filter(|planes| planes.len() == 4 * SAMPLE_COUNT)?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|plane| &planes[plane * SAMPLE_COUNT..][..SAMPLE_COUNT]);
    let mut bits: Vec<_> =
        (0..SAMPLE_COUNT).map(|n| swap_sign_encoding(u32::from_le_bytes([a[n], b[n], c[n], d[n]]))).collect();
    let mut delta = 0u32;
    for word in &mut bits {
        delta = delta.wrapping_add(*word);
        *word = delta;
    }
    for n in TILE_SIDE..SAMPLE_COUNT {
        bits[n] = bits[n].wrapping_add(bits[n - TILE_SIDE]);
    }
    Some(Tile::new(bytemuck::cast_vec(bits)))
}

//! How weights and activations are laid out for the kernels.

use bytemuck::{Pod, Zeroable};
use half::f16;

/// How many numbers share one scale. Small, so that an outlier costs few of them their precision.
pub const BLOCK: usize = 32;
/// How many numbers attention handles side by side.
pub const STRIP: usize = 64;
/// The most queries that [`Cpu::weigh`] takes at once.
pub const QUERIES: usize = 4;

/// Activations as 8-bit integers.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Block {
    pub(super) values: [[i8; 4]; BLOCK / 4],
    pub(super) scale: f32,
    /// Cancels the 128 that is added to every weight.
    pub(super) offset: i32,
}

/// 32 columns of 32 rows of weights. The tiles of the same rows, left to right, are a panel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile {
    /// Each weight plus 128, by group of four columns and then by row, as VNNI multiplies them.
    pub(super) values: [[[u8; 4]; BLOCK]; BLOCK / 4],
    pub(super) scales: [f16; BLOCK],
}

impl Tile {
    /// The weights of one row, as near as they were kept.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let scale = self.scales[row].to_f32();
        let values = self.values.iter().flat_map(move |group| group[row]);
        values.map(move |value| (f32::from(value) - 128.0) * scale)
    }
}

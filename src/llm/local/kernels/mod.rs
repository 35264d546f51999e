//! The arithmetic of the model, in the widest instructions that this processor has.
//!
//! Every kernel works out each token's result in one fixed order, whichever tokens it is given
//! with. That is why batching and prefix reuse never change a reply.

mod block;
mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use block::{BLOCK, Block, QUERIES, STRIP, Tile};
use half::f16;

/// A set of kernels that this processor can run.
#[derive(Debug, Clone, Copy)]
pub struct Cpu(Level);

/// Only [`Cpu::available`] makes these, which the `unsafe` calls below rely on.
#[derive(Debug, Clone, Copy)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Cpu {
    /// The sets that run here, by name, slowest first.
    fn available() -> Vec<(&'static str, Self)> {
        let levels = [
            ("portable", Level::Portable, true),
            #[cfg(target_arch = "x86_64")]
            ("avx2", Level::Avx2, x86::has_avx2()),
            #[cfg(target_arch = "x86_64")]
            ("avx512", Level::Avx512, x86::has_avx512()),
        ];
        let usable = levels.into_iter().filter(|&(_, _, usable)| usable);
        usable.map(|(name, level, _)| (name, Self(level))).collect()
    }

    /// The named set, or else the fastest.
    pub fn choose(name: Option<&str>) -> anyhow::Result<Self> {
        let sets = Self::available();
        let chosen = sets.iter().rfind(|(known, _)| name.is_none_or(|name| name == *known));
        chosen.map(|&(_, cpu)| cpu).ok_or_else(|| {
            let names: Vec<_> = sets.iter().map(|(name, _)| *name).collect();
            anyhow::anyhow!("on this processor, CHEMPROMPT_KERNELS can be {}", names.join(" or "))
        })
    }

    /// Multiplies a panel by each token's blocks, which follow one another in `inputs`.
    pub fn multiply(self, panel: &[Tile], inputs: &[Block], outputs: &mut [[f32; BLOCK]]) {
        assert_eq!(inputs.len(), panel.len() * outputs.len());
        match self.0 {
            Level::Portable => portable::multiply(panel, inputs, outputs),
            // SAFETY: see `Level`.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::multiply_avx2(panel, inputs, outputs) },
            // SAFETY: see `Level`.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::multiply_avx512(panel, inputs, outputs) },
        }
    }

    /// For each query `q`, adds the rows, weighted by `weights[q]`, to `sums[q * stride]`.
    pub fn weigh(
        self,
        rows: &[[f16; STRIP]],
        weights: &[&[f32]],
        sums: &mut [[f32; STRIP]],
        stride: usize,
    ) {
        assert!((1..=QUERIES).contains(&weights.len()));
        match self.0 {
            Level::Portable => portable::weigh(rows, weights, sums, stride),
            // SAFETY: see `Level`.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::weigh_avx2(rows, weights, sums, stride) },
            // SAFETY: see `Level`.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::weigh_avx512(rows, weights, sums, stride) },
        }
    }

    /// Rounds activations to 8 bits.
    pub fn quantise(self, values: &[f32], blocks: &mut [Block]) {
        self.widened(
            #[inline(always)]
            || portable::quantise(values, blocks),
        );
    }

    /// Rounds up to 32 rows of weights to 8 bits.
    pub fn pack(self, rows: &[f32], panel: &mut [Tile]) {
        let mut blocks = vec![Block::default(); panel.len()];
        for (row, weights) in rows.chunks(panel.len() * BLOCK).enumerate() {
            self.quantise(weights, &mut blocks);
            for (tile, block) in panel.iter_mut().zip(&blocks) {
                tile.scales[row] = f16::from_f32(block.scale);
                for (group, values) in tile.values.iter_mut().zip(block.values) {
                    group[row] = values.map(|value| value as u8 ^ 128);
                }
            }
        }
    }

    /// Turns `scale` times the scores into probabilities. Their number is a multiple of 16.
    pub fn softmax(self, scores: &mut [f32], scale: f32) {
        self.widened(
            #[inline(always)]
            || portable::softmax(scores, scale),
        );
    }

    /// Replaces each gate with its SiLU times the value beside it.
    pub fn gate(self, gates: &mut [f32], values: &[f32]) {
        self.widened(
            #[inline(always)]
            || portable::gate(gates, values),
        );
    }

    /// Runs portable code that the compiler has vectorised for this set.
    fn widened(self, work: impl FnOnce()) {
        match self.0 {
            Level::Portable => work(),
            // SAFETY: see `Level`.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::with_avx2(work) },
            // SAFETY: see `Level`.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::with_avx512(work) },
        }
    }
}

//! Kernels in plain Rust, shaped so that the compiler can vectorise them.

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::block::{BLOCK, Block, STRIP, Tile};

/// Adding this leaves the nearest integer in a float's low bits. Unlike a cast, it vectorises.
const ROUNDER: f32 = 12_582_912.0;
const LANES: usize = 16;

pub fn multiply(panel: &[Tile], inputs: &[Block], outputs: &mut [[f32; BLOCK]]) {
    outputs.fill([0.0; BLOCK]);
    let mut scales = [0.0; BLOCK];
    let mut rows = [[[0_i16; 4]; BLOCK / 4]; BLOCK];
    for (column, tile) in panel.iter().enumerate() {
        tile.scales.convert_to_f32_slice(&mut scales);
        for (index, row) in rows.iter_mut().enumerate() {
            for (weights, group) in row.iter_mut().zip(&tile.values) {
                *weights = group[index].map(i16::from);
            }
        }
        for (output, block) in outputs.iter_mut().zip(inputs[column..].iter().step_by(panel.len()))
        {
            for ((output, row), scale) in output.iter_mut().zip(&rows).zip(scales) {
                let pairs = row.as_flattened().iter().zip(block.values.as_flattened());
                let dot: i32 = pairs.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
                *output += (dot + block.offset) as f32 * (scale * block.scale);
            }
        }
    }
}

pub fn weigh(rows: &[[f16; STRIP]], weights: &[&[f32]], sums: &mut [[f32; STRIP]], stride: usize) {
    let mut values = [0.0; STRIP];
    for (index, row) in rows.iter().enumerate() {
        row.convert_to_f32_slice(&mut values);
        for (weights, sums) in weights.iter().zip(sums.iter_mut().step_by(stride)) {
            let weight = weights[index];
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
    }
}

#[inline(always)]
pub fn quantise(values: &[f32], blocks: &mut [Block]) {
    for (values, block) in values.as_chunks::<BLOCK>().0.iter().zip(blocks) {
        // Magnitudes are ordered as their bits are.
        let largest = values.iter().fold(0, |largest, value| value.abs().to_bits().max(largest));
        let largest = f32::from_bits(largest).max(1e-30);
        let inverse = 127.0 / largest;
        let mut sum = 0;
        for (rounded, value) in block.values.as_flattened_mut().iter_mut().zip(values) {
            *rounded = (value * inverse + ROUNDER).to_bits() as i8;
            sum += i32::from(*rounded);
        }
        block.scale = largest / 127.0;
        block.offset = -128 * sum;
    }
}

#[inline(always)]
pub fn softmax(scores: &mut [f32], scale: f32) {
    let mut largest = [f32::MIN; LANES];
    for scores in scores.as_chunks::<LANES>().0 {
        for (largest, &score) in largest.iter_mut().zip(scores) {
            *largest = if score > *largest { score } else { *largest };
        }
    }

    let largest = largest.into_iter().fold(f32::MIN, f32::max);
    for score in scores.iter_mut() {
        *score = exp((*score - largest) * scale);
    }

    let mut sums = [0.0; LANES];
    for scores in scores.as_chunks::<LANES>().0 {
        for (sum, score) in sums.iter_mut().zip(scores) {
            *sum += score;
        }
    }
    let inverse = sums.iter().sum::<f32>().recip();
    for score in scores {
        *score *= inverse;
    }
}

#[inline(always)]
pub fn gate(gates: &mut [f32], values: &[f32]) {
    for (gate, value) in gates.iter_mut().zip(values) {
        *gate = *gate / (1.0 + exp(-*gate)) * value;
    }
}

/// e to the `x`, to five digits. It is exactly 0 below -60, so that masked positions count for
/// nothing and no slow subnormal number arises.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let bounded = x.clamp(-60.0, 60.0);
    let shifted = bounded * std::f32::consts::LOG2_E + ROUNDER;
    let rest = bounded - (shifted - ROUNDER) * std::f32::consts::LN_2;
    let tail = 1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * tail));
    let power = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    if x < -60.0 { 0.0 } else { series * power }
}

//! Kernels for AVX2, and for AVX-512 with VNNI. The two give the same bits.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};
use half::f16;

use super::block::{BLOCK, Block, STRIP, Tile};

/// Tokens multiplied in one pass over a panel: as many as keep their sums in registers.
const PASS: usize = 6;
const CACHE_LINE: usize = 64;
/// How far ahead of their use weights are drawn into the nearest cache.
const PREFETCH_DISTANCE: usize = 4 * size_of::<Tile>();

pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
}

pub fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vnni")
}

#[target_feature(enable = "avx2,fma,f16c")]
pub fn with_avx2(work: impl FnOnce()) {
    work();
}

#[target_feature(enable = "avx512f,avx512bw,avx512vl")]
pub fn with_avx512(work: impl FnOnce()) {
    work();
}

/// Defines casts to and from 512-bit registers, which `bytemuck` knows only with a further feature.
macro_rules! casts {
    ($($name:ident: $from:ty => $to:ty;)*) => {$(
        #[inline(always)]
        fn $name(numbers: $from) -> $to {
            // SAFETY: both types are plain numbers, for which any bits are valid.
            unsafe { std::mem::transmute::<$from, $to>(numbers) }
        }
    )*};
}
casts! {
    to_integers: [[u8; 4]; BLOCK] => [__m512i; 2];
    from_sums: [__m512; 2] => [f32; BLOCK];
    to_strip: [f32; STRIP] => [__m512; 4];
    from_strip: [__m512; 4] => [f32; STRIP];
}

/// Slices of one known length, which spares the loops their bounds checks.
#[inline(always)]
fn split<const N: usize>(blocks: &[Block], length: usize) -> [&[Block]; N] {
    let mut rows = [&blocks[..length]; N];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &blocks[index * length..][..length];
    }
    rows
}

#[inline(always)]
fn trim<'a, const N: usize>(weights: &[&'a [f32]], length: usize) -> [&'a [f32]; N] {
    let mut rows = [&weights[0][..length]; N];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &weights[index][..length];
    }
    rows
}

/// Asks for the cache line that lies `distance` bytes after `place`.
#[inline]
#[target_feature(enable = "sse")]
fn prefetch<T>(place: &T, distance: usize) {
    _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast::<i8>().wrapping_add(distance));
}

/// The share of the next panel that one pass fetches from memory while it computes.
#[derive(Clone, Copy)]
struct Prefetcher {
    start: *const i8,
    lines_per_tile: usize,
}

impl Prefetcher {
    fn new(panel: &[Tile], pass: usize, passes: usize) -> Self {
        // A lone pass waits for memory anyway, and is slowed by asking for more.
        let lines = if passes > 1 { size_of::<Tile>() / CACHE_LINE } else { 0 };
        let lines_per_tile = lines.div_ceil(passes);
        let next = panel.as_ptr_range().end.cast::<i8>();
        let start = next.wrapping_add(pass * lines_per_tile * panel.len() * CACHE_LINE);
        Self { start, lines_per_tile }
    }

    #[inline]
    #[target_feature(enable = "sse")]
    fn fetch(&mut self) {
        for _ in 0..self.lines_per_tile {
            _mm_prefetch::<_MM_HINT_T1>(self.start);
            self.start = self.start.wrapping_add(CACHE_LINE);
        }
    }
}

/// Defines a multiplication that hands the tokens to `$pass`, [`PASS`] at a time.
macro_rules! in_passes {
    ($name:ident, $features:literal, $pass:ident) => {
        #[target_feature(enable = $features)]
        pub fn $name(panel: &[Tile], inputs: &[Block], outputs: &mut [[f32; BLOCK]]) {
            let passes = outputs.len().div_ceil(PASS);
            let groups = inputs.chunks(PASS * panel.len()).zip(outputs.chunks_mut(PASS));
            for (pass, (inputs, outputs)) in groups.enumerate() {
                let prefetcher = Prefetcher::new(panel, pass, passes);
                match outputs.len() {
                    1 => $pass::<1>(panel, inputs, outputs, prefetcher),
                    2 => $pass::<2>(panel, inputs, outputs, prefetcher),
                    3 => $pass::<3>(panel, inputs, outputs, prefetcher),
                    4 => $pass::<4>(panel, inputs, outputs, prefetcher),
                    5 => $pass::<5>(panel, inputs, outputs, prefetcher),
                    _ => $pass::<PASS>(panel, inputs, outputs, prefetcher),
                }
            }
        }
    };
}
in_passes!(multiply_avx2, "avx2,fma,f16c", pass_avx2);
in_passes!(multiply_avx512, "avx512f,avx512vnni", pass_avx512);

#[inline(never)]
#[target_feature(enable = "avx512f,avx512vnni")]
fn pass_avx512<const N: usize>(
    panel: &[Tile],
    inputs: &[Block],
    outputs: &mut [[f32; BLOCK]],
    mut prefetcher: Prefetcher,
) {
    let inputs = split::<N>(inputs, panel.len());
    let mut sums = [[_mm512_setzero_ps(); 2]; N];

    for (column, tile) in panel.iter().enumerate() {
        prefetcher.fetch();
        let mut dots = [[_mm512_setzero_si512(); 2]; N];
        for token in 0..N {
            dots[token] = [_mm512_set1_epi32(inputs[token][column].offset); 2];
        }
        for group in 0..BLOCK / 4 {
            prefetch(&tile.values[group], PREFETCH_DISTANCE);
            prefetch(&tile.values[group], PREFETCH_DISTANCE + CACHE_LINE);
            let weights = to_integers(tile.values[group]);
            for token in 0..N {
                let values = _mm512_set1_epi32(cast(inputs[token][column].values[group]));
                for half in 0..2 {
                    dots[token][half] =
                        _mm512_dpbusd_epi32(dots[token][half], weights[half], values);
                }
            }
        }

        prefetch(&tile.scales, PREFETCH_DISTANCE);
        let scales: [__m256i; 2] = cast(tile.scales);
        for half in 0..2 {
            let scales = _mm512_cvtph_ps(scales[half]);
            for token in 0..N {
                let scales = _mm512_mul_ps(scales, _mm512_set1_ps(inputs[token][column].scale));
                let dots = _mm512_cvtepi32_ps(dots[token][half]);
                sums[token][half] = _mm512_fmadd_ps(dots, scales, sums[token][half]);
            }
        }
    }

    for token in 0..N {
        outputs[token] = from_sums(sums[token]);
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,f16c")]
fn pass_avx2<const N: usize>(
    panel: &[Tile],
    inputs: &[Block],
    outputs: &mut [[f32; BLOCK]],
    mut prefetcher: Prefetcher,
) {
    let inputs = split::<N>(inputs, panel.len());
    let mut sums = [[_mm256_setzero_ps(); 4]; N];

    for (column, tile) in panel.iter().enumerate() {
        prefetcher.fetch();
        for (quarter, scales) in tile.scales.as_chunks::<8>().0.iter().enumerate() {
            let mut dots = [_mm256_setzero_si256(); N];
            for group in 0..BLOCK / 4 {
                if quarter % 2 == 0 {
                    prefetch(&tile.values[group][quarter * 8], PREFETCH_DISTANCE);
                }
                let stored =
                    pod_read_unaligned(tile.values[group][quarter * 8..][..8].as_flattened());
                // Moving each weight's sign to the activation keeps the 16-bit sums from saturating.
                let weights = _mm256_xor_si256(stored, _mm256_set1_epi8(i8::MIN));
                let magnitudes = _mm256_abs_epi8(weights);
                for token in 0..N {
                    let values = _mm256_set1_epi32(cast(inputs[token][column].values[group]));
                    let pairs = _mm256_maddubs_epi16(magnitudes, _mm256_sign_epi8(values, weights));
                    let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
                    dots[token] = _mm256_add_epi32(dots[token], fours);
                }
            }

            let scales = _mm256_cvtph_ps(cast(*scales));
            for token in 0..N {
                let scales = _mm256_mul_ps(scales, _mm256_set1_ps(inputs[token][column].scale));
                let dots = _mm256_cvtepi32_ps(dots[token]);
                sums[token][quarter] = _mm256_fmadd_ps(dots, scales, sums[token][quarter]);
            }
        }
    }

    for token in 0..N {
        outputs[token] = cast(sums[token]);
    }
}

#[target_feature(enable = "avx512f")]
pub fn weigh_avx512(
    rows: &[[f16; STRIP]],
    weights: &[&[f32]],
    sums: &mut [[f32; STRIP]],
    stride: usize,
) {
    match weights.len() {
        1 => weigh_whole::<1>(rows, weights, sums, stride),
        2 => weigh_whole::<2>(rows, weights, sums, stride),
        3 => weigh_whole::<3>(rows, weights, sums, stride),
        _ => weigh_whole::<4>(rows, weights, sums, stride),
    }
}

#[target_feature(enable = "avx512f")]
fn weigh_whole<const N: usize>(
    rows: &[[f16; STRIP]],
    weights: &[&[f32]],
    sums: &mut [[f32; STRIP]],
    stride: usize,
) {
    let weights = trim::<N>(weights, rows.len());
    let mut totals = [[_mm512_setzero_ps(); 4]; N];
    for query in 0..N {
        totals[query] = to_strip(sums[query * stride]);
    }

    for (index, row) in rows.iter().enumerate() {
        prefetch(row, PREFETCH_DISTANCE / 2);
        prefetch(row, PREFETCH_DISTANCE / 2 + CACHE_LINE);
        for (part, values) in cast::<_, [__m256i; 4]>(*row).into_iter().enumerate() {
            let values = _mm512_cvtph_ps(values);
            for query in 0..N {
                let weight = _mm512_set1_ps(weights[query][index]);
                totals[query][part] = _mm512_fmadd_ps(weight, values, totals[query][part]);
            }
        }
    }

    for query in 0..N {
        sums[query * stride] = from_strip(totals[query]);
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
pub fn weigh_avx2(
    rows: &[[f16; STRIP]],
    weights: &[&[f32]],
    sums: &mut [[f32; STRIP]],
    stride: usize,
) {
    for (weights, sums) in weights.chunks(2).zip(sums.chunks_mut(2 * stride)) {
        match weights.len() {
            1 => weigh_halves::<1>(rows, weights, sums, stride),
            _ => weigh_halves::<2>(rows, weights, sums, stride),
        }
    }
}

/// AVX2 has registers for only half a strip of two queries.
#[target_feature(enable = "avx2,fma,f16c")]
fn weigh_halves<const N: usize>(
    rows: &[[f16; STRIP]],
    weights: &[&[f32]],
    sums: &mut [[f32; STRIP]],
    stride: usize,
) {
    const HALF: usize = STRIP / 2;
    let weights = trim::<N>(weights, rows.len());
    for half in 0..2 {
        let mut totals = [[_mm256_setzero_ps(); 4]; N];
        for query in 0..N {
            totals[query] = cast(sums[query * stride].as_chunks::<HALF>().0[half]);
        }

        for (index, row) in rows.iter().enumerate() {
            let parts: [__m128i; 4] = cast(row.as_chunks::<HALF>().0[half]);
            for (part, values) in parts.into_iter().enumerate() {
                let values = _mm256_cvtph_ps(values);
                for query in 0..N {
                    let weight = _mm256_set1_ps(weights[query][index]);
                    totals[query][part] = _mm256_fmadd_ps(weight, values, totals[query][part]);
                }
            }
        }

        for query in 0..N {
            sums[query * stride].as_chunks_mut::<HALF>().0[half] = cast(totals[query]);
        }
    }
}

//! Every set of kernels that runs here, against plain arithmetic and against the others.

use bytemuck::Zeroable;
use rand::Rng;

use super::*;

fn numbers(name: &str, count: usize) -> Vec<f32> {
    let mut random = crate::seed::rng(0, &[name]);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn dot(a: impl Iterator<Item = f32>, b: &[f32]) -> f32 {
    a.zip(b).map(|(a, b)| a * b).sum()
}

fn product(cpu: Cpu, weights: &[f32], inputs: &[f32]) -> Vec<[f32; BLOCK]> {
    let mut panel = vec![Tile::zeroed(); weights.len() / BLOCK / BLOCK];
    cpu.pack(weights, &mut panel);
    let mut blocks = vec![Block::default(); inputs.len() / BLOCK];
    cpu.quantise(inputs, &mut blocks);
    let mut outputs = vec![[f32::NAN; BLOCK]; blocks.len() / panel.len()];
    cpu.multiply(&panel, &blocks, &mut outputs);
    outputs
}

#[test]
fn products_are_near_the_exact_ones_and_independent_of_the_batch() {
    const WIDTH: usize = 3 * BLOCK;
    let weights = numbers("weights", BLOCK * WIDTH);
    let inputs = numbers("inputs", 13 * WIDTH);
    let portable = product(Cpu(Level::Portable), &weights, &inputs);
    for (name, cpu) in Cpu::available() {
        let all = product(cpu, &weights, &inputs);
        for (token, input) in inputs.chunks(WIDTH).enumerate() {
            for (row, weights) in weights.chunks(WIDTH).enumerate() {
                assert!(
                    (all[token][row] - dot(weights.iter().copied(), input)).abs() < 0.08,
                    "{name}"
                );
                assert!((all[token][row] - portable[token][row]).abs() < 1e-5, "{name}");
            }
            assert_eq!(product(cpu, &weights, &inputs[token * WIDTH..]), all[token..], "{name}");
        }
    }
}

#[test]
fn extreme_values_do_not_saturate() {
    for (name, cpu) in Cpu::available() {
        for (weight, input) in [(127.0, 127.0), (-127.0, 127.0), (-127.0, -127.0), (0.0, 0.0)] {
            let outputs = product(cpu, &[weight; BLOCK * BLOCK], &[input; BLOCK]);
            assert_eq!(outputs, [[32.0 * weight * input; BLOCK]], "{name}");
        }
    }
}

#[test]
fn an_outlier_leaves_other_blocks_their_precision() {
    let mut weights = numbers("weights", 2 * BLOCK * BLOCK);
    weights[..BLOCK].fill(0.0);
    let mut inputs = numbers("inputs", 2 * BLOCK);
    inputs[0] = 30_000.0;
    let exact = dot(weights.iter().copied(), &inputs);
    assert!((product(Cpu::choose(None).unwrap(), &weights, &inputs)[0][0] - exact).abs() < 0.05);
}

#[test]
fn weighing_is_exact_and_independent_of_the_batch() {
    let halves: Vec<_> = numbers("rows", 20 * STRIP).into_iter().map(f16::from_f32).collect();
    let rows = halves.as_chunks::<STRIP>().0;
    let weights = numbers("weights", QUERIES * 20);
    let weights: Vec<_> = weights.chunks(20).collect();
    for (name, cpu) in Cpu::available() {
        let weigh = |weights: &[&[f32]]| {
            let mut sums = vec![[1.0; STRIP]; 2 * weights.len()];
            cpu.weigh(rows, weights, &mut sums, 2);
            sums
        };
        let all = weigh(&weights);
        for query in 0..QUERIES {
            for (lane, sum) in all[2 * query].iter().enumerate() {
                let exact = 1.0 + dot(rows.iter().map(|row| row[lane].to_f32()), weights[query]);
                assert!((sum - exact).abs() < 1e-5, "{name}");
            }
            assert_eq!(weigh(&weights[query..]), all[2 * query..], "{name}");
        }
    }
}

#[test]
fn softmax_and_gate_match_the_standard_library() {
    let mut inputs: Vec<_> = numbers("scores", 64).iter().map(|x| x * 20.0).collect();
    let total: f32 = inputs[1..].iter().map(|x| (x / 2.0).exp()).sum();
    inputs[0] = -1e4;
    for (name, cpu) in Cpu::available() {
        let mut chances = inputs.clone();
        let mut gates = inputs.clone();
        cpu.softmax(&mut chances, 0.5);
        cpu.gate(&mut gates, &[3.0; 64]);
        assert!(chances[0] == 0.0 && gates[0].abs() < 1e-12, "{name}");
        for ((x, chance), gate) in inputs.iter().zip(chances).zip(gates).skip(1) {
            assert!((chance * total / (x / 2.0).exp() - 1.0).abs() < 2e-5, "{name}");
            assert!((gate * (1.0 + (-x).exp()) / (3.0 * x) - 1.0).abs() < 2e-5, "{name}");
        }
    }
}

#[test]
fn an_unknown_set_is_refused_with_the_choices() {
    assert!(Cpu::choose(Some("gpu")).unwrap_err().to_string().contains("portable"));
}

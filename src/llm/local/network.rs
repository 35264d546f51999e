//! The forward pass: tokens of several sequences in, the logits of their next tokens out.

use rayon::prelude::*;

use super::attention::{Attention, Query};
use super::kernels::{BLOCK, Block, Cpu};
use super::kv_cache::{KvCache, PAGE};
use super::shape::Shape;
use super::weights::{Layer, Matrix, Weights};

/// Work on fewer tokens than this is not worth waking a thread for.
const TOKENS_PER_THREAD: usize = 8;
/// The most panels that a thread takes at once. Short, so that a thread that loses its core
/// holds little up; long enough for fetching ahead to pay.
const PANELS_PER_TASK: usize = 16;

pub struct Network {
    pub shape: Shape,
    pub weights: Weights,
    pub cpu: Cpu,
}

/// Tokens for one sequence to read.
pub struct Chunk<'a> {
    pub cache: &'a mut KvCache,
    pub tokens: &'a [u32],
    /// Whether the token after these is wanted.
    pub predict: bool,
}

/// A token in a pass.
struct BatchToken {
    chunk: usize,
    position: usize,
    /// The sine and cosine of each angle by which its queries and keys are rotated.
    rotations: Vec<(f32, f32)>,
}

/// The result of a multiplication: by panel and then by token, so that threads write apart.
#[derive(Default)]
struct Product {
    blocks: Vec<[f32; BLOCK]>,
    tokens: usize,
}

impl Product {
    fn of(&self, token: usize) -> impl Iterator<Item = &[f32; BLOCK]> {
        self.blocks[token..].iter().step_by(self.tokens)
    }

    fn copy(&self, token: usize, from: usize, row: &mut [f32]) {
        let blocks = self.of(token).skip(from / BLOCK);
        row.as_chunks_mut().0.iter_mut().zip(blocks).for_each(|(to, from)| *to = *from);
    }

    fn add_to(&self, states: &mut [f32]) {
        rows(states, states.len() / self.tokens).for_each(|(token, state)| {
            for (state, block) in state.chunks_mut(BLOCK).zip(self.of(token)) {
                add(state, block);
            }
        });
    }
}

impl Network {
    /// Reads the chunks into their KV caches. Returns the next token's logits for each chunk that
    /// predicts, padded with minus infinity to whole blocks.
    pub fn forward(&self, chunks: &mut [Chunk]) -> Vec<Vec<f32>> {
        let width = self.shape.width;
        let mut batch = Vec::new();
        let mut states = Vec::new();
        let mut wanted = Vec::new();
        for (index, chunk) in chunks.iter_mut().enumerate() {
            chunk.cache.reserve(&self.shape, chunk.tokens.len());
            for &token in chunk.tokens {
                batch.push(self.batch_token(index, chunk.cache.tokens.len()));
                states.extend(self.embed(token as usize));
                chunk.cache.tokens.push(token);
            }
            if chunk.predict {
                wanted.push(batch.len() - 1);
            }
        }

        let mut product = Product::default();
        for (index, layer) in self.weights.layers.iter().enumerate() {
            self.attend(index, &batch, chunks, &mut states, &mut product);
            if index + 1 == self.shape.layers {
                // The other tokens have left all that is needed of them in the KV cache.
                let kept = wanted.iter().flat_map(|row| &states[row * width..][..width]);
                states = kept.copied().collect();
                if states.is_empty() {
                    return Vec::new();
                }
            }
            self.feed_forward(layer, &mut states, &mut product);
        }

        let inputs = self.rms_norm(&states, &self.weights.norm);
        self.multiply(&self.weights.output, &inputs, &mut product);
        let logits = |token| {
            let mut logits: Vec<f32> = product.of(token).flatten().copied().collect();
            logits[self.shape.vocabulary..].fill(f32::NEG_INFINITY);
            logits
        };
        (0..wanted.len()).map(logits).collect()
    }

    fn batch_token(&self, chunk: usize, position: usize) -> BatchToken {
        let rotation = |frequency: &f32| (frequency * position as f32).sin_cos();
        BatchToken {
            chunk,
            position,
            rotations: self.shape.frequencies.iter().map(rotation).collect(),
        }
    }

    fn embed(&self, token: usize) -> impl Iterator<Item = f32> {
        let table = &self.weights.embedding;
        let panel = &self.weights.tiles(table)[token / BLOCK * table.blocks..][..table.blocks];
        panel.iter().flat_map(move |tile| tile.row(token % BLOCK))
    }

    fn attend(
        &self,
        index: usize,
        batch: &[BatchToken],
        chunks: &mut [Chunk],
        states: &mut [f32],
        product: &mut Product,
    ) {
        let shape = &self.shape;
        let layer = &self.weights.layers[index];
        let query_width = shape.query_width();
        let key_width = shape.key_width();

        self.multiply(&layer.attention_in, &self.rms_norm(states, &layer.attention_norm), product);
        let row_width = query_width + 2 * key_width;
        let mut projected = vec![0.0; batch.len() * row_width];
        rows(&mut projected, row_width).for_each(|(token, row)| {
            product.copy(token, 0, row);
            add(row, &layer.attention_bias);
            rotate(&mut row[..query_width + key_width], &batch[token].rotations);
        });

        let tokens = || batch.iter().zip(projected.chunks(row_width));
        for (token, row) in tokens() {
            chunks[token.chunk].cache.write(shape, index, token.position, &row[query_width..]);
        }

        let queries = tokens().map(|(token, row)| Query {
            numbers: &row[..query_width],
            pages: &chunks[token.chunk].cache.pages[..=token.position / PAGE],
            position: token.position,
        });
        let mut results = vec![0.0; batch.len() * query_width];
        let attention = Attention { cpu: self.cpu, shape, layer: index };
        attention.run(&queries.collect::<Vec<_>>(), &mut results);

        let inputs = self.quantised(batch.len(), query_width, |token, row| {
            row.copy_from_slice(&results[token * query_width..][..query_width]);
        });
        self.multiply(&layer.attention_out, &inputs, product);
        product.add_to(states);
    }

    fn feed_forward(&self, layer: &Layer, states: &mut [f32], product: &mut Product) {
        let inner = self.shape.inner_width;
        self.multiply(&layer.feed_in, &self.rms_norm(states, &layer.feed_norm), product);
        let inputs = self.quantised(product.tokens, inner, |token, gates| {
            let mut values = vec![0.0; inner];
            product.copy(token, 0, gates);
            product.copy(token, inner, &mut values);
            self.cpu.gate(gates, &values);
        });
        self.multiply(&layer.feed_out, &inputs, product);
        product.add_to(states);
    }

    fn rms_norm(&self, states: &[f32], gains: &[f32]) -> Vec<Block> {
        let width = gains.len();
        self.quantised(states.len() / width, width, |token, row| {
            let state = &states[token * width..][..width];
            let mut squares = [0.0; BLOCK];
            for block in state.as_chunks::<BLOCK>().0 {
                squares.iter_mut().zip(block).for_each(|(sum, x)| *sum += x * x);
            }
            let mean = squares.iter().sum::<f32>() / width as f32;
            let scale = (mean + self.shape.epsilon).sqrt().recip();
            row.iter_mut().zip(state).zip(gains).for_each(|((to, x), gain)| *to = x * scale * gain);
        })
    }

    /// Rounds the row that `fill` makes for each token to 8 bits.
    fn quantised(
        &self,
        tokens: usize,
        width: usize,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Vec<Block> {
        let mut blocks = vec![Block::default(); tokens * width / BLOCK];
        rows(&mut blocks, width / BLOCK).for_each_init(
            || vec![0.0; width],
            |row, (token, blocks)| {
                fill(token, row);
                self.cpu.quantise(row, blocks);
            },
        );
        blocks
    }

    fn multiply(&self, matrix: &Matrix, inputs: &[Block], product: &mut Product) {
        let panels = self.weights.tiles(matrix).par_chunks(matrix.blocks);
        product.tokens = inputs.len() / matrix.blocks;
        product.blocks.resize(panels.len() * product.tokens, [0.0; BLOCK]);
        let work = panels.zip(product.blocks.par_chunks_mut(product.tokens));
        work.with_max_len(PANELS_PER_TASK)
            .for_each(|(panel, outputs)| self.cpu.multiply(panel, inputs, outputs));
    }
}

/// Each token's row, with its index, spread over the threads.
fn rows<T: Send>(all: &mut [T], width: usize) -> impl ParallelIterator<Item = (usize, &mut [T])> {
    all.par_chunks_mut(width).enumerate().with_min_len(TOKENS_PER_THREAD)
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Rotary position embedding: rotates the pairs that the two halves of each head form.
fn rotate(heads: &mut [f32], rotations: &[(f32, f32)]) {
    for head in heads.chunks_mut(2 * rotations.len()) {
        let (first, second) = head.split_at_mut(rotations.len());
        for ((x, y), (sin, cos)) in first.iter_mut().zip(second).zip(rotations) {
            let rotated_x = *x * cos - *y * sin;
            *y = *y * cos + *x * sin;
            *x = rotated_x;
        }
    }
}

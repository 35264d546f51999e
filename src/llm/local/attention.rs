//! Attention over the paged KV cache. Queries that share a page go over it together.

use std::sync::Arc;

use rayon::prelude::*;

use super::kernels::{Cpu, QUERIES, STRIP};
use super::kv_cache::{PAGE, Page};
use super::shape::Shape;

/// A token's query, and the pages that it looks at.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub numbers: &'a [f32],
    /// Up to the one that holds the token itself.
    pub pages: &'a [Arc<Page>],
    pub position: usize,
}

/// Attention in one layer.
pub struct Attention<'a> {
    pub cpu: Cpu,
    pub shape: &'a Shape,
    pub layer: usize,
}

impl Attention<'_> {
    /// Writes each token's result, with all its heads side by side.
    pub fn run(&self, tokens: &[Query], results: &mut [f32]) {
        let Shape { head_width, heads, key_heads, .. } = *self.shape;
        let group = heads / key_heads;
        let strips = head_width.div_ceil(STRIP);
        let per_key_head = tokens.len() * group * strips;

        let mut sums = vec![[0.0; STRIP]; key_heads * per_key_head];
        sums.par_chunks_mut(per_key_head).enumerate().for_each(|(key_head, sums)| {
            let queries = tokens.iter().flat_map(|token| {
                let heads = token.numbers.chunks(head_width).skip(key_head * group).take(group);
                heads.map(|numbers| Query { numbers, ..*token })
            });
            let queries: Vec<_> = queries.collect();
            let work = queries.par_chunks(QUERIES).zip(sums.par_chunks_mut(QUERIES * strips));
            work.for_each_init(Vec::new, |scores, (queries, sums)| {
                self.attend(key_head, queries, scores, sums);
            });
        });

        for (index, result) in results.chunks_mut(head_width).enumerate() {
            let token = index / heads;
            let head = index % heads;
            let start = head / group * per_key_head + (token * group + head % group) * strips;
            result.copy_from_slice(&sums[start..].as_flattened()[..head_width]);
        }
    }

    fn attend(
        &self,
        head: usize,
        queries: &[Query],
        scores: &mut Vec<[f32; PAGE]>,
        sums: &mut [[f32; STRIP]],
    ) {
        let Self { cpu, shape, layer } = *self;
        let pages = queries.iter().map(|query| query.pages.len()).max().unwrap_or(1);
        let strips = sums.len() / queries.len();
        scores.clear();
        scores.resize(queries.len() * pages, [0.0; PAGE]);
        let mut weights: [&[f32]; QUERIES] = [&[]; QUERIES];

        for (weights, query) in weights.iter_mut().zip(queries) {
            *weights = query.numbers;
        }
        for_shared_pages(queries, pages, |index, page, sharers| {
            let scores = &mut scores[sharers.start * pages + index..];
            cpu.weigh(page.keys(shape, layer, head), &weights[sharers], scores, pages);
        });

        for (query, scores) in queries.iter().zip(scores.chunks_mut(pages)) {
            let scores = scores[..query.pages.len()].as_flattened_mut();
            scores[query.position + 1..].fill(f32::NEG_INFINITY);
            cpu.softmax(scores, (shape.head_width as f32).sqrt().recip());
        }

        for_shared_pages(queries, pages, |index, page, sharers| {
            for query in sharers.clone() {
                weights[query] = &scores[query * pages + index];
            }
            for strip in 0..strips {
                let sums = &mut sums[sharers.start * strips + strip..];
                let values = page.values(shape, layer, head, strip);
                cpu.weigh(values, &weights[sharers.clone()], sums, strips);
            }
        });
    }
}

/// Visits each page in order, with its index and the neighbouring queries that share it.
fn for_shared_pages(
    queries: &[Query],
    pages: usize,
    mut visit: impl FnMut(usize, &Page, std::ops::Range<usize>),
) {
    for index in 0..pages {
        let address = |query: &Query| query.pages.get(index).map(Arc::as_ptr);
        let mut start = 0;
        for sharers in queries.chunk_by(|a, b| address(a) == address(b)) {
            if let Some(page) = sharers[0].pages.get(index) {
                visit(index, page, start..start + sharers.len());
            }
            start += sharers.len();
        }
    }
}

//! The keys and values of the tokens read so far, in pages that sequences share.

use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::kernels::STRIP;
use super::shape::Shape;

/// Tokens in a page.
pub const PAGE: usize = STRIP;

/// The keys and values of [`PAGE`] tokens, by layer and head. A head has a row of keys for each of
/// its dimensions, and then a row of values for each strip of its dimensions and each token.
#[derive(Clone)]
pub struct Page(Vec<[f16; STRIP]>);

impl Page {
    pub fn bytes(shape: &Shape) -> usize {
        Self::rows(shape) * size_of::<[f16; STRIP]>()
    }

    fn rows(shape: &Shape) -> usize {
        Self::start(shape, shape.layers, 0)
    }

    fn start(shape: &Shape, layer: usize, head: usize) -> usize {
        let rows = shape.head_width + shape.head_width.div_ceil(STRIP) * PAGE;
        (layer * shape.key_heads + head) * rows
    }

    pub fn keys(&self, shape: &Shape, layer: usize, head: usize) -> &[[f16; PAGE]] {
        &self.0[Self::start(shape, layer, head)..][..shape.head_width]
    }

    pub fn values(
        &self,
        shape: &Shape,
        layer: usize,
        head: usize,
        strip: usize,
    ) -> &[[f16; STRIP]] {
        &self.0[Self::start(shape, layer, head) + shape.head_width + strip * PAGE..][..PAGE]
    }
}

/// The tokens that a sequence has read. A clone shares the pages, until it writes to one.
#[derive(Clone, Default)]
pub struct KvCache {
    pub tokens: Vec<u32>,
    pub pages: Vec<Arc<Page>>,
}

impl KvCache {
    /// A cache of the first `length` tokens.
    pub fn prefix(&self, length: usize) -> Self {
        let pages = self.pages[..length.div_ceil(PAGE)].to_vec();
        Self { tokens: self.tokens[..length].to_vec(), pages }
    }

    /// Forgets the last page. Returns whether there was one.
    pub fn shorten(&mut self) -> bool {
        let had_one = self.pages.pop().is_some();
        self.tokens.truncate(self.pages.len() * PAGE);
        had_one
    }

    /// How many pages [`Self::reserve`] would make.
    pub fn pages_needed(&self, more: usize) -> usize {
        let open = self.pages.get(self.tokens.len() / PAGE);
        let copies = usize::from(open.is_some_and(|page| Arc::strong_count(page) > 1));
        (self.tokens.len() + more).div_ceil(PAGE) - self.pages.len() + copies
    }

    /// Makes room of its own for `more` tokens.
    pub fn reserve(&mut self, shape: &Shape, more: usize) {
        if let Some(open) = self.pages.get_mut(self.tokens.len() / PAGE) {
            Arc::make_mut(open);
        }
        let blank = || Arc::new(Page(bytemuck::zeroed_vec(Page::rows(shape))));
        self.pages.resize_with((self.tokens.len() + more).div_ceil(PAGE), blank);
    }

    /// Keeps one token's keys, which its values follow in `numbers`.
    pub fn write(&mut self, shape: &Shape, layer: usize, position: usize, numbers: &[f32]) {
        let mut halves = vec![f16::ZERO; numbers.len()];
        halves.convert_from_f32_slice(numbers);
        let (keys, values) = halves.split_at(shape.key_width());

        let page = Arc::make_mut(&mut self.pages[position / PAGE]);
        let slot = position % PAGE;
        let heads = keys.chunks(shape.head_width).zip(values.chunks(shape.head_width));
        for (head, (keys, values)) in heads.enumerate() {
            let rows = &mut page.0[Page::start(shape, layer, head)..];
            let (key_rows, value_rows) = rows.split_at_mut(shape.head_width);
            for (row, &key) in key_rows.iter_mut().zip(keys) {
                row[slot] = key;
            }
            for (strip, values) in values.chunks(STRIP).enumerate() {
                value_rows[strip * PAGE + slot][..values.len()].copy_from_slice(values);
            }
        }
    }
}

/// How many tokens two sequences start with in common.
pub fn common_prefix(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

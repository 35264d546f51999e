//! Decides whose tokens go into each pass over the weights, and what stays in memory.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::chat::Chat;
use super::kv_cache::{KvCache, PAGE, Page, common_prefix};
use super::network::{Chunk, Network};
use super::sequence::{Job, Sequence};
use super::shape::Shape;
use crate::llm::types::Urgency;

/// Tokens in one pass: enough to hide the time that fetching the weights takes, and few enough
/// that a cancelled or an urgent request is noticed soon.
const PASS_TOKENS: usize = 96;
/// The most sequences in one pass.
const PASS_SEQUENCES: usize = 24;
const RECENT_SEQUENCES: usize = 256;

pub struct Scheduler {
    network: Network,
    chat: Chat,
    /// The most pages to keep.
    pages: usize,
    /// Interactive ones first, and then by age.
    active: Vec<Sequence>,
    /// What ended sequences had read, oldest first.
    recent: VecDeque<KvCache>,
}

/// The pages that a model may fill: what keeps the default model within 3.5 GB, but between
/// 4,096 and 16,384 tokens.
pub fn page_budget(shape: &Shape) -> usize {
    (1_350_000_000 / Page::bytes(shape)).clamp(4096 / PAGE, 16_384 / PAGE)
}

impl Scheduler {
    pub fn new(network: Network, chat: Chat, pages: usize) -> Self {
        Self { network, chat, pages, active: Vec::new(), recent: VecDeque::new() }
    }

    pub fn is_idle(&self) -> bool {
        self.active.is_empty()
    }

    pub fn admit(&mut self, job: Job) {
        let context = self.network.shape.context.min(self.pages * PAGE);
        self.active.extend(Sequence::start(job, &self.chat, context));
        self.active.sort_by_key(|sequence| sequence.job.request.urgency == Urgency::Batch);
    }

    /// Makes one pass: a token for each reply under way, and the next part of the waiting prompts.
    pub fn step(&mut self) {
        self.retire();
        let counts = self.plan();
        let chosen = self.active.iter_mut().zip(counts).filter(|&(_, count)| count > 0);
        let mut chosen: Vec<_> = chosen.collect();
        if chosen.is_empty() {
            return;
        }

        let chunks = chosen.iter_mut().map(|(sequence, count)| Chunk {
            predict: *count == sequence.unread(),
            tokens: &sequence.tokens[sequence.cache.tokens.len()..][..*count],
            cache: &mut sequence.cache,
        });
        let mut logits = self.network.forward(&mut chunks.collect::<Vec<_>>()).into_iter();

        for (sequence, count) in chosen {
            sequence.note_read(count);
            if sequence.unread() == 0
                && let Some(logits) = logits.next()
            {
                sequence.advance(logits, &self.chat, self.network.cpu);
            }
        }
        self.retire();
    }

    /// Keeps what ended and cancelled sequences have read, for later prompts that start alike.
    fn retire(&mut self) {
        let over =
            self.active.extract_if(.., |sequence| sequence.ended || !sequence.job.is_wanted());
        for Sequence { cache, .. } in over.filter(|sequence| !sequence.cache.tokens.is_empty()) {
            self.recent.retain(|older| !cache.tokens.starts_with(&older.tokens));
            self.recent.push_back(cache);
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_SEQUENCES));
    }

    /// How many tokens each sequence reads in the next pass. Batches wait for interactive requests.
    fn plan(&mut self) -> Vec<usize> {
        let urgency = |sequence: &Sequence| sequence.job.request.urgency;
        let most_urgent =
            self.active.chunk_by(|a, b| urgency(a) == urgency(b)).next().unwrap_or(&[]);
        let most_urgent = &most_urgent[..most_urgent.len().min(PASS_SEQUENCES)];
        let replying: Vec<_> = most_urgent.iter().map(|sequence| sequence.unread() == 1).collect();
        let mut spare = PASS_TOKENS - replying.iter().filter(|&&replying| replying).count();

        let mut counts = Vec::new();
        for (index, replying) in replying.into_iter().enumerate() {
            let count = if replying { 1 } else { self.prompt_share(index, spare) };
            if count > 0 && !self.make_room(index, count) {
                // Sharing a page that another is about to write to would force a copy.
                let cache = &mut self.active[index].cache;
                *cache = cache.prefix(cache.tokens.len() / PAGE * PAGE);
                break;
            }
            spare -= if replying { 0 } else { count };
            counts.push(count);
        }
        counts
    }

    /// How much of its prompt a sequence should read now, after taking what others have read.
    fn prompt_share(&mut self, index: usize, spare: usize) -> usize {
        if spare == 0 {
            return 0;
        }

        let sequence = &self.active[index];
        // The last token is always read, since it gives the logits of the next.
        let wanted = &sequence.tokens[..sequence.tokens.len() - 1];
        let shared = self.caches().map(|cache| (common_prefix(&cache.tokens, wanted), cache));
        let (known, cache) = shared.max_by_key(|&(known, _)| known).unwrap_or((0, &sequence.cache));
        if self.active[..index].iter().any(|ahead| common_prefix(&ahead.tokens, wanted) > known) {
            // A sequence ahead of this one is about to read the same tokens.
            return 0;
        }
        if known > sequence.cache.tokens.len() {
            self.active[index].cache = cache.prefix(known);
        }
        self.active[index].unread().min(spare)
    }

    /// Frees pages for `count` more tokens: from ended sequences, then from those that are behind
    /// this one, which will read them again. Returns whether that sufficed.
    fn make_room(&mut self, index: usize, count: usize) -> bool {
        loop {
            let needed = self.active[index].cache.pages_needed(count);
            if needed == 0 || self.pages_in_use() + needed <= self.pages {
                self.active[index].cache.reserve(&self.network.shape, count);
                return true;
            }
            let behind = self.active[index + 1..].iter_mut().rev().map(|other| &mut other.cache);
            if !self.recent.iter_mut().chain(behind).any(KvCache::shorten) {
                return false;
            }
        }
    }

    fn caches(&self) -> impl Iterator<Item = &KvCache> {
        self.recent.iter().chain(self.active.iter().map(|sequence| &sequence.cache))
    }

    pub fn pages_in_use(&self) -> usize {
        let pages = self.caches().flat_map(|cache| &cache.pages);
        pages.map(Arc::as_ptr).collect::<HashSet<_>>().len()
    }
}

//! The embedded model: Llama and Qwen2 chat models, run on the CPU with 8-bit weights.
//!
//! A [`LocalModel`] only passes jobs to a `worker` thread. That fetches the model (`hub`), loads
//! it (`weights`, `chat`), and has the `scheduler` put every `sequence` through the `network`.

mod attention;
mod chat;
mod files;
#[cfg(test)]
mod fixture;
mod hub;
mod kernels;
mod kv_cache;
mod network;
#[cfg(test)]
mod reference;
mod scheduler;
mod sequence;
mod shape;
mod source;
mod template;
mod tensors;
#[cfg(test)]
mod tests;
mod weights;
mod worker;

use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};
use std::time::Instant;

use hub::Hub;
use sequence::{Event, Job, MAX_TOKENS, TEMPERATURE};
use source::Source;
pub use source::{PRESETS, Preset};

use super::types::{Failure, FailureKind, Reply, Request, Sink};
use super::variables::process_variable;
use crate::error::{BadInput, bad_input};

/// Part of every cache key: changing it makes all cached replies lapse.
const ENGINE: &str = "embedded 1";

static OPEN: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());
/// Keeps the weights and the prefix cache of the latest model while nobody holds it.
static LAST_USED: Mutex<Option<Arc<Shared>>> = Mutex::new(None);

/// An embedded model. Clones, and models opened under the same name, share the loaded weights.
#[derive(Clone)]
pub struct LocalModel(Arc<Shared>);

struct Shared {
    source: Source,
    hub: Hub,
    jobs: mpsc::Sender<Job>,
}

impl LocalModel {
    /// A preset's name, a model folder or a hub repository. Quick: it loads nothing.
    pub fn open(name: &str) -> Result<Self, BadInput> {
        Self::open_from(Source::parse(name)?, Hub::new(&process_variable))
    }

    fn open_from(source: Source, hub: Hub) -> Result<Self, BadInput> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|model| model.strong_count() > 0);
        let mut models = open.iter().filter_map(Weak::upgrade);
        if let Some(same) = models.find(|model| model.source == source && model.hub == hub) {
            return Ok(Self(same));
        }

        let (jobs, inbox) = mpsc::channel();
        let shared = Arc::new(Shared { source: source.clone(), hub: hub.clone(), jobs });
        let thread = std::thread::Builder::new().name("model".into());
        thread
            .spawn(move || worker::serve(&source, &hub, &inbox))
            .map_err(|error| bad_input!("cannot start the embedded model's thread: {error}"))?;
        open.push(Arc::downgrade(&shared));
        Ok(Self(shared))
    }

    /// What decides a reply besides the request, for cache keys. The same before and after download.
    pub fn identity(&self) -> String {
        format!("{ENGINE}, defaults {TEMPERATURE} and {MAX_TOKENS}, {}", self.0.source.identity())
    }

    /// The bytes still to download, 0 if unknown, or `None` when the model is on disk.
    pub fn download_size(&self) -> Option<u64> {
        let Shared { source: Source::Hub(repository), hub, .. } = &*self.0 else { return None };
        if hub.cached(repository).is_some() {
            return None;
        }
        match Preset::of(repository) {
            Some(preset) if !hub.has_weights(repository) => {
                Some(preset.download_bytes.saturating_sub(hub.unfinished_bytes(repository)).max(1))
            }
            _ => Some(0),
        }
    }

    /// How many requests are worth having in flight.
    pub fn concurrency(&self) -> usize {
        // Replies share each pass over the weights; beyond this, arithmetic and memory run short.
        12
    }

    /// Downloads and loads the model if need be, and streams one reply. Dropping the future cancels.
    pub async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        if !request.tools.is_empty() {
            return Err(Failure {
                kind: FailureKind::Fatal,
                message: super::types::EMBEDDED_HAS_NO_TOOLS.into(),
            });
        }

        *LAST_USED.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.0.clone());
        let (events, mut inbox) = tokio::sync::mpsc::unbounded_channel();
        // If the worker is gone, the job is dropped and the loop below ends at once.
        self.0.jobs.send(Job { request: request.clone(), sent: Instant::now(), events }).ok();
        while let Some(event) = inbox.recv().await {
            match event {
                Event::Delta(delta) => sink(delta),
                Event::End(outcome) => return outcome,
            }
        }
        let message = "the embedded model stopped unexpectedly; start chemprompt again".into();
        Err(Failure { kind: FailureKind::Fatal, message })
    }
}

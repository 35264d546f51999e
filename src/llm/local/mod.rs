//! The embedded model.

use super::{Failure, Reply, Request, Sink};
use crate::error::BadInput;

/// A size of the default model, for the first-run choice.
#[derive(Debug, Clone, Copy)]
pub struct Preset {
    /// What follows `local:`.
    pub name: &'static str,
    pub download_bytes: u64,
    pub memory_bytes: u64,
}

/// The default first.
pub const PRESETS: [Preset; 0] = [];

/// An embedded model. Clones, and models opened under the same name, share the loaded weights.
#[derive(Clone)]
pub struct LocalModel;

impl LocalModel {
    /// A preset's name, a model folder or a hub repository. Quick: it loads nothing.
    pub fn open(_name: &str) -> Result<Self, BadInput> {
        todo!()
    }
    /// What decides a reply besides the request, for cache keys. The same before and after download.
    pub fn identity(&self) -> String {
        todo!()
    }
    /// The bytes still to download, 0 if unknown, or `None` when the model is on disk.
    pub fn download_size(&self) -> Option<u64> {
        todo!()
    }
    /// How many requests are worth having in flight.
    pub fn concurrency(&self) -> usize {
        todo!()
    }
    /// Downloads and loads the model if need be, and streams one reply. Dropping the future cancels.
    pub async fn complete(&self, _request: &Request, _sink: Sink<'_>) -> Result<Reply, Failure> {
        todo!()
    }
}

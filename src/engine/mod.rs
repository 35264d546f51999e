//! The use cases that the command line and the TUI share. Nothing above this folder reaches the store.

pub mod ablate;
mod analogues;
mod background;
mod budget;
mod call;
mod consent;
mod detach;
pub mod dialogue;
mod estimate;
mod held_out;
mod judge;
mod models;
pub mod optimize;
mod order;
mod own;
mod pairing;
mod plan;
mod predict;
mod predicted;
mod prompts;
mod python;
pub mod race;
mod reflect;
mod rescore;
mod resume;
mod review;
mod runs;
mod sessions;
mod settings;
mod setup;
mod solver;
mod spend;
mod standing;
#[cfg(test)]
mod tests;
mod tool_round;
mod truths;
mod tuning;
mod variants;
mod vote;
mod weak_spots;
mod work;
mod workspace;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

pub use analogues::Similar;
pub use consent::{Agreed, Prepared, Preview};
pub use held_out::HeldOut;
pub use judge::Judge;
pub use models::{is_embedded, without_secrets};
pub use order::Order;
pub use own::Own;
pub use pairing::{Pairing, Side, Withheld};
pub use plan::Plan;
pub use predict::Prediction;
pub use prompts::{Draft, PromptChoice};
pub use reflect::{Consultation, Suggestion};
pub use rescore::Rescoring;
pub use review::Review;
pub use settings::{Choices, Settings};
pub use setup::{Opening, Setup};
pub use standing::{Against, Overall};
pub use tuning::{Mark, NextBatch, Trouble, Tuning};
pub use variants::{Lineup, Variant};
pub use work::{Event, Work};
pub use workspace::{Source, Workspace};

use crate::llm::Config;
use crate::store::Store;
use crate::tools::Servers;
// The records that the command line and the TUI show.
pub use crate::store::{
    Answer, Ballot, Detail, Difference, Limits, ModelRef, Panel, PromptId, Revision, Run, RunId,
    RunKind, RunState, Sample, Session, SessionSummary, ToolUse, scored,
};

/// The database and the models. Clones share both.
#[derive(Clone)]
pub struct Engine {
    store: Store,
    pub config: Arc<Config>,
    models: Arc<Mutex<models::Models>>,
    background: Arc<background::Background>,
    pools: Arc<analogues::Pools>,
    mcp_servers: Arc<Servers>,
    /// Each draft as this process's editor last read or wrote it.
    seen_drafts: Arc<Mutex<HashMap<PromptId, String>>>,
}

impl Engine {
    /// Opens the database, creating or migrating it. Any other file is refused and left as it is.
    pub fn open(database: &Path, config: Config) -> Result<Self> {
        Ok(Self::new(Store::open(database)?, config))
    }

    /// Like [`Self::open`], but where the disk is read-only or full it opens for reading alone.
    pub fn open_to_read(database: &Path, config: Config) -> Result<Self> {
        Ok(Self::new(Store::open_to_read(database)?, config))
    }

    /// Checks all of a database, and describes it in a line.
    pub fn check_database(database: &Path) -> Result<String> {
        Store::check(database)
    }

    fn new(store: Store, config: Config) -> Self {
        Self {
            store,
            config: Arc::new(config),
            models: Arc::default(),
            background: Arc::default(),
            pools: Arc::default(),
            mcp_servers: Arc::default(),
            seen_drafts: Arc::default(),
        }
    }

    /// The same engine under a changed config.
    pub fn with_config(&self, config: Config) -> Self {
        let models = models::locked(&self.models).unopened();
        Self { config: Arc::new(config), models: Arc::new(Mutex::new(models)), ..self.clone() }
    }

    /// Does blocking work for an asynchronous caller, off the thread that carries the streams.
    async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        self.background.wait(move || job(&engine)).await
    }
}

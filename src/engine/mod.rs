//! The work that both faces share: render, stream, grade, store.

mod answer;
mod budget;
mod call;
mod detach;
pub mod dialogue;
mod estimate;
mod judge;
pub mod optimize;
mod own;
mod plan;
mod prompts;
mod reflect;
mod review;
mod spend;
mod standing;
mod work;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

pub use budget::Budget;
pub use call::{Call, Caller, Fault};
pub use judge::Judge;
pub use own::Own;
pub use plan::{Lane, Order, Plan};
pub use prompts::{Origin, PromptChoice};
pub use reflect::Suggestion;
pub use review::{Review, review};
pub use standing::Overall;
pub use work::Work;

use crate::error::BadInput;
use crate::grade::Grade;
use crate::llm::{Config, Delta, Model};
use crate::store::{Answer, Ballot, Store};

/// The database and the models. Clones share both.
#[derive(Clone)]
pub struct Engine {
    pub store: Store,
    pub config: Arc<Config>,
    models: Arc<Mutex<HashMap<ModelKey, Model>>>,
}

/// A model's name and the address given for it.
type ModelKey = (String, Option<String>);

/// What happens while a run is worked on.
#[derive(Debug, Clone)]
pub enum Event {
    /// An answer is begun, with one request for each of these experts.
    Asked {
        experts: Vec<Option<String>>,
    },
    Delta {
        position: usize,
        delta: Delta,
    },
    /// Outside batches: an expert's reply is whole and stored, and this is its grade by rule.
    Replied {
        ballot: Ballot,
        grade: Grade,
    },
    /// An answer is graded, or has failed, and is stored.
    Answered(Box<Answer>),
}

/// Receives events.
pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);

impl Engine {
    pub fn new(store: Store, config: Config) -> Self {
        Self { store, config: Arc::new(config), models: Arc::default() }
    }

    /// The model, opened once so that all work shares its connections and limits.
    /// An embedded model has no address, so it ignores one that is meant for another model.
    pub fn model(&self, spec: &str, base_url: Option<&str>) -> Result<Model, BadInput> {
        let base_url = base_url.filter(|_| !is_embedded(spec));
        let key = (spec.to_owned(), base_url.map(str::to_owned));
        let mut models = self.models.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(model) = models.get(&key) {
            return Ok(model.clone());
        }
        let model = Model::open(spec, base_url, &self.config)?;
        Ok(models.entry(key).or_insert(model).clone())
    }
}

pub fn is_embedded(spec: &str) -> bool {
    spec.starts_with("local:")
}

//! Whatever asks a model is prepared first, and starts only once the user has agreed to it.

use std::collections::BTreeSet;
use std::fmt;

use super::Engine;
use super::estimate::Estimate;
use super::models::is_embedded;
use crate::error::BadInput;
use crate::prompt::Leak;
use crate::store::{Limits, ModelRef};
use crate::text::bytes;

/// Spending less than this needs no question.
const DOLLARS_UNASKED: f64 = 1.0;

/// Work of which nothing is asked or stored yet.
pub struct Prepared<T> {
    pub preview: Preview,
    pub(super) work: T,
}

/// Work that may start.
pub struct Agreed<T>(pub(super) T);

/// What the user should know before work starts.
#[derive(Debug, Clone, Default)]
pub struct Preview {
    pub estimate: Estimate,
    pub leaks: Vec<Leak>,
    pub downloads: Vec<Download>,
    /// Anything else, a line each.
    pub notes: Vec<String>,
    /// It is the first run of an embedded model, which would be far quicker if it were direct.
    pub offers_direct: bool,
    /// The user has set a limit in dollars, which is consent to spend it.
    has_budget: bool,
}

/// An embedded model that is not on disk yet.
#[derive(Debug, Clone, PartialEq)]
pub struct Download {
    pub model: String,
    /// 0 if unknown.
    pub bytes: u64,
}

impl fmt::Display for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bytes {
            0 => f.write_str(&self.model),
            size => write!(f, "{} ({})", self.model, bytes(size)),
        }
    }
}

impl Preview {
    /// The dollars, where they are enough to ask a person first.
    pub fn dear(&self) -> Option<f64> {
        self.estimate.dollars.filter(|cost| *cost > DOLLARS_UNASKED && !self.has_budget)
    }
}

impl<T> Prepared<T> {
    /// What would be done, for a dry run.
    pub fn work(&self) -> &T {
        &self.work
    }

    /// Only the `consent.rs` of the command line and of the TUI call this, after showing the preview.
    pub fn agree(self) -> Agreed<T> {
        Agreed(self.work)
    }
}

impl Engine {
    /// A preview of work that may ask these models.
    pub(super) fn preview<'a>(
        &self,
        estimate: Estimate,
        models: impl IntoIterator<Item = &'a ModelRef>,
        limits: Limits,
    ) -> Result<Preview, BadInput> {
        let mut seen = BTreeSet::new();
        let mut downloads = Vec::new();
        for model in models {
            if is_embedded(&model.name)
                && seen.insert(&model.name)
                && let Some(bytes) = self.model(model)?.download_size()
            {
                downloads.push(Download { model: model.name.clone(), bytes });
            }
        }

        let has_budget = limits.budget.is_some();
        Ok(Preview { estimate, downloads, has_budget, ..Preview::default() })
    }
}

//! A session with the data that is open in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use crate::dataset::{Dataset, Form};
use crate::store::{PromptId, Run, Session};

/// A dataset as it was read.
#[derive(Debug, Clone)]
pub struct Source {
    pub dataset: Arc<Dataset>,
    /// Absolute. `None` for the built-in data.
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Workspace {
    pub session: Session,
    pub source: Source,
    /// The source with the session's own materials, in the form that the user chose.
    pub dataset: Arc<Dataset>,
}

impl Source {
    /// Without a path, the built-in data.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self { dataset: Arc::new(Dataset::built_in().clone()), path: None });
        };
        let dataset = Arc::new(Dataset::open(path)?);
        Ok(Self { dataset, path: Some(path.canonicalize().unwrap_or_else(|_| path.to_owned())) })
    }

    /// The dataset with its numerical tasks in this form, or else each in its own.
    pub fn in_form(&self, form: Option<Form>) -> Arc<Dataset> {
        form.map_or_else(|| self.dataset.clone(), |form| Arc::new(self.dataset.in_form(form)))
    }

    /// How a run notes it.
    pub(super) fn name(&self) -> String {
        self.path.as_ref().map(|path| path.to_string_lossy().into_owned()).unwrap_or_default()
    }

    /// Whether the run is known to have asked about this data.
    pub fn is_that_of(&self, run: &Run) -> bool {
        run.data == Some(self.name())
    }
}

impl Workspace {
    pub fn prompt_id(&self, task: &str, strategy: &str) -> PromptId {
        PromptId::new(&self.session, task, strategy)
    }
}

impl Engine {
    pub fn workspace(
        &self,
        session: Session,
        source: Source,
        form: Option<Form>,
    ) -> Result<Workspace> {
        let dataset = self.with_own(&source.in_form(form), &session)?;
        Ok(Workspace { session, source, dataset })
    }
}

//! What the user has chosen to work with.

use std::path::PathBuf;
use std::sync::Arc;

use crate::dataset::{Dataset, Domain, Material, Question, Split};
use crate::store::{PromptId, Session, Settings};

#[derive(Clone)]
pub struct Setup {
    pub session: Session,
    /// With the session's own materials.
    pub dataset: Arc<Dataset>,
    /// The dataset as read, and from where; without a path, the built-in one.
    pub source: (Arc<Dataset>, Option<PathBuf>),
    pub model: String,
    pub strategy: String,
    pub material: String,
    pub task: String,
    pub split: Split,
    pub settings: Settings,
}

impl Setup {
    /// The prompt in the editor.
    pub fn prompt_id(&self) -> PromptId {
        PromptId::new(&self.session, &self.task, &self.strategy)
    }

    fn materials(&self) -> impl Iterator<Item = (&Domain, &Arc<Material>)> {
        let domains = self.dataset.domains.iter().filter(|domain| !domain.tasks.is_empty());
        let all = domains
            .flat_map(|domain| domain.materials.iter().map(move |material| (domain, material)));
        all.filter(|(_, material)| material.split == self.split)
    }

    /// `None` only where the split has no material.
    pub fn question(&self) -> Option<Question> {
        let mut named = self.materials().filter(|(_, material)| material.name == self.material);
        named.find_map(|(domain, material)| {
            Some(domain.question(material, domain.task(&self.task)?, self.settings.params.seed))
        })
    }

    /// Selects a question that exists, as near as can be to the one that is named.
    pub fn settle(&mut self) {
        let misfit = |(domain, material): &(&Domain, &Arc<Material>)| {
            (material.name != self.material, domain.task(&self.task).is_none())
        };
        let Some((domain, material)) = self.materials().min_by_key(misfit) else { return };
        let known = domain.tasks.iter().find(|task| material.value(&task.id).is_some());
        let task = domain.task(&self.task).or(known).unwrap_or(&domain.tasks[0]);
        let task = task.id.clone();

        self.material = material.name.clone();
        self.task = task;
    }
}

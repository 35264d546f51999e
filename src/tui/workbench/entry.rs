//! The materials that the Dataset pane lists, and choosing a question among them.

use crate::dataset::{Domain, Material};
use crate::engine::Setup;

/// The index of a domain, and of a material in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub domain: usize,
    material: usize,
}

/// A question, by its material's name and its task's id.
pub struct Pick {
    pub material: String,
    pub task: String,
    /// The material's index in its domain, where that is known.
    pub row: Option<usize>,
}

/// The materials of the chosen split.
pub fn entries(setup: &Setup) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (at, domain) in setup.workspace.dataset.domains.iter().enumerate() {
        if domain.tasks.is_empty() {
            continue;
        }
        for (index, material) in domain.materials.iter().enumerate() {
            if material.split == setup.split {
                entries.push(Entry { domain: at, material: index });
            }
        }
    }
    entries
}

impl Entry {
    pub fn domain_in(self, setup: &Setup) -> &Domain {
        &setup.workspace.dataset.domains[self.domain]
    }

    pub fn material_in(self, setup: &Setup) -> &Material {
        &self.domain_in(setup).materials[self.material]
    }

    /// The material with this task, or with its domain's first.
    pub fn pick(self, task: &str, setup: &Setup) -> Pick {
        let domain = self.domain_in(setup);
        let task = domain.task(task).unwrap_or(&domain.tasks[0]);
        let material = self.material_in(setup).name.clone();
        Pick { material, task: task.id.clone(), row: Some(self.material) }
    }
}

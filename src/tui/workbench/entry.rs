//! The materials that the Dataset pane lists, and choosing a question among them.

use crate::dataset::{Domain, Material};
use crate::engine::Setup;

/// The indexes of a domain and of a material in it.
pub type Entry = (usize, usize);

/// A question, by its material's name and its task's id.
pub struct Pick {
    pub material: String,
    pub task: String,
}

/// The materials of the chosen split.
pub fn entries(setup: &Setup) -> Vec<Entry> {
    let domains = setup
        .workspace
        .dataset
        .domains
        .iter()
        .enumerate()
        .filter(|(_, domain)| !domain.tasks.is_empty());
    let in_split = |(at, domain): (usize, &Domain)| {
        let materials = domain.materials.iter().enumerate();
        materials
            .filter(|(_, material)| material.split == setup.split)
            .map(|(index, _)| (at, index))
            .collect::<Vec<_>>()
    };
    domains.flat_map(in_split).collect()
}

pub fn resolve((domain, material): Entry, setup: &Setup) -> (&Domain, &Material) {
    let domain = &setup.workspace.dataset.domains[domain];
    (domain, &domain.materials[material])
}

/// The material with this task, or with its domain's first.
pub fn pick(entry: Entry, task: &str, setup: &Setup) -> Pick {
    let (domain, material) = resolve(entry, setup);
    let task = domain.task(task).unwrap_or(&domain.tasks[0]);
    Pick { material: material.name.clone(), task: task.id.clone() }
}

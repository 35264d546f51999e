//! Finding tasks, materials and questions by the names that a user gives.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::finding::listed;
use super::normalise::same_letters;
use super::{Dataset, Domain, Material, Question, Split, Task};
use crate::error::{BadInput, bad_input};
use crate::seed;
use crate::text::did_you_mean;

/// Which questions to take. An empty list takes all.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub domains: Vec<String>,
    pub tasks: Vec<String>,
    pub materials: Vec<String>,
    /// Empty means `dev`, except that named materials are then taken from `dev` and `test`.
    pub splits: Vec<Split>,
    /// A seeded sample of this many, spread over tasks and materials, in dataset order.
    pub limit: Option<usize>,
}

/// The selected part of one domain.
struct Part<'a> {
    domain: &'a Domain,
    tasks: Vec<&'a Arc<Task>>,
    materials: Vec<&'a Arc<Material>>,
}

/// A question as indices. These sort in dataset order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    part: usize,
    material: usize,
    task: usize,
}

/// A question in the queue of a sample. The fields are in the order that the queue is sorted by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// How many questions of its task come before it.
    round: usize,
    /// The random rank of its task within each round.
    order: u64,
    position: Position,
}

impl Dataset {
    /// The task with this id, and its domain.
    pub fn task(&self, id: &str) -> Result<(&Domain, &Arc<Task>), BadInput> {
        Ok(tasks_called(&self.domains.iter().collect::<Vec<_>>(), id)?[0])
    }

    /// One question, from any split and with or without a truth.
    pub fn question(&self, material: &str, task: &str, seed: u64) -> Result<Question, BadInput> {
        let all: Vec<&Domain> = self.domains.iter().collect();
        let tasks = tasks_called(&all, task)?;
        let with_task: Vec<&Domain> = tasks.iter().map(|(domain, _)| *domain).collect();
        let found = materials_called(&with_task, material).map_err(|unknown| {
            let Ok(elsewhere) = materials_called(&all, material) else { return unknown };
            let (domain, _) = elsewhere[0];
            let ids = listed(domain.tasks.iter().map(|task| task.id.as_str()));
            bad_input!("{material} has no task \"{task}\". The {} tasks are {ids}.", domain.id)
        })?;

        let (domain, first) = found[0];
        if found.iter().any(|(own, other)| own.id == domain.id && !Arc::ptr_eq(first, other)) {
            let names = listed(found.iter().map(|(_, material)| material.name.as_str()));
            return Err(bad_input!("\"{material}\" fits several materials. Name one: {names}."));
        }

        let (_, task) = tasks.iter().find(|(own, _)| own.id == domain.id).unwrap_or(&tasks[0]);
        Ok(domain.question(first, task, seed))
    }

    /// The selected questions that have a truth. Unknown names and an empty result are errors.
    pub fn select(&self, selection: &Selection, seed: u64) -> Result<Vec<Question>, BadInput> {
        let splits = match (selection.splits.as_slice(), selection.materials.is_empty()) {
            ([], true) => &[Split::Dev],
            ([], false) => &[Split::Dev, Split::Test][..],
            (splits, _) => splits,
        };

        let mut parts = self.parts(selection)?;
        let present: HashSet<Split> =
            parts.iter().flat_map(|part| &part.materials).map(|material| material.split).collect();
        for part in &mut parts {
            part.materials.retain(|material| splits.contains(&material.split));
        }

        let positions = match selection.limit {
            Some(0) => return Err(bad_input!("--limit 0 selects no question. Give 1 or more.")),
            Some(limit) => sample(&parts, limit, seed),
            None => every(&parts),
        };
        if positions.is_empty() {
            return Err(nothing_selected(&present, splits));
        }

        let question = |Position { part, material, task }| {
            let Part { domain, tasks, materials } = &parts[part];
            domain.question(materials[material], tasks[task], seed)
        };
        Ok(positions.into_iter().map(question).collect())
    }

    fn parts(&self, selection: &Selection) -> Result<Vec<Part<'_>>, BadInput> {
        let domains = self.domains_called(&selection.domains)?;

        let mut tasks = HashSet::new();
        for name in &selection.tasks {
            let mut found = tasks_called(&domains, name)?;
            // An id names its own task alone, even where it is an alias of another.
            if found.iter().any(|(_, task)| same_letters(&task.id, name)) {
                found.retain(|(_, task)| same_letters(&task.id, name));
            }
            tasks.extend(found.into_iter().map(|(_, task)| Arc::as_ptr(task)));
        }

        let mut materials = HashSet::new();
        for name in &selection.materials {
            let found = materials_called(&domains, name)?;
            materials.extend(found.into_iter().map(|(_, material)| Arc::as_ptr(material)));
        }

        let parts = domains.into_iter().map(|domain| Part {
            domain,
            tasks: chosen(&domain.tasks, &tasks),
            materials: chosen(&domain.materials, &materials),
        });
        Ok(parts.filter(|part| !part.tasks.is_empty()).collect())
    }

    /// The domains with these ids, or all if there are none.
    fn domains_called(&self, wanted: &[String]) -> Result<Vec<&Domain>, BadInput> {
        let ids = || self.domains.iter().map(|domain| domain.id.as_str());
        if let Some(id) = wanted.iter().find(|id| self.domain(id).is_none()) {
            let near = did_you_mean(id, ids());
            let all = listed(ids());
            return Err(bad_input!("there is no domain \"{id}\".{near} The domains are {all}."));
        }

        let is_wanted = |domain: &&Domain| {
            wanted.is_empty() || wanted.iter().any(|id| same_letters(id, &domain.id))
        };
        Ok(self.domains.iter().filter(is_wanted).collect())
    }
}

fn chosen<'a, T>(all: &'a [Arc<T>], wanted: &HashSet<*const T>) -> Vec<&'a Arc<T>> {
    all.iter().filter(|one| wanted.is_empty() || wanted.contains(&Arc::as_ptr(one))).collect()
}

/// The tasks with this id, then those with this name or alias. Never empty.
fn tasks_called<'a>(
    domains: &[&'a Domain],
    name: &str,
) -> Result<Vec<(&'a Domain, &'a Arc<Task>)>, BadInput> {
    let all = || domains.iter().flat_map(|&domain| domain.tasks.iter().map(move |t| (domain, t)));
    let mut found: Vec<_> =
        all().filter(|(_, task)| task.names().any(|own| same_letters(own, name))).collect();
    found.sort_by_key(|(_, task)| !same_letters(&task.id, name));
    if found.is_empty() {
        let ids = || all().map(|(_, task)| task.id.as_str());
        let near = did_you_mean(name, ids());
        let all = listed(ids());
        let hint = if near.is_empty() { format!(" The tasks are {all}.") } else { near };
        return Err(bad_input!("there is no task \"{name}\" in {}.{hint}", among(domains)));
    }
    Ok(found)
}

/// The materials that a name fits best. Never empty.
fn materials_called<'a>(
    domains: &[&'a Domain],
    name: &str,
) -> Result<Vec<(&'a Domain, &'a Arc<Material>)>, BadInput> {
    let mut by_closeness = BTreeMap::<_, Vec<_>>::new();
    for &domain in domains {
        for (closeness, material) in domain.matches(name) {
            by_closeness.entry(closeness).or_default().push((domain, material));
        }
    }

    let Some(closest) = by_closeness.into_values().next() else {
        let materials = domains.iter().flat_map(|domain| &domain.materials);
        let near = did_you_mean(name, materials.map(|material| material.name.as_str()));
        let hint = if near.is_empty() { " `chemprompt questions` lists them." } else { &near };
        return Err(bad_input!("there is no material \"{name}\" in {}.{hint}", among(domains)));
    };
    Ok(closest)
}

fn among(domains: &[&Domain]) -> String {
    match domains {
        [one] => format!("the {} domain", one.id),
        _ => format!("the domains {}", listed(domains.iter().map(|domain| domain.id.as_str()))),
    }
}

fn nothing_selected(present: &HashSet<Split>, wanted: &[Split]) -> BadInput {
    let cause = if present.is_empty() {
        "the chosen materials and tasks belong to different domains".to_owned()
    } else if wanted.iter().any(|split| present.contains(split)) {
        "the chosen materials have no truth for the chosen tasks".to_owned()
    } else if let Some(split) = [Split::Dev, Split::Test].iter().find(|s| present.contains(s)) {
        format!("the chosen materials are in the {split} split. Add --split {split}")
    } else {
        "the chosen materials are worked examples, which only `ask` takes".to_owned()
    };
    bad_input!("no question is selected: {cause}.")
}

impl Part<'_> {
    fn has_truth(&self, material: usize, task: usize) -> bool {
        self.materials[material].truth(self.tasks[task]).is_some()
    }
}

fn every(parts: &[Part]) -> Vec<Position> {
    let mut positions = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        for material in 0..part.materials.len() {
            let tasks = (0..part.tasks.len()).filter(|&task| part.has_truth(material, task));
            positions.extend(tasks.map(|task| Position { part: index, material, task }));
        }
    }
    positions
}

/// Tasks take turns, each walking the same shuffled ring of materials from its own start. So a
/// small sample repeats neither tasks nor materials, and a larger one contains it.
fn sample(parts: &[Part], limit: usize, seed: u64) -> Vec<Position> {
    let mut turns = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let draw = |name: &str| seed::number(seed, &["sample", &part.domain.id, name]);
        let mut ring: Vec<usize> = (0..part.materials.len()).collect();
        ring.sort_by_cached_key(|&material| draw(&part.materials[material].name));

        for (task, own) in part.tasks.iter().enumerate() {
            let (before, after) = ring.split_at(task * ring.len() / part.tasks.len());
            let rotated = after.iter().chain(before).copied();
            let with_truth = rotated.filter(|&material| part.has_truth(material, task));
            let order = draw(&own.id);
            for (round, material) in with_truth.take(limit).enumerate() {
                let position = Position { part: index, material, task };
                turns.push(Turn { round, order, position });
            }
        }
    }

    turns.sort_unstable();
    let mut positions: Vec<Position> =
        turns.into_iter().take(limit).map(|turn| turn.position).collect();
    positions.sort_unstable();
    positions
}

//! Finding tasks, materials and questions by the names that a user gives.

use std::collections::HashSet;
use std::sync::Arc;

use super::finding::listed;
use super::material::same_letters;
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

/// A question as indices of part, material and task, which sort in dataset order.
type Place = (usize, usize, usize);

impl Dataset {
    /// The task with this id, and its domain.
    pub fn task(&self, id: &str) -> Result<(&Domain, &Arc<Task>), BadInput> {
        Ok(tasks_called(&self.domains.iter().collect::<Vec<_>>(), id)?[0])
    }

    /// One question, from any split and with or without a truth.
    pub fn question(&self, material: &str, task: &str, seed: u64) -> Result<Question, BadInput> {
        let all: Vec<&Domain> = self.domains.iter().collect();
        let tasks = tasks_called(&all, task)?;
        let homes: Vec<&Domain> = tasks.iter().map(|(domain, _)| *domain).collect();
        let found = materials_called(&homes, material).map_err(|unknown| {
            let Ok(elsewhere) = materials_called(&all, material) else { return unknown };
            let domain = elsewhere[0].0;
            let ids = listed(domain.tasks.iter().map(|task| task.id.as_str()));
            bad_input!("{material} has no task \"{task}\". The {} tasks are {ids}.", domain.id)
        })?;
        let (domain, one) = found[0];
        if found.iter().any(|(home, other)| home.id == domain.id && !Arc::ptr_eq(one, other)) {
            let names = listed(found.iter().map(|(_, material)| material.name.as_str()));
            return Err(bad_input!("\"{material}\" fits several materials. Name one: {names}."));
        }
        let (_, task) = tasks.iter().find(|(home, _)| home.id == domain.id).unwrap_or(&tasks[0]);
        Ok(domain.question(one, task, seed))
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
        let places = match selection.limit {
            Some(0) => return Err(bad_input!("--limit 0 selects no question. Give 1 or more.")),
            Some(limit) => sample(&parts, limit, seed),
            None => every(&parts),
        };
        if places.is_empty() {
            return Err(nothing_selected(&present, splits));
        }
        let question = |(part, material, task): Place| {
            let Part { domain, tasks, materials } = &parts[part];
            domain.question(materials[material], tasks[task], seed)
        };
        Ok(places.into_iter().map(question).collect())
    }

    fn parts(&self, selection: &Selection) -> Result<Vec<Part<'_>>, BadInput> {
        let ids = || self.domains.iter().map(|domain| domain.id.as_str());
        if let Some(id) = selection.domains.iter().find(|id| self.domain(id).is_none()) {
            let (near, all) = (did_you_mean(id, ids()), listed(ids()));
            return Err(bad_input!("there is no domain \"{id}\".{near} The domains are {all}."));
        }
        let mut domains: Vec<&Domain> = self.domains.iter().collect();
        if !selection.domains.is_empty() {
            domains
                .retain(|domain| selection.domains.iter().any(|id| same_letters(id, &domain.id)));
        }
        let mut tasks = HashSet::new();
        for name in &selection.tasks {
            let found = tasks_called(&domains, name)?;
            // An id names its own task alone, even where it is an alias of another.
            let by_id = same_letters(&found[0].1.id, name);
            let meant = found.iter().filter(|(_, task)| !by_id || same_letters(&task.id, name));
            tasks.extend(meant.map(|(_, task)| Arc::as_ptr(task)));
        }
        let mut materials = HashSet::new();
        for name in &selection.materials {
            materials.extend(materials_called(&domains, name)?.iter().map(|m| Arc::as_ptr(m.1)));
        }
        let parts = domains.into_iter().map(|domain| Part {
            domain,
            tasks: chosen(&domain.tasks, &tasks),
            materials: chosen(&domain.materials, &materials),
        });
        Ok(parts.filter(|part| !part.tasks.is_empty()).collect())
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
        let (near, all) = (did_you_mean(name, ids()), listed(ids()));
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
    let matches = |&domain: &&'a Domain| domain.matches(name).into_iter().map(move |m| (domain, m));
    let found: Vec<_> = domains.iter().flat_map(matches).collect();
    let Some(best) = found.iter().map(|(_, (closeness, _))| *closeness).min() else {
        let materials = domains.iter().flat_map(|domain| &domain.materials);
        let near = did_you_mean(name, materials.map(|material| material.name.as_str()));
        let hint = if near.is_empty() { " `chemprompt questions` lists them." } else { &near };
        return Err(bad_input!("there is no material \"{name}\" in {}.{hint}", among(domains)));
    };
    let closest = found.into_iter().filter(|(_, (closeness, _))| *closeness == best);
    Ok(closest.map(|(domain, (_, material))| (domain, material)).collect())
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

fn every(parts: &[Part]) -> Vec<Place> {
    let mut places = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        for material in 0..part.materials.len() {
            let tasks = (0..part.tasks.len()).filter(|&task| part.has_truth(material, task));
            places.extend(tasks.map(|task| (index, material, task)));
        }
    }
    places
}

/// Tasks take turns, each walking the same shuffled ring of materials from its own start. So a
/// small sample repeats neither tasks nor materials, and a larger one contains it.
fn sample(parts: &[Part], limit: usize, seed: u64) -> Vec<Place> {
    let mut turns = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let draw = |name: &str| seed::number(seed, &["sample", &part.domain.id, name]);
        let mut ring: Vec<usize> = (0..part.materials.len()).collect();
        ring.sort_by_cached_key(|&material| draw(&part.materials[material].name));
        for (task, own) in part.tasks.iter().enumerate() {
            let (before, after) = ring.split_at(task * ring.len() / part.tasks.len());
            let walk = after.iter().chain(before).filter(|&&m| part.has_truth(m, task)).take(limit);
            let order = draw(&own.id);
            turns.extend(walk.enumerate().map(|(round, &m)| (round, order, (index, m, task))));
        }
    }
    turns.sort_unstable();
    let mut places: Vec<Place> = turns.into_iter().take(limit).map(|turn| turn.2).collect();
    places.sort_unstable();
    places
}

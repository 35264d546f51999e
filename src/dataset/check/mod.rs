//! Finding wrong truths, and datasets that would give misleading scores.

mod chemistry;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::finding::{Check, Finding, Place, quoted};
use super::{AnswerKind, Dataset, Domain, Letter, Material, Split, Task, rows};
use crate::chem::Molecule;

/// From this accuracy on, a constant answer leaves a prompt little to show.
const HIGH_BASELINE: f64 = 0.7;
/// Among fewer questions than this, a constant answer does well by chance.
const FEW_QUESTIONS: usize = 10;
/// What the option next to the right one scores.
const NEIGHBOUR: f64 = 0.4;

impl Dataset {
    /// What reading turned up and what contradicts itself, the worst first.
    /// The seed places the truths among their options.
    pub fn check(&self, seed: u64) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        for domain in &self.domains {
            let mut formulas = Vec::new();
            for (material, place) in domain.materials.iter().zip(&domain.places) {
                formulas.push(chemistry::check(domain, material, place, &mut findings));
            }
            findings.extend(twins(domain, &formulas));
            for task in &domain.tasks {
                let splits = [Split::Dev, Split::Test].into_iter();
                findings
                    .extend(splits.filter_map(|split| constant_answer(domain, task, split, seed)));
            }
        }
        findings.sort_by_key(|finding| finding.severity);
        findings
    }
}

/// Materials that go by different names and yet share a structure or an id.
/// `formulas` holds each one's formula by its SMILES.
fn twins(domain: &Domain, formulas: &[Option<String>]) -> Vec<Finding> {
    let mut isomers: HashMap<&str, usize> = HashMap::new();
    formulas.iter().flatten().for_each(|formula| *isomers.entry(formula).or_default() += 1);
    let flagged = domain.columns.iter().filter(|column| column.names_material);
    let ids: Vec<&str> =
        flagged.map(|one| one.id.as_str()).chain(["mp_id", "uniprot_id"]).collect();
    let mut firsts = HashMap::new();
    let mut findings = Vec::new();
    for (index, (material, formula)) in domain.materials.iter().zip(formulas).enumerate() {
        // Canonical SMILES are slow, and only isomers can share one.
        let has_isomer = formula.as_deref().is_some_and(|formula| isomers[formula] > 1);
        let smiles = material.value("smiles").filter(|_| has_isomer);
        let structure =
            smiles.and_then(|one| Some(("structure", Molecule::parse(one).ok()?.canonical())));
        let own_ids = ids.iter().filter_map(|&id| Some((id, material.value(id)?.to_owned())));
        let mut twin = None;
        for (what, value) in structure.into_iter().chain(own_ids) {
            match firsts.entry((what, value)) {
                Entry::Occupied(first) => twin = twin.or(Some((*first.get(), what))),
                Entry::Vacant(entry) => drop(entry.insert(index)),
            }
        }
        // One substance under several conditions is no duplicate.
        let is_another = |other: &Material| {
            other.split != material.split
                || rows::identity(&domain.file, other) != rows::identity(&domain.file, material)
        };
        let twin = twin.filter(|(first, _)| is_another(&domain.materials[*first]));
        findings.extend(twin.map(|(first, what)| twin_finding(domain, first, index, what)));
    }
    findings
}

fn twin_finding(domain: &Domain, first: usize, again: usize, what: &str) -> Finding {
    let (one, other): (&Material, &Material) = (&domain.materials[again], &domain.materials[first]);
    let place = &domain.places[again];
    let (name, twin, what) = (quoted(&one.name), quoted(&other.name), domain.label(what));
    let same = format!(
        "{name} has the same {what} as {twin} in {}",
        domain.places[first].seen_from(place)
    );
    if one.split == other.split {
        return place.warning(Check::Duplicate, same);
    }
    let message = format!("{same}, so it is in both {} and {}", one.split, other.split);
    place.error(Check::SplitOverlap, message)
}

/// Warns where always giving one option or one truth already scores high.
fn constant_answer(domain: &Domain, task: &Arc<Task>, split: Split, seed: u64) -> Option<Finding> {
    let asked =
        |material: &&Arc<Material>| material.split == split && material.truth(task).is_some();
    let mut scores: HashMap<String, f64> = HashMap::new();
    let mut n = 0;
    for material in domain.materials.iter().filter(asked) {
        n += 1;
        let rubric = domain.rubric(material, task, seed);
        let Some(key) = rubric.key() else {
            *scores.entry(quoted(&rubric.answer_text()?)).or_default() += 1.0;
            continue;
        };
        for letter in Letter::ALL.into_iter().filter(|one| one.index().abs_diff(key.index()) <= 1) {
            *scores.entry(letter.to_string()).or_default() +=
                if letter == key { 1.0 } else { NEIGHBOUR };
        }
    }
    let (answer, sum) =
        scores.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)))?;
    let accuracy = sum / n as f64;
    let advice = match task.answer {
        AnswerKind::Intervals { .. } | AnswerKind::Values { .. } => {
            "a smaller step or more varied truths"
        }
        _ => "more varied truths",
    };
    let place = Place { row: None, ..domain.places.first()?.column(&task.id) };
    let message = format!(
        "always answering {answer} scores {accuracy:.2} on the {n} {split} questions; {advice} \
         would tell prompts apart better"
    );
    let is_high = n >= FEW_QUESTIONS && accuracy >= HIGH_BASELINE;
    is_high.then(|| place.warning(Check::ConstantAnswer, message))
}

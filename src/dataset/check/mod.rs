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
            findings.extend(duplicates(domain, &formulas));

            for task in &domain.tasks {
                for split in [Split::Dev, Split::Test] {
                    findings.extend(constant_answer(domain, task, split, seed));
                }
            }
        }

        findings.sort_by_key(|finding| finding.severity);
        findings
    }
}

/// Materials that go by different names and yet share a structure or an id.
/// `formulas` holds each one's formula by its SMILES.
fn duplicates(domain: &Domain, formulas: &[Option<String>]) -> Vec<Finding> {
    let mut isomers: HashMap<&str, usize> = HashMap::new();
    for formula in formulas.iter().flatten() {
        *isomers.entry(formula).or_default() += 1;
    }
    let ids: Vec<&str> = domain.id_columns().chain(["mp_id", "uniprot_id"]).collect();

    let mut firsts = HashMap::new();
    let mut findings = Vec::new();
    for (index, (material, formula)) in domain.materials.iter().zip(formulas).enumerate() {
        // Canonical SMILES are slow, and only isomers can share one.
        let has_isomer = formula.as_deref().is_some_and(|formula| isomers[formula] > 1);

        let mut earlier = None;
        for (what, value) in identifiers(material, &ids, has_isomer) {
            match firsts.entry((what, value)) {
                Entry::Occupied(first) => earlier = earlier.or(Some((*first.get(), what))),
                Entry::Vacant(entry) => drop(entry.insert(index)),
            }
        }

        // One substance under several conditions is no duplicate.
        let is_another = |other: &Material| {
            other.split != material.split
                || rows::identity(&domain.file, other) != rows::identity(&domain.file, material)
        };
        if let Some((first, what)) = earlier
            && is_another(&domain.materials[first])
        {
            findings.push(duplicate_finding(domain, first, index, what));
        }
    }
    findings
}

/// The values that no other material should have, each after the name of what it is.
fn identifiers<'a>(
    material: &Material,
    ids: &[&'a str],
    with_structure: bool,
) -> Vec<(&'a str, String)> {
    let mut identifiers = Vec::new();
    if with_structure && let Some(Ok(molecule)) = material.value("smiles").map(Molecule::parse) {
        identifiers.push(("structure", molecule.canonical()));
    }
    identifiers.extend(ids.iter().filter_map(|&id| Some((id, material.value(id)?.to_owned()))));
    identifiers
}

fn duplicate_finding(domain: &Domain, first: usize, again: usize, what: &str) -> Finding {
    let earlier = &domain.materials[first];
    let later = &domain.materials[again];
    let place = &domain.places[again];
    let same = format!(
        "{} has the same {} as {} in {}",
        quoted(&later.name),
        domain.label(what),
        quoted(&earlier.name),
        domain.places[first].seen_from(place)
    );

    if later.split == earlier.split {
        return place.warning(Check::Duplicate, same);
    }
    let message = format!("{same}, so it is in both {} and {}", later.split, earlier.split);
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

    // Of equal scores, the answer that sorts first.
    let (answer, sum) = scores.into_iter().max_by(|(answer, sum), (other, other_sum)| {
        sum.total_cmp(other_sum).then(other.cmp(answer))
    })?;
    let accuracy = sum / n as f64;
    if n < FEW_QUESTIONS || accuracy < HIGH_BASELINE {
        return None;
    }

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
    Some(place.warning(Check::ConstantAnswer, message))
}

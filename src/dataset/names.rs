//! What each material is called.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::finding::{Check, Finding, Place, listed, quoted};
use super::task_file::TaskFile;
use super::{Domain, Material, rows};
use crate::text::count;

/// From the column `name`, else `formula`, else the file's `named_by`, else the first identity
/// column that is known. `None` if no identity is known.
pub(super) fn of(file: &TaskFile, values: &BTreeMap<String, String>) -> Option<String> {
    let ids = || file.identity.iter().map(|column| column.id.as_str());
    let first = ids().find_map(|id| values.get(id))?;

    let preferred = ["name", "formula"].into_iter().filter(|id| ids().any(|own| own == *id));
    let name = preferred.chain(file.named_by.as_deref()).find_map(|id| values.get(id));
    Some(name.unwrap_or(first).clone())
}

/// Adds what tells them apart to the names that several materials share.
pub(super) fn tell_apart(
    domain: &Domain,
    materials: &mut [Material],
    places: &[Place],
) -> Vec<Finding> {
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, material) in materials.iter().enumerate() {
        holders.entry(&material.name).or_default().push(index);
    }
    let mut clashes: Vec<Vec<usize>> = holders.into_values().filter(|all| all.len() > 1).collect();
    if clashes.is_empty() {
        return Vec::new();
    }
    clashes.sort();

    let mut taken: HashSet<String> = materials.iter().map(|one| one.name.clone()).collect();
    let mut findings = Vec::new();
    let mut has_noted_conditions = false;
    for clash in clashes {
        let members: Vec<&Material> = clash.iter().map(|&index| &materials[index]).collect();
        let columns = distinguishing_columns(&domain.file, &members);
        let shared = quoted(&members[0].name);
        for (nth, &index) in clash.iter().enumerate() {
            rename(domain, &mut materials[index], &columns, nth, &mut taken);
        }

        let last = clash[clash.len() - 1];
        let name = quoted(&materials[last].name);
        if columns.iter().all(|id| domain.identity.iter().any(|own| own == id)) {
            let all = count(clash.len(), "material");
            let message = format!("{all} are called {shared}, so this one is {name}");
            findings.push(places[last].warning(Check::Duplicate, message));
        } else if !has_noted_conditions {
            let what = listed(columns.iter().map(|id| domain.label(id)));
            let message =
                format!("rows that differ in {what} are separate questions, as {name} is");
            findings.push(places[last].note(message));
            has_noted_conditions = true;
        }
    }
    findings
}

fn rename(
    domain: &Domain,
    material: &mut Material,
    columns: &[&str],
    nth: usize,
    taken: &mut HashSet<String>,
) {
    let stated = |id: &&str| {
        let value = material.value(id).filter(|value| *value != material.name)?;
        let is_identity = domain.identity.iter().any(|own| own == id);
        Some(if is_identity { value.to_owned() } else { domain.stated(id, value) })
    };
    let extra = listed(columns.iter().filter_map(stated));
    if extra.is_empty() && nth == 0 {
        return;
    }

    let extra = if extra.is_empty() { (nth + 1).to_string() } else { extra };
    material.name = format!("{} ({extra})", material.name);
    while !taken.insert(material.name.clone()) {
        material.name.push('′');
    }
}

/// The first column in which the materials all differ, else all that could tell them apart.
fn distinguishing_columns<'a>(file: &'a TaskFile, clash: &[&Material]) -> Vec<&'a str> {
    let values = |id: &str| clash.iter().map(|one| one.value(id)).collect::<HashSet<_>>().len();
    let identities: HashSet<String> = clash.iter().map(|one| rows::identity(file, one)).collect();

    let mut ids: Vec<&str> = file.identity.iter().map(|column| column.id.as_str()).collect();
    if identities.len() < clash.len() {
        ids.extend(file.separating().map(|column| column.id.as_str()));
        ids.retain(|id| values(id) > 1);
    }
    match ids.iter().find(|id| values(id) == clash.len()) {
        Some(id) => vec![id],
        None => ids,
    }
}

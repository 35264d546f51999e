//! Which rows are one substance. In doubt two are one, since that only costs an analogue.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::feature::{PROFILES, hashed};
use super::memo::Memo;
use crate::chem::{Formula, mixed};
use crate::dataset::{Domain, Material};

/// The columns that identify a substance in any domain.
const IDS: [&str; 9] =
    ["id", "cas", "pubchem_cid", "chembl_id", "inchikey", "inchi", "mp_id", "uniprot_id", "ec"];
/// A name or id that more structures than this share is that of a series or an assay.
const MAX_SHARING: usize = 3;

/// The substances among some rows, numbered by their first row.
#[derive(Debug)]
pub(super) struct Substances {
    id_columns: Vec<String>,
    by_key: HashMap<u64, usize>,
    count: usize,
}

/// What a row shares with others of its substance.
struct Keys {
    /// From its structure, composition or sequence.
    structural: Vec<u64>,
    /// From its names and ids.
    nominal: Vec<u64>,
}

impl Substances {
    /// The substances, and that of each row. Rows that share a key are one, also through a third.
    pub fn of(domain: &Domain, rows: &[Arc<Material>]) -> (Self, Vec<usize>) {
        let id_columns: Vec<String> =
            IDS.into_iter().chain(domain.id_columns()).map(str::to_owned).collect();
        let keys: Vec<Keys> = rows.iter().map(|row| Keys::of(row, &id_columns)).collect();
        let too_common = too_common(&keys);

        let mut leaders: Vec<usize> = (0..rows.len()).collect();
        let mut by_key = HashMap::new();
        for (row, keys) in keys.iter().enumerate() {
            for key in keys.all().filter(|key| !too_common.contains(key)) {
                let first = *by_key.entry(key).or_insert(row);
                let one = leader(&mut leaders, first);
                let other = leader(&mut leaders, row);
                leaders[one.max(other)] = one.min(other);
            }
        }

        let of_row: Vec<usize> = (0..rows.len()).map(|row| leader(&mut leaders, row)).collect();
        for row in by_key.values_mut() {
            *row = of_row[*row];
        }
        (Self { id_columns, by_key, count: rows.len() }, of_row)
    }

    /// Every substance's number is below this.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The substances that a material is, by any of its keys.
    pub fn matching(&self, material: &Material) -> Vec<usize> {
        let keys = Keys::of(material, &self.id_columns);
        keys.all().filter_map(|key| self.by_key.get(&key).copied()).collect()
    }
}

fn leader(leaders: &mut [usize], mut row: usize) -> usize {
    while leaders[row] != row {
        leaders[row] = leaders[leaders[row]];
        row = leaders[row];
    }
    row
}

/// The names and ids that single out nothing. A row without a structure counts by its name.
fn too_common(rows: &[Keys]) -> HashSet<u64> {
    let mut holders: HashMap<u64, Vec<u64>> = HashMap::new();
    for keys in rows {
        let Some(own) = keys.all().next() else { continue };
        for key in &keys.nominal {
            let holders = holders.entry(*key).or_default();
            if holders.len() <= MAX_SHARING && !holders.contains(&own) {
                holders.push(own);
            }
        }
    }
    holders
        .into_iter()
        .filter(|(_, holders)| holders.len() > MAX_SHARING)
        .map(|(key, _)| key)
        .collect()
}

impl Keys {
    fn of(material: &Material, id_columns: &[String]) -> Self {
        let mut structural = Vec::new();
        match material.value("smiles") {
            Some(smiles) => match PROFILES.get(smiles) {
                Some(profile) => structural.extend(&profile.parents),
                None => structural.push(hashed(["smiles", smiles])),
            },
            // Isomers share a formula, so it counts only where there is no SMILES.
            None => {
                structural.extend(material.value("formula").and_then(|own| COMPOSITIONS.get(own)))
            }
        }
        structural.extend(
            material.value("sequence").map(|own| hashed(["sequence", &own.to_uppercase()])),
        );

        // Where its name is its SMILES or formula, letter case is meaning.
        let is_structure =
            |name: &&str| ["smiles", "formula"].iter().any(|id| material.value(id) == Some(name));
        let names = material.value("name").into_iter().chain([material.name.as_str()]);
        let names = names.filter(|name| structural.is_empty() || !is_structure(name));
        let mut nominal: Vec<u64> = names.map(|name| hashed(["name", &plain_name(name)])).collect();

        for column in id_columns {
            nominal.extend(material.value(column).and_then(|value| id_key(column, value)));
        }
        Self { structural, nominal }
    }

    fn all(&self) -> impl Iterator<Item = u64> {
        self.structural.iter().chain(&self.nominal).copied()
    }
}

static COMPOSITIONS: Memo<Option<u64>> = Memo::new(composition_key);

/// Equal for polymorphs, multiples and hydrates: `TiO2`, `Ti4O8`, `TiO2·H2O`.
fn composition_key(text: &str) -> Option<u64> {
    static WATER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\s*[·•∙⋅*.]\s*(0\.\d+|[\d½/]*)\s*H[2₂]O$").expect("a valid pattern")
    });
    let formula = Formula::parse(&WATER.replace(text, "")).ok()?.without_isotopes();
    let total: f64 = formula.counts().values().sum();
    let share = |(symbol, count): (&&str, &f64)| {
        mixed([hashed([*symbol]), (count / total * 1e6).round() as u64])
    };
    Some(mixed(formula.counts().iter().map(share)))
}

/// A name without letter case, punctuation, stereodescriptors and the words for a salt or hydrate.
fn plain_name(name: &str) -> String {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let stereo = r"^(\(([+±−/-]+|(\d*[rsez],?)+)\)-|(d|l|dl|cis|trans|rac|meso)-)+";
        let salt = r"([ ,]+((mono|di|tri|hemi)?(hydrochloride|hydrobromide|hydrate|sodium|potassium)|hcl|calcium|salt|mesylate|tosylate|maleate|fumarate|tartrate|free base))+$";
        Regex::new(&format!("{stereo}|{salt}")).expect("a valid pattern")
    });
    let name = name.to_lowercase();
    let plain: String =
        FORM.replace_all(&name, "").chars().filter(|c| !" -_".contains(*c)).collect();
    if plain.is_empty() { name } else { plain }
}

fn id_key(column: &str, value: &str) -> Option<u64> {
    let value = value.to_lowercase();
    match column {
        // Many enzymes share an unfinished number such as 3.4.21.-.
        "ec" if value.ends_with('-') => None,
        // The first block stands for the skeleton, without stereochemistry.
        "inchikey" => Some(hashed([column, value.split('-').next()?])),
        // A row number means something else in every file.
        "id" if value.bytes().all(|byte| byte.is_ascii_digit()) => None,
        _ => Some(hashed([column, &value])),
    }
}

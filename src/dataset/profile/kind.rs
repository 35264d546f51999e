//! The kind of thing that a column holds, by its header and its first values.

use std::sync::LazyLock;

use regex::RegexSet;

use super::Sample;
use super::guess::{are_smiles, mostly};
use super::vocabulary::{
    COMPUTED, CONDITIONS, COUNTERS, DESCRIPTORS, FILLERS, FORMULAS, IDS, NAMES, OTHER_THINGS,
    PREDICTIONS, REMARKS,
};
use crate::chem::Formula;
use crate::dataset::record::{Relation, split_named};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnKind {
    Name,
    EcNumber,
    Organism,
    UniprotId,
    MpId,
    Formula,
    Smiles,
    Sequence,
    /// The material's id in a database or a notebook.
    Id,
    /// The SMILES of something else, or of one part of a reaction.
    Structure,
    Condition,
    /// Which property the number in its row is, such as IC50 or Ki.
    Type,
    Unit,
    Relation,
    Split,
    /// What another model says.
    Prediction,
    /// Row numbers, comments, sources, error bars, and the ids of other things.
    Remark,
    Descriptor,
    Property,
}

impl ColumnKind {
    /// Those that identify a material, in the order that questions state them.
    pub const IDENTITY: [Self; 8] = [
        Self::Name,
        Self::EcNumber,
        Self::Organism,
        Self::UniprotId,
        Self::MpId,
        Self::Formula,
        Self::Smiles,
        Self::Sequence,
    ];

    /// The id and the name of a column of this kind, where prompts and checks know it by one.
    pub fn column(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Self::Name => ("name", "Name"),
            Self::EcNumber => ("ec", "EC number"),
            Self::Organism => ("organism", "Organism"),
            Self::UniprotId => ("uniprot_id", "UniProt id"),
            Self::MpId => ("mp_id", "Materials Project id"),
            Self::Formula => ("formula", "Formula"),
            Self::Smiles => ("smiles", "SMILES"),
            Self::Sequence => ("sequence", "Sequence"),
            _ => return None,
        })
    }

    pub(super) fn of(sample: &Sample) -> Self {
        let is_formula = sample.label.has(FORMULAS) && !sample.is_numerical;
        if sample.header.is_empty() || (sample.texts.is_empty() && !is_formula) {
            return Self::Remark;
        }
        qualifier(sample).or_else(|| identifier(sample)).unwrap_or_else(|| content(sample))
    }
}

/// Columns that say how to read the others.
fn qualifier(sample: &Sample) -> Option<ColumnKind> {
    let Sample { label, texts, .. } = sample;
    let suits_condition = |word: &str| CONDITIONS.contains(&word) || FILLERS.contains(&word);
    let is_condition =
        label.has(CONDITIONS) && label.words.iter().all(|word| suits_condition(word));
    let is_target = !sample.is_numerical && label.is(&["target", "targetname", "targetsequence"]);

    if texts.iter().all(|text| split_named(text).is_ok()) {
        Some(ColumnKind::Split)
    } else if texts.iter().all(|text| Relation::parse(text).is_some()) {
        Some(ColumnKind::Relation)
    } else if label.has(&["unit", "units", "uom"]) && texts.iter().all(|text| could_be_unit(text)) {
        Some(ColumnKind::Unit)
    } else if label.tag.as_deref() == Some("property") {
        Some(ColumnKind::Property)
    } else {
        (is_condition || is_target || label.tag.is_some()).then_some(ColumnKind::Condition)
    }
}

fn could_be_unit(text: &str) -> bool {
    text.chars().count() <= 30 && text.parse::<f64>().is_err()
}

/// The database identifier or line notation that most of the texts are written in.
fn by_notation(texts: &[String]) -> Option<ColumnKind> {
    static NOTATIONS: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = [
            r"^(mp|mvc)-[0-9]+$",
            r"^([OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9]([A-Z][A-Z0-9]{2}[0-9]){1,2})(-[0-9]+)?$",
            r"^[1-7](\.([0-9]+|-)){2}\.(n?[0-9]+|-)$",
            r"^[A-Z]{14}-[A-Z]{10}-[A-Z]$|^[0-9]{2,7}-[0-9]{2}-[0-9]$|^[A-Z]{3,}[-_]?[0-9]{3,}$",
            r"^InChI=",
        ];
        RegexSet::new(patterns).expect("valid patterns")
    });
    const BY_NOTATION: [ColumnKind; 5] = [
        ColumnKind::MpId,
        ColumnKind::UniprotId,
        ColumnKind::EcNumber,
        ColumnKind::Id,
        ColumnKind::Structure,
    ];

    let is_used = |nth: &usize| mostly(texts, |text| NOTATIONS.matches(text).matched(*nth));
    (0..BY_NOTATION.len()).find(is_used).map(|nth| BY_NOTATION[nth])
}

/// Columns that say which material a row is about.
fn identifier(sample: &Sample) -> Option<ColumnKind> {
    let Sample { label, texts, .. } = sample;
    let notation = by_notation(texts);
    let is_id =
        label.ends_with(IDS) || label.is(&["casno", "casnumber", "inchikey", "compoundkey"]);
    let is_about_other = (is_id || notation.is_some()) && label.has(OTHER_THINGS);
    let is_counter = (label.is(COUNTERS) && sample.is_numerical) || label.is(&["no"]);

    if label.has(FORMULAS) && !sample.is_numerical && mostly(texts, |t| Formula::parse(t).is_ok()) {
        Some(ColumnKind::Formula)
    } else if is_counter || is_about_other {
        Some(ColumnKind::Remark)
    } else if notation.is_some() {
        notation
    } else if (label.has(&["smiles", "smi"]) && !sample.is_numerical)
        || (are_smiles(texts) && !is_id)
    {
        let is_part =
            label.has(&["reactant", "reactants", "product", "products", "reaction", "rxn"]);
        Some(if is_part { ColumnKind::Structure } else { ColumnKind::Smiles })
    } else if label.has(&["sequence", "seq", "fasta"]) && !sample.is_numerical {
        Some(ColumnKind::Sequence)
    } else if label.is(&["organism", "species"]) {
        Some(ColumnKind::Organism)
    } else if is_id {
        Some(if mostly(texts, |text| is_wordy(text)) { ColumnKind::Name } else { ColumnKind::Id })
    } else if label.is(NAMES) {
        let is_coded = sample.is_numerical || mostly(texts, |text| is_code(text));
        Some(if is_coded { ColumnKind::Id } else { ColumnKind::Name })
    } else {
        None
    }
}

/// `2-butanol`, but not `CHEMBL25` or `sample_12`.
fn is_wordy(text: &str) -> bool {
    let has_word = text.split(|c: char| !c.is_lowercase()).any(|letters| letters.len() >= 3);
    has_word && !text.ends_with(|c: char| c.is_ascii_digit())
}

/// `CPD12`, but not `TiO2`.
fn is_code(text: &str) -> bool {
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_stem = stem.chars().all(|c| c.is_ascii_uppercase() || "-_".contains(c));
    stem.len() < text.len() && is_stem && Formula::parse(text).is_err()
}

/// Columns that say something about the material or its record.
fn content(sample: &Sample) -> ColumnKind {
    let label = &sample.label;
    let numbers: Vec<u64> = sample.texts.iter().map_while(|text| text.parse().ok()).collect();
    let counts_rows = numbers.len() == sample.texts.len().max(10)
        && numbers[0] <= 1
        && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let is_count = label.words.starts_with(&["number".into(), "of".into()]);

    if counts_rows || label.has(REMARKS) || label.is(&["group", "split", "fold"]) {
        ColumnKind::Remark
    } else if label.has(PREDICTIONS) || label.is(COMPUTED) {
        ColumnKind::Prediction
    } else if sample.is_numerical && (label.has(DESCRIPTORS) || label.is(&["z"]) || is_count) {
        ColumnKind::Descriptor
    } else {
        ColumnKind::Property
    }
}

/// Settles what one column cannot show alone: which of several is meant, and whose unit it holds.
pub(super) fn settle(columns: &mut [Sample]) {
    demote_repeats(columns);
    if columns.iter().any(|sample| sample.kind == ColumnKind::Smiles) {
        demote_what_smiles_imply(columns);
    }
    find_owners(columns);
}

/// Only the first column of each kind identifies a material or gives its split.
fn demote_repeats(columns: &mut [Sample]) {
    for kind in ColumnKind::IDENTITY.into_iter().chain([ColumnKind::Id, ColumnKind::Split]) {
        for later in columns.iter_mut().filter(|sample| sample.kind == kind).skip(1) {
            let is_same_molecule = later.label.words.iter().all(|word| {
                ["smiles", "canonical", "isomeric", "standardized", "rdkit", "mol", "2"]
                    .contains(&&**word)
            });
            later.kind = match kind {
                ColumnKind::Smiles if !is_same_molecule => ColumnKind::Structure,
                ColumnKind::Formula => ColumnKind::Descriptor,
                _ => ColumnKind::Remark,
            };
        }
    }
}

/// A formula or an InChI adds nothing to a SMILES.
fn demote_what_smiles_imply(columns: &mut [Sample]) {
    for sample in columns {
        match sample.kind {
            ColumnKind::Formula => sample.kind = ColumnKind::Descriptor,
            ColumnKind::Structure if sample.texts[0].starts_with("InChI=") => {
                sample.kind = ColumnKind::Remark;
            }
            _ => {}
        }
    }
}

/// Finds the column of numbers that each unit, relation and type column belongs to.
fn find_owners(columns: &mut [Sample]) {
    for index in 0..columns.len() {
        let sample = &columns[index];
        let is_type = sample.kind == ColumnKind::Property
            && !sample.is_numerical
            && sample.label.ends_with(&["type", "property", "endpoint", "parameter"]);
        let owner = match sample.kind {
            ColumnKind::Unit | ColumnKind::Relation => {
                namesake(columns, sample).or_else(|| neighbour(columns, sample))
            }
            _ if is_type => namesake(columns, sample),
            _ => None,
        };

        columns[index].owner = owner;
        if is_type && owner.is_some() {
            columns[index].kind = ColumnKind::Type;
        }
    }
}

/// The words of a header that say what it belongs to: `standard` of `Standard Units`.
fn stem(sample: &Sample) -> Vec<&str> {
    const PARTS: [&str; 14] = [
        "unit",
        "units",
        "uom",
        "relation",
        "operator",
        "qualifier",
        "modifier",
        "sign",
        "type",
        "property",
        "endpoint",
        "parameter",
        "value",
        "of",
    ];
    sample.label.words.iter().map(String::as_str).filter(|word| !PARTS.contains(word)).collect()
}

fn namesake(columns: &[Sample], of: &Sample) -> Option<usize> {
    let is_namesake = |other: &&Sample| other.is_numerical && stem(other) == stem(of);
    let namesakes =
        columns.iter().filter(is_namesake).filter(|other| !other.label.words.is_empty());
    namesakes.map(|other| other.index).min_by_key(|index| index.abs_diff(of.index))
}

/// A bare `Unit` follows its numbers, and a bare `Relation` comes before them.
fn neighbour(columns: &[Sample], of: &Sample) -> Option<usize> {
    let may_own = |other: &&Sample| {
        let is_measured = matches!(
            other.kind,
            ColumnKind::Property | ColumnKind::Descriptor | ColumnKind::Condition
        );
        let shares_words = stem(of).iter().all(|word| other.label.has(&[word]));
        other.is_numerical && is_measured && shares_words
    };
    let before = columns[..of.index].iter().rev().find(may_own);
    let after = columns[of.index..].iter().find(may_own);

    let distance = |other: &&Sample| (other.label.unit.is_some(), other.index.abs_diff(of.index));
    let both = if of.kind == ColumnKind::Unit { [before, after] } else { [after, before] };
    both.into_iter().flatten().min_by_key(distance).map(|other| other.index)
}

//! The kind of thing that a column holds, by its header and its first values.

use std::sync::LazyLock;

use regex::RegexSet;

use super::Sample;
use super::guess::{are_smiles, mostly};
use crate::chem::Formula;
use crate::dataset::record::{Relation, split_named};

/// Whole headers, run together, of the column that names a material.
const NAMES: &[&str] = &[
    "name",
    "names",
    "title",
    "compound",
    "compoundname",
    "cmpd",
    "cmpdname",
    "molecule",
    "moleculename",
    "molname",
    "chemical",
    "chemicalname",
    "commonname",
    "iupac",
    "iupacname",
    "prefname",
    "preferredname",
    "drug",
    "drugname",
    "substance",
    "substancename",
    "solute",
    "solutename",
    "material",
    "materialname",
    "mineral",
    "element",
    "enzyme",
    "enzymename",
    "protein",
    "proteinname",
    "proteinnames",
    "ligandname",
];
const FORMULAS: &[&str] = &["formula", "composition", "symbol", "mf"];
/// Whole headers of columns that count the rows.
const COUNTERS: &[&str] =
    &["", "no", "nr", "num", "number", "index", "idx", "row", "rowid", "unnamed0", "sno", "serial"];
/// Last words of the headers of ids.
const IDS: &[&str] = &[
    "id",
    "ids",
    "uid",
    "uuid",
    "cid",
    "sid",
    "mpid",
    "molid",
    "chemblid",
    "cas",
    "casrn",
    "rn",
    "inchikey",
    "accession",
    "entry",
    "code",
    "refcode",
    "identifier",
    "molregno",
];
/// Things other than the material that a table may give the id of.
const OTHER_THINGS: &[&str] = &[
    "assay",
    "target",
    "document",
    "doc",
    "source",
    "cell",
    "bao",
    "tissue",
    "activity",
    "record",
    "reference",
    "journal",
    "variant",
    "measurement",
    "experiment",
    "run",
    "plate",
    "well",
];
const CONDITIONS: &[&str] = &[
    "t",
    "temp",
    "temperature",
    "ph",
    "pressure",
    "solvent",
    "medium",
    "buffer",
    "phase",
    "polymorph",
    "form",
    "time",
    "duration",
    "concentration",
    "conc",
    "dose",
    "wavelength",
    "frequency",
    "humidity",
    "catalyst",
    "additive",
    "base",
    "reagent",
    "atmosphere",
    "condition",
    "conditions",
    "method",
    "functional",
    "mutation",
    "strain",
    "strength",
    "salinity",
    "loading",
];
/// Words that leave a condition what it is. A `melting temperature` is none.
const FILLERS: &[&str] = &[
    "measurement",
    "reaction",
    "assay",
    "test",
    "exp",
    "experimental",
    "operating",
    "name",
    "smiles",
    "of",
    "at",
    "value",
    "type",
    "ionic",
    "crystal",
    "excitation",
    "variant",
    "catalyst",
    "k",
    "c",
    "1",
    "2",
];
const PREDICTIONS: &[&str] = &[
    "predicted",
    "prediction",
    "predictions",
    "pred",
    "preds",
    "calc",
    "calcd",
    "calculated",
    "computed",
    "estimated",
    "estimate",
    "est",
    "model",
    "ml",
    "qsar",
    "fitted",
    "residual",
    "hat",
];
/// Whole headers of computed partition coefficients.
const COMPUTED: &[&str] =
    &["xlogp", "xlogp3", "alogp", "alogps", "clogp", "mollogp", "slogp", "cxlogp", "cxlogd"];
/// Words of columns that are about the record, and not about the material.
const REMARKS: &[&str] = &[
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "source",
    "sources",
    "ref",
    "refs",
    "reference",
    "references",
    "doi",
    "url",
    "link",
    "date",
    "citation",
    "journal",
    "document",
    "author",
    "authors",
    "pmid",
    "status",
    "sd",
    "std",
    "stdev",
    "stddev",
    "sem",
    "error",
    "err",
    "uncertainty",
    "occurrences",
    "duplicate",
    "replicate",
    "name",
    "names",
    "synonyms",
    "file",
];
/// Words of what follows from a structure by counting or by a formula.
const DESCRIPTORS: &[&str] = &[
    "mw",
    "wt",
    "weight",
    "mass",
    "count",
    "num",
    "hba",
    "hbd",
    "donors",
    "acceptors",
    "rings",
    "rotatable",
    "tpsa",
    "psa",
    "asa",
    "mr",
    "degree",
    "violations",
    "qed",
    "balaban",
    "bertz",
    "complexity",
    "fingerprint",
    "descriptor",
    "key",
    "area",
];

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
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

impl Nature {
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

    /// The id and the name of a column of this nature, where prompts and checks know it by one.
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
fn qualifier(sample: &Sample) -> Option<Nature> {
    let Sample { label, texts, .. } = sample;
    let is_condition = label.has(CONDITIONS)
        && label
            .words
            .iter()
            .all(|word| CONDITIONS.contains(&&**word) || FILLERS.contains(&&**word));
    let is_target = !sample.is_numerical && label.is(&["target", "targetname", "targetsequence"]);

    if texts.iter().all(|text| split_named(text).is_ok()) {
        Some(Nature::Split)
    } else if texts.iter().all(|text| Relation::parse(text).is_some()) {
        Some(Nature::Relation)
    } else if label.has(&["unit", "units", "uom"]) && texts.iter().all(|text| could_be_unit(text)) {
        Some(Nature::Unit)
    } else if label.tag.as_deref() == Some("property") {
        Some(Nature::Property)
    } else {
        (is_condition || is_target || label.tag.is_some()).then_some(Nature::Condition)
    }
}

fn could_be_unit(text: &str) -> bool {
    text.chars().count() <= 30 && text.parse::<f64>().is_err()
}

/// Columns that say which material a row is about.
fn identifier(sample: &Sample) -> Option<Nature> {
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
    const BY_NOTATION: [Nature; 5] =
        [Nature::MpId, Nature::UniprotId, Nature::EcNumber, Nature::Id, Nature::Structure];

    let Sample { label, texts, .. } = sample;
    let notation = |nth: &usize| mostly(texts, |text| NOTATIONS.matches(text).matched(*nth));
    let notation = (0..BY_NOTATION.len()).find(notation).map(|nth| BY_NOTATION[nth]);
    let is_id =
        label.ends_with(IDS) || label.is(&["casno", "casnumber", "inchikey", "compoundkey"]);
    let is_about_other = (is_id || notation.is_some()) && label.has(OTHER_THINGS);
    let is_counter = (label.is(COUNTERS) && sample.is_numerical) || label.is(&["no"]);

    if label.has(FORMULAS) && !sample.is_numerical && mostly(texts, |t| Formula::parse(t).is_ok()) {
        Some(Nature::Formula)
    } else if is_counter || is_about_other {
        Some(Nature::Remark)
    } else if notation.is_some() {
        notation
    } else if label.has(&["smiles", "smi"]) && !sample.is_numerical || are_smiles(texts) && !is_id {
        let is_part =
            label.has(&["reactant", "reactants", "product", "products", "reaction", "rxn"]);
        Some(if is_part { Nature::Structure } else { Nature::Smiles })
    } else if label.has(&["sequence", "seq", "fasta"]) && !sample.is_numerical {
        Some(Nature::Sequence)
    } else if label.is(&["organism", "species"]) {
        Some(Nature::Organism)
    } else if is_id {
        Some(if mostly(texts, |text| is_wordy(text)) { Nature::Name } else { Nature::Id })
    } else if label.is(NAMES) {
        let is_coded = sample.is_numerical || mostly(texts, |text| is_code(text));
        Some(if is_coded { Nature::Id } else { Nature::Name })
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
fn content(sample: &Sample) -> Nature {
    let label = &sample.label;
    let numbers: Vec<u64> = sample.texts.iter().map_while(|text| text.parse().ok()).collect();
    let counts_rows = numbers.len() == sample.texts.len().max(10)
        && numbers[0] <= 1
        && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let is_count = label.words.starts_with(&["number".into(), "of".into()]);

    if counts_rows || label.has(REMARKS) || label.is(&["group", "split", "fold"]) {
        Nature::Remark
    } else if label.has(PREDICTIONS) || label.is(COMPUTED) {
        Nature::Prediction
    } else if sample.is_numerical && (label.has(DESCRIPTORS) || label.is(&["z"]) || is_count) {
        Nature::Descriptor
    } else {
        Nature::Property
    }
}

/// Settles what one column cannot show alone: which of several is meant, and whose unit it holds.
pub(super) fn settle(columns: &mut [Sample]) {
    for nature in Nature::IDENTITY.into_iter().chain([Nature::Id, Nature::Split]) {
        for later in columns.iter_mut().filter(|sample| sample.nature == nature).skip(1) {
            let is_same_molecule = later.label.words.iter().all(|word| {
                ["smiles", "canonical", "isomeric", "standardized", "rdkit", "mol", "2"]
                    .contains(&&**word)
            });
            later.nature = match nature {
                Nature::Smiles if !is_same_molecule => Nature::Structure,
                Nature::Formula => Nature::Descriptor,
                _ => Nature::Remark,
            };
        }
    }

    let has_smiles = columns.iter().any(|sample| sample.nature == Nature::Smiles);
    for sample in columns.iter_mut().filter(|_| has_smiles) {
        match sample.nature {
            Nature::Formula => sample.nature = Nature::Descriptor,
            Nature::Structure if sample.texts[0].starts_with("InChI=") => {
                sample.nature = Nature::Remark;
            }
            _ => {}
        }
    }

    for index in 0..columns.len() {
        let sample = &columns[index];
        let is_type = sample.nature == Nature::Property
            && !sample.is_numerical
            && sample.label.ends_with(&["type", "property", "endpoint", "parameter"]);
        let owner = match sample.nature {
            Nature::Unit | Nature::Relation => {
                namesake(columns, sample).or_else(|| neighbour(columns, sample))
            }
            _ if is_type => namesake(columns, sample),
            _ => None,
        };

        columns[index].owner = owner;
        if is_type && owner.is_some() {
            columns[index].nature = Nature::Type;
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
        let is_measured =
            matches!(other.nature, Nature::Property | Nature::Descriptor | Nature::Condition);
        let shares_words = stem(of).iter().all(|word| other.label.has(&[word]));
        other.is_numerical && is_measured && shares_words
    };
    let before = columns[..of.index].iter().rev().find(may_own);
    let after = columns[of.index..].iter().find(may_own);

    let distance = |other: &&Sample| (other.label.unit.is_some(), other.index.abs_diff(of.index));
    let both = if of.nature == Nature::Unit { [before, after] } else { [after, before] };
    both.into_iter().flatten().min_by_key(distance).map(|other| other.index)
}

//! The words in headers that show what a column holds. All are in lower case.

/// Whole headers, run together, of the column that names a material.
#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "name", "names", "title", "compound", "compoundname", "cmpd", "cmpdname", "molecule",
    "moleculename", "molname", "chemical", "chemicalname", "commonname", "iupac", "iupacname",
    "prefname", "preferredname", "drug", "drugname", "substance", "substancename", "solute",
    "solutename", "material", "materialname", "mineral", "element", "enzyme", "enzymename",
    "protein", "proteinname", "proteinnames", "ligandname",
];

pub const FORMULAS: &[&str] = &["formula", "composition", "symbol", "mf"];

/// Whole headers of columns that count the rows.
pub const COUNTERS: &[&str] =
    &["", "no", "nr", "num", "number", "index", "idx", "row", "rowid", "unnamed0", "sno", "serial"];

/// Last words of the headers of ids.
#[rustfmt::skip]
pub const IDS: &[&str] = &[
    "id", "ids", "uid", "uuid", "cid", "sid", "mpid", "molid", "chemblid", "cas", "casrn", "rn",
    "inchikey", "accession", "entry", "code", "refcode", "identifier", "molregno",
];

/// Things other than the material that a table may give the id of.
#[rustfmt::skip]
pub const OTHER_THINGS: &[&str] = &[
    "assay", "target", "document", "doc", "source", "cell", "bao", "tissue", "activity", "record",
    "reference", "journal", "variant", "measurement", "experiment", "run", "plate", "well",
];

#[rustfmt::skip]
pub const CONDITIONS: &[&str] = &[
    "t", "temp", "temperature", "ph", "pressure", "solvent", "medium", "buffer", "phase",
    "polymorph", "form", "time", "duration", "concentration", "conc", "dose", "wavelength",
    "frequency", "humidity", "catalyst", "additive", "base", "reagent", "atmosphere", "condition",
    "conditions", "method", "functional", "mutation", "strain", "strength", "salinity", "loading",
];

/// Words that leave a condition what it is. A `melting temperature` is none.
#[rustfmt::skip]
pub const FILLERS: &[&str] = &[
    "measurement", "reaction", "assay", "test", "exp", "experimental", "operating", "name",
    "smiles", "of", "at", "value", "type", "ionic", "crystal", "excitation", "variant", "catalyst",
    "k", "c", "1", "2",
];

#[rustfmt::skip]
pub const PREDICTIONS: &[&str] = &[
    "predicted", "prediction", "predictions", "pred", "preds", "calc", "calcd", "calculated",
    "computed", "estimated", "estimate", "est", "model", "ml", "qsar", "fitted", "residual", "hat",
];

/// Whole headers of computed partition coefficients.
pub const COMPUTED: &[&str] =
    &["xlogp", "xlogp3", "alogp", "alogps", "clogp", "mollogp", "slogp", "cxlogp", "cxlogd"];

/// Words of columns that are about the record, and not about the material.
#[rustfmt::skip]
pub const REMARKS: &[&str] = &[
    "note", "notes", "comment", "comments", "remark", "remarks", "source", "sources", "ref", "refs",
    "reference", "references", "doi", "url", "link", "date", "citation", "journal", "document",
    "author", "authors", "pmid", "status", "sd", "std", "stdev", "stddev", "sem", "error", "err",
    "uncertainty", "occurrences", "duplicate", "replicate", "name", "names", "synonyms", "file",
];

/// Words of what follows from a structure by counting or by a formula.
#[rustfmt::skip]
pub const DESCRIPTORS: &[&str] = &[
    "mw", "wt", "weight", "mass", "count", "num", "hba", "hbd", "donors", "acceptors", "rings",
    "rotatable", "tpsa", "psa", "asa", "mr", "degree", "violations", "qed", "balaban", "bertz",
    "complexity", "fingerprint", "descriptor", "key", "area",
];

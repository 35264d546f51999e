//! Structures read from SMILES, with their properties as RDKit defines them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use chematic::core::{AtomIdx, Molecule as Graph, implicit_hcount};
use chematic::smiles::{self, RdkitSmilesParams, SmilesError, SmilesParseLimits};

use super::guard::guarded;
use super::{Formula, ParseError, syntax, tidy};

/// No atom has more neighbours than the metal of a sandwich compound.
const MAX_NEIGHBOURS: usize = 16;

/// A structure read from SMILES.
#[derive(Clone)]
pub struct Molecule {
    graph: Arc<Graph>,
    canonical: String,
    flat: String,
    formula: Formula,
    charge: i32,
    weight: f64,
    donors: usize,
    acceptors: usize,
    /// N and O atoms, and the hydrogens on them: Lipinski's acceptors and donors.
    polar_atoms: usize,
    polar_hydrogens: usize,
    logp: f64,
    stereocentres: usize,
}

impl fmt::Debug for Molecule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Molecule").field(&self.canonical).finish()
    }
}

impl Molecule {
    /// Reads a SMILES of up to 500 atoms and 64 rings. Spaces around it are ignored, and so is
    /// the extension of a CXSMILES.
    pub fn parse(smiles: &str) -> Result<Self, ParseError> {
        let (written, graph) = read_graph(smiles)?;
        guarded(|| Self::describe(&written, graph)).flatten().ok_or_else(unsupported)
    }

    /// Computes what every use needs, so that no later call can fail.
    fn describe(written: &Graph, graph: Graph) -> Option<Self> {
        let mut counts = BTreeMap::new();
        for (index, atom) in graph.atoms() {
            *counts.entry(atom.element.symbol()).or_default() += 1.0;
            *counts.entry("H").or_default() += f64::from(implicit_hcount(&graph, index));
        }

        let polar = || graph.atoms().filter(|(_, atom)| matches!(atom.element.symbol(), "N" | "O"));
        let flat = RdkitSmilesParams { isomeric: false, ..RdkitSmilesParams::default() };
        Some(Self {
            canonical: smiles::rdkit_canonical_smiles(written).ok()?,
            flat: smiles::rdkit_smiles(written, &flat).ok()?,
            formula: Formula::of(counts),
            charge: graph.atoms().map(|(_, atom)| i32::from(atom.charge)).sum(),
            weight: tidy(chematic::chem::rdkit_molecular_weight(written)),
            donors: donors(&graph),
            acceptors: chematic::chem::rdkit_hba_count(written),
            polar_atoms: polar().count(),
            polar_hydrogens: polar().map(|(index, _)| hydrogens(&graph, index)).sum(),
            logp: tidy(smiles::rdkit_crippen_logp_mr(written)?.0),
            stereocentres: smiles::rdkit_atom_stereocenter_counts(written).ok()?.0,
            graph: Arc::new(graph),
        })
    }

    pub(super) fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn formula(&self) -> Formula {
        self.formula.clone()
    }

    /// The formula in Hill order, with the charge of an ion: `C2H3O2-`, `O4S-2`.
    pub fn charged_formula(&self) -> String {
        let hill = self.formula.hill();
        match self.charge {
            0 => hill,
            1 => hill + "+",
            -1 => hill + "-",
            charge => format!("{hill}{charge:+}"),
        }
    }

    /// The sum of its formal charges.
    pub fn charge(&self) -> i32 {
        self.charge
    }

    /// In g/mol.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    pub fn donors(&self) -> usize {
        self.donors
    }

    pub fn acceptors(&self) -> usize {
        self.acceptors
    }

    /// Wildman and Crippen's estimate.
    pub fn logp(&self) -> f64 {
        self.logp
    }

    /// Tetrahedral centres, whether or not the SMILES gives their configuration.
    pub fn stereocentres(&self) -> usize {
        self.stereocentres
    }

    /// As RDKit counts them, so that cubane has six.
    pub fn rings(&self) -> Option<usize> {
        guarded(|| chematic::chem::rdkit_num_rings(&self.graph))
    }

    pub fn aromatic_rings(&self) -> Option<usize> {
        guarded(|| chematic::chem::rdkit_aromatic_ring_count(&self.graph))
    }

    /// By RDKit's strict rule, which leaves out amide and ester bonds.
    pub fn rotatable_bonds(&self) -> Option<usize> {
        guarded(|| chematic::chem::rotatable_bond_count(&self.graph))
    }

    /// Ertl's topological polar surface area of its N and O atoms, in Å².
    pub fn tpsa(&self) -> Option<f64> {
        guarded(|| chematic::chem::rdkit_tpsa(&self.graph))
    }

    /// How many of Lipinski's four limits it exceeds, by his counts of NH + OH and N + O.
    pub fn rule_of_five_violations(&self) -> usize {
        let beyond =
            [self.weight > 500.0, self.logp > 5.0, self.polar_hydrogens > 5, self.polar_atoms > 10];
        beyond.into_iter().filter(|beyond| *beyond).count()
    }

    /// Equal for the same structure, however it was written.
    pub fn canonical(&self) -> String {
        self.canonical.clone()
    }

    /// Equal for structures that differ at most in stereochemistry or isotopes.
    pub fn canonical_flat(&self) -> String {
        self.flat.clone()
    }

    /// The Murcko scaffold (the rings and what links them) as a canonical SMILES without
    /// stereochemistry, or empty where there is no ring.
    pub fn scaffold(&self) -> String {
        let work = || smiles::rdkit_murcko_scaffold(&smiles::parse(&self.flat).ok()?).ok();
        // A structure that the library cannot cut down is a scaffold of its own.
        guarded(work).flatten().unwrap_or_else(|| self.flat.clone())
    }
}

pub(super) fn symbol(graph: &Graph, atom: AtomIdx) -> &'static str {
    graph.atom(atom).element.symbol()
}

/// On an atom, whether they are written as atoms or not.
pub(super) fn hydrogens(graph: &Graph, atom: AtomIdx) -> usize {
    let written = graph.neighbors(atom).filter(|(other, _)| symbol(graph, *other) == "H");
    usize::from(implicit_hcount(graph, atom)) + written.count()
}

/// Hydrogen-bond donors by the rule that the question states. RDKit's own leaves out water and H2S.
pub(super) fn donors(graph: &Graph) -> usize {
    let is_donor =
        |atom| matches!(symbol(graph, atom), "N" | "O" | "S") && hydrogens(graph, atom) > 0;
    graph.atoms().filter(|(index, _)| is_donor(*index)).count()
}

fn unsupported() -> ParseError {
    ParseError::new(0, "an unsupported structure, which starts")
}

/// The graph of a SMILES as it is written, and as RDKit perceives it.
pub(super) fn read_graph(text: &str) -> Result<(Graph, Graph), ParseError> {
    let read = || {
        let smiles = without_extension(text.trim());
        let places = syntax::atom_places(smiles)?;
        let written = checked_graph(&smiles.replace(r"\\", r"\"), &places)?;
        let perceived = smiles::rdkit_parsed_molecule(&written).ok_or_else(unsupported)?;
        Ok((written, perceived))
    };

    let indent = text.chars().take_while(|c| c.is_whitespace()).count();
    let read = guarded(read).unwrap_or_else(|| Err(unsupported()));
    read.map_err(|error| ParseError { at: error.at + indent, ..error })
}

/// `C[C@H](N)C(=O)O` of `C[C@H](N)C(=O)O |&1:1|`.
fn without_extension(text: &str) -> &str {
    match text.split_once(" |") {
        Some((smiles, extension)) if extension.ends_with('|') => smiles.trim_end(),
        _ => text,
    }
}

/// The graph of a grammatical SMILES whose atoms stand at `places`, if its chemistry is possible.
fn checked_graph(text: &str, places: &[usize]) -> Result<Graph, ParseError> {
    let at_atom = |atom: usize, cause: String| {
        ParseError::new(places.get(atom).copied().unwrap_or_default(), cause)
    };
    let graph = match smiles::parse_with_limits(text, &SmilesParseLimits::default()) {
        Ok(graph) => graph,
        Err(SmilesError::InvalidValence { element, atom, .. }) => {
            return Err(at_atom(atom, format!("too many bonds to {element}")));
        }
        Err(error) => return Err(explain(&error, text, places)),
    };

    for (index, atom) in graph.atoms() {
        if atom.wildcard {
            return Err(at_atom(index.0 as usize, "a wildcard in place of an atom".into()));
        }
        if graph.degree(index) > MAX_NEIGHBOURS {
            let cause = format!("too many bonds to {}", atom.element.symbol());
            return Err(at_atom(index.0 as usize, cause));
        }
    }

    let problems = smiles::rdkit_detect_chemistry_problems(&graph).unwrap_or_default();
    // The library mends some problems as it goes, such as the valence of a ligand.
    let Some(problem) = problems.first().filter(|_| smiles::rdkit_num_atoms(&graph).is_err())
    else {
        return Ok(graph);
    };
    let atom = problem.atoms.first().copied().unwrap_or_default();
    let symbol = graph.atoms().nth(atom).map_or("an atom", |(_, atom)| atom.element.symbol());
    let cause = match problem.kind.as_str() {
        "AtomValenceException" => format!("too many bonds to {symbol}"),
        "AtomKekulizeException" => format!("aromatic (lower-case) {symbol} outside a ring"),
        _ => "a ring that cannot be aromatic (a pyrrole-type nitrogen is [nH])".into(),
    };
    Err(at_atom(atom, cause))
}

fn explain(error: &SmilesError, text: &str, places: &[usize]) -> ParseError {
    let (at, cause) = match error {
        SmilesError::UnknownElement { symbol, pos } => {
            (*pos, format!("unknown element {symbol:?}"))
        }
        SmilesError::InvalidBracketAtom { pos, detail } if detail.contains("element") => {
            (*pos, "unknown element".into())
        }
        SmilesError::InvalidBracketAtom { pos, .. } => (*pos, "a malformed bracket atom".into()),
        SmilesError::UnsupportedChiralityClass { pos, .. } => (*pos, "unknown chirality".into()),
        SmilesError::ConflictingRingBond { ring_num, pos } => {
            (pos.saturating_sub(1), format!("two kinds of bond close ring {ring_num}"))
        }
        SmilesError::NestingTooDeep { pos } => (*pos, "branches nested too deeply".into()),
        SmilesError::UnexpectedEnd { pos }
        | SmilesError::UnmatchedRingClosure { pos, .. }
        | SmilesError::MismatchedParentheses { pos }
        | SmilesError::UnexpectedCharacter { pos } => (*pos, "a misplaced character".into()),
        other => (places.first().copied().unwrap_or_default(), other.to_string()),
    };
    ParseError::new(at.min(text.len().saturating_sub(1)), cause)
}

//! Substructures: SMARTS patterns, and the functional groups that are defined by them.

use std::sync::LazyLock;

use chematic::smarts::{self, MatchConfig, QueryMolecule, RdkitParityConfig, SmartsError};

use super::guard::guarded;
use super::{Molecule, ParseError};

const MAX_LENGTH: usize = 1000;
/// How many partial matches a search may try. A pattern of wildcards would otherwise never end.
const EFFORT: u64 = 200_000;

/// A SMARTS pattern.
#[derive(Debug, Clone)]
pub struct Smarts(QueryMolecule);

/// A search that was given up, so that nothing is known of its matches.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("the pattern is too general to search this structure for it")]
pub struct SearchError;

/// A functional group of a molecule.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// As a chemist says it: `aryl chloride`.
    pub name: &'static str,
    /// The SMARTS that defines it.
    pub pattern: &'static str,
    /// The atoms of each occurrence, as `Smarts::matches` gives them.
    pub matches: Vec<Vec<usize>>,
}

impl Smarts {
    pub fn parse(pattern: &str) -> Result<Self, ParseError> {
        let pattern = pattern.trim();
        if pattern.is_empty() {
            return Err(ParseError::new(0, "expected an atom"));
        }
        if pattern.len() > MAX_LENGTH {
            return Err(ParseError::new(MAX_LENGTH, format!("more than {MAX_LENGTH} characters")));
        }

        let read = guarded(|| smarts::parse_smarts(pattern));
        let read =
            read.ok_or_else(|| ParseError::new(0, "an unsupported pattern, which starts"))?;
        read.map(Self).map_err(|error| match error {
            SmartsError::UnexpectedChar(c, at) => ParseError::new(at, format!("unexpected {c:?}")),
            SmartsError::UnclosedBracket(at) => ParseError::new(at, "unclosed bracket"),
            SmartsError::UnclosedBranch(at) => ParseError::new(at, "unclosed branch"),
            other => ParseError::new(pattern.len() - 1, other.to_string()),
        })
    }

    /// Each distinct set of atoms that fits, in rising order. Atoms count from 0 as the SMILES
    /// writes them, without plain hydrogens. Stereochemistry is ignored.
    pub fn matches(&self, molecule: &Molecule) -> Result<Vec<Vec<usize>>, SearchError> {
        let base = MatchConfig { max_visit_budget: Some(EFFORT), ..MatchConfig::default() };
        let config = RdkitParityConfig { base, ..RdkitParityConfig::default() };
        let search =
            || smarts::find_match_atom_sets_rdkit_parity(&self.0, molecule.graph(), &config);

        let (sets, gave_up) = guarded(search).and_then(Result::ok).ok_or(SearchError)?;
        if gave_up {
            return Err(SearchError);
        }
        Ok(sets.iter().map(|set| set.iter().map(|atom| *atom as usize).collect()).collect())
    }
}

static GROUPS: LazyLock<Vec<(&str, &str, Smarts)>> = LazyLock::new(|| {
    let group = |line: &'static str| {
        let (name, pattern) = line.split_once(',')?;
        let pattern = pattern.trim_matches('"');
        Some((name, pattern, Smarts::parse(pattern).ok()?))
    };
    let lines = include_str!("groups.csv").lines().skip(1);
    lines.map(|line| group(line).expect("the groups are tested")).collect()
});

impl Molecule {
    /// The groups of `groups.csv` that it has, in that order.
    pub fn functional_groups(&self) -> Vec<Group> {
        let found = |(name, pattern, smarts): &(&'static str, &'static str, Smarts)| {
            let matches = smarts.matches(self).ok().filter(|matches| !matches.is_empty())?;
            Some(Group { name, pattern, matches })
        };
        GROUPS.iter().filter_map(found).collect()
    }
}

//! Chemistry that can be computed: formulas, SMILES, units, cells and pictures.

pub mod units;

use std::collections::BTreeMap;

/// A composition: how many atoms of each element.
#[derive(Debug, Clone, PartialEq)]
pub struct Formula(BTreeMap<&'static str, f64>);

/// Why a formula or SMILES cannot be read, and the character (counted from 0) where that shows.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{cause} at character {}", .at + 1)]
pub struct ParseError {
    pub at: usize,
    pub cause: String,
}

impl Formula {
    /// Reads condensed formulas, brackets, hydrates, Unicode subscripts and fractional counts.
    pub fn parse(_text: &str) -> Result<Self, ParseError> {
        todo!()
    }
    pub fn counts(&self) -> &BTreeMap<&'static str, f64> {
        &self.0
    }
    /// In g/mol.
    pub fn weight(&self) -> f64 {
        todo!()
    }
    /// In Hill order.
    pub fn hill(&self) -> String {
        todo!()
    }
}

/// A structure read from SMILES.
pub struct Molecule;

impl Molecule {
    pub fn parse(_smiles: &str) -> Result<Self, ParseError> {
        todo!()
    }
    pub fn formula(&self) -> Formula {
        todo!()
    }
    pub fn weight(&self) -> f64 {
        todo!()
    }
    pub fn donors(&self) -> usize {
        todo!()
    }
    pub fn acceptors(&self) -> usize {
        todo!()
    }
    pub fn logp(&self) -> f64 {
        todo!()
    }
    /// Equal for the same structure, however it was written.
    pub fn canonical(&self) -> String {
        todo!()
    }
    /// Equal for structures that differ at most in stereochemistry.
    pub fn canonical_flat(&self) -> String {
        todo!()
    }
}

/// A unit cell: lengths in Å, angles in degrees.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub lengths: [f64; 3],
    pub angles: [f64; 3],
}

impl Cell {
    /// In Å³, or `None` when no such cell exists.
    pub fn volume(&self) -> Option<f64> {
        todo!()
    }
    /// In g/cm³, for `z` formula units in the cell.
    pub fn density(&self, _formula: &Formula, _z: f64) -> Option<f64> {
        todo!()
    }
}

/// The crystal system of a space group number, in lower case.
pub fn crystal_system(_space_group: u32) -> Option<&'static str> {
    todo!()
}

/// The class of an EC number such as `1.1.1.42`, in the plural: `Oxidoreductases`.
pub fn ec_class(_ec: &str) -> Option<&'static str> {
    todo!()
}

/// Facts computed from a question's own inputs, by name, for templates.
pub fn facts(_inputs: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    BTreeMap::new()
}

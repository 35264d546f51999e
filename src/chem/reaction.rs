//! Reaction SMILES: `reactants>agents>products`.

use super::{Molecule, ParseError};

const MAX_MOLECULES: usize = 40;

/// The molecules on each side of an arrow, and those above it.
#[derive(Debug, Clone)]
pub struct Reaction {
    pub reactants: Vec<Molecule>,
    pub agents: Vec<Molecule>,
    pub products: Vec<Molecule>,
}

impl Reaction {
    /// Whether the text has the two `>` of a reaction, valid or not.
    pub fn is_meant(text: &str) -> bool {
        text.matches('>').count() == 2
    }

    /// What follows a space, such as the extension of a CXSMILES, is ignored.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let text = text.split_whitespace().next().unwrap_or_default();
        let [reactants, agents, products] = text.split('>').collect::<Vec<_>>()[..] else {
            return Err(ParseError::new(0, "expected reactants>>products"));
        };
        if text.split(['.', '>']).count() > MAX_MOLECULES {
            return Err(ParseError::new(
                0,
                format!("more than {MAX_MOLECULES} molecules, starting"),
            ));
        }

        let agents_at = reactants.chars().count() + 1;
        let products_at = agents_at + agents.chars().count() + 1;
        Ok(Self {
            reactants: molecules(reactants, 0)?,
            agents: if agents.is_empty() { Vec::new() } else { molecules(agents, agents_at)? },
            products: molecules(products, products_at)?,
        })
    }

    /// The reactions in a text. A ranking such as `O>N>C` is none.
    pub fn mentioned(text: &str) -> impl Iterator<Item = Self> {
        let words = text.split(|c: char| !c.is_ascii_graphic() || "`,;*\"'".contains(c));
        let candidates =
            words.map(|word| word.trim_matches('.')).filter(|word| Self::is_meant(word));
        let is_ranking = |word: &&str| word.split('>').all(|part| (1..=2).contains(&part.len()));
        candidates.filter(move |word| !is_ranking(word)).filter_map(|word| Self::parse(word).ok())
    }

    pub fn molecules(&self) -> impl Iterator<Item = &Molecule> {
        self.reactants.iter().chain(&self.agents).chain(&self.products)
    }

    /// In formulas: `C2H4 + H2 → C2H6`.
    pub fn equation(&self) -> String {
        let side = |molecules: &[Molecule]| {
            molecules.iter().map(Molecule::charged_formula).collect::<Vec<_>>().join(" + ")
        };
        format!("{} → {}", side(&self.reactants), side(&self.products))
    }
}

/// The molecules of one side, which starts at the character `start`.
fn molecules(side: &str, mut start: usize) -> Result<Vec<Molecule>, ParseError> {
    let mut molecules = Vec::new();
    for smiles in side.split('.') {
        let placed = |error: ParseError| ParseError { at: error.at + start, ..error };
        molecules.push(Molecule::parse(smiles).map_err(placed)?);
        start += smiles.chars().count() + 1;
    }
    Ok(molecules)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reaction_has_sides_and_an_error_has_its_place() {
        let reaction = Reaction::parse("[CH2:1]=[CH2:2].Br>[Pd]>[CH3:1][CH2:2]Br |f:0|").unwrap();
        assert_eq!(reaction.equation(), "C2H4 + BrH → C2H5Br");
        assert_eq!(reaction.agents.len(), 1);

        assert_eq!(Reaction::parse("CC.O>>CC1CC").unwrap_err().at, 8);
        for broken in ["CC>>", ">>CC", "CC>C", "C>>C>>C"] {
            assert!(Reaction::parse(broken).is_err(), "{broken}");
        }
    }

    #[test]
    fn prose_with_angle_brackets_mentions_no_reaction() {
        let text = "Since Cl>O>N and <b>x</b>, take `C=C.O>>CCO`.";
        let found: Vec<_> = Reaction::mentioned(text).map(|one| one.equation()).collect();
        assert_eq!(found, ["C2H4 + H2O → C2H6O"]);
    }
}

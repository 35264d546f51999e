//! From a typed SMILES, formula or EC number to a material with the truths that follow from it.

use std::num::NonZeroU32;

use super::Own;
use crate::chem::{self, Cell, Formula, Notation};
use crate::error::{BadInput, bad_input};
use crate::text::fit;

/// The domain, the computed fact that becomes a truth, and the task that it is the truth of.
const COMPUTED: [(&str, &str, &str); 6] = [
    ("molecule", "formula", "molecular_formula"),
    ("molecule", "molecular_weight", "molecular_weight"),
    ("molecule", "hbond_donors", "hbond_donors"),
    ("molecule", "hbond_acceptors", "hbond_acceptors"),
    ("enzyme", "ec_class", "category"),
    ("crystal", "density", "crystal_density"),
];
const LONGEST_NAME: usize = 400;

impl Own {
    /// Reads a SMILES, a formula, or an enzyme's EC number with or without its name, and computes
    /// the truths that follow from it. All but the text may be empty.
    pub fn identify(text: &str, name: &str, cell: &str, z: &str) -> Result<Self, BadInput> {
        let text = text.trim();
        let mut own = match Self::of_enzyme(text)? {
            Some(enzyme) => enzyme,
            None => Self::of_structure(text, !cell.is_empty())?,
        };
        if !name.is_empty() {
            own.name = name.to_owned();
            own.set("name", name);
        }
        own.name = fit(&own.name, LONGEST_NAME);

        own.set_cell(cell, z)?;
        own.compute_truths();
        Ok(own)
    }

    /// How the text was taken, where a chemist could have meant something else.
    pub fn remark(&self) -> Option<String> {
        let smiles = self.values.get("smiles").filter(|smiles| Notation::is_ambiguous(smiles))?;
        let formula = self.values.get("molecular_formula")?;
        Some(format!(
            "{smiles} was read as the SMILES of {formula}; for a formula, give a cell or write a \
             count, as in {smiles}1.0"
        ))
    }

    /// The tasks whose truths were computed.
    pub fn computed(&self) -> impl Iterator<Item = &str> {
        COMPUTED.iter().map(|(.., task)| *task).filter(|task| self.values.contains_key(*task))
    }

    fn set(&mut self, column: &str, value: &str) {
        self.values.insert(column.to_owned(), value.to_owned());
    }

    /// `None` if the text is neither an EC number nor the name of an enzyme.
    fn of_enzyme(text: &str) -> Result<Option<Self>, BadInput> {
        let mut words: Vec<&str> = text.split([' ', '(', ')']).collect();
        words.retain(|word| !word.is_empty() && !word.eq_ignore_ascii_case("EC"));
        let is_ec = |word: &&str| word.matches('.').count() == 3 && chem::ec_class(word).is_some();
        let ec = words.iter().copied().find(is_ec);
        let dotted_numbers = text.split('.').filter(|part| part.parse::<u32>().is_ok()).count();

        let name = match ec {
            Some(ec) => {
                words.retain(|word| *word != ec);
                if words.is_empty() { format!("EC {ec}") } else { words.join(" ") }
            }
            None if text.len() > 5 && text.ends_with("ase") => text.to_owned(),
            None if text.starts_with("EC ") || dotted_numbers > 2 => {
                return Err(bad_input!(
                    "an EC number has four parts, the first from 1 to 7, as in 2.7.1.1"
                ));
            }
            None => return Ok(None),
        };

        let mut own = Self::new("enzyme", &name);
        own.set("name", &name);
        if let Some(ec) = ec {
            own.set("ec", ec);
        }
        Ok(Some(own))
    }

    /// The molecule or crystal that a SMILES or a formula gives.
    fn of_structure(text: &str, has_cell: bool) -> Result<Self, BadInput> {
        if text.is_empty() {
            return Err(bad_input!("give a SMILES, a formula or an EC number"));
        }
        if is_word(text) {
            return Err(bad_input!(
                "names are not looked up; give the SMILES or formula of {text}"
            ));
        }
        let notation = if has_cell { Notation::Formula } else { Notation::of(text) };
        notation.check(text).map_err(|error| BadInput(error.pointed(text, notation)))?;

        let (domain, columns): (_, &[&str]) = match notation {
            Notation::Smiles => ("molecule", &["smiles"]),
            Notation::Formula if !has_cell && is_organic(text) => {
                ("molecule", &["formula", "name"])
            }
            Notation::Formula => ("crystal", &["formula"]),
        };
        let mut own = Self::new(domain, text);
        for column in columns {
            own.set(column, text);
        }
        Ok(own)
    }

    fn set_cell(&mut self, cell: &str, z: &str) -> Result<(), BadInput> {
        if !cell.is_empty() {
            let cell: Cell = cell.parse().map_err(|cause| bad_input!("the cell: {cause}"))?;
            let numbers = cell.lengths.into_iter().chain(cell.angles);
            for (column, number) in Cell::COLUMNS.into_iter().zip(numbers) {
                self.set(column, &number.to_string());
            }
        }
        if !z.is_empty() {
            if z.parse::<NonZeroU32>().is_err() {
                return Err(bad_input!("Z is a whole number from 1, not \"{z}\""));
            }
            self.set("z", z);
        }
        Ok(())
    }

    fn compute_truths(&mut self) {
        let facts = chem::facts(&self.values);
        for (domain, fact, task) in COMPUTED {
            if domain == self.domain
                && let Some(truth) = facts.get(fact)
            {
                self.set(task, truth);
            }
        }
        // A molecule's formula is now the truth of `molecular_formula`.
        if self.domain == "molecule" {
            self.values.remove("formula");
        }
    }
}

/// Whether the text is a name such as `glucose`, and no structure.
fn is_word(text: &str) -> bool {
    let has_word = text
        .split(|c: char| !c.is_lowercase())
        .any(|letters| letters.len() > 3 && letters.contains(['a', 'e', 'i', 'u', 'y']));
    has_word && Notation::of(text).check(text).is_err()
}

fn is_organic(formula: &str) -> bool {
    const ORGANIC: [&str; 10] = ["C", "H", "N", "O", "S", "P", "F", "Cl", "Br", "I"];
    Formula::parse(formula).is_ok_and(|formula| {
        let counts = formula.counts();
        counts.contains_key("C")
            && counts.contains_key("H")
            && counts.keys().all(|element| ORGANIC.contains(element))
    })
}

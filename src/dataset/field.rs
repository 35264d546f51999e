//! What a column holds, and how one of its cells becomes a value.

mod quantity;

use std::collections::BTreeMap;

use super::finding::{listed, quoted};
use super::normalise::{folded, is_unknown, key, same_letters, tidy};
use super::number::{NumberStyle, Numeral};
use super::table::Cell;
use super::{AnswerKind, Bound, Measured, Task};
use crate::text::did_you_mean;

const SPREADSHEET_ERRORS: [&str; 6] = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
/// The longer of two that start alike comes first.
const BELOW: [&str; 6] = ["<=", "<<", "<", "≤", "below ", "under "];
const ABOVE: [&str; 6] = [">=", ">>", ">", "≥", "above ", "over "];

/// A column of a domain, a task or not, as the reader sees it.
#[derive(Debug, Clone)]
pub(super) struct Field<'a> {
    pub id: &'a str,
    /// Its id, its name and its aliases.
    pub names: Vec<&'a str>,
    /// The header that is this field's before any other's.
    pub header: Option<&'a str>,
    pub unit: Option<&'a str>,
    pub kind: &'a AnswerKind,
}

/// How the numbers of one column are written.
#[derive(Debug, Clone, Default)]
pub(super) struct Notation {
    /// The header's, which holds for the cells that name none.
    pub unit: Option<String>,
    pub style: NumberStyle,
}

/// What a cell says.
#[derive(Debug, PartialEq)]
pub(super) enum Reading {
    Unknown,
    Exact(String),
    /// A value, and a remark that holds for all cells like this one.
    Adjusted(String, String),
    /// A value, and what was set aside to get it.
    Inexact(String, String),
    /// A limit that the value lies beyond.
    Bound(Measured),
}

/// Why a cell gives no value.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0} is a bound or a wide range, not a value")]
    Bound(String),
    #[error("{0} may have a decimal mark or a thousands separator")]
    Ambiguous(String),
    #[error("{0}")]
    Unit(String),
    #[error("{0}")]
    Unreadable(String),
}

impl Reading {
    /// The same number as a limit.
    pub fn bounded(self, bound: Bound) -> Option<Self> {
        let (Self::Exact(value) | Self::Adjusted(value, _)) = self else { return None };
        Some(Self::Bound(Measured { value: value.parse().ok()?, bound: Some(bound) }))
    }
}

/// The bound that a text starts with, and the rest of the text.
pub(super) fn split_bound(text: &str) -> Option<(Bound, &str)> {
    let after = |signs: [&str; 6]| signs.iter().find_map(|sign| text.strip_prefix(sign));
    let below = after(BELOW).map(|rest| (Bound::Below, rest.trim_start()));
    below.or_else(|| after(ABOVE).map(|rest| (Bound::Above, rest.trim_start())))
}

impl Task {
    /// The truth that a cell holds, as the file reader takes it; `None` for an unknown one.
    pub fn clean_truth(&self, cell: &str) -> Result<Option<String>, String> {
        match self.field().read(&Cell::new(cell), &Notation::default()) {
            Ok(Reading::Unknown) => Ok(None),
            Ok(
                Reading::Exact(truth) | Reading::Adjusted(truth, _) | Reading::Inexact(truth, _),
            ) => Ok(Some(truth)),
            Ok(Reading::Bound(limit)) if self.is_value_form() => Ok(Some(limit.to_string())),
            Ok(Reading::Bound(_)) => Err(Fault::Bound(quoted(cell.trim())).to_string()),
            Err(fault) => Err(fault.to_string()),
        }
    }

    pub(super) fn field(&self) -> Field<'_> {
        let names = self.names().collect();
        let header = self.header.as_deref();
        Field { id: &self.id, names, header, unit: self.unit.as_deref(), kind: &self.answer }
    }
}

impl Cell {
    /// Whether it holds a number, a range or a bound with no unit after it.
    pub fn is_bare_number(&self) -> bool {
        let Self::Text(text) = self else { return true };
        let Some(start) = text.find(char::is_numeric) else { return false };
        let number = text[start..].split('(').next().unwrap_or_default().replace(" to ", "-");
        number.chars().all(|c| c.is_numeric() || " .,'+-−–⁻±eEx×*·^".contains(c))
    }
}

impl NumberStyle {
    /// Takes note of how a cell writes its number.
    pub fn learn_from(&mut self, cell: &Cell) {
        if let Cell::Text(text) = cell
            && let Some(start) = text.find(|c: char| c.is_ascii_digit())
            && let Some((numeral, _)) = Numeral::at_start(&tidy(&text[start..]))
        {
            self.learn(numeral);
        }
    }
}

impl Field<'_> {
    pub fn read(&self, cell: &Cell, notation: &Notation) -> Result<Reading, Fault> {
        let raw = match cell {
            Cell::Number(number) if self.kind.takes_numbers() => {
                return self.amount(*number, notation.unit.as_deref());
            }
            _ => cell.text(),
        };

        let text = tidy(&raw);
        match self.kind {
            _ if SPREADSHEET_ERRORS.contains(&&*text) => {
                Err(Fault::Unreadable(format!("{text} is a spreadsheet's error")))
            }
            AnswerKind::Class { classes, synonyms } => class(&text, classes, synonyms),
            AnswerKind::Formula if self.id == "formula" && text == "NaN" => {
                Ok(Reading::Adjusted("NaN".into(), "\"NaN\" is read as a formula".into()))
            }
            // Python's word for a missing value. Of a ligand or an additive it may be the truth.
            kind if text == "None"
                && (kind.takes_numbers() || ["name", "smiles"].contains(&self.id)) =>
            {
                Ok(Reading::Unknown)
            }
            _ if is_unknown(&text) => Ok(Reading::Unknown),
            AnswerKind::List { .. } => Ok(list(&raw)),
            kind if kind.takes_numbers() => self.number(&text, notation),
            AnswerKind::Formula => Ok(Reading::Exact(folded(&text, '₀'..='₉').into_owned())),
            _ => Ok(Reading::Exact(text.into_owned())),
        }
    }
}

fn class(
    text: &str,
    classes: &[String],
    synonyms: &BTreeMap<String, Vec<String>>,
) -> Result<Reading, Fault> {
    if let Some(class) = classes.iter().find(|class| same_letters(class, text)) {
        return Ok(Reading::Exact(class.clone()));
    }
    if is_unknown(text) {
        return Ok(Reading::Unknown);
    }
    if let Some(class) = loosely_named_class(text, classes, synonyms) {
        return Ok(Reading::Exact(class.clone()));
    }

    let near = did_you_mean(text, classes.iter().map(String::as_str));
    let near = near.replace(" Did", "; did");
    Err(Fault::Unreadable(format!("{} is none of {}{near}", quoted(text), listed(classes))))
}

/// The only class that the text names by a synonym, with other punctuation, or as true or false.
fn loosely_named_class<'c>(
    text: &str,
    classes: &'c [String],
    synonyms: &BTreeMap<String, Vec<String>>,
) -> Option<&'c String> {
    // pandas writes a column of 0 and 1 that has gaps as 0.0 and 1.0.
    let wanted = key(text.strip_suffix(".0").unwrap_or(text));
    let meant = match wanted.as_str() {
        "" => return None,
        "true" | "y" | "1" if !text.starts_with('-') => "yes",
        "false" | "n" | "0" => "no",
        other => other,
    };

    let fits = |word: &String| [wanted.as_str(), meant].contains(&key(word).as_str());
    let mut found = classes.iter().filter(|class| {
        fits(class) || synonyms.get(*class).is_some_and(|words| words.iter().any(fits))
    });
    let first = found.next()?;
    found.next().is_none().then_some(first)
}

/// A comma separates items only before a space and where nothing else does: `1,3-diol` is one.
fn list(cell: &str) -> Reading {
    const SEPARATORS: [char; 4] = ['/', ';', '|', '\n'];
    let items: Vec<&str> = if cell.contains(SEPARATORS) {
        cell.split(SEPARATORS).collect()
    } else {
        cell.split(", ").collect()
    };
    let items: Vec<_> = items.into_iter().map(tidy).filter(|item| !item.is_empty()).collect();
    if items.is_empty() { Reading::Unknown } else { Reading::Exact(items.join("/")) }
}

#[cfg(test)]
mod tests {
    use crate::dataset::Dataset;

    fn clean(task: &str, cell: &str) -> Result<Option<String>, String> {
        let (_, task) = Dataset::built_in().task(task).unwrap();
        task.clean_truth(cell)
    }

    #[test]
    fn cells_become_truths() {
        let cases = [
            ("melting_point", " 206℃ ", "206"),
            ("melting_point", "373.15 K", "100"),
            ("melting_point", "212 °F", "100"),
            ("melting_point", "134-136 °C", "135"),
            ("melting_point", "-98 to -96", "-97"),
            ("melting_point", "5-6", "5.5"),
            ("melting_point", "134-136 °C (dec.)", "135"),
            ("melting_point", "135 ± 2", "135"),
            ("melting_point", "ca. １３５", "135"),
            ("melting_point", "-0.0", "0"),
            ("density", "1.188g /cm3", "1.188"),
            ("density", "997 kg/m³", "0.997"),
            ("solubility", "4,6 g/L", "4600"),
            ("lattice_a", "a:4.75 Å", "4.75"),
            ("angle_alpha", "α:62.37 º", "62.37"),
            ("drugability", "TRUE", "Yes"),
            ("drugability", "no.", "No"),
            ("category", "transferase", "Transferases"),
            ("ordering", "non magnetic", "Non-magnetic"),
            ("molecular_formula", "C₉H₈O₄", "C9H8O4"),
            ("molecular_formula", "Na", "Na"),
            ("substrate", "ATP; fructose 1,6-bisphosphate", "ATP/fructose 1,6-bisphosphate"),
            ("substrate", "ATP, 1,3-diol", "ATP/1,3-diol"),
        ];

        for (task, cell, truth) in cases {
            assert_eq!(clean(task, cell), Ok(Some(truth.to_owned())), "{cell}");
        }
    }

    #[test]
    fn every_kind_knows_a_missing_value() {
        for task in ["melting_point", "drugability", "ligand", "molecular_formula"] {
            for cell in ["", " N/A ", "n/a", "NA", "-"] {
                assert_eq!(clean(task, cell), Ok(None), "{task} {cell}");
            }
        }
    }

    #[test]
    fn what_is_no_truth_says_why() {
        let cases = [
            ("melting_point", ">300", "bound"),
            ("melting_point", "100-300", "wide range"),
            ("melting_point", "12-", "cannot be converted"),
            ("melting_point", "2024-01-02", "not a number"),
            ("melting_point", "inf", "not a number"),
            ("melting_point", "1e300", "too large"),
            ("melting_point", "5 g/cm3", "cannot be converted to °C"),
            ("solubility", "1,234", "thousands"),
            ("logp", "2 x 100", "not understood"),
            ("lattice_a", "b:4.75", "not a number"),
            ("category", "Hydrolsae", "did you mean \"Hydrolases\""),
            ("ligand", "#REF!", "spreadsheet"),
        ];
        for (task, cell, cause) in cases {
            let error = clean(task, cell).unwrap_err();
            assert!(error.contains(cause), "{cell}: {error}");
        }
    }
}

//! What a column holds, and how one of its cells becomes a value.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::finding::{listed, quoted};
use super::material::same_letters;
use super::number::{Habits, Numeral, Unclear, significant};
use super::options::is_resolved;
use super::table::{Cell, is_blank};
use super::{AnswerKind, Bound, Measured, Task};
use crate::chem::units::Unit;
use crate::text::did_you_mean;

/// Ways to say that a value is not known, in any letter case.
const UNKNOWN: [&str; 13] =
    ["", "n/a", "#n/a", "n.a.", "n.d.", "nan", "null", "unknown", "no data", "-", "–", "—", "?"];
const SPREADSHEET_ERRORS: [&str; 6] = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
/// The longer of two that start alike comes first.
const BELOW: [&str; 6] = ["<=", "<<", "<", "≤", "below ", "under "];
const ABOVE: [&str; 6] = [">=", ">>", ">", "≥", "above ", "over "];
const ABOUT: [&str; 6] = ["~", "≈", "ca.", "approx.", "about ", "approximately "];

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
    pub habits: Habits,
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

impl Habits {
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

    fn number(&self, cell: &str, notation: &Notation) -> Result<Reading, Fault> {
        let text = folded(cell, '！'..='～');
        let text = self.without_label(&text);
        let Some((bound, limit)) = split_bound(text) else {
            return self.plain_number(cell, text, notation);
        };
        match self.plain_number(cell, limit, notation) {
            Ok(reading) => reading.bounded(bound).ok_or_else(|| Fault::Bound(quoted(cell))),
            Err(_) => Err(Fault::Bound(quoted(cell))),
        }
    }

    /// Reads `text`, which is what is left of the cell without its label and its bound.
    fn plain_number(&self, cell: &str, text: &str, notation: &Notation) -> Result<Reading, Fault> {
        let about = ABOUT.iter().find_map(|word| text.strip_prefix(word)).map(str::trim_start);
        let no_number = || Fault::Unreadable(format!("{} is not a number", quoted(cell)));
        let value_of = |numeral: Numeral| match numeral.value(notation.habits) {
            Err(Unclear::Ambiguous) => Err(Fault::Ambiguous(quoted(cell))),
            value => value.map_err(|_| no_number()),
        };
        let (first, rest) = Numeral::at_start(about.unwrap_or(text)).ok_or_else(no_number)?;
        let second = |marks: &[&str]| {
            Numeral::at_start(marks.iter().find_map(|mark| rest.strip_prefix(mark))?.trim_start())
        };
        let (value, unit, set_aside) = match (second(&["±", "+/-"]), second(&["-", "–", "to "]))
        {
            (Some((_, unit)), _) => (value_of(first)?, unit, Some("has an uncertainty")),
            // A date.
            (_, Some((_, rest))) if rest.starts_with(['-', '–']) => return Err(no_number()),
            (_, Some((last, unit))) => {
                let middle = self.middle(value_of(first)?, value_of(last)?);
                (middle.ok_or_else(|| Fault::Bound(quoted(cell)))?, unit, Some("is a range"))
            }
            _ => (value_of(first)?, rest, about.map(|_| "is approximate")),
        };
        let decomposes = unit
            .rsplit_once('(')
            .filter(|(_, remark)| remark.starts_with("dec") && remark.ends_with(')'));
        let (unit, set_aside) = decomposes
            .map_or((unit, set_aside), |(unit, _)| (unit.trim_end(), Some("notes decomposition")));
        let unit = if unit.is_empty() { notation.unit.as_deref() } else { Some(unit) };
        let amount = self.amount(value, unit);
        match (
            amount.map_err(|why| Fault::Unreadable(format!("in {}, {why}", quoted(cell))))?,
            set_aside,
        ) {
            (Reading::Exact(value) | Reading::Adjusted(value, _), Some(why)) => {
                let remark = format!("{} {why}; read as {value}", quoted(cell));
                Ok(Reading::Inexact(value, remark))
            }
            (Reading::Exact(value), _) if first.is_taken_for_thousands(notation.habits) => {
                Ok(Reading::Adjusted(value, "a mark before three digits groups thousands".into()))
            }
            (reading, _) => Ok(reading),
        }
    }

    /// The middle of a range as narrow as a melting point's: for its size, or for the task's step.
    fn middle(&self, low: f64, high: f64) -> Option<f64> {
        let step = if let AnswerKind::Intervals { step, .. } = self.kind { *step } else { 0.0 };
        let is_narrow = (high - low).abs() <= (0.1 * low.abs().max(high.abs())).max(step / 4.0);
        is_narrow.then(|| significant(low.midpoint(high), 12))
    }

    /// `4.75 Å` of `a: 4.75 Å`, where `a` is one of the column's own names.
    fn without_label<'t>(&self, text: &'t str) -> &'t str {
        match text.split_once([':', '=']) {
            Some((label, rest))
                if self.names.iter().any(|name| same_letters(name, label.trim())) =>
            {
                rest.trim_start()
            }
            _ => text,
        }
    }

    fn amount(&self, written: f64, unit: Option<&str>) -> Result<Reading, Fault> {
        let value = match unit {
            Some(unit) => self.converted(written, unit).map_err(Fault::Unreadable)?,
            None => written + 0.0,
        };
        let fits = match *self.kind {
            AnswerKind::Intervals { step, .. } | AnswerKind::Values { step, .. } => {
                is_resolved(value, step)
            }
            _ => value.is_finite(),
        };
        match (unit, self.unit) {
            _ if !fits => Err(Fault::Unreadable("the number is too large for this task".into())),
            (Some(from), Some(to)) if value != written => {
                Ok(Reading::Adjusted(value.to_string(), format!("converted from {from} to {to}")))
            }
            _ => Ok(Reading::Exact(value.to_string())),
        }
    }

    /// A value in the column's own unit, or why it cannot be had.
    pub fn converted(&self, value: f64, unit: &str) -> Result<f64, String> {
        let Some(own) = self.unit else {
            return Err(format!("{} is not understood: {} has no unit", quoted(unit), self.id));
        };
        convert(value, unit, own)
            .ok_or_else(|| format!("{} cannot be converted to {own}", quoted(unit)))
    }
}

/// A value in another unit. A unit that chemprompt does not know still converts to itself.
pub(super) fn convert(value: f64, from: &str, to: &str) -> Option<f64> {
    let spelling = |unit: &str| unit.nfkc().filter(|c| !" ^".contains(*c)).collect::<String>();
    if from == to {
        return Some(value);
    }
    match (known_unit(from), known_unit(to)) {
        (Some(from), Some(to)) => from.convert(value, to),
        _ => (spelling(from) == spelling(to)).then_some(value),
    }
}

/// A table names the same few units in every row, so each is parsed once.
fn known_unit(text: &str) -> Option<Unit> {
    const REMEMBERED: usize = 32;
    thread_local!(static UNITS: RefCell<Vec<(String, Option<Unit>)>> = RefCell::default());
    UNITS.with_borrow_mut(|units| {
        if let Some((_, unit)) = units.iter().find(|(known, _)| known == text) {
            return *unit;
        }
        let unit = Unit::parse(text);
        units.truncate(REMEMBERED);
        units.insert(0, (text.to_owned(), unit));
        unit
    })
}

fn class(
    text: &str,
    classes: &[String],
    synonyms: &BTreeMap<String, Vec<String>>,
) -> Result<Reading, Fault> {
    let by_key = || {
        // A column of 0 and 1 with gaps leaves pandas as 0.0 and 1.0.
        let wanted = key(text.strip_suffix(".0").unwrap_or(text));
        let meant = match wanted.as_str() {
            "true" | "y" | "1" if !text.starts_with('-') => "yes",
            "false" | "n" | "0" => "no",
            other => other,
        };
        let fits = |word: &String| [wanted.as_str(), meant].contains(&key(word).as_str());
        let mut found = classes.iter().filter(|class| {
            fits(class) || synonyms.get(*class).is_some_and(|words| words.iter().any(fits))
        });
        found.next().filter(|_| !wanted.is_empty() && found.next().is_none())
    };
    match classes.iter().find(|class| same_letters(class, text)) {
        None if is_unknown(text) => Ok(Reading::Unknown),
        exact => {
            exact.or_else(by_key).map(|class| Reading::Exact(class.clone())).ok_or_else(|| {
                let near = did_you_mean(text, classes.iter().map(String::as_str));
                let near = near.replace(" Did", "; did");
                Fault::Unreadable(format!("{} is none of {}{near}", quoted(text), listed(classes)))
            })
        }
    }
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

pub(super) fn is_unknown(text: &str) -> bool {
    // `Na` is sodium.
    text == "NA" || UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// On one line with single spaces, and with accents composed as keyboards type them.
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("  ");
    if is_plain {
        return Cow::Borrowed(text.trim());
    }
    let words: Vec<&str> = text.split(is_blank).filter(|word| !word.is_empty()).collect();
    Cow::Owned(words.join(" ").nfc().collect())
}

/// With the characters of a range, such as subscripts, replaced by their plain forms.
pub(super) fn folded(text: &str, range: std::ops::RangeInclusive<char>) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| std::iter::once(c).nfkc().next().filter(|_| range.contains(&c));
    text.chars().map(|c| plain(c).unwrap_or(c)).collect()
}

/// What is left of a name without letter case, spaces and punctuation.
pub(super) fn key(name: &str) -> String {
    if name.is_ascii() {
        return name
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_lowercase())
            .collect();
    }
    name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use crate::dataset::Dataset;

    fn clean(task: &str, cell: &str) -> Result<Option<String>, String> {
        Dataset::built_in().task(task).unwrap().1.clean_truth(cell)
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

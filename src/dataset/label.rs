//! What a header says: the name of its column, the words of that name, and a unit.

use unicode_normalization::UnicodeNormalization;

use super::header::{stated_unit, without_remark};
use super::normalise::{folded, tidy};
use crate::chem::units::Unit;

/// Units that count as such at the end of a header without brackets. Others may be words there.
const BARE_UNITS: [&str; 22] = [
    "K", "C", "°C", "℃", "degC", "°F", "eV", "meV", "mM", "µM", "μM", "uM", "nM", "nm", "Å", "GPa",
    "MPa", "kPa", "bar", "ppm", "Da", "%",
];

/// A header, taken apart.
#[derive(Debug, Clone)]
pub(super) struct Label {
    /// Without the unit, and without a tag such as `PROPERTY:`.
    pub name: String,
    /// The words of the name, in lower case.
    pub words: Vec<String>,
    /// In lower case.
    pub tag: Option<String>,
    pub unit: Option<String>,
}

impl Label {
    pub fn of(header: &str) -> Self {
        let header = tidy(header);
        let header = folded(&header, '！'..='～');
        let tagged = header.split_once(':').map(|(tag, rest)| (tag.to_lowercase(), rest.trim()));
        let (tag, header) = match tagged {
            Some((tag, rest)) if ["property", "condition"].contains(&&*tag) && !rest.is_empty() => {
                (Some(tag), rest)
            }
            _ => (None, &*header),
        };

        let (name, unit) = match split_unit(header) {
            Some((name, unit)) => (name, Some(unit)),
            None => (header, None),
        };
        let mut label = Self { name: name.to_owned(), words: words(name), tag, unit: None };
        label.unit = unit.map(|unit| match label.logarithm() {
            Some(prefix) if !unit.contains("log") && !unit.starts_with("ln") => {
                format!("{prefix} {unit}")
            }
            _ => unit,
        });
        label
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    pub fn ends_with(&self, words: &[&str]) -> bool {
        self.words.last().is_some_and(|word| words.contains(&word.as_str()))
    }

    /// Whether the words, run together, are one of these.
    pub fn is(&self, keys: &[&str]) -> bool {
        keys.contains(&self.words.concat().as_str())
    }

    /// `log` for `logS`, `-log` for `pIC50`: the values are logarithms of the unit that follows.
    pub fn logarithm(&self) -> Option<&'static str> {
        let is_log = |word: &String| word.strip_prefix("log").is_some_and(|rest| rest.len() <= 4);
        let is_negative = |word: &str| {
            word.strip_prefix('p').is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        if self.name.starts_with("-log") || self.name.split([' ', '_']).any(is_negative) {
            Some("-log")
        } else if self.words.iter().any(is_log) {
            Some("log")
        } else {
            self.has(&["ln"]).then_some("ln")
        }
    }

    /// `Boiling_Point` and `BoilingPoint` as `boiling point`, while `pKa` and `IC50` keep their
    /// capitals.
    pub fn in_sentence(&self) -> String {
        let is_ordinary =
            |word: &str| word.chars().count() > 2 && word.chars().skip(1).all(char::is_lowercase);
        let is_upper_case = |word: &str| word.len() > 5 && word.chars().all(char::is_uppercase);
        let in_sentence = |word: &str| {
            let parts = camel_case_parts(word);
            if is_upper_case(word) || parts.iter().all(|part| is_ordinary(part)) {
                parts.join(" ").to_lowercase()
            } else {
                word.to_owned()
            }
        };
        let words = self.name.split([' ', '_']).filter(|word| !word.is_empty());
        words.map(in_sentence).collect::<Vec<_>>().join(" ")
    }
}

/// The header without its unit, and the unit, if it has one.
fn split_unit(header: &str) -> Option<(&str, String)> {
    let is_named = |(name, _): &(&str, String)| !name.is_empty();
    if header.ends_with([')', ']']) {
        let (name, remark) = without_remark(header)?;
        // `log(S)` and `Substrate(s)` hold no siemens and no seconds.
        let is_argument = ["log", "log10", "ln", "-log"].contains(&name) || remark == "s";
        let is_attached = !header[name.len()..].starts_with(' ');
        let unit = stated_unit(&remark).filter(|_| !(is_argument && is_attached))?;
        return Some((name, unit.to_owned())).filter(is_named);
    }

    let phrase = header.rsplit_once(" in ").or_else(|| header.rsplit_once("_in_"));
    if let Some((name, phrase)) = phrase
        && let Some(unit) = stated_unit(&in_symbols(phrase))
    {
        return Some((name, unit.to_owned())).filter(is_named);
    }

    let (name, unit) = without_remark(header)?;
    let tail = &header[name.len()..];
    // The `C` of `Vitamin C`.
    let is_word = unit.len() == 1 && unit != "%" && tail.starts_with(' ') && !tail.contains('/');
    let is_ratio = unit.contains('/') && !unit.starts_with("per") && Unit::parse(&unit).is_some();
    let is_unit = is_ratio || (BARE_UNITS.contains(&unit.as_str()) && !is_word);
    Some((name, unit)).filter(|_| is_unit && !name.ends_with("log")).filter(is_named)
}

/// `mol/L` for `mols per litre`.
fn in_symbols(phrase: &str) -> String {
    let symbol = |word| match word {
        "mol" | "mols" | "mole" | "moles" => "mol",
        "litre" | "liter" | "litres" | "liters" => "L",
        other => other,
    };
    phrase.split([' ', '_']).map(symbol).collect::<Vec<_>>().join(" ").replace(" per ", "/")
}

fn words(name: &str) -> Vec<String> {
    let name: String = name.nfkc().collect();
    let parts = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    parts.flat_map(camel_case_parts).map(str::to_lowercase).collect()
}

/// `Melting` and `Point` of `MeltingPoint`. A short start, as in `pKa` or `ChEMBL`, is no word.
fn camel_case_parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut previous = ' ';
    for (at, letter) in word.char_indices() {
        if letter.is_uppercase() && previous.is_lowercase() && at - start > 2 {
            parts.push(&word[start..at]);
            start = at;
        }
        previous = letter;
    }
    parts.push(&word[start..]);
    parts
}

/// An id made from a name. `prefix` stands in for a name that does not start with a Latin letter.
pub(super) fn slug(name: &str, prefix: &str) -> String {
    let plain: String = name.nfkd().filter(char::is_ascii).take(48).collect();
    let words = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.collect();
    if !words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
        words.insert(0, prefix);
    }
    words.join("_").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_gives_a_name_and_its_unit() {
        let cases = [
            ("log solubility in mols per litre", "log solubility", Some("log mol/L")),
            ("logS (mol/L)", "logS", Some("log mol/L")),
            ("pIC50 [M]", "pIC50", Some("-log M")),
            ("PROPERTY: Heat Capacity (J/mol K)", "heat capacity", Some("J/mol K")),
            ("Permeability (cm/fortnight)", "permeability", Some("cm/fortnight")),
            ("BoilingPoint_K", "boiling point", Some("K")),
            ("Energy kcal/mol", "energy", Some("kcal/mol")),
            ("Solubility in water", "solubility in water", None),
            ("Minimum Degree", "minimum degree", None),
            ("formation_energy_per_atom", "formation energy per atom", None),
            ("Vitamin C", "vitamin C", None),
            ("log D", "log D", None),
            ("log(S)", "log(S)", None),
        ];
        for (header, name, unit) in cases {
            let label = Label::of(header);
            assert_eq!((label.in_sentence().as_str(), label.unit.as_deref()), (name, unit));
        }
    }
}

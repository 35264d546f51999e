//! The items of a list, and when two of them are the same.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::dataset::ListItems;

#[rustfmt::skip]
const AMINO_ACIDS: &[(char, &str)] = &[
    ('A', "alanine ala"), ('R', "arginine arg"), ('N', "asparagine asn"),
    ('D', "aspartate aspartic_acid asp"), ('C', "cysteine cys"), ('Q', "glutamine gln"),
    ('E', "glutamate glutamic_acid glu"), ('G', "glycine gly"), ('H', "histidine his"),
    ('I', "isoleucine ile"), ('L', "leucine leu"), ('K', "lysine lys"), ('M', "methionine met"),
    ('F', "phenylalanine phe"), ('P', "proline pro"), ('S', "serine ser"), ('T', "threonine thr"),
    ('W', "tryptophan trp"), ('Y', "tyrosine tyr"), ('V', "valine val"), ('U', "selenocysteine sec"),
];

/// Words of a compound's name that say nothing of which compound it is.
const COMPOUND_PADDING: &str = "a an the of ion ions cation cations binding cofactor cofactors coenzyme \
    molecule molecules bound free inorganic molecular divalent catalytic d l dl r s alpha beta α β sn";
const PROCESS_PADDING: &str = "a an the of in process processes pathway pathways cellular l d";

/// Older parts of compounds' names, and the systematic ones. They are replaced in this order.
#[rustfmt::skip]
const NAME_PARTS: &[(&str, &str)] = &[
    ("ic acid", "ate"), ("sulph", "sulf"), ("pyrophosph", "diphosph"), ("α-keto", "2-oxo"),
    ("alpha-keto", "2-oxo"), ("β-keto", "3-oxo"), ("beta-keto", "3-oxo"), ("-keto", "-oxo"),
    ("propionate", "propanoate"), ("propionyl", "propanoyl"), ("butyrate", "butanoate"),
    ("butyryl", "butanoyl"), ("valerate", "pentanoate"), ("caproate", "hexanoate"),
    ("caprylate", "octanoate"), ("laurate", "dodecanoate"), ("myristate", "tetradecanoate"),
    ("palmitate", "hexadecanoate"), ("palmitoyl", "hexadecanoyl"), ("stearate", "octadecanoate"),
    ("phosphorylated form of ", "phospho-"), ("phosphorylated ", "phospho-"), ("o-phospho-", "phospho-"),
];

/// Words that stand for one another in the names of processes.
const PROCESS_WORDS: &[(&str, &str)] = &[
    ("metabolism", "metabolic"),
    ("biosynthesis", "biosynthetic synthesis anabolism production formation"),
    ("catabolism", "catabolic degradation breakdown"),
];

/// An amino acid, and its place in the chain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Residue {
    code: char,
    pub position: Option<u32>,
}

impl Residue {
    /// The residue that the text starts with (`His267`, `H-267`, `histidine`), and its length.
    pub fn at_start(text: &str) -> Option<(Self, usize)> {
        let spells = |name: &&str| {
            let head = text.as_bytes().get(..name.len()).unwrap_or_default();
            let is_same = |(own, said): (u8, &u8)| {
                own == said.to_ascii_lowercase() || (own, *said) == (b'_', b' ')
            };
            !head.is_empty() && name.bytes().zip(head).all(is_same)
        };
        let named = AMINO_ACIDS
            .iter()
            .find_map(|(code, names)| Some((*code, names.split(' ').find(spells)?.len())));
        let lettered = || {
            AMINO_ACIDS.iter().find(|(code, _)| text.starts_with(*code)).map(|(code, _)| (*code, 1))
        };
        let (code, length) = named.or_else(lettered)?;

        let links: &[&str] = match length {
            1 => &["-", ""],
            _ => &[" at position ", " residue ", " - ", " | ", " (", "(", "-", " ", "^", ""],
        };
        let numbered = links.iter().find_map(|link| {
            let rest = text[length..].strip_prefix(link)?;
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            let is_whole = !rest[digits..].starts_with(|c: char| c.is_alphanumeric() || c == '+');
            // As in phospholipase A2 and vitamin K1.
            let is_suffix = length + link.len() + digits == 2;
            let position = rest[..digits].parse().ok().filter(|_| is_whole && !is_suffix)?;
            Some((Self { code, position: Some(position) }, length + link.len() + digits))
        });

        let is_word = !text[length..].trim_start_matches('s').starts_with(char::is_alphanumeric);
        let is_name =
            is_word && (length > 3 || (length == 3 && text.starts_with(char::is_uppercase)));
        numbered.or(is_name.then_some((Self { code, position: None }, length)))
    }
}

/// One item of a list.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub name: String,
    /// One for the name, then one for each other name that it gives in brackets.
    keys: Vec<String>,
}

impl From<Residue> for Item {
    fn from(Residue { code, position }: Residue) -> Self {
        let names = AMINO_ACIDS.iter().find(|(own, _)| *own == code).map_or("", |(_, names)| names);
        let name = match position {
            Some(position) => format!("{code}-{position}"),
            None => names.split(' ').next().unwrap_or_default().to_owned(),
        };
        Self { keys: vec![name.clone()], name }
    }
}

impl Item {
    pub fn new(name: &str, kind: ListItems) -> Self {
        if kind == ListItems::Residues
            && let Some((residue, _)) = Residue::at_start(name)
        {
            return residue.into();
        }
        let gloss = name.strip_suffix(')').and_then(|name| name.split_once(" ("));
        let spellings = match gloss {
            Some((main, gloss)) => [main].into_iter().chain(gloss.split(", ")).collect(),
            None => vec![name],
        };

        let usual = |spelling: &&str| {
            let key = key(spelling.trim_start_matches("or "), kind);
            SYNONYMS.usual.get(&key).cloned().unwrap_or(key)
        };
        Self { keys: spellings.iter().map(usual).collect(), name: name.replace('/', " ") }
    }

    pub fn key(&self) -> String {
        self.keys[0].clone()
    }

    /// Two glosses may agree where the items do not, as in `ATP (donor)` and `GTP (donor)`.
    pub fn is_same(&self, other: &Self) -> bool {
        self.keys.contains(&other.keys[0]) || other.keys.contains(&self.keys[0])
    }

    /// Whether it is one of what a wider item stands for, as zinc is a metal.
    pub fn is_a(&self, wider: &Self) -> bool {
        let members = SYNONYMS.members.get(&wider.keys[0]);
        members.is_some_and(|members| self.keys.iter().any(|key| members.contains(key)))
    }

    /// Whether the two are a cofactor and its reduced form, as FAD and FADH2 are.
    pub fn is_redox_form_of(&self, other: &Self) -> bool {
        let cofactor = |item: &Self| {
            let oxidised = item.keys[0].trim_end_matches(['h', '2']);
            ["nad", "nadp", "fad", "fmn"].into_iter().find(|known| *known == oxidised)
        };
        cofactor(self).is_some() && cofactor(self) == cofactor(other)
    }

    /// Water and protons, which lists of reactants mostly leave out.
    pub fn is_solvent(&self) -> bool {
        matches!(self.keys[0].as_str(), "water" | "proton")
    }
}

/// The items of a list in plain text that `/` separates.
pub fn of_truth(truth: &str, kind: ListItems) -> Vec<Item> {
    let names = truth.split('/').map(str::trim).filter(|name| !name.is_empty());
    distinct(names.map(|name| Item::new(name, kind)))
}

/// The first of each of the items that are the same.
pub fn distinct(items: impl Iterator<Item = Item>) -> Vec<Item> {
    let mut kept: Vec<Item> = Vec::new();
    for item in items {
        if !kept.iter().any(|earlier| earlier.is_same(&item)) {
            kept.push(item);
        }
    }
    kept
}

/// Whether the table of synonyms knows the item.
pub fn is_listed(item: &Item) -> bool {
    SYNONYMS.usual.contains_key(&item.keys[0])
}

/// The letters and digits of a text, in lower case.
pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Equal for the spellings of a name that differ in case, punctuation, charge or stereo prefix.
fn key(name: &str, kind: ListItems) -> String {
    if name == "CO" {
        // In lower case it would be cobalt.
        return name.to_owned();
    }
    let mut lower = name.to_lowercase();
    for (old, usual) in NAME_PARTS {
        if lower.contains(old) {
            lower = lower.replace(old, usual);
        }
    }

    let mut words: Vec<_> = uncharged(&lower).split(|c: char| !c.is_alphanumeric()).collect();
    words.retain(|word| !word.is_empty());
    if kind == ListItems::Processes {
        normalise_process(&mut words);
    } else if words.len() > 1 {
        normalise_compound(&mut words, &lower);
    }

    let key = words.concat();
    match key.strip_suffix('s').filter(|singular| singular.len() > 4) {
        Some(singular) => singular.to_owned(),
        None if key.is_empty() => letters(name),
        None => key,
    }
}

/// Whether a word is one of some words, which spaces divide. Bytes split faster than text does.
pub fn is_among(listed: &str, word: &str) -> bool {
    listed.as_bytes().split(|byte| *byte == b' ').any(|own| own == word.as_bytes())
}

/// Leaves the words that tell one process from another, in their usual form and sorted.
fn normalise_process(words: &mut Vec<&str>) {
    words.retain(|word| !is_among(PROCESS_PADDING, word));
    for word in words.iter_mut() {
        let usual = PROCESS_WORDS.iter().find(|(_, others)| is_among(others, word));
        *word = usual.map_or(*word, |(usual, _)| usual).trim_end_matches('s');
    }
    words.sort_unstable();
}

/// Leaves the words of `name` that tell one compound from another.
fn normalise_compound(words: &mut Vec<&str>, name: &str) {
    // The last letter of "coenzyme A" or "cytochrome d" is part of the name.
    let ending = words.pop_if(|word| word.len() == 1);

    let starts_with_count = !name.contains(", ")
        && name.split_once(' ').is_some_and(|(first, _)| {
            matches!(first, "1" | "2" | "3" | "4" | "one" | "two" | "three")
        });
    if starts_with_count && words.len() > 1 {
        words.remove(0);
    }

    let is_descriptor = |word: &str| {
        word.len() == 2
            && word.starts_with(|c: char| c.is_ascii_digit())
            && word.ends_with(['r', 's', 'd', 'e', 'z'])
    };
    words.retain(|word| {
        !is_among(COMPOUND_PADDING, word) && (!is_descriptor(word) || name.contains("fe"))
    });
    words.extend(ending);
}

/// A name without `^2+`, `(2+)` or a metal's `2+` and `(II)`.
fn uncharged(name: &str) -> &str {
    let name = name.trim_end_matches(" ions").trim_end_matches(" ion");
    let is_charge = |text: &str| {
        text.chars().all(|c| c.is_ascii_digit() || "+-)".contains(c)) && text.contains(['+', '-'])
    };
    match name.rsplit_once(['^', '(']) {
        Some((bare, charge)) if is_charge(charge) || matches!(charge, "i)" | "ii)" | "iii)") => {
            bare
        }
        _ => match name.get(2..) {
            Some(charge) if is_charge(charge) && !name.starts_with("nh") => &name[..2],
            _ => name,
        },
    }
}

#[derive(Default)]
struct Synonyms {
    /// From each key to that of the usual name.
    usual: HashMap<String, String>,
    /// From a wider name's key to those of what it stands for.
    members: HashMap<String, Vec<String>>,
}

static SYNONYMS: LazyLock<Synonyms> = LazyLock::new(|| {
    let mut synonyms = Synonyms::default();
    let mut kind = ListItems::Compounds;
    for line in include_str!("../../assets/synonyms.txt").lines() {
        if line == "[processes]" {
            kind = ListItems::Processes;
        } else if line.starts_with('#') {
            continue;
        } else if let Some((wider, members)) = line.split_once(" > ") {
            let members = members.split(" | ").map(|name| key(name, kind));
            synonyms.members.insert(key(wider, kind), members.collect());
        } else if let Some((usual, _)) = line.split_once(" = ") {
            let usual = key(usual, kind);
            synonyms.usual.extend(line.split(" = ").map(|name| (key(name, kind), usual.clone())));
        }
    }
    synonyms
});

#[cfg(test)]
mod tests {
    use super::*;

    fn same(a: &str, b: &str, kind: ListItems) -> bool {
        Item::new(a, kind).is_same(&Item::new(b, kind))
    }

    #[test]
    fn spellings_of_a_compound_are_the_same_but_its_relatives_are_not() {
        for (a, b) in [
            ("Mg2+", "magnesium ion"),
            ("Zn(II)", "Zinc"),
            ("2 molecules of pyruvate", "pyruvate"),
            ("(S)-malate", "L-malic acid"),
            ("α-ketoglutarate", "2-oxoglutarate"),
            ("alpha-D-glucose 6-phosphate", "glucose-6-phosphate (G6P)"),
            ("[4Fe-4S] cluster", "4 iron, 4 sulfur cluster"),
        ] {
            assert!(same(a, b, ListItems::Compounds), "{a} and {b}");
        }
        for (a, b) in [
            ("NAD+", "NADH"),
            ("NAD+", "NADP+"),
            ("CO", "Co2+"),
            ("CO2", "Co2+"),
            ("glucose 1-phosphate", "glucose 6-phosphate"),
            ("2Fe-2S", "4Fe-4S"),
            ("ATP (donor)", "GTP (donor)"),
        ] {
            assert!(!same(a, b, ListItems::Compounds), "{a} and {b}");
        }
    }

    #[test]
    fn residues_are_the_same_in_any_spelling() {
        for name in ["His267", "H267", "histidine 267", "HIS-267", "His (267)"] {
            assert!(same(name, "H-267", ListItems::Residues), "{name}");
        }
        assert!(!same("His268", "H-267", ListItems::Residues));
        assert_eq!(Residue::at_start("H2O"), None);
    }

    #[test]
    fn no_name_stands_on_two_lines_of_the_table() {
        let (compounds, processes) =
            include_str!("../../assets/synonyms.txt").split_once("\n[processes]").unwrap();
        for (table, kind) in [(compounds, ListItems::Compounds), (processes, ListItems::Processes)]
        {
            for line in table.lines().filter(|line| !line.starts_with('#') && line.contains(" = "))
            {
                let usual = key(line.split(" = ").next().unwrap(), kind);
                assert!(
                    line.split(" = ").all(|name| Item::new(name, kind).key() == usual),
                    "{line}"
                );
            }
        }
    }
}

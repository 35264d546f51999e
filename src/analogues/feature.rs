//! One column's value in a form that is quick to compare.

use std::sync::Arc;

use super::memo::Memo;
use crate::chem::{Formula, Profile, atomic_number, electronegativity, mixed};

/// The share of a molecule's similarity that its fragments have. Its properties have the rest.
const FRAGMENTS: f32 = 0.4;
/// The same for a crystal's elements.
const ELEMENTS: f32 = 0.5;

/// How a column is read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Smiles,
    Formula,
    Ec,
    Sequence,
    Text,
    /// A difference of `scale` is a similarity of 1/e.
    Number {
        scale: f64,
    },
}

/// Properties, each divided by the difference that counts as one step.
type Properties = [f32; 8];

#[derive(Debug, Clone)]
pub(super) enum Feature {
    Molecule {
        fragments: Bits,
        properties: Properties,
    },
    /// The square root of each element's share of the atoms, by atomic number.
    Crystal {
        elements: Arc<[(usize, f32)]>,
        properties: Properties,
    },
    /// The levels that are known.
    Ec(Vec<u64>),
    Text(Bits),
    Number(f64),
}

impl Feature {
    pub fn read(kind: Kind, value: &str) -> Option<Self> {
        match kind {
            Kind::Smiles => PROFILES.get(value).map(|profile| Self::molecule(&profile)),
            Kind::Formula => CRYSTALS.get(value),
            Kind::Ec => {
                let first = value
                    .trim_start_matches(|c: char| !c.is_ascii_digit())
                    .split([';', ',', ' '])
                    .next()?;
                let levels: Vec<u64> =
                    first.split('.').map_while(|level| level.parse().ok()).take(4).collect();
                (!levels.is_empty()).then_some(Self::Ec(levels))
            }
            Kind::Sequence => Some(Self::Text(Bits::of(64, triplets(value)))),
            Kind::Text => {
                Some(Self::Text(Bits::of(16, value.split_whitespace().flat_map(triplets))))
            }
            Kind::Number { scale } => {
                let number = value.parse::<f64>().ok()? / scale;
                number.is_finite().then_some(Self::Number(number))
            }
        }
    }

    fn molecule(profile: &Profile) -> Self {
        let root = |count: usize| (count as f64).sqrt();
        let properties = [
            profile.logp / 0.85,
            profile.weight.sqrt() / 3.0,
            profile.tpsa.max(0.0).sqrt() / 3.0,
            root(profile.donors) / 0.7,
            root(profile.rings) / 0.8,
            root(profile.rotatable_bonds),
            profile.aromatic_share / 0.35,
            profile.halogen_share / 0.2,
        ];
        let fragments = Bits::of(16, profile.fragments.iter().copied());
        Self::Molecule { fragments, properties: properties.map(|value| value as f32) }
    }

    fn crystal(formula: &Formula) -> Option<Self> {
        struct Element {
            number: usize,
            share: f64,
            electronegativity: f64,
        }

        let formula = formula.without_isotopes();
        let total: f64 = formula.counts().values().sum();
        let element = |(symbol, count): (&&str, &f64)| {
            // The light noble gases have none, and get that of hydrogen, in the middle of the scale.
            let electronegativity = electronegativity(symbol).unwrap_or(2.2);
            Some(Element {
                number: atomic_number(symbol)?,
                share: count / total,
                electronegativity,
            })
        };
        let elements: Vec<Element> = formula.counts().iter().map(element).collect::<Option<_>>()?;

        let mean = |of: &dyn Fn(&Element) -> f64| {
            elements.iter().map(|one| one.share * of(one)).sum::<f64>()
        };
        let root_share =
            |is_in: fn(usize) -> bool| mean(&|one| f64::from(u8::from(is_in(one.number)))).sqrt();
        let period = |one: &Element| {
            [0, 2, 10, 18, 36, 54, 86].partition_point(|last| *last < one.number) as f64
        };
        let middle = mean(&|one| one.electronegativity);
        let all = || elements.iter().map(|one| one.electronegativity);

        let properties = [
            middle / 0.5,
            mean(&|one| (one.electronegativity - middle).powi(2)).sqrt() / 0.25,
            all().reduce(f64::max)? / 0.6,
            all().reduce(f64::min)? / 0.4,
            mean(&period) / 0.8,
            root_share(|number| matches!(number, 21..=30)) / 0.2,
            root_share(|number| matches!(number, 39..=48 | 72..=80)) / 0.2,
            root_share(|number| matches!(number, 57..=71 | 89..=103)) / 0.2,
        ];
        let elements = elements.iter().map(|one| (one.number, one.share.sqrt() as f32)).collect();
        Some(Self::Crystal { elements, properties: properties.map(|value| value as f32) })
    }

    /// From 0 to 1.
    pub fn similarity(&self, other: &Self) -> f32 {
        match (self, other) {
            (
                Self::Molecule { fragments, properties },
                Self::Molecule { fragments: theirs, properties: others },
            ) => {
                FRAGMENTS * fragments.overlap(theirs)
                    + (1.0 - FRAGMENTS) * closeness(properties, others)
            }
            (
                Self::Crystal { elements, properties },
                Self::Crystal { elements: theirs, properties: others },
            ) => {
                let shared = |(number, root): &(usize, f32)| {
                    let (_, their_root) = theirs.iter().find(|(theirs, _)| theirs == number)?;
                    Some(root * their_root)
                };
                let overlap: f32 = elements.iter().filter_map(shared).sum();
                ELEMENTS * overlap + (1.0 - ELEMENTS) * closeness(properties, others)
            }
            (Self::Ec(own), Self::Ec(theirs)) => {
                own.iter().zip(theirs).take_while(|(own, theirs)| own == theirs).count() as f32
                    / 4.0
            }
            (Self::Text(own), Self::Text(theirs)) => own.overlap(theirs),
            (Self::Number(own), Self::Number(theirs)) => (-(own - theirs).abs() as f32).exp(),
            _ => 0.0,
        }
    }
}

fn closeness(one: &Properties, other: &Properties) -> f32 {
    let squares: f32 =
        one.iter().zip(other).map(|(one, other)| (one - other) * (one - other)).sum();
    (-(squares / one.len() as f32).sqrt()).exp()
}

/// A set, folded into a fixed number of bits.
#[derive(Debug, Clone)]
pub(super) struct Bits {
    words: Box<[u64]>,
    ones: u32,
}

impl Bits {
    fn of(size: usize, members: impl IntoIterator<Item = u64>) -> Self {
        let mut words = vec![0_u64; size];
        for member in members {
            words[(member / 64 % size as u64) as usize] |= 1 << (member % 64);
        }
        Self { ones: words.iter().map(|word| word.count_ones()).sum(), words: words.into() }
    }

    /// Tanimoto's coefficient.
    fn overlap(&self, other: &Self) -> f32 {
        let both: u32 = self
            .words
            .iter()
            .zip(&other.words)
            .map(|(one, other)| (one & other).count_ones())
            .sum();
        both as f32 / (self.ones + other.ones - both).max(1) as f32
    }
}

/// Each run of three letters in a word, with a space at both its ends.
fn triplets(word: &str) -> Vec<u64> {
    let letters: Vec<u64> = format!(" {} ", word.to_lowercase()).chars().map(u64::from).collect();
    letters.windows(3).map(|letters| mixed(letters.iter().copied())).collect()
}

pub(super) fn hashed<const N: usize>(texts: [&str; N]) -> u64 {
    mixed(texts.iter().flat_map(|text| text.bytes().chain([0])).map(u64::from))
}

pub(super) static PROFILES: Memo<Option<Arc<Profile>>> =
    Memo::new(|smiles| Profile::of(smiles).map(Arc::new));
static CRYSTALS: Memo<Option<Feature>> =
    Memo::new(|formula| Feature::crystal(&Formula::parse(formula).ok()?));

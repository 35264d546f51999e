//! Whether a statement is about the property that was asked for, or about another.

use Subject::*;

use super::cues::Cue::*;
use super::prose::Prose;
use crate::dataset::Task;
use crate::grade::items::is_among;

/// Words that the names of different properties share, and that so name none.
const COMMON: &str = "of the per in is an or and above number count point hydrogen bond bonds \
    energy total molecular molar mol water unit value type group state crystal material molecule \
    it has reaction";

/// The endings of a word's forms. The first is empty.
const ENDINGS: &str = " s es ed ing t e y ity le ility ies";

/// The lengths and angles of a cell, of which a task asks for one.
const AXES: [&str; 6] = ["a", "b", "c", "α alpha", "β beta", "γ gamma"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Subject {
    Asked,
    Other,
    Unnamed,
}

/// The words that name a task's property.
pub struct Names {
    words: Vec<String>,
    /// The property's place among the lengths and angles of a cell.
    pub axis: Option<usize>,
}

impl Names {
    pub fn of(task: &Task) -> Self {
        let split = |name: &str| -> Vec<String> {
            let words = name.split(|c: char| !c.is_alphanumeric());
            words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
        };
        let symbol = split(&task.name).pop().unwrap_or_default();
        let mut words: Vec<_> =
            task.aliases.iter().chain([&task.name]).flat_map(|name| split(name)).collect();

        // A solubility in log units is also "log S".
        if words.iter().chain(&task.unit).any(|word| word.starts_with("log")) {
            let initials = split(&task.name).into_iter().filter_map(|word| word.chars().next());
            words.extend(initials.map(|initial| format!("log{initial}")));
        }

        words.retain(|word| !is_among(COMMON, word) && word.len() > 1 && axis(word).is_none());
        Self { words, axis: axis(&symbol) }
    }

    /// Whether the word is one of the name's, in any inflection: melts for melting.
    pub fn include(&self, word: &str) -> bool {
        self.words.iter().any(|own| {
            let shared = own.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count();
            let inflected = |word: &str| is_among(ENDINGS, word.get(shared..).unwrap_or("-"));
            own == word || (shared >= 4 && inflected(own) && inflected(word))
        })
    }

    /// What a token names, if it names a property.
    pub fn named_by(&self, prose: &Prose, at: usize) -> Subject {
        let word = prose.word(at);
        let is_condition = word.starts_with("temp") && prose.follows(at, "at a room");
        if !prose.is_word(at) || is_condition {
            return Unnamed;
        }
        if let (Some(own), Some(found)) = (self.axis, axis_at(prose, at)) {
            return if own == found { Asked } else { Other };
        }
        let is_halved = |first: usize| {
            prose.is(first, "log") && self.include(&format!("log{}", prose.word(first + 1)))
        };
        let is_own_half = is_halved(at) || is_halved(at.wrapping_sub(1));
        // An atomic weight is no molecular weight.
        let is_qualified = prose.follows_cue(at, Quantity) && !self.include(prose.back(at, 1));
        if is_own_half || (word != "log" && self.include(word) && !is_qualified) {
            Asked
        } else if prose.has(at, Quantity) {
            Other
        } else {
            Unnamed
        }
    }

    /// The first property that these tokens name.
    pub fn first_named(
        &self,
        prose: &Prose,
        tokens: impl Iterator<Item = usize>,
    ) -> Option<Subject> {
        tokens.map(|at| self.named_by(prose, at)).find(|named| *named != Unnamed)
    }

    /// What the statement at a token is about: the property named last before it.
    pub fn subject(&self, prose: &Prose, at: usize) -> Subject {
        let outside = |&near: &usize| !prose.tokens[near].bracketed || prose.tokens[at].bracketed;
        let mut named =
            prose.before(at).filter(outside).map(|near| (near, self.named_by(prose, near)));
        match named.find(|(_, subject)| *subject != Unnamed) {
            Some((near, Other)) if self.is_chained(prose, near) => Asked,
            // Another property governs no further than its own clause.
            Some((near, Other)) if (near..at).any(|at| starts_anew(prose, at)) => Unnamed,
            Some((_, subject)) => subject,
            None => Unnamed,
        }
    }

    /// Whether the property is equated with the one at this token: `a = b = c`, `α and β are`.
    fn is_chained(&self, prose: &Prose, at: usize) -> bool {
        let is_link = |at: usize| prose.is(at, "= ≈ , and /");
        let chain = prose
            .before(at)
            .take_while(|&near| is_link(near) || self.named_by(prose, near) != Unnamed);
        let mut linked = chain.filter(|&near| is_link(near + 1));
        linked.any(|near| self.named_by(prose, near) == Asked)
    }
}

fn starts_anew(prose: &Prose, at: usize) -> bool {
    prose.is(at, "; so therefore giving gives →")
        || prose.has(at, Pick | Turn | Label)
        || (prose.is(at, ",") && prose.is_word(at + 1))
}

fn axis(word: &str) -> Option<usize> {
    AXES.iter().position(|symbols| is_among(symbols, word))
}

/// The axis that a token stands for, unless it is the article or an element.
fn axis_at(prose: &Prose, at: usize) -> Option<usize> {
    let found = axis(prose.word(at))?;
    let is_article = prose.is(at, "a")
        && !prose.is_mark(at + 1)
        && !prose.has(at + 1, Copula | Joint | Roughly)
        && !prose.is(at + 1, "axis parameter of should would");
    let is_capital = matches!(prose.written(at..at + 1), "A" | "B" | "C");
    // The α of α-quartz names a phase.
    let is_prefix = prose.is(at + 1, "-")
        && prose.glued(at + 1)
        && prose.is_word(at + 2)
        && !prose.is(at + 2, "axis parameter angle length value lattice edge");
    (!is_article && !is_capital && !is_prefix).then_some(found)
}

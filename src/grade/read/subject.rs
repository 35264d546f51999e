//! Whether a statement is about the property that was asked for, or about another.

use std::cell::Cell;
use std::ops::Deref;

use Subject::*;

use super::cues::Cue::*;
use super::prose::{Prose, Span};
use crate::dataset::{AnswerKind, Letter, Rubric, Task};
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
}

/// A text, and the property that it was asked for.
pub struct Context<'a> {
    prose: &'a Prose,
    pub names: &'a Names,
    /// How many options have a letter.
    pub letters: usize,
    /// Whether the text stops before its end.
    pub cut_off: bool,
    /// The last two answers between which it wavered.
    pub rivals: Cell<Option<[Span; 2]>>,
}

impl Deref for Context<'_> {
    type Target = Prose;

    fn deref(&self) -> &Prose {
        self.prose
    }
}

impl<'a> Context<'a> {
    pub fn new(prose: &'a Prose, names: &'a Names, rubric: &Rubric, cut_off: bool) -> Self {
        let is_letter = |(class, letter): (&String, char)| class.chars().eq([letter]);
        let letters = match &rubric.task.answer {
            AnswerKind::Class { classes, .. } if classes.iter().zip('A'..).all(is_letter) => {
                classes.len()
            }
            AnswerKind::Class { .. } => 0,
            _ => Letter::ALL.len(),
        };
        Self { prose, names, letters, cut_off, rivals: Cell::default() }
    }

    /// What the statement at a token is about, by its column, its own sentence or its lead-in.
    pub fn subject(&self, at: usize) -> Subject {
        let heading = self.column_heading(at).into_iter().flatten();
        self.first_named(heading).unwrap_or_else(|| match (self.last_named(at), self.lead_in(at)) {
            (Unnamed, Some(end)) => self.last_named(end + 1),
            (subject, _) => subject,
        })
    }

    pub fn is_asked(&self, at: usize) -> bool {
        self.subject(at) == Asked
    }

    pub fn names_property(&self, at: usize) -> bool {
        self.named_by(at) == Asked
    }

    pub fn named_by(&self, at: usize) -> Subject {
        let word = self.word(at);
        let is_condition = word.starts_with("temp") && (1..3).any(|up| self.back(at, up) == "at");
        if !self.is_word(at) || is_condition {
            return Unnamed;
        }
        if let Some(found) = self.names.axis.and_then(|_| axis_at(self, at)) {
            return if self.names.axis == Some(found) { Asked } else { Other };
        }
        let is_halved = |first: usize| {
            self.is(first, "log") && self.names.include(&format!("log{}", self.word(first + 1)))
        };
        let is_own_half = is_halved(at) || is_halved(at.wrapping_sub(1));
        // An atomic weight is no molecular weight.
        let is_qualified = self.follows_cue(at, Quantity) && !self.names.include(self.back(at, 1));
        if is_own_half || (word != "log" && self.names.include(word) && !is_qualified) {
            Asked
        } else if self.has(at, Quantity) {
            Other
        } else {
            Unnamed
        }
    }

    pub fn first_named(&self, tokens: impl Iterator<Item = usize>) -> Option<Subject> {
        tokens.map(|at| self.named_by(at)).find(|named| *named != Unnamed)
    }

    /// The property that a token's sentence names last before it.
    fn last_named(&self, at: usize) -> Subject {
        let outside = |&near: &usize| !self[near].bracketed || self[at].bracketed;
        let mut named = self.before(at).filter(outside).map(|near| (near, self.named_by(near)));
        match named.find(|(_, subject)| *subject != Unnamed) {
            Some((near, Other)) if self.is_chained(near) => Asked,
            // Another property governs no further than its own clause.
            Some((near, Other)) if (near..at).any(|at| starts_anew(self, at)) => Unnamed,
            Some((_, subject)) => subject,
            None => Unnamed,
        }
    }

    /// Whether the property is equated with the one at this token: `a = b = c`, `α and β are`.
    fn is_chained(&self, at: usize) -> bool {
        let is_link = |at: usize| self.is(at, "= ≈ , and /");
        let chain =
            self.before(at).take_while(|&near| is_link(near) || self.named_by(near) != Unnamed);
        chain.filter(|&near| is_link(near + 1)).any(|near| self.names_property(near))
    }
}

fn starts_anew(text: &Prose, at: usize) -> bool {
    text.is(at, "; so therefore giving gives →")
        || text.has(at, Pick | Turn | Label)
        || (text.is(at, ",") && text.is_word(at + 1))
}

fn axis(word: &str) -> Option<usize> {
    AXES.iter().position(|symbols| is_among(symbols, word))
}

/// The axis that a token stands for, unless it is the article or an element.
fn axis_at(text: &Prose, at: usize) -> Option<usize> {
    let found = axis(text.word(at))?;
    let is_article = text.is(at, "a")
        && !text.is_mark(at + 1)
        && !text.has(at + 1, Copula | Joint | Roughly)
        && !text.is(at + 1, "axis parameter of should would");
    let is_capital = matches!(text.written(at..at + 1), "A" | "B" | "C");
    // The α of α-quartz names a phase.
    let is_prefix = text.is(at + 1, "-")
        && text.glued(at + 1)
        && text.is_word(at + 2)
        && !text.is(at + 2, "axis parameter angle length value lattice edge");
    (!is_article && !is_capital && !is_prefix).then_some(found)
}

//! Normalised text as tokens, each knowing its sentence and the cues that govern it.

use std::ops::{self, Range};

use Kind::*;

use super::cues::{self, Cue::*, Cues};
use super::number;
use crate::grade::items::is_among;
use crate::grade::plain::Plain;

/// How many tokens any rule looks to either side, which keeps reading linear.
pub const REACH: usize = 24;

/// A run of tokens.
pub type Span = Range<usize>;

#[cfg(test)]
thread_local! {
    /// How often a token was looked at, by which tests bound the work.
    pub static LOOKS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Word,
    Number(f64),
    #[default]
    Mark,
}

#[derive(Debug, Clone, Default)]
pub struct Token {
    pub kind: Kind,
    pub bytes: Range<usize>,
    pub cues: Cues,
    pub sentence: usize,
    /// The cues from the start of its clause up to it.
    pub in_clause: Cues,
    /// The cues from the start of its sentence that still hold.
    pub in_sentence: Cues,
    pub bracketed: bool,
    pub bold: bool,
    /// Whether it stands in a line of a list or table.
    pub itemised: bool,
}

pub struct Prose {
    pub plain: Plain,
    lower: String,
    pub tokens: Vec<Token>,
    /// The tokens of each sentence. No sentence goes beyond its line.
    pub sentences: Vec<Span>,
}

impl ops::Index<usize> for Prose {
    type Output = Token;

    fn index(&self, at: usize) -> &Token {
        &self.tokens[at]
    }
}

impl Prose {
    pub fn of(reply: &str, part: Range<usize>) -> Self {
        let plain = Plain::of(reply, part);
        let lower = plain.text.to_ascii_lowercase();
        let tokens = tokens(&plain);
        let mut prose = Self { plain, lower, tokens, sentences: Vec::new() };
        prose.mark_cues();
        prose.mark_sentences();
        prose.mark_clauses();
        prose
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    fn token(&self, at: usize) -> Option<&Token> {
        #[cfg(test)]
        LOOKS.set(LOOKS.get() + 1);
        self.tokens.get(at)
    }

    /// A token in lower case. Beyond either end of the text there are line ends.
    pub fn word(&self, at: usize) -> &str {
        self.token(at).map_or("\n", |token| &self.lower[token.bytes.clone()])
    }

    /// The token some steps before another, in lower case.
    pub fn back(&self, at: usize, steps: usize) -> &str {
        self.word(at.wrapping_sub(steps))
    }

    /// Whether a token is one of some words, which spaces divide.
    pub fn is(&self, at: usize, words: &str) -> bool {
        is_among(words, self.word(at))
    }

    pub fn follows(&self, at: usize, words: &str) -> bool {
        self.is(at.wrapping_sub(1), words)
    }

    pub fn has(&self, at: usize, cues: impl Into<Cues>) -> bool {
        self.cues(at).has(cues)
    }

    pub fn follows_cue(&self, at: usize, cues: impl Into<Cues>) -> bool {
        self.has(at.wrapping_sub(1), cues)
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.kind(at) == Word
    }

    pub fn is_mark(&self, at: usize) -> bool {
        self.kind(at) == Mark
    }

    pub fn is_number(&self, at: usize) -> bool {
        matches!(self.kind(at), Number(_))
    }

    /// Whether a token could be what a number before it counts.
    pub fn is_noun(&self, at: usize) -> bool {
        let joining = Copula | Filler | Joint | Subordinate | Turn | Conclusion | Condition;
        let has_cue = self.has(at, joining | Roughly | Estimate | Approval | Lettered | Negation);
        self.is_word(at)
            && (!has_cue || self.word(at) == "of")
            && !self.is(at, "at for by as on or per from under according seems")
    }

    pub fn kind(&self, at: usize) -> Kind {
        self.token(at).map_or(Mark, |token| token.kind)
    }

    pub fn cues(&self, at: usize) -> Cues {
        self.token(at).map(|token| token.cues).unwrap_or_default()
    }

    pub fn bytes(&self, tokens: Span) -> Range<usize> {
        self[tokens.start].bytes.start..self[tokens.end - 1].bytes.end
    }

    /// At least one token, as written.
    pub fn written(&self, tokens: Span) -> &str {
        &self.plain.text[self.bytes(tokens)]
    }

    pub fn text_from(&self, at: usize) -> &str {
        self.token(at).map_or("", |token| &self.plain.text[token.bytes.start..])
    }

    /// The token after so many bytes from one on, unless they end within a token.
    pub fn end_of(&self, at: usize, length: usize) -> Option<usize> {
        let end = self.token(at)?.bytes.start + length;
        Some(self.tokens.binary_search_by_key(&end, |token| token.bytes.end).ok()? + 1)
    }

    /// Whether a token follows the one before it without a space or line end.
    pub fn glued(&self, at: usize) -> bool {
        (1..self.len()).contains(&at)
            && self[at - 1].bytes.end == self[at].bytes.start
            && self.word(at) != "\n"
            && self.back(at, 1) != "\n"
    }

    /// The tokens of a token's sentence; none beyond the end.
    pub fn sentence(&self, at: usize) -> Span {
        self.token(at).map_or(at..at, |token| self.sentences[token.sentence].clone())
    }

    /// The tokens before one in its sentence, the nearest first.
    pub fn before(&self, at: usize) -> impl Iterator<Item = usize> + use<> {
        (self.sentence(at).start..at).rev().take(REACH)
    }

    /// The tokens after some in their sentence.
    pub fn after(&self, tokens: &Span) -> impl Iterator<Item = usize> + use<> {
        (tokens.end..self.sentence(tokens.end - 1).end).take(REACH)
    }

    /// Whether nothing but bullets and brackets stands before a token in its line.
    pub fn opens_line(&self, at: usize) -> bool {
        let mut earlier = (1..REACH).map(|steps| at.wrapping_sub(steps));
        earlier
            .find(|&near| !self.is(near, "- # > ( [ x ] | \""))
            .is_some_and(|near| self.word(near) == "\n")
    }

    /// The end of the line, such as a heading, that introduces the token's sentence.
    pub fn lead_in(&self, at: usize) -> Option<usize> {
        let sentence = self.sentence(at);
        let end = (0..sentence.start).rev().take(REACH).find(|&near| self.word(near) != "\n")?;
        let start = self.sentence(end).start;
        let introduces =
            self.has(end, Copula) || self.word(start) == "#" || (self[end].bold && end - start < 4);
        let is_one_of_many = self.is_bullet(sentence.start) && self.is_bullet(sentence.end);
        (introduces && !is_one_of_many).then_some(end)
    }

    /// Whether a token is the dash, bar or number that opens an item of a list.
    pub fn is_bullet(&self, at: usize) -> bool {
        let numbered = matches!(self.kind(at), Number(value) if value < 40.0 && value.fract() == 0.0)
            && self.is(at + 1, ". )")
            && self.word(at + 2) != "\n";
        (numbered && self.opens_line(at)) || (self.is(at, "- |") && self.back(at, 1) == "\n")
    }

    /// The cell that heads a token's column, where it stands in the first rows of a table.
    pub fn column_heading(&self, at: usize) -> Option<Span> {
        let token = self.token(at).filter(|token| token.itemised)?;
        let rows = self.sentences[..=token.sentence].iter().rev().take(REACH);
        let head = rows.take_while(|row| self.word(row.start) == "|").skip(1).last()?;
        let column = self.before(at).filter(|&near| self.word(near) == "|").count();
        let mut bars = head.clone().take(4 * REACH).filter(|&near| self.word(near) == "|");
        Some(bars.nth(column.checked_sub(1)?)?..bars.next()?)
    }

    fn mark_cues(&mut self) {
        let mut at = 0;
        while at < self.len() {
            let (length, cues) = match self.answer_key(at) {
                Some(length) => (length, Label.into()),
                None => cues::starting(|ahead| self.word(at + ahead)),
            };
            self.tokens[at..at + length].iter_mut().for_each(|token| token.cues = cues);
            at += length;
        }
    }

    /// The length of a key such as `"Output Scaffold":`, under which JSON holds its answer.
    fn answer_key(&self, at: usize) -> Option<usize> {
        let opens = self.back(at, 1) == "\"" && self.is(at, "output result count value final");
        let length = (1..6).take_while(|_| opens).find(|steps| self.word(at + steps) == "\"")?;
        (self.word(at + length + 1) == ":").then_some(length + 1)
    }

    fn ends_sentence(&self, at: usize) -> bool {
        let is_abbreviation = self.follows(at, "approx ca vs vol fig")
            || (self.follows(at, "g e p") && self.back(at, 2) == ".");
        let is_point = self.word(at) == "." && !self.glued(at + 1) && !is_abbreviation;
        let is_stop = self.is(at, "\n ! ?") || (is_point && !self.is_bullet(at.wrapping_sub(1)));
        is_stop && self.word(at + 1) != "\n"
    }

    fn mark_sentences(&mut self) {
        let mut start = 0;
        let mut itemised = false;
        for at in 0..self.len() {
            itemised = (itemised && self.back(at, 1) != "\n") || self.is_bullet(at);
            self.tokens[at].itemised = itemised;
            self.tokens[at].sentence = self.sentences.len();
            if self.ends_sentence(at) || at + 1 == self.len() {
                self.sentences.push(start..at + 1);
                start = at + 1;
            }
        }
    }

    fn mark_clauses(&mut self) {
        for sentence in self.sentences.clone() {
            let mut scope = Scope::default();
            // What is said in brackets ends with them.
            let mut outer = Vec::new();
            for at in sentence {
                match self.word(at) {
                    "(" => outer.push(scope),
                    ")" => scope = outer.pop().unwrap_or(scope),
                    _ => scope = self.narrowed(scope, at),
                }

                let token = &mut self.tokens[at];
                token.in_clause = scope.clause;
                token.in_sentence = scope.sentence;
                token.bracketed = !outer.is_empty();
                scope.clause = scope.clause | token.cues;
                scope.sentence = scope.sentence | token.cues;
            }
        }
    }

    /// The cues that still hold at a token, which may turn the sentence or open a clause.
    fn narrowed(&self, mut scope: Scope, at: usize) -> Scope {
        let turns =
            self.has(at, Turn | Correction | Pick) || self.is(at, "; so therefore thus hence");
        if turns {
            scope.sentence.remove(Aside | Refusal);
        }
        if turns && !self.has(at, Pick) {
            scope.sentence.remove(Condition);
            scope.clause = Cues::default();
        }

        if self.has(at, Joint | Subordinate) && self.word(at) != "with" || self.is(at, ", : — |")
        {
            // "Unlike Si and Ge, which are indirect" is subordinate to its end.
            let goes_on = self.is(at, "and which") || self.word(at + 1) == "which";
            let is_subordinate = goes_on && scope.clause.has(Subordinate);
            scope.clause = if is_subordinate { Subordinate.into() } else { Cues::default() };
        }
        scope
    }
}

#[derive(Clone, Copy, Default)]
struct Scope {
    clause: Cues,
    sentence: Cues,
}

/// Scripts without spaces are taken a character at a time, so that they hide no answer in a word.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{2e80}'
}

fn tokens(plain: &Plain) -> Vec<Token> {
    let text = &plain.text;
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, length) = if c == ' ' {
            at += 1;
            continue;
        } else if let Some(found) = signed_number(rest, text[..at].chars().next_back()) {
            found
        } else if is_letter(c) {
            (Word, word_length(rest))
        } else {
            (Mark, c.len_utf8())
        };
        let bold = plain.bold[at];
        tokens.push(Token { kind, bytes: at..at + length, bold, ..Token::default() });
        at += length;
    }
    tokens
}

fn word_length(text: &str) -> usize {
    let ends = |&(at, c): &(usize, char)| {
        !(is_letter(c) || (c == '\'' && text[at + 1..].starts_with(|c: char| c.is_lowercase())))
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

fn signed_number(text: &str, last: Option<char>) -> Option<(Kind, usize)> {
    let is_free = !last.is_some_and(|c| is_letter(c) || matches!(c, ')' | ']' | '°' | '.'));
    let sign = usize::from(is_free && text.starts_with(['-', '+']));
    if !text[sign..].starts_with(|c: char| c.is_ascii_digit() || (c == '.' && is_free)) {
        return None;
    }
    let (value, length) = number::at_start(&text[sign..])?;
    let rest = &text[sign + length..];
    if rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        // An EC number or a date.
        let tail = rest.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
        return Some((Word, sign + length + rest[..tail].trim_end_matches('.').len()));
    }
    let value = if text.starts_with('-') { 0.0 - value } else { value };
    Some((if value.is_finite() { Number(value) } else { Word }, sign + length))
}

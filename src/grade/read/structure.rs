//! Formulas and SMILES in a text.

use super::cues::Cue::*;
use super::prose::{Prose, Span};
use super::stance::{Candidate, SHORT};
use super::subject::Context;
use crate::chem::{Formula, Molecule, Notation};

/// Longer runs of characters are not tried, which bounds the work of the parsers.
const LONGEST: usize = 600;

/// Runs of tokens without a space, less the punctuation around them.
fn runs(text: &Context) -> Vec<Span> {
    let is_break = |at: usize| {
        text.is(at, ", ; : \" ' | \n ? ! < > _")
            || (text.is_mark(at) && !text.word(at).is_ascii() && !text.is(at, "· ⋅"))
    };
    let tokens: Vec<_> = (0..text.len()).collect();
    let runs = tokens.chunk_by(|&at, &next| text.glued(next) && !is_break(at) && !is_break(next));
    runs.map(|run| run[0]..run[0] + run.len())
        .filter(|run| text.bytes(run.clone()).len() <= LONGEST)
        .filter(|run| !text.cut_off || run.end < text.len())
        .filter_map(|run| trimmed(text, run))
        .collect()
}

fn trimmed(text: &Prose, mut run: Span) -> Option<Span> {
    while !run.is_empty() {
        let count = |bracket: &str| run.clone().filter(|&at| text.word(at) == bracket).count();
        let first = text.word(run.start);
        let last = text.word(run.end - 1);
        // A stray bracket is part of the run, unless it closes a remark.
        let closes = last == ")" && count(")") > count("(") && text[run.start].bracketed;
        if last == "." || closes {
            run.end -= 1;
        } else if first == "(" && (count("(") > count(")") || last == ")") {
            run.start += 1;
        } else {
            return (text.is_word(run.start) || text.is(run.start, "( [ *")).then_some(run);
        }
    }
    None
}

/// `C9 H8 O4` or `C9, H8, O4` is one formula: each part is one element, and none is there twice.
fn join_spaced(text: &Prose, runs: Vec<Span>) -> Vec<Span> {
    let element = |run: &Span| {
        let symbol = text.written(run.clone()).trim_end_matches(|c: char| c.is_ascii_digit());
        (symbol.len() <= 2 && Formula::parse(symbol).is_ok()).then_some(symbol)
    };
    let goes_on = |a: &Span, b: &Span| {
        let tail = text.written(b.clone());
        let is_part = element(b).is_some()
            || (tail.starts_with(['N', 'O', 'S']) && Formula::parse(tail).is_ok());
        let has_comma = text.is(a.end, ",") && text.back(a.end, 1).ends_with(char::is_numeric);
        a.end + usize::from(has_comma) == b.start
            && is_part
            && element(a).is_some()
            && element(a) != element(b)
    };
    runs.chunk_by(goes_on).map(|parts| parts[0].start..parts[parts.len() - 1].end).collect()
}

/// The candidates, each as its composition in Hill order.
pub fn formulas(text: &Context) -> Vec<Candidate<String>> {
    let mut found = Vec::new();
    for run in join_spaced(text, runs(text)) {
        let written = text.written(run.clone());
        let neutral = written.split('^').next().unwrap_or(written).replace([' ', ','], "");
        let Ok(formula) = Formula::parse(&neutral) else { continue };

        // A SMILES such as `CCO` also parses as a formula, but it repeats its elements.
        let is_formula = neutral.matches(char::is_uppercase).count() == formula.counts().len()
            || Notation::of(&neutral) == Notation::Formula
            || Notation::is_ambiguous(&neutral);
        if is_formula && !written.starts_with(char::is_lowercase) {
            found.push((formula, run));
        }
    }
    text.drop_alternatives(&mut found, PartialEq::ne);

    let weighed = found.into_iter().filter_map(|(formula, run)| {
        let has_count = text.written(run.clone()).contains(|c: char| c.is_ascii_digit());
        let is_unmistakable = has_count && formula.counts().len() > 1;
        let is_term = text.follows(run.start, "+") || text.is(run.end, "+");
        if is_term || !(is_unmistakable || is_offered(text, &run)) {
            return None;
        }
        weigh(text, formula.hill(), run, i32::from(is_unmistakable))
    });
    weighed.chain(tally(text)).collect()
}

/// An answer that counts each element on a line of its own: `C: 7`.
fn tally(text: &Context) -> Option<Candidate<String>> {
    let is_entry = |&at: &usize| text.is(at + 1, ":") && text.is_number(at + 2);
    let entries: Vec<_> = (0..text.len()).filter(is_entry).collect();
    let run = entries.chunk_by(|at, next| next - at <= 5).next_back()?;
    let parts = run.iter().flat_map(|&at| [text.written(at..at + 1), text.word(at + 2)]);
    let formula = Formula::parse(&parts.collect::<String>()).ok()?;
    let found = weigh(text, formula.hill(), run[0]..run.last()? + 3, 0)?;
    (found.labelled && run.len() > 1 && !text.cut_off).then_some(found)
}

/// Every SMILES in the text: canonical, or as written if it is a faulty one.
pub fn written(text: &Context) -> Vec<(String, Span)> {
    let mut found = Vec::new();
    for run in runs(text) {
        let written = text.written(run.clone());
        // `NO`, `Cl` and `C=O` are mostly words, elements and bonds.
        if written.len() < 5 && !is_offered(text, &run) {
            continue;
        }

        let is_attempt = written.matches(['C', 'c']).count() > 1
            && (Notation::of(written) == Notation::Smiles
                || written.contains('(') && text.is_labelled(run.start));
        let unwrapped = || written.strip_prefix('[')?.strip_suffix(']');
        match Molecule::parse(written).ok().or_else(|| Molecule::parse(unwrapped()?).ok()) {
            Some(molecule) => found.push((molecule.canonical(), run)),
            None if is_attempt => found.push((written.to_owned(), run)),
            None => {}
        }
    }
    found
}

pub fn molecules(text: &Context) -> Vec<Candidate<String>> {
    let mut found = written(text);
    text.drop_alternatives(&mut found, PartialEq::ne);
    let weighed = found.into_iter().filter_map(|(smiles, run)| {
        let is_product = text.follows(run.start, "→ > gives yields affords");
        let is_answer = is_product || !is_passing(text, run.start);
        weigh(text, smiles, run, 1 + 2 * i32::from(is_product)).filter(|_| is_answer)
    });
    weighed.collect()
}

/// Whether a structure is the question's own, `the input molecule CCO`, or deep in the working.
fn is_passing(text: &Context, at: usize) -> bool {
    let mut clause = (0..at).rev().take(14).take_while(|&near| !text.is(near, ", . ;"));
    let signs = "input given provided original starting represented";
    let is_given = clause.any(|near| text.is(near, signs));
    let is_aside = match text.is_asked(at) {
        // "The scaffold of the given molecule is …" goes on to the answer.
        true => is_given && !(at.saturating_sub(3)..at).any(|near| text.has(near, Copula)),
        false => is_given || text[at].sentence + SHORT < text.sentences.len(),
    };
    is_aside && text.announced(at).is_none()
}

/// Whether a word that could also be English, such as `NO` or `I`, is put forward as a structure.
fn is_offered(text: &Context, run: &Span) -> bool {
    let is_closed = text.is_mark(run.end) && !text.is(run.end, ": =");
    let is_led_to = text.before(run.start).take(3).any(|at| text.has(at, Copula));
    let is_stated = is_led_to && text.is_asked(run.start);
    let is_alone = text.stands_alone(run) && !text[run.start].itemised;
    is_closed && (is_stated || is_alone || text.announced(run.start).is_some())
}

fn weigh<T>(text: &Context, value: T, run: Span, own: i32) -> Option<Candidate<T>> {
    let at = run.start;
    let own = own + i32::from(text.follows_cue(at, Copula));
    text.candidate(value, run, text.is_asked(at), own).filter(|_| !text.is_denied(at))
}

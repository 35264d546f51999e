//! Formulas and SMILES in a text.

use std::ops::Range;

use super::cues::Cue::*;
use super::prose::Prose;
use super::stance::{Candidate, Context};
use crate::chem::{Formula, Molecule, Notation};

/// Longer runs of characters are not tried, which bounds the work of the parsers.
const LONGEST: usize = 600;

/// Runs of tokens without a space, less the punctuation around them.
fn runs(context: &Context) -> Vec<Range<usize>> {
    let prose = context.prose;
    let is_break = |at: usize| {
        prose.is(at, ", ; : \" ' | \n ? ! < > _")
            || (prose.is_mark(at) && !prose.word(at).is_ascii() && !prose.is(at, "· ⋅"))
    };
    let tokens: Vec<_> = (0..prose.len()).collect();
    let runs = tokens.chunk_by(|&at, &next| prose.glued(next) && !is_break(at) && !is_break(next));
    runs.map(|run| run[0]..run[0] + run.len())
        .filter(|run| prose.bytes(run.clone()).len() <= LONGEST)
        .filter(|run| !context.cut_off || run.end < prose.len())
        .filter_map(|run| trimmed(prose, run))
        .collect()
}

fn trimmed(prose: &Prose, mut run: Range<usize>) -> Option<Range<usize>> {
    while !run.is_empty() {
        let count = |bracket: &str| run.clone().filter(|&at| prose.word(at) == bracket).count();
        let first = prose.word(run.start);
        let last = prose.word(run.end - 1);
        // A stray bracket is part of the run, unless it closes a remark.
        let closes = last == ")" && count(")") > count("(") && prose.tokens[run.start].bracketed;
        if last == "." || closes {
            run.end -= 1;
        } else if first == "(" && (count("(") > count(")") || last == ")") {
            run.start += 1;
        } else {
            return (prose.is_word(run.start) || prose.is(run.start, "( [ *")).then_some(run);
        }
    }
    None
}

/// `C9 H8 O4` or `C9, H8, O4` is one formula: each part is one element, and none is there twice.
fn join_spaced(prose: &Prose, runs: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let element = |run: &Range<usize>| {
        let symbol = prose.written(run.clone()).trim_end_matches(|c: char| c.is_ascii_digit());
        (symbol.len() <= 2 && Formula::parse(symbol).is_ok()).then_some(symbol)
    };
    let goes_on = |a: &Range<usize>, b: &Range<usize>| {
        let tail = prose.written(b.clone());
        let is_part = element(b).is_some()
            || (tail.starts_with(['N', 'O', 'S']) && Formula::parse(tail).is_ok());
        let has_comma = prose.is(a.end, ",") && prose.back(a.end, 1).ends_with(char::is_numeric);
        a.end + usize::from(has_comma) == b.start
            && is_part
            && element(a).is_some()
            && element(a) != element(b)
    };
    runs.chunk_by(goes_on).map(|parts| parts[0].start..parts[parts.len() - 1].end).collect()
}

/// The candidates, each as its composition in Hill order.
pub fn formulas(context: &Context) -> Vec<Candidate<String>> {
    let prose = context.prose;
    let mut found = Vec::new();
    for run in join_spaced(prose, runs(context)) {
        let written = prose.written(run.clone());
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
    context.drop_alternatives(&mut found, PartialEq::ne);

    let weighed = found.into_iter().filter_map(|(formula, run)| {
        let has_count = prose.written(run.clone()).contains(|c: char| c.is_ascii_digit());
        let is_unmistakable = has_count && formula.counts().len() > 1;
        let is_term = prose.follows(run.start, "+") || prose.is(run.end, "+");
        if is_term || !(is_unmistakable || is_offered(context, &run)) {
            return None;
        }
        weigh(context, formula.hill(), run, i32::from(is_unmistakable))
    });
    weighed.collect()
}

/// Every SMILES in the text: canonical, or as written if it is a faulty one.
pub fn written(context: &Context) -> Vec<(String, Range<usize>)> {
    let prose = context.prose;
    let mut found = Vec::new();
    for run in runs(context) {
        let written = prose.written(run.clone());
        // `NO`, `Cl` and `C=O` are mostly words, elements and bonds.
        if written.len() < 5 && !is_offered(context, &run) {
            continue;
        }

        let is_attempt = written.matches(['C', 'c']).count() > 1
            && (Notation::of(written) == Notation::Smiles
                || written.contains('(') && context.is_labelled(run.start));
        let unwrapped = || written.strip_prefix('[')?.strip_suffix(']');
        match Molecule::parse(written).ok().or_else(|| Molecule::parse(unwrapped()?).ok()) {
            Some(molecule) => found.push((molecule.canonical(), run)),
            None if is_attempt => found.push((written.to_owned(), run)),
            None => {}
        }
    }
    found
}

pub fn molecules(context: &Context) -> Vec<Candidate<String>> {
    let prose = context.prose;
    let mut found = written(context);
    context.drop_alternatives(&mut found, PartialEq::ne);
    let weighed = found.into_iter().filter_map(|(smiles, run)| {
        let is_product = prose.follows(run.start, "→ > gives yields affords");
        let is_answer = is_product || !is_passing(context, run.start);
        weigh(context, smiles, run, 1 + 2 * i32::from(is_product)).filter(|_| is_answer)
    });
    weighed.collect()
}

/// Whether a structure is the question's own, `the input molecule CCO`, or deep in the working.
fn is_passing(context: &Context, at: usize) -> bool {
    let prose = context.prose;
    let mut clause = (0..at).rev().take(14).take_while(|&near| !prose.is(near, ", . ;"));
    let signs = "input given provided original starting represented";
    let is_given = clause.any(|near| prose.is(near, signs));
    let is_aside = match context.is_asked(at) {
        // "The scaffold of the given molecule is …" goes on to the answer.
        true => is_given && !(at.saturating_sub(3)..at).any(|near| prose.has(near, Copula)),
        false => is_given || prose.tokens[at].sentence + 8 < prose.sentences.len(),
    };
    is_aside && context.announced(at).is_none()
}

/// Whether a word that could also be English, such as `NO` or `I`, is put forward as a structure.
fn is_offered(context: &Context, run: &Range<usize>) -> bool {
    let prose = context.prose;
    let is_closed = prose.is_mark(run.end) && !prose.is(run.end, ": =");
    let is_led_to = prose.before(run.start).take(3).any(|at| prose.has(at, Copula));
    let is_stated = is_led_to && context.is_asked(run.start);
    let is_alone = context.stands_alone(run) && !prose.tokens[run.start].itemised;
    is_closed && (is_stated || is_alone || context.announced(run.start).is_some())
}

fn weigh<T>(context: &Context, value: T, run: Range<usize>, own: i32) -> Option<Candidate<T>> {
    let at = run.start;
    let own = own + i32::from(context.prose.follows_cue(at, Copula));
    context.candidate(value, run, context.is_asked(at), own).filter(|_| !context.is_denied(at))
}

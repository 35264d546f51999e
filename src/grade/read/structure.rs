//! Formulas and SMILES in a text.

use std::ops::Range;

use super::cues::Cue::*;
use super::prose::Prose;
use super::stance::{Candidate, Context};
use super::subject::Subject;
use crate::chem::{Formula, Molecule};

/// Longer runs of characters are not tried, which bounds the work of the parsers.
const LONGEST: usize = 600;

/// Runs of tokens without a space, less the punctuation around them.
fn runs(prose: &Prose) -> Vec<Range<usize>> {
    let is_break = |at: usize| {
        let word = prose.word(at);
        matches!(word, "," | ";" | ":" | "\"" | "'" | "|" | "\n" | "?" | "!" | "<" | ">" | "_")
            || (prose.is_mark(at) && !word.is_ascii() && !matches!(word, "·" | "⋅"))
    };
    let (mut runs, mut at) = (Vec::new(), 0);
    while at < prose.len() {
        let end = (at + 1..prose.len())
            .find(|&next| is_break(at) || is_break(next) || !prose.glued(next));
        let end = end.unwrap_or(prose.len());
        if prose.bytes(at..end).len() <= LONGEST {
            runs.extend(trimmed(prose, at..end));
        }
        at = end;
    }
    runs
}

fn trimmed(prose: &Prose, mut run: Range<usize>) -> Option<Range<usize>> {
    while !run.is_empty() {
        let count = |bracket: &str| run.clone().filter(|&at| prose.word(at) == bracket).count();
        let (first, last) = (prose.word(run.start), prose.word(run.end - 1));
        // A stray bracket is part of the run, unless it closes a remark.
        let closes = last == ")" && count(")") > count("(") && prose.tokens[run.start].bracketed;
        if last == "." || closes {
            run.end -= 1;
        } else if first == "(" && (count("(") > count(")") || last == ")") {
            run.start += 1;
        } else {
            let is_possible = prose
                .written(run.clone())
                .starts_with(|c: char| c.is_ascii_alphabetic() || "([".contains(c));
            return is_possible.then_some(run);
        }
    }
    None
}

/// `C9 H8 O4` is one formula: each part is one element, and none is there twice.
fn join_spaced(prose: &Prose, runs: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let element = |run: &Range<usize>| {
        let symbol = prose.written(run.clone()).trim_end_matches(|c: char| c.is_ascii_digit());
        (symbol.len() <= 2 && Formula::parse(symbol).is_ok()).then_some(symbol)
    };
    let goes_on = |a: &Range<usize>, b: &Range<usize>| {
        let is_tail = b.len() == 1
            && (element(b).is_some()
                || prose.written(b.clone()).starts_with(['N', 'O', 'S'])
                    && Formula::parse(prose.written(b.clone())).is_ok());
        a.end == b.start && element(a).is_some() && is_tail && element(a) != element(b)
    };
    runs.chunk_by(goes_on).map(|parts| parts[0].start..parts[parts.len() - 1].end).collect()
}

/// The candidates, each as its composition in Hill order.
pub fn formulas(context: &Context) -> Vec<Candidate<String>> {
    let prose = context.prose;
    let mut found = Vec::new();
    for run in join_spaced(prose, runs(prose)) {
        let written = prose.written(run.clone());
        if !written.starts_with(char::is_lowercase)
            && written.len() <= LONGEST
            && !is_smiles(written)
        {
            let neutral = written.split('^').next().unwrap_or(written).replace(' ', "");
            found.extend(Formula::parse(&neutral).ok().map(|formula| (formula, run)));
        }
    }
    context.drop_alternatives(&mut found, PartialEq::ne);
    let weighed = found.into_iter().filter_map(|(formula, run)| {
        let has_count = prose.written(run.clone()).contains(|c: char| c.is_ascii_digit());
        let is_unmistakable = has_count && formula.counts().len() > 1;
        let is_term = prose.back(run.start, 1) == "+" || prose.word(run.end) == "+";
        let may_go_on = context.cut_off && run.end == prose.len();
        if is_term || may_go_on || !(is_unmistakable || is_offered(context, &run)) {
            return None;
        }
        weigh(context, formula.hill(), run, i32::from(is_unmistakable))
    });
    weighed.collect()
}

/// A SMILES such as `CCO` or `C1CCCCC1` also parses as a formula, but has no hydrogen.
fn is_smiles(written: &str) -> bool {
    // The C of Cl or Co is no carbon.
    let elements = ["Cl", "Ca", "Cd", "Ce", "Co", "Cr", "Cs", "Cu"];
    let written =
        elements.iter().fold(written.to_owned(), |text, symbol| text.replace(symbol, "X"));
    written.contains(['=', '#', '@'])
        || (!written.contains('H')
            && written.matches('C').count() > 1
            && (written.contains("CC") || written.contains("C(") || written.contains("COC")))
}

/// Every SMILES in the text: canonical, or as written if it is a faulty one.
pub fn written(context: &Context) -> Vec<(String, Range<usize>)> {
    let prose = context.prose;
    let mut found = Vec::new();
    for run in runs(prose) {
        let written = prose.written(run.clone());
        let is_word = written.chars().all(char::is_alphanumeric) && written.len() < 5;
        let may_go_on = context.cut_off && run.end == prose.len();
        if may_go_on || (is_word && !is_offered(context, &run)) {
            continue;
        }
        match Molecule::parse(written) {
            Ok(molecule) => found.push((molecule.canonical(), run)),
            Err(_) if resembles_smiles(written) => found.push((written.to_owned(), run)),
            Err(_) => {}
        }
    }
    found
}

pub fn molecules(context: &Context) -> Vec<Candidate<String>> {
    let prose = context.prose;
    let mut found = written(context);
    context.drop_alternatives(&mut found, PartialEq::ne);
    let weighed = found.into_iter().filter_map(|(smiles, run)| {
        let is_reactant = prose.is(run.end, "+ → >");
        let is_product = prose.follows(run.start, "→ > gives yields affords");
        let own = 1 + 2 * i32::from(is_product) - 3 * i32::from(is_reactant);
        let is_answer = is_product || !is_passing(context, run.start);
        weigh(context, smiles, run, own).filter(|_| is_answer)
    });
    weighed.collect()
}

/// Whether nothing but atoms, bonds and branches make up a text that is no word or formula.
fn resembles_smiles(written: &str) -> bool {
    let outside_brackets: String = written.split(['[', ']']).step_by(2).collect();
    let organic = outside_brackets.replace("Cl", "C").replace("Br", "B");
    organic.chars().all(|c| !c.is_alphabetic() || "BCFHINOPSbcnops".contains(c))
        && written.matches(['C', 'c']).count() > 1
        && written.contains(['(', ')', '=', '#', '[', '1'])
        && (is_smiles(written) || Formula::parse(written).is_err())
}

/// Whether a structure is the question's own, `the input molecule CCO`, or deep in the working.
fn is_passing(context: &Context, at: usize) -> bool {
    let prose = context.prose;
    let mut clause = (0..at).rev().take(14).take_while(|&near| !prose.is(near, ", . ;"));
    let is_asked = context.is_asked(at);
    let is_aside = match clause
        .find(|&near| prose.is(near, "input given provided original starting represented"))
    {
        // "The scaffold of the given molecule is …" goes on to the answer.
        Some(sign) => {
            !(is_asked && (sign.saturating_sub(1)..at).any(|near| prose.has(near, Copula)))
        }
        None => !is_asked && prose.tokens[at].sentence + 8 < prose.sentences.len(),
    };
    is_aside && context.announced(at).is_none()
}

/// Whether a word that could also be English, such as `NO` or `I`, is put forward as a structure.
fn is_offered(context: &Context, run: &Range<usize>) -> bool {
    let prose = context.prose;
    let is_closed = prose.is_mark(run.end) && !prose.is(run.end, ": =");
    let is_led_to = prose.before(run.start).take(3).any(|at| prose.has(at, Copula))
        || context.names_property(run.start.wrapping_sub(1));
    let is_stated = is_led_to && context.is_asked(run.start);
    let is_alone = context.stands_alone(run) && !prose.tokens[run.start].itemised;
    is_closed && (is_stated || is_alone || context.announced(run.start).is_some())
}

fn weigh(
    context: &Context,
    value: String,
    run: Range<usize>,
    own: i32,
) -> Option<Candidate<String>> {
    let prose = context.prose;
    let is_asked = context.is_asked(run.start);
    let parts = "empirical salt fragment hydrochloride hydrate intermediate starting";
    let is_partial = prose.before(run.start).take(6).any(|at| prose.is(at, parts));
    let subject = if is_asked && !is_partial { Subject::Asked } else { Subject::Unnamed };
    let is_result = prose.cues_before(run.start).has(Copula);
    let is_denied = context.is_denied(run.start);
    context.candidate(value, run, subject, own + i32::from(is_result)).filter(|_| !is_denied)
}

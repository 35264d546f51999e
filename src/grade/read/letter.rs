//! Letters of options, told apart from carbon, boron, Celsius, ångström, energy and the article.

use std::ops::Range;

use super::cues::{Cue::*, Cues};
use super::prose::{Prose, REACH};
use super::stance::{Candidate, Context, STATED};
use super::subject::Subject;

/// One option in a list of them that the reply repeats or walks through.
pub type Echo = (usize, Range<usize>);

/// The place among the options of the letter at a token, unless it is the pronoun.
fn letter_at(context: &Context, at: usize) -> Option<usize> {
    let prose = context.prose;
    let &[letter] = prose.word(at).as_bytes() else { return None };
    let is_pronoun = letter == b'i' && prose.is_word(at + 1) && prose.word(at + 1) != "is";
    Some(usize::from(letter.checked_sub(b'a')?))
        .filter(|&place| place < context.letters && !is_pronoun)
}

fn is_capital(prose: &Prose, at: usize) -> bool {
    prose.written(at..at + 1) != prose.word(at)
}

/// Runs of at least three options in order, each to the end of its line or the next one.
pub fn echoes(context: &Context) -> Vec<Echo> {
    let prose = context.prose;
    let opens_item = |at: usize| {
        let is_first = prose.opens_line(at) || prose.back(at, 1) == "option";
        let has_value = prose.is_number(at + 2) || prose.word(at + 2) == "below";
        prose.is(at + 1, ") . : | ( - ]") && (is_first || has_value)
    };
    let marks = (0..prose.len()).filter_map(|at| Some((letter_at(context, at)?, at)));
    let marks: Vec<_> = marks.filter(|&(_, at)| is_capital(prose, at) && opens_item(at)).collect();
    let follows = |a: &(usize, usize), b: &(usize, usize)| a.0 + 1 == b.0 && b.1 - a.1 < 4 * REACH;
    let mut echoes = Vec::new();
    for run in marks.chunk_by(follows).filter(|run| run.len() >= 3) {
        for (index, &(letter, at)) in run.iter().enumerate() {
            let limit = run.get(index + 1).map_or(prose.len().min(at + 4 * REACH), |next| next.1);
            let is_inline = index > 0 && !prose.opens_line(at) && prose.back(at, 1) != "option";
            let ends = |&next: &usize| {
                prose.word(next) == "\n"
                    || prose.has(next, Label)
                    || (is_inline && next > at + 1 && prose.word(next) == ".")
            };
            echoes.push((letter, at..(at..limit).find(ends).unwrap_or(limit)));
        }
    }
    echoes
}

pub fn is_echoed(echoes: &[Echo], at: usize) -> bool {
    let next = echoes.partition_point(|(_, tokens)| tokens.end <= at);
    echoes.get(next).is_some_and(|(_, tokens)| tokens.contains(&at))
}

/// The one echoed option that is approved of, or alone set in bold.
fn ticked(prose: &Prose, echoes: &[Echo]) -> Option<Candidate<usize>> {
    let has = |echo: &Echo, cues: Cues| echo.1.clone().any(|at| prose.has(at, cues));
    let is_approved = |echo: &&Echo| {
        (has(echo, Approval | Pick)
            || prose.is_ticked(echo.1.start)
            || prose.word(echo.1.end) == "answer")
            && prose.word(echo.1.end + 1) != ":"
            && !has(echo, Negation | Rejection)
    };
    let is_bold = |echo: &&Echo| prose.tokens[echo.1.start].bold;
    let only = |test: &dyn Fn(&&Echo) -> bool| {
        let mut found = echoes.iter().filter(test);
        found.next().filter(|_| found.next().is_none()).cloned()
    };
    let (value, tokens) = only(&is_approved).or_else(|| only(&is_bold))?;
    Some(Candidate {
        value,
        tokens: tokens.start..tokens.start + 1,
        weight: 2 * STATED,
        labelled: false,
    })
}

pub fn candidates(context: &Context, echoes: &[Echo]) -> Vec<Candidate<usize>> {
    let prose = context.prose;
    let letters = (0..prose.len()).filter_map(|at| Some((letter_at(context, at)?, at..at + 1)));
    let mut found: Vec<_> = letters.filter(|(_, at)| !is_echoed(echoes, at.start)).collect();
    found.retain(|(_, at)| is_capital(prose, at.start) || prose.is_mark(at.end));
    context.drop_alternatives(&mut found, PartialEq::ne);
    found.retain(|(_, at)| !is_in_series(context, at.start));
    let weighed = found.into_iter().filter_map(|(letter, tokens)| {
        let own = evidence(context, tokens.start)?;
        context.candidate(letter, tokens, Subject::Unnamed, own)
    });
    weighed.chain(ticked(prose, echoes)).collect()
}

/// Whether only a comma parts the letter from another, as in `Answer: A, B`.
fn is_in_series(context: &Context, at: usize) -> bool {
    let prose = context.prose;
    let is_letter = |at: usize| letter_at(context, at).is_some() && is_capital(prose, at);
    let opens_pair = |at: usize| {
        is_letter(at)
            && prose.word(at + 1) == ","
            && is_letter(at + 2)
            && prose.is(at + 3, ", . \n")
            && !context.is_denied(at)
    };
    opens_pair(at) || at.checked_sub(2).is_some_and(opens_pair)
}

/// How much a letter looks like an option; `None` when it is something else.
fn evidence(context: &Context, at: usize) -> Option<i32> {
    let prose = context.prose;
    let (last, next) = (prose.back(at, 1), prose.word(at + 1));
    let is_named = prose.cues_before(at).has(Lettered) && last != "options";
    let is_in_symbol = (prose.glued(at)
        && matches!(last, "°" | "-" | "_" | "/" | "." | "=" | "^" | "µ"))
        || (prose.glued(at + 1)
            && matches!(next, "-" | "_" | "/" | "^" | "=" | "(" | "." | "'")
            && prose.glued(at + 2)
            && !prose.is_number(at + 2))
        || (matches!(next, "=" | "≈") && !is_named)
        || (last == "(" && prose.glued(at.wrapping_sub(1)) && prose.is_word(at.wrapping_sub(2)))
        || prose.is_number(at.wrapping_sub(1));
    let is_index =
        prose.cues(at.wrapping_sub(1 + usize::from(prose.back(at, 2) == "vol"))).has(Index);
    if is_in_symbol || is_index || context.is_denied(at) {
        return None;
    }
    let is_closed = !prose.is_word(at + 1)
        || prose.has(at + 1, Copula | Subordinate | Joint | Approval | Turn)
        || matches!(next, "as" | "seems" | "looks" | "for" | "here");
    let is_announced = context.announced(at).is_some() && is_closed;
    let is_alone = context.stands_alone(&(at..at + 1));
    if !is_capital(prose, at) {
        let is_whole_reply = is_alone && prose.sentences.len() == 1;
        return (is_announced || is_named || is_whole_reply).then_some(STATED);
    }
    let is_bracketed = next == ")" && (last == "(" || !prose.tokens[at].bracketed);
    // Carbon (C), absorbance (A), copper (I).
    let is_glossed = last == "("
        && is_bracketed
        && prose.is_noun(at.wrapping_sub(2))
        && (prose.back(at, 2).starts_with(prose.word(at)) || prose.word(at) == "i");
    let heads_value = matches!(next, "." | ":" | "," | "(" | "-" | "—")
        && (at == 0 || starts_range(prose, at + 2));
    let is_tally = next == ":" && !starts_range(prose, at + 2);
    let is_settled = [1, 2, 3].map(|ahead| prose.word(at + ahead)) == ["it", "is", "."];
    let is_approved = is_settled
        || is_closed
            && prose
                .after(&(at..at + 1))
                .take(4)
                .any(|near| prose.has(near, Approval | Label | Pick));
    let is_stated = is_closed
        && (prose.tokens[at].bold && !prose.tokens[at].itemised
            || (matches!(next, "." | "\n" | ",") && points_to(context, at)));
    // E. coli, B. subtilis.
    let is_genus = next == "."
        && prose.is_word(at + 2)
        && !is_capital(prose, at + 2)
        && prose.is_noun(at + 2)
        && !starts_range(prose, at + 2)
        && prose.word(at + 3) != "\n";
    if is_glossed
        || (is_genus && !is_announced && !is_named)
        || (is_tally && !is_announced && !is_named && prose.sentences.len() > 1)
    {
        return None;
    }
    let looks_it =
        [is_named, is_announced, is_bracketed, is_alone, heads_value, is_approved, is_stated];
    let opens = prose.opens_line(at) && (is_bracketed || heads_value);
    looks_it.contains(&true).then_some(STATED + 3 * i32::from(is_approved) + 2 * i32::from(opens))
}

/// Whether the words before a letter lead to it: `so it is B`, `which falls in C`.
fn points_to(context: &Context, at: usize) -> bool {
    let prose = context.prose;
    prose.cues_before(at).has(Copula | Conclusion | Estimate | Correction)
        || prose.follows(at, "in to within , —")
            && letter_at(context, at.wrapping_sub(2)).is_none()
            && (prose.back(at, 1) != "," || prose.word(at + 1) != ",")
}

fn starts_range(prose: &Prose, at: usize) -> bool {
    (prose.is_number(at) && prose.is(at + 1, "to - or") && prose.word(at + 3) != "=")
        || (prose.is(at, "below < ≥ >") && prose.is_number(at + 1))
}

//! Letters of options, told apart from carbon, boron, Celsius, ångström, energy and the article.

use super::cues::{Cue::*, Cues};
use super::prose::{Prose, REACH, Span};
use super::stance::{Candidate, STATED};
use super::subject::Context;

/// One option in a list of them that the reply repeats or walks through.
pub struct Echo {
    letter: usize,
    tokens: Span,
}

/// The place among the options of the letter at a token, unless it is the pronoun.
fn letter_at(text: &Context, at: usize) -> Option<usize> {
    let &[letter] = text.word(at).as_bytes() else { return None };
    let is_pronoun = letter == b'i' && text.is_word(at + 1) && !text.is(at + 1, "is");
    Some(usize::from(letter.checked_sub(b'a')?))
        .filter(|&place| place < text.letters && !is_pronoun)
}

fn is_capital(text: &Prose, at: usize) -> bool {
    text.written(at..at + 1) != text.word(at)
}

/// Runs of at least three options in order, each to the end of its line or the next one.
pub fn echoes(text: &Context) -> Vec<Echo> {
    let opening = |at| {
        let letter = letter_at(text, at).filter(|_| is_capital(text, at))?;
        let opens = text.opens_line(at) || text.is_number(at + 2);
        let tokens = at..text.len().min(at + 4 * REACH);
        (opens && text.is(at + 1, ") . : | ( - ]")).then_some(Echo { letter, tokens })
    };
    let items: Vec<_> = (0..text.len()).filter_map(opening).collect();
    let follows = |a: &Echo, b: &Echo| a.letter + 1 == b.letter && b.tokens.start < a.tokens.end;

    let mut echoes = Vec::new();
    for run in items.chunk_by(follows).filter(|run| run.len() >= 3) {
        for (index, Echo { letter, tokens }) in run.iter().enumerate() {
            let at = tokens.start;
            let limit = run.get(index + 1).map_or(tokens.end, |next| next.tokens.start);
            let end = (at..limit).find(|&next| {
                text.is(next, "\n")
                    || text.has(next, Label | Pick)
                    || (text.is(next, ".") && next > at + 1)
            });
            echoes.push(Echo { letter: *letter, tokens: at..end.unwrap_or(limit) });
        }
    }
    echoes
}

pub fn is_echoed(echoes: &[Echo], at: usize) -> bool {
    let next = echoes.partition_point(|echo| echo.tokens.end <= at);
    echoes.get(next).is_some_and(|echo| echo.tokens.contains(&at))
}

/// The one echoed option that is approved of, or alone set in bold.
fn ticked(text: &Context, echoes: &[Echo]) -> Option<Candidate<usize>> {
    let is_approved = |Echo { tokens, .. }: &&Echo| {
        let has = |cues: Cues| tokens.clone().any(|at| text.has(at, cues));
        let is_ticked = text.back(tokens.start, 2) == "x";
        (is_ticked || has(Approval.into())) && !has(Negation | Rejection)
    };
    let is_bold = |echo: &&Echo| text[echo.tokens.start].bold;
    let only = |test: &dyn Fn(&&Echo) -> bool| {
        let mut found = echoes.iter().filter(test);
        found.next().filter(|_| found.next().is_none())
    };
    let Echo { letter, tokens } = only(&is_approved).or_else(|| only(&is_bold))?;
    text.candidate(*letter, tokens.start..tokens.start + 1, false, 2 * STATED)
}

pub fn candidates(text: &Context, echoes: &[Echo]) -> Vec<Candidate<usize>> {
    let letters = (0..text.len()).filter_map(|at| Some((letter_at(text, at)?, at..at + 1)));
    let mut found: Vec<_> = letters.filter(|(_, at)| !is_echoed(echoes, at.start)).collect();
    found.retain(|(_, at)| is_capital(text, at.start) || text.is_mark(at.end));
    text.drop_alternatives(&mut found, PartialEq::ne);

    let weighed = found.into_iter().filter_map(|(letter, tokens)| {
        let own = evidence(text, tokens.start)?;
        text.candidate(letter, tokens, false, own)
    });
    weighed.chain(ticked(text, echoes)).collect()
}

/// Whether the letter is part of a unit, formula or name: `5 A`, `C=O`, `E = 2`, `vitamin C`.
fn is_symbol(text: &Prose, at: usize) -> bool {
    let is_link = text.is(at + 1, "- _ / ^ ( . '") && !text.is_number(at + 2);
    (text.glued(at) && text.follows(at, "° - _ / . = ^ µ"))
        || (is_link && text.glued(at + 1) && text.glued(at + 2))
        || text.is(at + 1, "= ≈")
        || text.is_number(at.wrapping_sub(1))
}

/// Whether the letter stands for a word: `carbon (C)`, `copper (I)`, `E. coli`.
fn is_initial(text: &Prose, at: usize) -> bool {
    let abbreviates = text.back(at, 2).starts_with(text.word(at)) || text.is(at, "i");
    let is_species = text.is_noun(at + 2) && !is_capital(text, at + 2) && !text.is(at + 3, "\n");
    (text.follows(at, "(") && text.is_noun(at.wrapping_sub(2)) && abbreviates)
        || (text.is(at + 1, ".") && is_species)
}

/// How much a letter looks like an option, if it is one.
fn evidence(text: &Context, at: usize) -> Option<i32> {
    let is_named = text.follows_cue(at, Lettered) && text.back(at, 1) != "options";
    let is_closed = !text.is_word(at + 1)
        || text.has(at + 1, Copula | Subordinate | Joint | Approval | Turn)
        || text.is(at + 1, "as seems looks for here");
    let is_announced = text.announced(at).is_some() && is_closed;
    let is_alone = text.stands_alone(&(at..at + 1));
    let is_other = is_symbol(text, at) || (is_initial(text, at) && !is_announced);
    if (is_other && !is_named) || text.is_denied(at) {
        return None;
    }
    if !is_capital(text, at) {
        let is_offered = is_announced && text.is(at + 1, ". ) \" \n");
        let is_whole_reply = is_alone && text.sentences.len() == 1;
        return (is_offered || is_named || is_whole_reply).then_some(STATED);
    }

    let is_bracketed = text.is(at + 1, ")") && (text.follows(at, "(") || !text[at].bracketed);
    let is_marker = text.is(at + 1, ". : , ( - —");
    let is_range = text.is_number(at + 2) && text.is(at + 3, "to - ~ or");
    // `C: 9` in a longer text counts atoms.
    let is_tally = text.is(at + 1, ":") && text.sentences.len() > 1;
    let opens = !is_tally && (is_alone || (at == 0 && is_marker));
    let start = at - usize::from(text.follows(at, "\""));
    let is_led_to = text.follows_cue(start, Copula | Conclusion | Estimate | Correction)
        || text.follows(at, "in to within , —");
    let ends_clause = text.is(at + 1, ". , \" \n") && !text.cut_off;
    let is_stated = text[at].bold || (is_led_to && ends_clause);
    let mut following = text.after(&(at..at + 1)).take(4);
    let is_approved = (is_closed && following.any(|near| text.has(near, Approval | Label | Pick)))
        || text.text_from(at + 1).starts_with("it is.");

    let signs = [is_named, is_announced, is_bracketed, opens, is_marker && is_range, is_stated];
    (signs.contains(&true) || is_approved).then_some(STATED + 3 * i32::from(is_approved))
}

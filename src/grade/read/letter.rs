//! Letters of options, told apart from carbon, boron, Celsius, ångström, energy and the article.

use std::ops::Range;

use super::cues::{Cue::*, Cues};
use super::prose::{Prose, REACH};
use super::stance::{Candidate, Context, STATED};

/// One option in a list of them that the reply repeats or walks through.
pub struct Echo {
    letter: usize,
    tokens: Range<usize>,
}

/// The place among the options of the letter at a token, unless it is the pronoun.
fn letter_at(context: &Context, at: usize) -> Option<usize> {
    let prose = context.prose;
    let &[letter] = prose.word(at).as_bytes() else { return None };
    let is_pronoun = letter == b'i' && prose.is_word(at + 1) && !prose.is(at + 1, "is");
    Some(usize::from(letter.checked_sub(b'a')?))
        .filter(|&place| place < context.letters && !is_pronoun)
}

fn is_capital(prose: &Prose, at: usize) -> bool {
    prose.written(at..at + 1) != prose.word(at)
}

/// Runs of at least three options in order, each to the end of its line or the next one.
pub fn echoes(context: &Context) -> Vec<Echo> {
    let prose = context.prose;
    let opening = |at| {
        let letter = letter_at(context, at).filter(|_| is_capital(prose, at))?;
        let opens = prose.opens_line(at) || prose.is_number(at + 2);
        let tokens = at..prose.len().min(at + 4 * REACH);
        (opens && prose.is(at + 1, ") . : | ( - ]")).then_some(Echo { letter, tokens })
    };
    let items: Vec<_> = (0..prose.len()).filter_map(opening).collect();
    let follows = |a: &Echo, b: &Echo| a.letter + 1 == b.letter && b.tokens.start < a.tokens.end;

    let mut echoes = Vec::new();
    for run in items.chunk_by(follows).filter(|run| run.len() >= 3) {
        for (index, Echo { letter, tokens }) in run.iter().enumerate() {
            let at = tokens.start;
            let limit = run.get(index + 1).map_or(tokens.end, |next| next.tokens.start);
            let end = (at..limit).find(|&next| {
                prose.is(next, "\n")
                    || prose.has(next, Label | Pick)
                    || (prose.is(next, ".") && next > at + 1)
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
fn ticked(context: &Context, echoes: &[Echo]) -> Option<Candidate<usize>> {
    let prose = context.prose;
    let is_approved = |Echo { tokens, .. }: &&Echo| {
        let has = |cues: Cues| tokens.clone().any(|at| prose.has(at, cues));
        let is_ticked = prose.back(tokens.start, 2) == "x";
        (is_ticked || has(Approval.into())) && !has(Negation | Rejection)
    };
    let is_bold = |echo: &&Echo| prose.tokens[echo.tokens.start].bold;
    let only = |test: &dyn Fn(&&Echo) -> bool| {
        let mut found = echoes.iter().filter(test);
        found.next().filter(|_| found.next().is_none())
    };
    let Echo { letter, tokens } = only(&is_approved).or_else(|| only(&is_bold))?;
    context.candidate(*letter, tokens.start..tokens.start + 1, false, 2 * STATED)
}

pub fn candidates(context: &Context, echoes: &[Echo]) -> Vec<Candidate<usize>> {
    let prose = context.prose;
    let letters = (0..prose.len()).filter_map(|at| Some((letter_at(context, at)?, at..at + 1)));
    let mut found: Vec<_> = letters.filter(|(_, at)| !is_echoed(echoes, at.start)).collect();
    found.retain(|(_, at)| is_capital(prose, at.start) || prose.is_mark(at.end));
    context.drop_alternatives(&mut found, PartialEq::ne);

    let weighed = found.into_iter().filter_map(|(letter, tokens)| {
        let own = evidence(context, tokens.start)?;
        context.candidate(letter, tokens, false, own)
    });
    weighed.chain(ticked(context, echoes)).collect()
}

/// Whether the letter is part of a unit, formula or name: `5 A`, `C=O`, `E = 2`, `vitamin C`.
fn is_symbol(prose: &Prose, at: usize) -> bool {
    let is_link = prose.is(at + 1, "- _ / ^ ( . '") && !prose.is_number(at + 2);
    (prose.glued(at) && prose.follows(at, "° - _ / . = ^ µ"))
        || (is_link && prose.glued(at + 1) && prose.glued(at + 2))
        || prose.is(at + 1, "= ≈")
        || prose.is_number(at.wrapping_sub(1))
}

/// Whether the letter stands for a word: `carbon (C)`, `copper (I)`, `E. coli`.
fn is_initial(prose: &Prose, at: usize) -> bool {
    let abbreviates = prose.back(at, 2).starts_with(prose.word(at)) || prose.is(at, "i");
    let is_species = prose.is_noun(at + 2) && !is_capital(prose, at + 2) && !prose.is(at + 3, "\n");
    (prose.follows(at, "(") && prose.is_noun(at.wrapping_sub(2)) && abbreviates)
        || (prose.is(at + 1, ".") && is_species)
}

/// How much a letter looks like an option; `None` when it is something else.
fn evidence(context: &Context, at: usize) -> Option<i32> {
    let prose = context.prose;
    let is_named = prose.follows_cue(at, Lettered) && prose.back(at, 1) != "options";
    let is_closed = !prose.is_word(at + 1)
        || prose.has(at + 1, Copula | Subordinate | Joint | Approval | Turn)
        || prose.is(at + 1, "as seems looks for here");
    let is_announced = context.announced(at).is_some() && is_closed;
    let is_alone = context.stands_alone(&(at..at + 1));
    let is_other = is_symbol(prose, at) || (is_initial(prose, at) && !is_announced);
    if (is_other && !is_named) || context.is_denied(at) {
        return None;
    }
    if !is_capital(prose, at) {
        let is_offered = is_announced && prose.is(at + 1, ". ) \" \n");
        let is_whole_reply = is_alone && prose.sentences.len() == 1;
        return (is_offered || is_named || is_whole_reply).then_some(STATED);
    }

    let is_bracketed =
        prose.is(at + 1, ")") && (prose.follows(at, "(") || !prose.tokens[at].bracketed);
    let is_marker = prose.is(at + 1, ". : , ( - —");
    let is_range = prose.is_number(at + 2) && prose.is(at + 3, "to - ~ or");
    // `C: 9` in a longer text counts atoms.
    let is_tally = prose.is(at + 1, ":") && prose.sentences.len() > 1;
    let opens = !is_tally && (is_alone || (at == 0 && is_marker));
    let start = at - usize::from(prose.follows(at, "\""));
    let is_led_to = prose.follows_cue(start, Copula | Conclusion | Estimate | Correction)
        || prose.follows(at, "in to within , —");
    let ends_clause = prose.is(at + 1, ". , \" \n") && !context.cut_off;
    let is_stated = prose.tokens[at].bold || (is_led_to && ends_clause);
    let mut following = prose.after(&(at..at + 1)).take(4);
    let is_approved = (is_closed && following.any(|near| prose.has(near, Approval | Label | Pick)))
        || prose.text_from(at + 1).starts_with("it is.");

    let signs = [is_named, is_announced, is_bracketed, opens, is_marker && is_range, is_stated];
    (signs.contains(&true) || is_approved).then_some(STATED + 3 * i32::from(is_approved))
}

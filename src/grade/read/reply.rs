//! The one answer that a whole reply gives.

use std::ops::Range;

use super::cues::Cue::*;
use super::prose::{Prose, Span};
use super::quantity::{Found, Scanner};
use super::stance::{Candidate, STATED};
use super::subject::{Context, Names};
use super::{body, class, letter, phrase, structure};
use crate::dataset::{AnswerKind::*, Letter, Rubric};
use crate::grade::answer::{Answer, NoAnswer};
use crate::grade::glossary::Glossary;

/// The answer and the bytes of the reply that give it, or why there is none.
pub fn read(
    rubric: &Rubric,
    reply: &str,
    cut_off: bool,
) -> Result<(Answer, Range<usize>), NoAnswer> {
    let reply = if cut_off { reply } else { body::before_empty_label(reply) };
    let names = Names::of(&rubric.task);
    let (thinking, rest) = body::split_thinking(reply);
    let mut stops_short = cut_off || thinking.is_some_and(|thinking| thinking.end == rest.end);
    let mut reason = NoAnswer::Nothing;
    for turn in body::turns(reply, rest) {
        let is_last = turn.end == reply.len();
        let prose = Prose::of(reply, turn);
        stops_short |= is_last && breaks_off(&prose, reply);
        let context = Context::new(&prose, &names, rubric, stops_short && is_last);

        if let Some((answer, tokens)) = answer(&context, rubric) {
            return Ok((answer, prose.plain.origin(prose.bytes(tokens))));
        }
        if context.refuses() && !context.cut_off {
            return Err(NoAnswer::Declined);
        }
        if let Some(rivals) = context.rivals.take() {
            reason = NoAnswer::Rivals(rivals.map(|tokens| prose.written(tokens).to_owned()));
        }
    }
    Err(if stops_short { NoAnswer::CutOff } else { reason })
}

/// Whether the text ends where no sentence can, which shows a cut that nobody reported.
fn breaks_off(text: &Prose, reply: &str) -> bool {
    let Some(last) = text.len().checked_sub(1) else { return false };
    let line = reply.rsplit('\n').next().unwrap_or_default();
    let is_open = line.matches(['(', '{', '[']).count() > line.matches([')', '}', ']']).count()
        || line.matches('$').count() % 2 == 1;
    let is_working = text.len() > 20 && !text[last].in_sentence.has(Label);
    let has_stop = text.is(last, ".") && !text.is_number(last.wrapping_sub(1));
    let start = text.sentence(last).start;
    // A long text that has closed its sentences so far does not end on a bare word.
    let is_unfinished = text.sentences.len() > 3
        && text.back(start, 1) == "."
        && text.written(last..last + 1).bytes().all(|byte| byte.is_ascii_lowercase())
        && !(text[last].in_sentence.has(Refusal) || text.has(start, Conclusion));
    (is_working && (is_unfinished || is_open && line.contains(' ') && !has_stop))
        || text.is(last, "× = ≈ ( , : the of to an or is we can")
        || text.has(last, Joint | Subordinate | Turn | Roughly)
        || (text.has(last, Estimate) && text.follows(last, "i we") && !text.is(last, "think"))
}

fn answer(text: &Context, rubric: &Rubric) -> Option<(Answer, Span)> {
    let chosen = |candidates, wrap: fn(String) -> Answer| {
        text.choose(candidates).map(|found| (wrap(found.value), found.tokens))
    };

    match &rubric.task.answer {
        Class { classes, synonyms } => {
            let found = text.choose(match text.letters {
                0 => class::candidates(text, classes, synonyms),
                _ => letter::candidates(text, &letter::echoes(text)),
            })?;
            Some((Answer::Class(classes[found.value].clone()), found.tokens))
        }
        Formula => chosen(structure::formulas(text), Answer::Formula),
        Smiles { .. } => chosen(structure::molecules(text), Answer::Smiles),
        List { .. } => {
            // The task's own items show where a name with a comma in it ends.
            let glossary = Glossary::of(&rubric.task);
            let truths = rubric.truth.iter().chain(&rubric.counterpart);
            let known: Vec<_> =
                truths.flat_map(|truth| glossary.items(truth)).chain(glossary.names()).collect();
            let (items, tokens) = phrase::list(text, glossary.kind, &known)?;
            Some((Answer::List(glossary.usual(items)), tokens))
        }
        Text => {
            let labelled = phrase::passage(text).filter(|tokens| text.is_labelled(tokens.start));
            let whole = (!text.refuses() && !text.cut_off).then_some(0..text.len());
            let tokens =
                labelled.or(whole).filter(|tokens| tokens.clone().any(|at| !text.is_mark(at)))?;
            Some((Answer::Text(text.written(tokens.clone()).trim().to_owned()), tokens))
        }
        _ => numerical(text, rubric),
    }
}

/// Letters and values compete, but a stated letter wins over the value that comes with it.
fn numerical(text: &Context, rubric: &Rubric) -> Option<(Answer, Span)> {
    let echoes = letter::echoes(text);
    let scanner = Scanner::new(text, rubric);
    let mut found = scanner.amounts();
    found.retain(|found| !letter::is_echoed(&echoes, found.tokens.start));
    let answer = |Found { amount, other_unit, .. }| match other_unit {
        Some(unit) => Answer::InOtherUnit(amount, unit),
        None => Answer::Amount(amount),
    };
    let amounts: Vec<_> =
        found.iter().filter_map(|found| Some(scanner.weigh(found)?.map(answer))).collect();

    let mut all = amounts.clone();
    if rubric.options.is_some() {
        let option = |place: usize| Answer::Letter(Letter::ALL[place], None);
        all.extend(letter::candidates(text, &echoes).into_iter().map(|found| found.map(option)));
    }
    let (letters, values): (Vec<_>, Vec<_>) =
        text.standing(all).into_iter().partition(|found| matches!(found.value, Answer::Letter(..)));
    let differ = |a: &Answer, b: &Answer| {
        a != b && a.amount().zip(b.amount()).is_none_or(|(a, b)| a.differs(b, rubric))
    };
    let value = text.best(&values, differ);

    let outweighs = |letter: &Candidate<Answer>, value: &Candidate<Answer>| {
        let together = text.sentence(value.tokens.start).contains(&letter.tokens.start);
        together || letter.weight > STATED || letter.weight >= value.weight
    };
    let letter = text.best(&letters, Answer::ne);
    let letter = letter.filter(|letter| value.is_none_or(|value| outweighs(letter, value)));
    let Some(Candidate { value: Answer::Letter(letter, _), tokens, .. }) = letter else {
        return value.map(|found| (found.value.clone(), found.tokens.clone()));
    };
    let amounts = text.uncorrected(amounts);
    let beside =
        value.or_else(|| text.best(&amounts, differ).filter(|found| found.weight >= STATED));
    Some((Answer::Letter(*letter, beside.and_then(|found| found.value.amount())), tokens.clone()))
}

//! The one answer that a whole reply gives.

use std::ops::Range;

use super::cues::Cue::*;
use super::prose::Prose;
use super::quantity::{Found, Scanner};
use super::stance::{Candidate, Context, STATED};
use super::subject::Names;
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
fn breaks_off(prose: &Prose, reply: &str) -> bool {
    let Some(last) = prose.len().checked_sub(1) else { return false };
    let line = reply.rsplit('\n').next().unwrap_or_default();
    let is_open = line.matches(['(', '{', '[']).count() > line.matches([')', '}', ']']).count()
        || line.matches('$').count() % 2 == 1;
    let is_working = prose.len() > 20 && !prose.tokens[last].in_sentence.has(Label);
    (is_open && is_working && line.contains(' '))
        || prose.is(last, "× = ≈ ( , : the of to an or is we can")
        || prose.has(last, Joint | Subordinate | Turn | Roughly)
        || (prose.has(last, Estimate) && prose.follows(last, "i we") && !prose.is(last, "think"))
}

fn answer(context: &Context, rubric: &Rubric) -> Option<(Answer, Range<usize>)> {
    let prose = context.prose;
    let chosen = |candidates, wrap: fn(String) -> Answer| {
        context.choose(candidates).map(|found| (wrap(found.value), found.tokens))
    };

    match &rubric.task.answer {
        Class { classes, synonyms } => {
            let found = context.choose(match context.letters {
                0 => class::candidates(context, classes, synonyms),
                _ => letter::candidates(context, &letter::echoes(context)),
            })?;
            Some((Answer::Class(classes[found.value].clone()), found.tokens))
        }
        Formula => chosen(structure::formulas(context), Answer::Formula),
        Smiles { .. } => chosen(structure::molecules(context), Answer::Smiles),
        List { .. } => {
            // The task's own items show where a name with a comma in it ends.
            let glossary = Glossary::of(&rubric.task);
            let truths = rubric.truth.iter().chain(&rubric.counterpart);
            let known: Vec<_> =
                truths.flat_map(|truth| glossary.items(truth)).chain(glossary.names()).collect();
            let (items, tokens) = phrase::list(context, glossary.kind, &known)?;
            Some((Answer::List(glossary.usual(items)), tokens))
        }
        Text => {
            let labelled =
                phrase::passage(context).filter(|tokens| context.is_labelled(tokens.start));
            let whole = (!context.refuses() && !context.cut_off).then_some(0..prose.len());
            let tokens =
                labelled.or(whole).filter(|tokens| tokens.clone().any(|at| !prose.is_mark(at)))?;
            Some((Answer::Text(prose.written(tokens.clone()).trim().to_owned()), tokens))
        }
        _ => numerical(context, rubric),
    }
}

/// Letters and values compete, but a stated letter wins over the value that comes with it.
fn numerical(context: &Context, rubric: &Rubric) -> Option<(Answer, Range<usize>)> {
    let echoes = letter::echoes(context);
    let scanner = Scanner::new(context, rubric);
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
        all.extend(letter::candidates(context, &echoes).into_iter().map(|found| found.map(option)));
    }
    let (letters, values): (Vec<_>, Vec<_>) = context
        .standing(all)
        .into_iter()
        .partition(|found| matches!(found.value, Answer::Letter(..)));
    let differ = |a: &Answer, b: &Answer| {
        a != b && a.amount().zip(b.amount()).is_none_or(|(a, b)| a.differs(b, rubric))
    };
    let value = context.best(&values, differ);

    let outweighs = |letter: &Candidate<Answer>, value: &Candidate<Answer>| {
        let together = context.prose.sentence(value.tokens.start).contains(&letter.tokens.start);
        together || letter.weight > STATED || letter.weight >= value.weight
    };
    let letter = context.best(&letters, Answer::ne);
    let letter = letter.filter(|letter| value.is_none_or(|value| outweighs(letter, value)));
    let Some(Candidate { value: Answer::Letter(letter, _), tokens, .. }) = letter else {
        return value.map(|found| (found.value.clone(), found.tokens.clone()));
    };
    let amounts = context.uncorrected(amounts);
    let beside =
        value.or_else(|| context.best(&amounts, differ).filter(|found| found.weight >= STATED));
    Some((Answer::Letter(*letter, beside.and_then(|found| found.value.amount())), tokens.clone()))
}

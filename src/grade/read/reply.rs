//! The one answer that a whole reply gives.

use std::ops::Range;

use super::cues::Cue;
use super::plain::plain_text;
use super::prose::Prose;
use super::stance::{Candidate, Context, STATED};
use super::subject::Names;
use super::{body, class, letter, phrase, quantity, structure};
use crate::dataset::{AnswerKind, Rubric};
use crate::grade::answer::Answer;
use crate::grade::items;
use crate::grade::outcome::Unanswered;

/// The answer and the bytes of the reply that give it, or why there is none.
pub fn read(
    rubric: &Rubric,
    reply: &str,
    cut_off: bool,
) -> Result<(Answer, Range<usize>), Unanswered> {
    let names = Names::of(&rubric.task);
    let mut stops_short = cut_off || body::is_still_thinking(reply);
    for turn in body::turns(reply) {
        let is_last = turn.end == reply.len();
        let prose = Prose::of(reply, turn);
        stops_short |= is_last && breaks_off(&prose);
        let context = Context { prose: &prose, names: &names, cut_off: stops_short && is_last };
        if let Some((answer, tokens)) = answer(&context, rubric) {
            return Ok((answer, prose.plain.origin(prose.bytes(tokens))));
        }
        if context.refuses() && !context.cut_off {
            return Err(Unanswered::Declined);
        }
    }
    Err(if stops_short { Unanswered::CutOff } else { Unanswered::Unreadable })
}

/// Whether the text ends where no sentence can, which shows a cut that nobody reported.
fn breaks_off(prose: &Prose) -> bool {
    let Some(last) = prose.len().checked_sub(1) else { return false };
    let word = prose.word(last);
    matches!(
        word,
        "×" | "=" | "≈" | "(" | "," | ":" | "the" | "of" | "to" | "an" | "or" | "is" | "we"
    ) || (matches!(word, "+" | "a")
        && !prose.glued(last)
        && prose.len() > 20
        && prose.written(last..last + 1) == word)
        || (prose.cues(last).has(Cue::Estimate)
            && matches!(prose.back(last, 1), "i" | "we")
            && word != "think")
        || prose.cues(last).any(&[Cue::Joint, Cue::Subordinate, Cue::Turn, Cue::Roughly])
}

fn answer(context: &Context, rubric: &Rubric) -> Option<(Answer, Range<usize>)> {
    let chosen = |candidates, wrap: fn(String) -> Answer| {
        context.choose(candidates).map(|found| (wrap(found.value), found.tokens))
    };
    match &rubric.task.answer {
        AnswerKind::Class { classes, synonyms } => {
            let found = context.choose(class::candidates(context, classes, synonyms))?;
            Some((Answer::Class(classes[found.value].clone()), found.tokens))
        }
        AnswerKind::Formula => chosen(structure::formulas(context), Answer::Formula),
        AnswerKind::Smiles => chosen(structure::molecules(context), Answer::Smiles),
        AnswerKind::List { items: kind, .. } => {
            let truths = rubric.truth.iter().chain(&rubric.counterpart);
            let known: Vec<_> =
                truths.flat_map(|truth| items::of_truth(&plain_text(truth), *kind)).collect();
            phrase::list(context, *kind, &known)
                .map(|(items, tokens)| (Answer::List(items), tokens))
        }
        AnswerKind::Text => {
            let whole =
                || (!context.refuses() && !context.cut_off).then_some(0..context.prose.len());
            let labelled =
                |tokens: &Range<usize>| context.announced(tokens.start) == Some(Cue::Label);
            let tokens = phrase::passage(context).filter(labelled).or_else(whole)?;
            let text =
                (!tokens.is_empty()).then(|| context.prose.written(tokens.clone()).trim())?;
            text.contains(char::is_alphanumeric).then(|| (Answer::Text(text.to_owned()), tokens))
        }
        _ => numerical(context, rubric),
    }
}

/// Letters and values compete, but a stated letter wins over the value that comes with it.
fn numerical(context: &Context, rubric: &Rubric) -> Option<(Answer, Range<usize>)> {
    let echoes = letter::echoes(context);
    let mut amounts = quantity::candidates(context, rubric);
    amounts.retain(|found| !letter::is_echoed(&echoes, found.tokens.start));
    let letters =
        if rubric.options.is_some() { letter::candidates(context, &echoes) } else { Vec::new() };

    let letters = letters.into_iter().map(|found| found.map(|letter| Answer::Letter(letter, None)));
    let all = letters.chain(amounts.iter().cloned().map(|found| found.map(Answer::Amount)));
    let (letters, values): (Vec<_>, Vec<_>) = (context.standing(all.collect()).into_iter())
        .partition(|found| matches!(found.value, Answer::Letter(..)));
    let value = context.best(&values, |a, b| match (a, b) {
        (Answer::Amount(a), Answer::Amount(b)) => a.differs(*b, rubric),
        _ => true,
    });
    let outweighs = |letter: &&Candidate<Answer>| {
        value.is_none_or(|value| {
            let together =
                context.prose.sentence(value.tokens.start).contains(&letter.tokens.start);
            together || letter.weight > STATED || letter.weight >= value.weight
        })
    };
    match context.best(&letters, Answer::ne).filter(outweighs) {
        Some(Candidate { value: Answer::Letter(letter, _), tokens, .. }) => {
            let beside = match value {
                Some(Candidate { value: Answer::Amount(amount), .. }) => Some(*amount),
                _ => context
                    .choose(amounts)
                    .filter(|found| found.weight >= STATED)
                    .map(|found| found.value),
            };
            Some((Answer::Letter(*letter, beside), tokens.clone()))
        }
        _ => value.map(|found| (found.value.clone(), found.tokens.clone())),
    }
}

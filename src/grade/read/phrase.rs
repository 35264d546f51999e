//! Open answers: the passage that holds them, and the items of a list in it.

use std::ops::Range;

use super::cues::Cue::*;
use super::prose::{Prose, REACH};
use super::stance::Context;
use crate::dataset::ListItems::{self, *};
use crate::grade::items::{self, Item, Residue};

/// No more of a passage is read.
const MOST_TOKENS: usize = 600;
/// More words than this are a sentence, not a name.
const MOST_WORDS: usize = 9;
/// What starts an explanation after a name.
const EXPLAINING: &str = ": — → as that to into is are for since using during from";
const PADDING: &str = "the both its also to with on of in mainly primarily along together well as \
    respectively etc most typically usually therefore specifically specific exact entity \
    entities multiple mentioned . , \" - | # !";

/// The tokens that state an open answer.
pub fn passage(context: &Context) -> Option<Range<usize>> {
    let prose = context.prose;
    let weighed = (0..prose.len()).filter_map(|at| {
        let start = value_after(prose, at)
            .filter(|_| is_named(context, at) || context.announced(at).is_some())?;
        let found = context.candidate(start, start..start + 1, context.is_asked(at), 0)?;
        (!is_withheld(prose, start) && !context.is_refused(start)).then_some(found)
    });
    let start = context.choose(weighed.collect())?.value;
    Some(start..passage_end(prose, start))
}

/// Whether a value is none: `not X`, `the same as before`, `with the name: X is not given`.
fn is_withheld(prose: &Prose, start: usize) -> bool {
    let rest = (start..prose.sentence(start).end).take(4 * REACH);
    let mut outside = rest.filter(|&at| !prose.tokens[at].bracketed);
    let verb = outside.find(|&at| prose.is(at, "is are , ; and but which"));
    prose.has(start, Negation)
        || prose.is(start + 1, "same")
        || verb.is_some_and(|verb| prose.has(verb + 1, Absence))
}

/// Where the value starts, if the token is a copula or ends a heading.
fn value_after(prose: &Prose, at: usize) -> Option<usize> {
    let is_heading =
        prose.is(at, "\n") && !prose.is(at + 1, "\n") && prose.lead_in(at + 1).is_some();
    if prose.tokens[at].bracketed || !(prose.has(at, Copula) || is_heading) {
        return None;
    }

    let leads_on = |next| prose.is(next, "\n") || prose.has(next, Copula);
    (at + 1..prose.len()).take(8).find(|&next| !leads_on(next))
}

/// Whether the words that lead up to a token name the property.
fn is_named(context: &Context, at: usize) -> bool {
    let prose = context.prose;
    let outside = prose.before(at).filter(|&near| !prose.tokens[near].bracketed);
    let mut head = outside.take_while(|&near| !prose.is(near, ", : is are"));
    head.any(|near| context.names_property(near))
}

/// A passage runs to the end of its sentence, or of the list, array or record that it opens.
fn passage_end(prose: &Prose, start: usize) -> usize {
    let last = prose.len().min(start + MOST_TOKENS);
    let is_field = |at| prose.sentence(at).any(|at| prose.is(at, ":"));
    let is_list = prose.is_bullet(start) || prose.back(prose.sentence(start).end, 2) == ":";
    let is_record = !is_list && prose.opens_line(start) && is_field(start);
    let close = (start..last).find(|&at| prose.is(start, "[") && prose.is(at, "]"));

    let mut end = prose.sentence(close.unwrap_or(start)).end;
    while end < last && (is_list && prose.is_bullet(end) || is_record && is_field(end)) {
        end = prose.sentence(end).end;
    }
    end.min(last)
}

/// The parts of a passage that hold its answer. In a record, those are the property's own fields,
/// or else the ones that are not left blank.
fn fields(context: &Context, passage: Range<usize>) -> Vec<Range<usize>> {
    let prose = context.prose;
    let is_blank = |at| prose.is(at, ":") && prose.has(at + 1, Refusal);
    let is_own = |at| value_after(prose, at).is_some() && is_named(context, at);
    let is_form = !passage.clone().any(is_own) && passage.clone().any(is_blank);

    let keys = passage.clone().filter(|&at| is_own(at) || (is_form && prose.is(at, ":")));
    let starts = keys.filter_map(|at| value_after(prose, at)).take(REACH);
    let values: Vec<_> = starts.map(|start| start..passage_end(prose, start)).collect();
    if values.is_empty() { vec![passage] } else { values }
}

/// The first list or quoted answer, or a text so short that it can only be the answer.
fn bare(context: &Context) -> Option<Range<usize>> {
    let prose = context.prose;
    let is_quote = |at| prose.is(at, "\"") && prose.follows_cue(at, Label) && !prose.glued(at);
    if let Some(start) = (0..prose.len()).find(|&at| prose.is_bullet(at) || is_quote(at)) {
        return Some(start..passage_end(prose, start));
    }

    let is_prose = |at: usize| {
        prose.has(at, Negation | Label)
            || prose.is(at, "= _ is are ? you we has let it this can may")
    };
    let is_short_lines = prose.sentences.iter().all(|line| prose.back(line.end, 2) != ".");
    let tokens = if is_short_lines { 0..prose.len().min(MOST_TOKENS) } else { prose.sentence(0) };
    (!prose.is(0, "i") && !tokens.clone().any(is_prose)).then_some(tokens)
}

/// The items that the text gives as its answer, and the tokens that hold them.
pub fn list(
    context: &Context,
    kind: ListItems,
    known: &[Item],
) -> Option<(Vec<Item>, Range<usize>)> {
    let prose = context.prose;
    let is_known = |name: Range<usize>| {
        let item = Item::new(prose.written(name), kind);
        items::is_listed(&item) || known.iter().any(|known| known.is_same(&item))
    };
    let items = |tokens: Range<usize>| match kind {
        Residues => residues(context, tokens),
        _ => {
            // A label may be followed by a whole sentence, whose answer starts at its verb.
            let comma = tokens.clone().find(|&at| prose.is(at, ", ; / and \n"));
            let head = tokens.start..comma.unwrap_or(tokens.end);
            let tokens = by_verb(context, kind, head).unwrap_or(tokens);
            let names = names(prose, tokens, &is_known).into_iter();
            names.map(|name| (Item::new(prose.written(name.clone()), kind), name)).collect()
        }
    };
    let read = |passage: Range<usize>| {
        let fields = fields(context, passage).into_iter();
        let (items, places): (Vec<_>, Vec<_>) = fields.flat_map(items).unzip();
        Some((items, places.first()?.start..places.iter().map(|place| place.end).max()?))
    };

    let implied = || match kind {
        _ if context.cut_off || context.final_refusal().is_some() => None,
        Residues => (!context.refuses()).then_some(0..prose.len()),
        _ => by_verb(context, kind, 0..prose.len())
            .or_else(|| bare(context).filter(|_| !context.refuses())),
    };
    passage(context).and_then(read).or_else(|| implied().and_then(read))
}

/// Verbs that imply the property, as `requires` does a cofactor.
fn verbs(context: &Context, kind: ListItems) -> &'static str {
    match kind {
        Processes => "involved participates part role functions",
        _ if context.names.include("product") => {
            "→ into produces producing yields yielding forms forming give gives giving generates \
             generating releasing"
        }
        _ if context.names.include("substrate") => {
            "→ converts conversion acts uses consumes hydrolyses hydrolyzes hydrolysis oxidises \
             oxidizes oxidation cleaves"
        }
        _ => "requires needs binds uses contains depends",
    }
}

/// The part of some tokens that a verb marks as the answer: `it needs X`, `X → Y`, `X is its ligand`.
fn by_verb(context: &Context, kind: ListItems, tokens: Range<usize>) -> Option<Range<usize>> {
    let prose = context.prose;
    let wants_product = context.names.include("product");
    let names_answer = |at: usize| context.names_property(at) || prose.is(at, "answer entity");
    let is_asserted = |&at: &usize| {
        let token = &prose.tokens[at];
        !token.bracketed && !token.in_sentence.has(Condition | Negation) && !context.is_refused(at)
    };

    tokens.clone().filter(is_asserted).find_map(|at| {
        let mut earlier = prose.before(at).take_while(|&near| near >= tokens.start);
        let is_verb = prose.is(at, verbs(context, kind));
        let is_inverted = prose.is(at, "is are") && (at + 1..at + 4).any(names_answer);
        if is_inverted || (is_verb && prose.is(at, "→") && !wants_product) {
            return Some(earlier.take_while(|&near| !prose.is(near, ":")).last()?..at);
        }

        let is_change =
            |near| prose.word(near).contains("conver") || prose.word(near).ends_with("ation");
        let leads = is_verb || (wants_product && prose.is(at, "to") && earlier.any(is_change));
        let mut following = (at + 1..prose.len()).take_while(|_| leads);
        let start = following.find(|&next| !prose.is(next, "on in : \n"))?;
        Some(start..passage_end(prose, start))
    })
}

fn residues(context: &Context, tokens: Range<usize>) -> Vec<(Item, Range<usize>)> {
    let prose = context.prose;
    let at_token = |at: usize| {
        let (residue, length) = Residue::at_start(prose.text_from(at))?;
        let end = prose.end_of(at, length)?;
        (!context.is_denied(at)).then_some((residue, at..end))
    };

    let mut found: Vec<_> = tokens.filter_map(at_token).take(MOST_TOKENS).collect();
    if found.iter().any(|(residue, _)| residue.position.is_some()) {
        found.retain(|(residue, _)| residue.position.is_some());
    }
    found.into_iter().map(|(residue, tokens)| (residue.into(), tokens)).collect()
}

/// Whether the token parts two names. The comma of `N,N-dimethyl` does not.
fn separates(prose: &Prose, at: usize) -> bool {
    let is_locant = !prose.is_word(at + 1) || prose.is(at + 1, "n o s p cis trans");
    match prose.word(at) {
        "," => !(prose.glued(at + 1) && is_locant) || prose.is(at + 1, "\""),
        "+" => !prose.glued(at),
        "." => prose.follows(at, ")"),
        "as" => prose.is(at + 1, "well"),
        "/" => !prose.has(at, Refusal),
        _ => prose.is(at, "\n ; and or & plus"),
    }
}

/// Whether the token, coming after a name, starts to explain it.
fn explains(prose: &Prose, at: usize) -> bool {
    match prose.word(at) {
        "-" => !prose.glued(at),
        "\"" => !separates(prose, at + 1),
        _ => prose.is(at, EXPLAINING) && !separates(prose, at),
    }
}

/// Divides a passage into its names, leaving out what explains each.
fn names(
    prose: &Prose,
    tokens: Range<usize>,
    is_known: &dyn Fn(Range<usize>) -> bool,
) -> Vec<Range<usize>> {
    let outside = tokens.clone().filter(|&at| !prose.tokens[at].bracketed).chain([tokens.end]);
    let is_cut = |&at: &usize| at == tokens.end || separates(prose, at);
    let mut names = Vec::new();
    let mut start = tokens.start;
    let mut is_explanation = false;
    for at in outside {
        let digresses = prose.is(at, "which not but because while although where depending")
            || (explains(prose, at) && (start..at).any(|near| !is_padding(prose, near)));
        let up_to_cut = |start| name(prose, start..(at + 1..=tokens.end).find(is_cut)?);
        // A known name needs no separator: `serine-pyruvate`, `a step in glycolysis`.
        let is_pair = prose.is(at, "-") && name(prose, start..at).is_some_and(is_known);
        let resumes =
            (is_pair || prose.is(at, "in during")) && up_to_cut(at + 1).is_some_and(is_known);
        if !digresses && !resumes && !is_cut(&at) {
            continue;
        }
        // Some names hold a comma, an "and" or a "to" themselves.
        let is_one = |longer: Range<usize>| {
            longer.end > at && !prose.written(longer.clone()).contains(" (") && is_known(longer)
        };
        if (resumes || prose.is(at, ", and to into from")) && up_to_cut(start).is_some_and(is_one) {
            continue;
        }

        names.extend(name(prose, start..at).filter(|_| !is_explanation));
        // An explanation ends with its line, and a short one with "as" at the next separator.
        let is_over =
            prose.is(at, "\n ;") || prose.before(at).take(4).any(|near| prose.is(near, "as"));
        is_explanation = !resumes && (digresses || (is_explanation && !is_over));
        start = at + 1;
    }
    names
}

/// Words and marks around a name that are no part of it.
fn is_padding(prose: &Prose, at: usize) -> bool {
    prose.is(at, PADDING)
        || (prose.is(at, "a an") && !prose.is_mark(at + 1))
        || prose.has(at, Estimate | Label | Copula)
        || prose.is_bullet(at)
        || (prose.is(at, ")") && prose.is_bullet(at.wrapping_sub(1)))
        || (prose.is(at, "[") && prose.is(at + 1, "\" \n"))
        || (prose.is(at, "]") && prose.follows(at, "\" \n"))
}

/// The name in a part of a passage, unless it is a sentence, a refusal or a yes or no.
fn name(prose: &Prose, part: Range<usize>) -> Option<Range<usize>> {
    let start = part.clone().find(|&at| !is_padding(prose, at))?;
    let name = start..part.rev().find(|&at| !is_padding(prose, at))? + 1;

    let spaces = name.clone().filter(|&at| !prose.tokens[at].bracketed && !prose.glued(at)).count();
    let is_reply = prose.is(start, "yes no none") && prose.written(start..start + 1) != "NO";
    let has_word = name.clone().any(|at| prose.is_word(at));
    (has_word && spaces <= MOST_WORDS && !is_reply && !prose.has(start, Refusal)).then_some(name)
}

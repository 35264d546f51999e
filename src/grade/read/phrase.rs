//! Open answers: the passage that holds them, and the items of a list in it.

use super::cues::Cue::*;
use super::prose::{Prose, REACH, Span};
use super::subject::Context;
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
pub fn passage(text: &Context) -> Option<Span> {
    let weighed = (0..text.len()).filter_map(|at| {
        let start =
            value_after(text, at).filter(|_| is_named(text, at) || text.announced(at).is_some())?;
        let found = text.candidate(start, start..start + 1, text.is_asked(at), 0)?;
        (!is_withheld(text, start) && !text.is_refused(start)).then_some(found)
    });
    let start = text.choose(weighed.collect())?.value;
    Some(start..passage_end(text, start))
}

/// Whether a value is none: `not X`, `the same as before`, `with the name: X is not given`.
fn is_withheld(text: &Prose, start: usize) -> bool {
    let rest = (start..text.sentence(start).end).take(4 * REACH);
    let mut outside = rest.filter(|&at| !text[at].bracketed);
    let verb = outside.find(|&at| text.is(at, "is are , ; and but which"));
    text.has(start, Negation)
        || text.is(start + 1, "same")
        || verb.is_some_and(|verb| text.has(verb + 1, Absence))
}

/// Where the value starts, if the token is a copula or ends a heading.
fn value_after(text: &Prose, at: usize) -> Option<usize> {
    let is_heading = text.is(at, "\n") && !text.is(at + 1, "\n") && text.lead_in(at + 1).is_some();
    if text[at].bracketed || !(text.has(at, Copula) || is_heading) {
        return None;
    }

    let leads_on = |next| text.is(next, "\n") || text.has(next, Copula);
    (at + 1..text.len()).take(8).find(|&next| !leads_on(next))
}

/// Whether the words that lead up to a token name the property.
fn is_named(text: &Context, at: usize) -> bool {
    let outside = text.before(at).filter(|&near| !text[near].bracketed);
    outside.take_while(|&near| !text.is(near, ", : is are")).any(|near| text.names_property(near))
}

/// A passage runs to the end of its sentence, or of the list, array or record that it opens.
fn passage_end(text: &Prose, start: usize) -> usize {
    let last = text.len().min(start + MOST_TOKENS);
    let is_field = |at| text.sentence(at).any(|at| text.is(at, ":"));
    let is_list = text.is_bullet(start) || text.back(text.sentence(start).end, 2) == ":";
    let is_record = !is_list && text.opens_line(start) && is_field(start);
    let close = (start..last).find(|&at| text.is(start, "[") && text.is(at, "]"));

    let mut end = text.sentence(close.unwrap_or(start)).end;
    while end < last && (is_list && text.is_bullet(end) || is_record && is_field(end)) {
        end = text.sentence(end).end;
    }
    end.min(last)
}

/// The parts of a passage that hold its answer. In a record, those are the property's own fields,
/// or else the ones that are not left blank.
fn fields(text: &Context, passage: Span) -> Vec<Span> {
    let is_blank = |at| text.is(at, ":") && text.has(at + 1, Refusal);
    let is_own = |at| value_after(text, at).is_some() && is_named(text, at);
    let is_form = !passage.clone().any(is_own) && passage.clone().any(is_blank);

    let keys = passage.clone().filter(|&at| is_own(at) || (is_form && text.is(at, ":")));
    let starts = keys.filter_map(|at| value_after(text, at)).take(REACH);
    let values: Vec<_> = starts.map(|start| start..passage_end(text, start)).collect();
    if values.is_empty() { vec![passage] } else { values }
}

/// The first list or quoted answer, or a text so short that it can only be the answer.
fn bare(text: &Context) -> Option<Span> {
    let is_quote = |at| text.is(at, "\"") && text.follows_cue(at, Label) && !text.glued(at);
    if let Some(start) = (0..text.len()).find(|&at| text.is_bullet(at) || is_quote(at)) {
        return Some(start..passage_end(text, start));
    }

    let signs = "= _ is are ? you we has let it this can may";
    let is_prose = |at| text.has(at, Negation | Label) || text.is(at, signs);
    let is_short_lines = text.sentences.iter().all(|line| text.back(line.end, 2) != ".");
    let tokens = if is_short_lines { 0..text.len().min(MOST_TOKENS) } else { text.sentence(0) };
    let mut outside = tokens.clone().filter(|&at| !(text[at].bracketed && text.is_word(at)));
    (!text.is(0, "i") && !outside.any(is_prose)).then_some(tokens)
}

/// The items that the text gives as its answer, and the tokens that hold them.
pub fn list(text: &Context, kind: ListItems, known: &[Item]) -> Option<(Vec<Item>, Span)> {
    let is_known = |name: Span| {
        let item = Item::new(text.written(name), kind);
        items::is_listed(&item) || known.iter().any(|known| known.is_same(&item))
    };
    let items = |tokens: Span| match kind {
        Residues => residues(text, tokens),
        _ => {
            // A label may be followed by a whole sentence, whose answer starts at its verb.
            let comma = tokens.clone().find(|&at| text.is(at, ", ; / and \n"));
            let head = tokens.start..comma.unwrap_or(tokens.end);
            let tokens = by_verb(text, kind, head).unwrap_or(tokens);
            let fits = |name: &Span| kind != Processes || !is_enzyme(text, name.clone());
            let names = names(text, tokens, &is_known).into_iter().filter(fits);
            names.map(|name| (Item::new(text.written(name.clone()), kind), name)).collect()
        }
    };
    let read = |passage: Span| {
        let fields = fields(text, passage).into_iter();
        let (items, places): (Vec<_>, Vec<_>) = fields.flat_map(items).unzip();
        Some((items, places.first()?.start..places.iter().map(|place| place.end).max()?))
    };

    let implied = || match kind {
        _ if text.cut_off || text.final_refusal().is_some() => None,
        Residues => (!text.refuses()).then_some(0..text.len()),
        _ => by_verb(text, kind, 0..text.len()).or_else(|| bare(text).filter(|_| !text.refuses())),
    };
    passage(text).and_then(read).or_else(|| implied().and_then(read))
}

/// Whether a name is an enzyme's, which repeats the question where its process was asked for.
fn is_enzyme(text: &Prose, name: Span) -> bool {
    let mut words = name.filter(|&at| text.is_word(at) && !text[at].bracketed);
    let is_head = |at| {
        text.word(at).ends_with("ase")
            && !text.is(at, "phase base release disease increase decrease")
    };
    words.next_back().is_some_and(is_head) && !words.any(|at| text.is(at, "of by via through"))
}

/// Verbs that imply the property, as `requires` does a cofactor.
fn verbs(text: &Context, kind: ListItems) -> &'static str {
    match kind {
        Processes => "involved participates part role functions",
        _ if text.names.include("product") => {
            "→ into produces producing yields yielding forms forming give gives giving generates \
             generating releasing"
        }
        _ if text.names.include("substrate") => {
            "→ converts conversion acts uses consumes hydrolyses hydrolyzes hydrolysis oxidises \
             oxidizes oxidation cleaves"
        }
        _ => "requires needs binds uses contains depends",
    }
}

/// The part of some tokens that a verb marks as the answer: `it needs X`, `X → Y`, `X is its ligand`.
fn by_verb(text: &Context, kind: ListItems, tokens: Span) -> Option<Span> {
    let wants_product = text.names.include("product");
    let names_answer = |at: usize| text.names_property(at) || text.is(at, "answer entity");
    let is_asserted = |&at: &usize| {
        let token = &text[at];
        !token.bracketed && !token.in_sentence.has(Condition | Negation) && !text.is_refused(at)
    };

    tokens.clone().filter(is_asserted).find_map(|at| {
        let mut earlier = text.before(at).take_while(|&near| near >= tokens.start);
        let is_verb = text.is(at, verbs(text, kind));
        let is_inverted = text.is(at, "is are") && (at + 1..at + 4).any(names_answer);
        if is_inverted || (is_verb && text.is(at, "→") && !wants_product) {
            return Some(earlier.take_while(|&near| !text.is(near, ":")).last()?..at);
        }

        let is_change =
            |near| text.word(near).contains("conver") || text.word(near).ends_with("ation");
        let leads = is_verb || (wants_product && text.is(at, "to") && earlier.any(is_change));
        let start = (at + 1..text.len())
            .take_while(|_| leads)
            .find(|&next| !text.is(next, "on in : \n"))?;
        Some(start..passage_end(text, start))
    })
}

fn residues(text: &Context, tokens: Span) -> Vec<(Item, Span)> {
    let at_token = |at: usize| {
        let (residue, length) = Residue::at_start(text.text_from(at))?;
        let end = text.end_of(at, length)?;
        (!text.is_denied(at)).then_some((residue, at..end))
    };

    // Amino acids without a position count only where they are stated as the answer.
    let is_stated = text.is_labelled(tokens.start) || text.is_asked(tokens.start);
    let mut found: Vec<_> = tokens.filter_map(at_token).take(MOST_TOKENS).collect();
    if !is_stated || found.iter().any(|(residue, _)| residue.position.is_some()) {
        found.retain(|(residue, _)| residue.position.is_some());
    }
    found.into_iter().map(|(residue, tokens)| (residue.into(), tokens)).collect()
}

/// Whether the token parts two names. The comma of `N,N-dimethyl` does not.
fn separates(text: &Prose, at: usize) -> bool {
    let is_locant = !text.is_word(at + 1) || text.is(at + 1, "n o s p cis trans");
    match text.word(at) {
        "," => !(text.glued(at + 1) && is_locant) || text.is(at + 1, "\""),
        "+" => !text.glued(at),
        "." => text.follows(at, ")"),
        "as" => text.is(at + 1, "well"),
        "/" => !text.has(at, Refusal),
        _ => text.is(at, "\n ; and or & plus"),
    }
}

/// Whether the token, coming after a name, starts to explain it.
fn explains(text: &Prose, at: usize) -> bool {
    match text.word(at) {
        "-" => !text.glued(at),
        "\"" => !separates(text, at + 1),
        _ => text.is(at, EXPLAINING) && !separates(text, at),
    }
}

/// Divides a passage into its names, leaving out what explains each.
fn names(text: &Prose, tokens: Span, is_known: &dyn Fn(Span) -> bool) -> Vec<Span> {
    let outside = tokens.clone().filter(|&at| !text[at].bracketed).chain([tokens.end]);
    let is_cut = |&at: &usize| at == tokens.end || separates(text, at);
    let mut names = Vec::new();
    let mut start = tokens.start;
    let mut is_explanation = false;
    for at in outside {
        let digresses = text.is(at, "which not but because while although where depending")
            || (explains(text, at) && (start..at).any(|near| !is_padding(text, near)));
        let up_to_cut = |start| name(text, start..(at + 1..=tokens.end).find(is_cut)?);
        // A known name needs no separator: `serine-pyruvate`, `a step in glycolysis`.
        let is_pair = text.is(at, "-") && name(text, start..at).is_some_and(is_known);
        let resumes =
            (is_pair || text.is(at, "in during")) && up_to_cut(at + 1).is_some_and(is_known);
        if !digresses && !resumes && !is_cut(&at) {
            continue;
        }
        // Some names hold a comma, an "and" or a "to" themselves.
        let is_one = |longer: Span| {
            longer.end > at && !text.written(longer.clone()).contains(" (") && is_known(longer)
        };
        if (resumes || text.is(at, ", and to into from")) && up_to_cut(start).is_some_and(is_one) {
            continue;
        }

        names.extend(name(text, start..at).filter(|_| !is_explanation));
        // An explanation ends with its line, and a short one with "as" at the next separator.
        let is_over =
            text.is(at, "\n ;") || text.before(at).take(4).any(|near| text.is(near, "as"));
        is_explanation = !resumes && (digresses || (is_explanation && !is_over));
        start = at + 1;
    }
    names
}

/// Words and marks around a name that are no part of it.
fn is_padding(text: &Prose, at: usize) -> bool {
    text.is(at, PADDING)
        || (text.is(at, "a an") && !text.is_mark(at + 1))
        || text.has(at, Estimate | Label | Copula)
        || text.is_bullet(at)
        || (text.is(at, ")") && text.is_bullet(at.wrapping_sub(1)))
        || (text.is(at, "[") && text.is(at + 1, "\" \n"))
        || (text.is(at, "]") && text.follows(at, "\" \n"))
}

/// Whether the token speaks of the answer without naming it: `listed in`, `dependent on`.
fn is_predicate(text: &Prose, at: usize) -> bool {
    let is_participle =
        text.word(at).ends_with("ed") && !text.is(at, "involved related associated");
    (is_participle || text.is(at, "dependent specific available essential important found"))
        && text.is(at + 1, "in on upon by for from to at")
}

/// The name in a part of a passage, unless it is a sentence, a refusal or a yes or no.
fn name(text: &Prose, part: Span) -> Option<Span> {
    let start = part.clone().find(|&at| !is_padding(text, at))?;
    let name = start..part.rev().find(|&at| !is_padding(text, at))? + 1;

    let spaces = name.clone().filter(|&at| !text[at].bracketed && !text.glued(at)).count();
    let is_reply = text.is(start, "yes no none") && text.written(start..start + 1) != "NO";
    let has_word = name.clone().any(|at| text.is_word(at));
    let is_remark = is_reply || text.has(start, Refusal) || is_predicate(text, start);
    (has_word && spaces <= MOST_WORDS && !is_remark).then_some(name)
}

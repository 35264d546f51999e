//! Open answers: the passage that holds them, and the items of a list in it.

use std::ops::Range;

use super::cues::Cue::*;
use super::prose::Prose;
use super::stance::{Candidate, Context};
use super::subject::Subject;
use crate::dataset::ListItems;
use crate::grade::items::{self, Item, Residue};

/// A list of more items than this is no answer but a ramble; the rest is not read.
const MOST_ITEMS: usize = 60;
/// More words than this are a sentence, not a name.
const MOST_WORDS: usize = 9;
/// What starts an explanation after a name.
const EXPLAINING: &str = ": — → as that to into is are for since using during from";
const PADDING: &str = "the both its also to with on of in mainly primarily along together well as \
    respectively etc most typically usually therefore . \" - | # : !";

/// The tokens that state an open answer.
pub fn passage(context: &Context) -> Option<Range<usize>> {
    let prose = context.prose;
    let refused = refused(context);
    let openings = (0..prose.len()).filter(|&at| opens_passage(context, at));
    let weighed = openings.filter_map(|at| {
        let leads_on = |next| prose.word(next) == "\n" || prose.has(next, Copula);
        let start = (at + 1..prose.len()).take(8).find(|&next| !leads_on(next))?;
        let first = start..start + 1;
        let is_denied = prose.has(start, Negation | Refusal) || context.is_denied(at);
        let subject = if context.is_asked(at) { Subject::Asked } else { Subject::Unnamed };
        let mut found =
            context.candidate(start, first, subject, i32::from(prose.word(at) == ":"))?;
        found.labelled |= context.is_labelled(at + 1);
        let is_refused = prose.tokens[at].in_sentence.has(Refusal) || refused[at];
        (!is_denied && !is_refused).then_some(found)
    });
    let weighed: Vec<Candidate<usize>> = weighed.collect();
    let mut start = context.choose(weighed.clone())?.value;

    // Of a record with a field on each line, only the property's own field is the answer.
    if prose.opens_line(start)
        && prose.after(&(start..start + 1)).take(7).any(|at| prose.word(at) == ":")
    {
        let end = (start..=prose.len())
            .find(|&at| prose.word(at) == "\n" && prose.word(at + 1) == "\n")?;
        let is_own_field = |at: &usize| {
            (start + 1..end).contains(at) && prose.back(*at, 1) == ":" && context.is_asked(*at)
        };
        start = weighed.iter().map(|found| found.value).rfind(is_own_field).unwrap_or(start);
    }
    Some(start..passage_end(prose, start))
}

/// For each token, whether a refusal to give the property holds there. It holds until the text
/// turns. Any words could be a name, so nothing else tells an open answer from small talk.
fn refused(context: &Context) -> Vec<bool> {
    let mut holds = false;
    let step = |at: usize| {
        let cues = context.prose.cues(at);
        holds &= !cues.has(Turn | Estimate | Pick | Label);
        holds |= cues.has(Refusal) && context.is_on_topic(at);
        holds
    };
    (0..context.prose.len()).map(step).collect()
}

/// Whether the token joins the property or a label to its value: `substrates are`, `Answer:`.
fn opens_passage(context: &Context, at: usize) -> bool {
    let prose = context.prose;
    let is_heading =
        prose.word(at) == "\n" && prose.is_word(at.wrapping_sub(1)) && prose.sentence(at).len() < 8;
    if prose.tokens[at].bracketed || !(prose.has(at, Copula) || is_heading) {
        return false;
    }
    let is_quoted = prose.word(at + 1) == "\"" && prose.word(at + 2) == "followed";
    let head =
        prose.before(at).take_while(|&near| !prose.has(near, Copula) && prose.word(near) != ",");
    let is_named = head.take(10).any(|near| context.names_property(near));
    !is_quoted && (is_named || context.is_labelled(at))
}

/// A passage runs to the end of its sentence, or of the list that it opens.
fn passage_end(prose: &Prose, start: usize) -> usize {
    let mut end = prose.sentence(start).end;
    let opens_block = prose.is(start, "[ \"") && prose.back(start, 1) == ":";
    if opens_block && let Some(close) = (start..prose.len()).find(|&at| prose.word(at) == "]") {
        return end.max(close);
    }
    let goes_on = prose.is_bullet(start) || (prose.back(end, 2) == ":" && prose.is_bullet(end));
    while goes_on && end < prose.len() && prose.tokens[end].itemised {
        end = prose.sentence(end).end;
    }
    end
}

/// The whole text, if it is so short or so plainly a list that it can only be the answer.
fn bare(context: &Context) -> Option<Range<usize>> {
    let prose = context.prose;
    let is_prose = |at: usize| {
        prose.has(at, Refusal | Negation | Label)
            || prose.is(at, "= _ is are ? you we has let it this can may")
            || (prose.word(at) == "i" && prose.is_word(at + 1))
    };
    let first = prose.sentences.first()?.clone();
    let is_short_lines =
        prose.sentences.iter().all(|line| line.len() < 12 && prose.back(line.end, 2) != ".");
    let tokens = if is_short_lines { 0..prose.len() } else { first };
    (!context.cut_off && !context.refuses() && !tokens.clone().any(is_prose)).then_some(tokens)
}

/// The items that the text gives as its answer, and the tokens that hold them.
pub fn list(
    context: &Context,
    kind: ListItems,
    known: &[Item],
) -> Option<(Vec<Item>, Range<usize>)> {
    let prose = context.prose;
    let stated = passage(context);
    if kind == ListItems::Residues {
        let is_labelled = |tokens: &Range<usize>| context.is_labelled(tokens.start);
        let anywhere = (!context.refuses() && !context.cut_off).then_some(0..prose.len());
        let places = [stated.clone().filter(is_labelled), stated, anywhere];
        return places.into_iter().flatten().find_map(|tokens| residues(context, tokens));
    }
    let is_whole = context.final_refusal().is_none() && !context.cut_off;
    let implied = || {
        by_verb(context, kind, 0..prose.len())
            .or_else(|| bullets(context))
            .or_else(|| bare(context))
            .filter(|tokens| !refused(context)[tokens.start])
    };
    let read = |tokens| names(prose, tokens, kind, known);
    // A label may be followed by a whole sentence, whose answer starts at its verb.
    let narrowed = |tokens: Range<usize>| {
        let opens_name = |&at: &usize| !prose.is(at, ", ; / and \n") && !prose.tokens[at].itemised;
        let head = tokens.start..tokens.clone().find(|at| !opens_name(at)).unwrap_or(tokens.end);
        let is_name = !head.is_empty() && is_known(prose.written(head.clone()), kind, known);
        by_verb(context, kind, head).filter(|_| !is_name).unwrap_or(tokens)
    };
    stated.map(narrowed).and_then(read).or_else(|| is_whole.then(implied).flatten().and_then(read))
}

/// Verbs that imply the property, as `requires` does a cofactor.
fn verbs(context: &Context, kind: ListItems) -> &'static str {
    match kind {
        ListItems::Processes => "involved participates part role functions",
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
    let (prose, verbs) = (context.prose, verbs(context, kind));
    let wants_product = context.names.include("product");
    let is_named = |at: usize| context.names_property(at);
    let is_asserted = |&at: &usize| {
        let token = &prose.tokens[at];
        !token.bracketed && !token.in_sentence.has(Refusal | Condition | Negation)
    };
    tokens.clone().filter(is_asserted).find_map(|at| {
        let (word, earlier) =
            (prose.word(at), || prose.before(at).take_while(|&near| near >= tokens.start));
        let is_copula = matches!(word, "is" | "are" | "include");
        let converts = word == "to" && earlier().any(|near| prose.word(near).starts_with("conver"));
        let is_verb = prose.is(at, verbs) || (wants_product && converts);
        let is_inverted = is_copula && prose.after(&(at..at + 1)).take(3).any(is_named);
        if is_inverted || (is_verb && word == "→" && !wants_product) {
            return Some(earlier().take_while(|&near| prose.word(near) != ":").last()?..at);
        }
        let leads = is_verb || (is_copula && earlier().any(is_named));
        let mut following = (at + 1..prose.len()).take_while(|_| leads);
        let start = following.find(|&next| !prose.is(next, "on in : \n"))?;
        Some(start..passage_end(prose, start))
    })
}

/// The first list in the text.
fn bullets(context: &Context) -> Option<Range<usize>> {
    let start = (0..context.prose.len()).find(|&at| context.prose.is_bullet(at))?;
    (!context.refuses()).then(|| start..passage_end(context.prose, start))
}

fn residues(context: &Context, tokens: Range<usize>) -> Option<(Vec<Item>, Range<usize>)> {
    let prose = context.prose;
    let at_token = |at: usize| {
        let text = &prose.plain.text[prose.tokens[at].bytes.start..];
        let (residue, length) = Residue::at_start(text).filter(|_| prose.is_word(at))?;
        let end = prose.tokens[at].bytes.start + length;
        let last = (at..prose.len()).find(|&next| prose.tokens[next].bytes.end >= end)?;
        (!context.is_denied(at)).then_some((residue, at..last + 1))
    };
    let mut found: Vec<_> = tokens.filter_map(at_token).collect();
    if found.iter().any(|(residue, _)| residue.position.is_some()) {
        found.retain(|(residue, _)| residue.position.is_some());
    }
    let span = found.first()?.1.start..found.last()?.1.end;
    Some((
        found.into_iter().take(4 * MOST_ITEMS).map(|(residue, _)| residue.into()).collect(),
        span,
    ))
}

fn is_known(name: &str, kind: ListItems, known: &[Item]) -> bool {
    let item = Item::new(name, kind);
    items::is_listed(&item) || known.iter().any(|known| known.is_same(&item))
}

fn names(
    prose: &Prose,
    tokens: Range<usize>,
    kind: ListItems,
    known: &[Item],
) -> Option<(Vec<Item>, Range<usize>)> {
    let mut parts = parts(prose, tokens, known).into_iter().take(MOST_ITEMS).peekable();
    let mut found = Vec::new();
    while let Some(mut part) = parts.next() {
        // Some names hold a comma or an "and" themselves.
        let is_one = |next: &Range<usize>| {
            next.start <= part.end + 1
                && is_known(prose.written(part.start..next.end), kind, known)
                && prose.word(part.end) != "/"
                && prose.word(part.end - 1) != ")"
        };
        part.end = parts.next_if(is_one).map_or(part.end, |next| next.end);
        found.push((Item::new(prose.written(part.clone()), kind), part));
    }
    let span = found.first()?.1.start..found.last()?.1.end;
    Some((found.into_iter().map(|(item, _)| item).collect(), span))
}

/// Divides a passage at its separators, leaving out what explains each name.
fn parts(prose: &Prose, tokens: Range<usize>, known: &[Item]) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut explaining) = (Vec::new(), tokens.start, false);
    for at in tokens.start..=tokens.end {
        let word = if at < tokens.end { prose.word(at) } else { "\n" };
        let is_spaced = !prose.glued(at) || !prose.glued(at + 1);
        if word != "\n" && prose.tokens[at].bracketed && !prose.tokens[tokens.start].bracketed {
            continue;
        }
        let separates = matches!(word, "\n" | ";" | "/" | "and" | "or" | "&" | "plus")
            || (word == ","
                && (is_spaced
                    || !prose.is_word(at.wrapping_sub(1))
                    || prose.word(at + 1).len() > 1 && !prose.is(at + 1, "cis trans")))
            || (word == "as" && prose.word(at + 1) == "well")
            || (word == "+" && !prose.glued(at));
        let has_name = (start..at).rev().take(MOST_WORDS).any(|near| !is_padding(prose, near));
        // The "to" of "lysine catabolic process to acetate" explains nothing.
        let is_within_name = || {
            let words = format!("{} {word} {}", prose.back(at, 1), prose.word(at + 1));
            known.iter().any(|item| item.name.to_ascii_lowercase().contains(&words))
        };
        let explains = has_name
            && ((word != "\n" && prose.is(at, EXPLAINING) && !is_within_name())
                || (word == "-" && !prose.glued(at) && !prose.glued(at + 1)))
            || matches!(word, "which" | "not" | "but" | "because" | "while" | "although" | "where");
        let explains = explains && !(word == "as" && separates);
        if separates || explains {
            parts.extend(name(prose, start..at).filter(|_| !explaining));
            explaining = (explaining || explains) && !matches!(word, "\n" | ";");
            // A short gloss, as in "NAD as cofactor and zinc", ends at the next separator.
            explaining &=
                !(separates && prose.before(at).take(4).any(|near| prose.word(near) == "as"));
            start = at + 1;
        }
    }
    parts
}

/// Words and marks around a name that are no part of it.
fn is_padding(prose: &Prose, at: usize) -> bool {
    let word = prose.word(at);
    prose.is(at, PADDING)
        || (matches!(word, "a" | "an") && !prose.is_mark(at + 1))
        || prose.has(at, Estimate | Label | Copula)
        || prose.is_bullet(at)
        || (word == ")" && prose.is_bullet(at.wrapping_sub(1)))
        || (word == "[" && prose.is(at + 1, "\" \n"))
        || (word == "]" && prose.follows(at, "\" \n"))
}

fn name(prose: &Prose, mut part: Range<usize>) -> Option<Range<usize>> {
    part.start = part.clone().find(|&at| !is_padding(prose, at))?;
    part.end = part.clone().rfind(|&at| !is_padding(prose, at))? + 1;
    let outside = part.clone().filter(|&at| !prose.tokens[at].bracketed);
    let words = outside.filter(|&at| at == part.start || !prose.glued(at)).count();
    let has_word = part.clone().any(|at| prose.is_word(at));
    (has_word && words <= MOST_WORDS && prose.bytes(part.clone()).len() < 300).then_some(part)
}

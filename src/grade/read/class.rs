//! Classes in a text, with yes and no as a pair that negation turns round.

use std::collections::BTreeMap;
use std::ops::Range;

use super::cues::Cue::*;
use super::prose::{Kind, Prose};
use super::stance::{Candidate, Context, STATED};
use super::subject::Subject;

const YES: &[&str] = &["yes", "true", "yep", "ja", "oui", "sí", "sim", "sì", "да", "Да", "是"];
const NO: &[&str] = &["no", "false", "nope", "nein", "non", "não", "нет", "Нет", "否"];

/// A way to say a class, as the stems of its words run together, so that hyphens do not matter.
struct Term {
    stem: String,
    class: usize,
    /// An abbreviation such as `FM` counts only in this case.
    exact: Option<String>,
}

struct Vocabulary {
    terms: Vec<Term>,
    /// The indices of yes and no, in a yes-or-no question.
    poles: Option<(usize, usize)>,
}

/// A word without the ending that tells singular from plural, or noun from adjective.
fn stem(word: &str) -> &str {
    let endings = ["ically", "ism", "ic", "ly", "s"];
    let cut = endings.iter().find_map(|ending| word.strip_suffix(ending));
    cut.filter(|stem| stem.len() >= 6).unwrap_or(word)
}

impl Vocabulary {
    fn of(classes: &[String], synonyms: &BTreeMap<String, Vec<String>>) -> Self {
        let index = |name: &str| classes.iter().position(|class| class.eq_ignore_ascii_case(name));
        let poles = index("yes").zip(index("no"));
        let mut terms = Vec::new();
        for (class, name) in classes.iter().enumerate() {
            let own = (!poles.is_some_and(|(yes, no)| class == yes || class == no)).then_some(name);
            for said in own.into_iter().chain(synonyms.get(name).into_iter().flatten()) {
                let prose = Prose::of(said, 0..said.len());
                let words = (0..prose.len()).map(|at| prose.word(at)).filter(|word| *word != "-");
                let joined: String = words.collect();
                let is_short = said.len() <= 3 && said.starts_with(char::is_uppercase);
                let exact = is_short.then(|| said.clone());
                terms.push(Term { stem: stem(&joined).to_owned(), class, exact });
            }
        }
        Self { terms, poles }
    }

    fn opposite(&self, class: usize) -> Option<usize> {
        self.poles.map(|(yes, no)| if class == yes { no } else { yes })
    }

    /// The class of the longest term at a token.
    fn term_at(&self, prose: &Prose, at: usize) -> Option<(usize, Range<usize>)> {
        let (mut joined, mut found) = (String::new(), None);
        for end in
            (at..prose.sentence(at).end).take(7).filter(|&end| end == at || prose.word(end) != "-")
        {
            joined.push_str(prose.word(end));
            let is_said = |said: &str, term: &Term| {
                stem(said) == term.stem
                    && term.exact.as_ref().is_none_or(|exact| exact == prose.written(at..end + 1))
            };
            let class = |said: &str| {
                self.terms.iter().find(|term| is_said(said, term)).map(|term| term.class)
            };
            let negated = || {
                let root =
                    ["non", "un", "in"].iter().find_map(|prefix| joined.strip_prefix(prefix))?;
                self.opposite(class(root)?).filter(|_| end == at || prose.word(at) == "non")
            };
            found = class(&joined).or_else(negated).map(|class| (class, at..end + 1)).or(found);
            let goes_on = |term: &Term| term.stem.starts_with(&joined);
            if joined != "non" && !joined.starts_with("non") && !self.terms.iter().any(goes_on) {
                break;
            }
        }
        found
    }

    /// Yes or no as a word of its own: not `no gap`, nobelium or nitric oxide.
    fn pole_at(&self, context: &Context, at: usize) -> Option<usize> {
        let (prose, (yes, no)) = (context.prose, self.poles?);
        let (word, next) = (prose.word(at), prose.word(at + 1));
        let is_no = NO.contains(&word) || (word == "not" && prose.cues_before(at).has(Estimate));
        let class = if YES.contains(&word) { yes } else { is_no.then_some(no)? };
        let is_closed = match prose.kind(at + 1) {
            Kind::Mark if next == "." => !prose.is_number(at + 2),
            Kind::Mark => {
                !(next == "-" && prose.glued(at + 1) && prose.glued(at + 2))
                    && (word != "是" || next.is_ascii())
            }
            _ => prose.is(at + 1, "it it's the this because since or as for"),
        };
        let is_offered = context.announced(at).is_some()
            || (prose.before(at)).all(|near| prose.is_mark(near) || prose.has(near, Estimate));
        let is_plain = matches!(prose.written(at..at + 1), "yes" | "Yes" | "YES" | "no" | "No")
            || prose.back(at, 1) == ":";
        let is_conceded = prose.follows(at, ", and") && next == "," && word == "yes";
        // "No, I can't look that up" answers another question.
        let declines = next == ","
            && prose
                .after(&(at..at + 1))
                .take(6)
                .any(|near| prose.word(near) == "i" && prose.has(near, Refusal));
        let is_gas = next == "(" && prose.word(at + 2).starts_with("nitr");
        (!is_conceded
            && !declines
            && !is_gas
            && (is_closed || word == "yes")
            && (is_plain || is_offered))
            .then_some(class)
    }
}

/// The candidates, as indices into `classes`.
pub fn candidates(
    context: &Context,
    classes: &[String],
    synonyms: &BTreeMap<String, Vec<String>>,
) -> Vec<Candidate<usize>> {
    let (prose, vocabulary) = (context.prose, Vocabulary::of(classes, synonyms));
    let (mut found, mut at) = (Vec::new(), 0);
    while at < prose.len() {
        let pole = vocabulary.pole_at(context, at).map(|class| (class, at..at + 1));
        let said = pole.or_else(|| vocabulary.term_at(prose, at));
        at = said.as_ref().map_or(at + 1, |(_, tokens)| tokens.end);
        found.extend(said);
    }
    context.drop_alternatives(&mut found, PartialEq::ne);
    // Three classes in a row repeat the question.
    let in_row = |a: &(usize, Range<usize>), b: &(usize, Range<usize>)| {
        a.0 != b.0 && a.1.end + 1 == b.1.start && prose.word(a.1.end) == ","
    };
    let found = found.chunk_by(in_row).filter(|row| row.len() < 3).flatten().cloned();
    let weighed = |(class, tokens): (usize, Range<usize>)| {
        if vocabulary.pole_at(context, tokens.start).is_some() {
            weigh_pole(context, &vocabulary, class, tokens)
        } else {
            weigh_term(context, &vocabulary, class, tokens)
        }
    };
    let weighed: Vec<_> = found.filter_map(weighed).collect();
    let is_kept =
        |at: &usize| weighed.get(at + 1).is_none_or(|next| !concedes(prose, &weighed[*at], next));
    (0..weighed.len()).filter(is_kept).map(|at| weighed[at].clone()).collect()
}

/// Whether a passing mention gives way to the next: `a metallic lustre, but a semiconductor`.
fn concedes(prose: &Prose, first: &Candidate<usize>, next: &Candidate<usize>) -> bool {
    let mut between = prose.after(&first.tokens).take_while(|&at| at < next.tokens.start);
    first.weight <= STATED
        && !first.labelled
        && next.weight >= 0
        && prose.sentence(first.tokens.start).contains(&next.tokens.start)
        && between.any(|at| prose.word(at) == "but")
}

/// Whether the token follows a question that the text put to itself about something else.
fn follows_side_question(context: &Context, vocabulary: &Vocabulary, at: usize) -> bool {
    let prose = context.prose;
    let is_on_topic = |near| {
        context.names_property(near)
            || prose.has(near, Label | Conclusion)
            || vocabulary.term_at(prose, near).is_some()
    };
    prose.back(at, 1) == "?" && !prose.before(at - 1).any(is_on_topic)
}

fn weigh_pole(
    context: &Context,
    vocabulary: &Vocabulary,
    class: usize,
    tokens: Range<usize>,
) -> Option<Candidate<usize>> {
    let (prose, at) = (context.prose, tokens.start);
    let about = context.subject(at);
    let is_asked = about == Subject::Asked;
    // A tick in a checklist answers its own line's question.
    let is_tick = prose.tokens[at].itemised
        || (prose.back(at, 1) == ":" && about == Subject::Other)
        || follows_side_question(context, vocabulary, at);
    let own = match (at < 3 && prose.opens_line(at), is_tick && !is_asked) {
        (true, _) => 3 * STATED,
        (_, true) => -STATED,
        _ => STATED + 1,
    };
    let subject = if is_asked { Subject::Asked } else { Subject::Unnamed };
    context.candidate(class, tokens, subject, own).filter(|_| !context.is_denied(at))
}

fn weigh_term(
    context: &Context,
    vocabulary: &Vocabulary,
    class: usize,
    tokens: Range<usize>,
) -> Option<Candidate<usize>> {
    let (prose, at) = (context.prose, tokens.start);
    let following = prose.after(&tokens).take_while(|&near| !prose.is(near, ", ;"));
    let is_rule = following
        .take(5)
        .any(|near| prose.is(near, "if when unless must requires require would means"));
    let heads_value = prose.word(tokens.end) == ":" && vocabulary.poles.is_some();
    if (is_rule && context.announced(at).is_none()) || heads_value {
        return None;
    }
    let is_denied = context.is_denied(at)
        || (1..=2).any(|steps| prose.back(at, steps) == "no" && prose.back(at, 1) != ",");
    let class = if is_denied { vocabulary.opposite(class)? } else { class };
    let is_verb = |near: usize| {
        prose.has(near, Copula)
            || prose.is(near, "has have as belongs exhibits shows orders lies sits it")
    };
    let is_predicate = prose.before(at).take(5).any(is_verb);
    let is_compared = prose.follows(at, "more less most other");
    let is_ticked = prose.tokens[at].itemised
        && vocabulary.poles.is_none()
        && prose.after(&tokens).any(|near| prose.is(near, "✓ ✔ ✅"));
    let own = 2 * i32::from(is_predicate) - 4 * i32::from(is_compared)
        + 2 * STATED * i32::from(is_ticked);
    let is_asked = vocabulary.poles.is_none() && context.is_asked(at);
    context.candidate(class, tokens, if is_asked { Subject::Asked } else { Subject::Unnamed }, own)
}

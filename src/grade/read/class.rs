//! Classes in a text, with yes and no as a pair that negation turns round.

use super::cues::Cue::*;
use super::prose::{Prose, Span};
use super::stance::{Candidate, STATED, total};
use super::subject::{Context, Subject};
use std::collections::BTreeMap;

const YES: &str = "yes true yep ja oui sí sim sì да Да 是";
const NO: &str = "no false nope nein non não нет Нет 否";
const HIGH: &str = "good high excellent favorable favourable significant has have";
const LOW: &str = "poor low limited unfavorable unfavourable";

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
                let text = Prose::of(said, 0..said.len());
                let words = (0..text.len()).map(|at| text.word(at)).filter(|word| *word != "-");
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
    fn term_at(&self, text: &Context, at: usize) -> Option<(usize, Span)> {
        let mut ratings = self.poles.into_iter().flat_map(|(yes, no)| [(yes, HIGH), (no, LOW)]);
        let rating = ratings.find(|(_, words)| rates(text, at, words));
        let mut found = rating.map(|(class, _)| (class, at..at + 1));
        let mut joined = String::new();
        for last in (at..text.sentence(at).end).take(7) {
            joined.push_str(text.word(last).trim_matches('-'));
            let class = |said: &str| {
                let is_exact = |exact: &String| exact == text.written(at..last + 1);
                let mut terms = self.terms.iter().filter(|term| term.stem == stem(said));
                Some(terms.find(|term| term.exact.as_ref().is_none_or(is_exact))?.class)
            };
            let root = ["non", "un", "in"].iter().find_map(|prefix| joined.strip_prefix(prefix));
            let negated = || self.opposite(class(root.filter(|_| !text.is(at, "in"))?)?);
            if !text.is_mark(at) && !text.is(last, "-") {
                found =
                    class(&joined).or_else(negated).map(|class| (class, at..last + 1)).or(found);
            }
            if joined != "non" && !self.terms.iter().any(|term| term.stem.starts_with(&joined)) {
                break;
            }
        }
        found
    }

    /// Yes or no as a word of its own: not `no gap`, nobelium or nitric oxide.
    fn pole_at(&self, text: &Context, at: usize) -> Option<usize> {
        let (yes, no) = self.poles?;
        let word = text.word(at);
        let is_no = text.is(at, NO) || (word == "not" && text.follows_cue(at, Estimate));
        let class = if text.is(at, YES) { yes } else { is_no.then_some(no)? };

        let is_prefix = text.is(at + 1, "-") && text.glued(at + 2);
        let is_choice = text.is(at + 1, "/") || text.follows(at, "/");
        let is_number = text.is(at + 1, ".") && text.is_number(at + 2);
        let is_closed = (text.is_mark(at + 1) && (word != "是" || text.word(at + 1).is_ascii()))
            || text.is(at + 1, "it it's the this because since or as for");
        let is_gas = text.written(at..at + 1) == "NO" && text.word(at + 2).starts_with("nitr");
        // "And yes, it is grey" concedes, and "No, I can't look that up" answers another question.
        let mut following = text.after(&(at..at + 1)).take(6);
        let is_remark = text.is(at + 1, ",")
            && (text.follows(at, ", and") && word == "yes"
                || following.any(|near| text.is(near, "i") && text.has(near, Refusal)));
        let is_word = word == "yes" || (is_closed && !is_prefix && !is_number && !is_gas);
        (is_word && !is_choice && !is_remark).then_some(class)
    }
}

/// Whether a conclusion rates the property with one of the words: `so its stability is low`.
fn rates(text: &Context, at: usize, words: &str) -> bool {
    let is_quality = |near| text.word(near).ends_with("ity") && text.names_property(near);
    let is_predicate = || !text.is_noun(at + 1) && text.before(at).take(8).any(is_quality);
    text.is(at, words)
        && text[at].in_sentence.has(Conclusion)
        && (is_quality(at + 1) || (!text.is(at, "has have") && is_predicate()))
}

/// The candidates, as indices into `classes`.
pub fn candidates(
    text: &Context,
    classes: &[String],
    synonyms: &BTreeMap<String, Vec<String>>,
) -> Vec<Candidate<usize>> {
    let vocabulary = Vocabulary::of(classes, synonyms);
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let pole = vocabulary.pole_at(text, at).map(|class| (class, at..at + 1));
        let said = pole.or_else(|| vocabulary.term_at(text, at));
        if rates(text, at, "moderate") {
            found.clear();
        }
        at = said.as_ref().map_or(at + 1, |(_, tokens)| tokens.end);
        found.extend(said);
    }
    text.drop_alternatives(&mut found, PartialEq::ne);

    let weighed = found.into_iter().filter_map(|(class, tokens)| {
        match vocabulary.pole_at(text, tokens.start) {
            Some(_) => weigh_pole(text, class, tokens),
            None => weigh_term(text, &vocabulary, class, tokens),
        }
    });
    let mut kept: Vec<Candidate<usize>> = Vec::new();
    for next in weighed {
        // A passing mention gives way to the next: `a metallic lustre, but a semiconductor`.
        kept.pop_if(|last| {
            let mut between = text.after(&last.tokens).take_while(|&at| at < next.tokens.start);
            last.weight <= STATED && next.weight >= 0 && between.any(|at| text.is(at, "but"))
        });
        kept.push(next);
    }
    kept
}

fn weigh_pole(text: &Context, class: usize, tokens: Span) -> Option<Candidate<usize>> {
    let at = tokens.start;
    // After a question or in a checklist, a yes answers only what was asked just before it.
    let is_on_topic = |near| text.names_property(near) || text.has(near, Label | Conclusion);
    let is_tick = match text.back(at, 1) {
        "?" => !text.before(at - 1).any(is_on_topic),
        ":" if text.subject(at) == Subject::Other => true,
        _ => text[at].itemised && !text.is_asked(at),
    };
    let own = match at < 3 && text.opens_line(at) {
        true => 3 * STATED,
        false if is_tick => -STATED,
        false => STATED + 1,
    };
    text.candidate(class, tokens, text.is_asked(at), own).filter(|_| !text.is_denied(at))
}

fn weigh_term(
    text: &Context,
    vocabulary: &Vocabulary,
    class: usize,
    tokens: Span,
) -> Option<Candidate<usize>> {
    let at = tokens.start;
    let mut clause = text.after(&tokens).take_while(|&near| !text.is(near, ", ;")).take(5);
    let is_rule =
        clause.any(|near| text.is(near, "if when unless must requires require would means"));
    if is_rule && text.announced(at).is_none() {
        return None;
    }

    let says_no = |near| text.is(near, "no") && text.is_word(near + 1);
    let is_denied = text.is_denied(at) || text.before(at).take(2).any(says_no);
    let class = if is_denied { vocabulary.opposite(class)? } else { class };
    let is_verb = |near: usize| {
        text.has(near, Copula)
            || text.is(near, "has have as belongs exhibits shows orders lies sits it")
    };
    let evidence = [
        (text.before(at).take(5).any(is_verb), 2),
        (text.follows(at, "more less"), -4),
        (text.after(&tokens).any(|near| text.is(near, "✓ ✔ ✅")), 2 * STATED),
    ];
    let is_asked = vocabulary.poles.is_none() && text.is_asked(at);
    text.candidate(class, tokens, is_asked, total(&evidence))
}

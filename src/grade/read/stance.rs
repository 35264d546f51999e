//! How strongly a text commits to each candidate answer, and which one that leaves.

use std::cell::Cell;
use std::ops::Range;

use super::cues::Cue::{self, *};
use super::prose::{Prose, REACH};
use super::subject::{Names, Subject, Subject::*};
use crate::dataset::{AnswerKind, Letter, Rubric};

/// The weight from which a candidate counts as stated, not merely mentioned.
pub const STATED: i32 = 3;

/// Something in the text that could be the answer.
#[derive(Debug, Clone)]
pub struct Candidate<T> {
    pub value: T,
    pub tokens: Range<usize>,
    /// The evidence that the text means it as its answer.
    pub weight: i32,
    /// Whether an answer label announces it.
    pub labelled: bool,
}

impl<T> Candidate<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Candidate<U> {
        let Self { value, tokens, weight, labelled } = self;
        Candidate { value: change(value), tokens, weight, labelled }
    }
}

/// The sum of the weights of the evidence that was found.
pub fn total(evidence: &[(bool, i32)]) -> i32 {
    evidence.iter().filter(|(found, _)| *found).map(|(_, weight)| weight).sum()
}

/// A text, and the property that it was asked for.
pub struct Context<'a> {
    pub prose: &'a Prose,
    pub names: &'a Names,
    /// How many options have a letter.
    pub letters: usize,
    /// Whether the text stops before its end.
    pub cut_off: bool,
    /// The last two answers between which the text was found to waver.
    pub rivals: Cell<Option<[Range<usize>; 2]>>,
}

impl<'a> Context<'a> {
    pub fn new(prose: &'a Prose, names: &'a Names, rubric: &Rubric, cut_off: bool) -> Self {
        let is_letter = |(class, letter): (&String, char)| class.chars().eq([letter]);
        let letters = match &rubric.task.answer {
            AnswerKind::Class { classes, .. } if classes.iter().zip('A'..).all(is_letter) => {
                classes.len()
            }
            AnswerKind::Class { .. } => 0,
            _ => Letter::ALL.len(),
        };
        Self { prose, names, letters, cut_off, rivals: Cell::default() }
    }

    /// The cue, such as `Answer:` or `I'd go with`, that leads straight to a token.
    pub fn announced(&self, at: usize) -> Option<Cue> {
        let prose = self.prose;
        let passed = Copula | Filler | Roughly | Lettered | Conclusion | Estimate | Approval;
        for near in (0..at).rev().take(REACH) {
            let cues = prose.cues(near);
            if let Some(cue) = [Label, Pick].into_iter().find(|&cue| cues.has(cue)) {
                return (!prose.tokens[near].in_clause.has(Refusal | Negation)).then_some(cue);
            }
            let is_mark = prose.is_mark(near) && !prose.is(near, ". ? ; !");
            if !is_mark && !cues.has(passed) {
                return None;
            }
        }
        None
    }

    /// Whether the token opens a place kept for the answer: `Answer:`, a heading, a box or a key.
    fn opens_answer(&self, at: usize) -> bool {
        let prose = self.prose;
        let lead = at.wrapping_sub(1);
        prose.has(at, Label)
            && (prose.is(at + 1, ":") || prose.lead_in(prose.sentence(at).end) == Some(at))
            && !prose.is(at, "answers")
            && (!prose.is_word(lead) || prose.has(lead, Label | Conclusion | Copula))
    }

    /// Whether the token's sentence names the property.
    fn is_on_topic(&self, at: usize) -> bool {
        let mut near = self.prose.before(at).chain(self.prose.after(&(at..at + 1)));
        near.any(|near| self.names_property(near))
    }

    /// Whether the token says outright that the property is not on record. What came before it
    /// was then about other materials, such as the prompt's examples.
    fn says_absent(&self, at: usize) -> bool {
        let prose = self.prose;
        let softens = |near| {
            prose.has(near, Aside | Turn | Estimate | Condition)
                || prose.is(near, "exact precise experimental measured")
                || self.names.named_by(prose, near) == Other
        };
        prose.has(at, Absence)
            && !prose.tokens[at].in_clause.has(Subordinate)
            && !prose.before(at).any(softens)
            && self.is_on_topic(at)
    }

    /// All but the last of several parts that open with `For X`: the prompt's examples, repeated.
    fn examples(&self) -> Option<Range<usize>> {
        let prose = self.prose;
        let mut openings = (0..prose.len()).filter(|&at| {
            prose.is(at, "for")
                && prose.opens_line(at)
                && !prose.has(at + 1, Aside | Lettered)
                && !prose.is(at + 1, "a an more further accurate precise")
        });
        Some(openings.next()?..openings.next_back()?)
    }

    /// What the statement at a token is about, by its column, its own sentence or its lead-in.
    pub fn subject(&self, at: usize) -> Subject {
        let heading = self.prose.column_heading(at).into_iter().flatten();
        if let Some(subject) = self.names.first_named(self.prose, heading) {
            return subject;
        }
        match (self.names.subject(self.prose, at), self.prose.lead_in(at)) {
            (Unnamed, Some(end)) => self.names.subject(self.prose, end + 1),
            (subject, _) => subject,
        }
    }

    pub fn is_asked(&self, at: usize) -> bool {
        self.subject(at) == Asked
    }

    pub fn is_labelled(&self, at: usize) -> bool {
        self.announced(at) == Some(Label)
    }

    pub fn names_property(&self, at: usize) -> bool {
        self.names.named_by(self.prose, at) == Asked
    }

    /// Whether the tokens are all that their sentence says.
    pub fn stands_alone(&self, tokens: &Range<usize>) -> bool {
        let prose = self.prose;
        let is_dressing = |at: usize| {
            prose.is_mark(at) || prose.has(at, Roughly | Lettered | Conclusion | Estimate)
        };
        prose.before(tokens.start).all(is_dressing)
            && prose.after(tokens).all(|at| is_dressing(at) || prose.tokens[at].bracketed)
    }

    /// Whether a negation governs the token.
    pub fn is_denied(&self, at: usize) -> bool {
        let prose = self.prose;
        prose.tokens[at].in_clause.has(Negation)
            && prose.before(at).take(7).any(|near| prose.has(near, Negation))
    }

    /// Whether the words just after the tokens dismiss them: `is too high`.
    fn is_dismissed(&self, tokens: &Range<usize>) -> bool {
        let prose = self.prose;
        let ends = |&at: &usize| {
            prose.is(at, ", ;") || prose.has(at, Subordinate | Turn | Joint | Conclusion)
        };
        let following = prose.after(tokens).filter(|&at| !prose.tokens[at].bracketed);
        let mut clause = following.take_while(|at| !ends(at)).take(5);
        clause.any(|at| prose.has(at, Rejection))
    }

    /// Whether the text only asks, supposes or refuses at these tokens.
    fn is_unasserted(&self, tokens: &Range<usize>) -> bool {
        let prose = self.prose;
        let token = &prose.tokens[tokens.start];
        let mut ending = prose.sentence(tokens.start).rev().take(REACH).map(|at| prose.word(at));
        let asks = ending.find(|word| *word != "\n") == Some("?") && !self.stands_alone(tokens);
        asks || token.in_sentence.has(Condition) || token.in_clause.has(Refusal)
    }

    /// Weighs a value by the words around it. `own` is the evidence in its own form, such as a unit.
    pub fn candidate<T>(
        &self,
        value: T,
        tokens: Range<usize>,
        is_asked: bool,
        own: i32,
    ) -> Option<Candidate<T>> {
        let prose = self.prose;
        let at = tokens.start;
        if self.is_unasserted(&tokens) || self.is_dismissed(&tokens) {
            return None;
        }

        let token = &prose.tokens[at];
        let announced = self.announced(at);
        let lead_in = prose.lead_in(at).map(|end| prose.tokens[end].in_sentence | prose.cues(end));
        let governing = token.in_sentence | lead_in.unwrap_or_default();
        let is_subordinate = token.in_clause.has(Subordinate) && announced.is_none();
        let is_aside = governing.has(Aside) && announced.is_none();
        let opens_paragraph = !token.itemised && prose.back(prose.sentence(at).start, 2) == "\n";
        let is_prominent = opens_paragraph || token.sentence + 1 == prose.sentences.len();

        let evidence = [
            (announced.is_some(), 6),
            (is_asked, 3),
            (self.stands_alone(&tokens) && !token.itemised, 4),
            (governing.has(Estimate | Pick) && !is_subordinate, 3),
            (governing.has(Conclusion) && !is_subordinate, 2),
            (token.bold, 3),
            (is_prominent && !self.cut_off, 1),
            (token.itemised, -1),
            (token.bracketed && announced.is_none(), -2),
            (is_subordinate, -2),
            (is_aside, -3),
        ];
        let weight = own + total(&evidence);
        let labelled =
            announced == Some(Label) || prose.before(at).any(|near| self.opens_answer(near));
        Some(Candidate { value, tokens, weight, labelled })
    }

    /// Whether the candidate's sentence goes against what came before: `However`, `My guess is`.
    fn turns_at<T>(&self, found: &Candidate<T>) -> bool {
        self.prose.tokens[found.tokens.start].in_sentence.has(Turn | Pick | Estimate)
    }

    /// Whether the token refuses to give the property. `Notes: N/A` leaves only its own field blank.
    fn refuses_at(&self, at: usize) -> bool {
        let prose = self.prose;
        let ends_key = |near| prose.is(near, ":") && !prose.follows_cue(near, Label | Copula);
        let is_blank = || prose.has(at, Absence) && prose.before(at).take(3).any(ends_key);
        prose.has(at, Refusal) && (!is_blank() || self.is_asked(at))
    }

    pub fn refuses(&self) -> bool {
        (0..self.prose.len()).any(|at| self.refuses_at(at))
    }

    /// Whether a refusal to give the property holds at a token. It holds until the text turns.
    pub fn is_refused(&self, at: usize) -> bool {
        let turns = |near| self.prose.has(near, Turn | Estimate | Pick | Label);
        let mut earlier = (0..=at).rev().take(4 * REACH).take_while(|&near| !turns(near));
        earlier.any(|near| self.refuses_at(near) && self.is_on_topic(near))
    }

    /// Where a refusal was last given as the answer: `Answer: unknown`.
    pub fn final_refusal(&self) -> Option<usize> {
        let outside = (0..self.prose.len()).filter(|&at| !self.prose.tokens[at].bracketed);
        outside.rev().find(|&at| self.refuses_at(at) && self.announced(at).is_some())
    }

    /// The candidates that no later correction has withdrawn.
    pub fn uncorrected<T>(&self, mut candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        candidates.sort_by_key(|candidate| candidate.tokens.start);
        let last_firm = candidates.iter().rfind(|found| found.labelled || found.weight >= 2);
        // A correction counts once it has put something in their place, or was cut off in doing so.
        let firm_at = last_firm.map_or(0, |firm| firm.tokens.start);
        let end = if self.cut_off { self.prose.len() } else { firm_at };
        let correction = (0..end).rfind(|&at| self.prose.has(at, Correction));

        let refusal = self.final_refusal();
        let from = correction.max(refusal).unwrap_or(0);
        candidates.retain(|found| found.tokens.start >= from);
        candidates.retain(|found| refusal.is_none() || found.labelled || self.turns_at(found));
        candidates
    }

    /// The candidates that nothing later has displaced. The place kept for the answer wins even
    /// when it holds none: the working before it is no answer.
    pub fn standing<T>(&self, candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        let prose = self.prose;
        let mut candidates = self.uncorrected(candidates);
        let last_word = (0..prose.len()).rfind(|&at| self.opens_answer(at) || self.says_absent(at));
        let from = last_word.map_or(0, |at| prose.sentence(at).start);
        let examples = self.examples().unwrap_or_default();
        let stands = |at| at >= from && !examples.contains(&at);
        candidates.retain(|found| found.labelled || stands(found.tokens.start));

        if let Some(last) = candidates.iter().rfind(|candidate| candidate.labelled) {
            let sentence = prose.sentence(last.tokens.start);
            candidates.retain(|candidate| sentence.contains(&candidate.tokens.start));
        }
        candidates
    }

    /// The one among standing candidates that the text commits to, or `None` when in doubt.
    pub fn best<'c, T>(
        &self,
        standing: &'c [Candidate<T>],
        differ: impl Fn(&T, &T) -> bool,
    ) -> Option<&'c Candidate<T>> {
        let sentence = |found: &Candidate<T>| self.prose.tokens[found.tokens.start].sentence;
        // Reasoning ends in its result, while a sentence opens with its point.
        let rank = |found: &&Candidate<T>| {
            (found.labelled, found.weight, sentence(found), std::cmp::Reverse(found.tokens.start))
        };
        let best = standing.iter().max_by_key(rank)?;
        let as_firm = |other: &&Candidate<T>| other.weight >= best.weight;
        let rival = standing.iter().filter(as_firm).find(|other| differ(&other.value, &best.value));
        if let Some(rival) = rival {
            self.rivals.set(Some([rival.tokens.clone(), best.tokens.clone()]));
        }

        let mut later = best.tokens.end..self.prose.len();
        let needed = match rival {
            // Values that end in a refusal were those of the prompt's examples.
            Some(_) if later.any(|at| self.refuses_at(at)) => i32::MAX,
            _ if self.cut_off => STATED + 1,
            _ if self.refuses() => STATED + i32::from(!self.turns_at(best)),
            Some(_) => STATED,
            None => 0,
        };
        (best.labelled || best.weight >= needed).then_some(best)
    }

    pub fn choose<T: PartialEq + Clone>(
        &self,
        candidates: Vec<Candidate<T>>,
    ) -> Option<Candidate<T>> {
        self.best(&self.standing(candidates), T::ne).cloned()
    }

    /// Drops candidates that are offered side by side, as in `B or C` and `Yes/No`.
    pub fn drop_alternatives<T>(
        &self,
        found: &mut Vec<(T, Range<usize>)>,
        differ: impl Fn(&T, &T) -> bool,
    ) {
        let prose = self.prose;
        let mut offered = vec![false; found.len()];
        for at in (1..found.len()).rev() {
            let (one, first) = &found[at - 1];
            let (other, second) = &found[at];
            let gap = first.end..second.start;
            let has = |words| gap.clone().any(|at| prose.is(at, words));
            let is_link = |at| prose.is(at, "or and / , ( ) \" a an possibly maybe perhaps");
            let ends_series = prose.is_word(first.start) && prose.is(second.end, ", . \n");
            let is_linked = has("or and /") || (has(",") && (offered[at] || ends_series));
            if is_linked && gap.clone().all(is_link) && differ(one, other) {
                offered[at - 1..=at].fill(true);
                self.rivals.set(Some([first.clone(), second.clone()]));
            }
        }

        let mut offered = offered.into_iter();
        found.retain(|_| offered.next() == Some(false));
    }
}

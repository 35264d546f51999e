//! How strongly a text commits to each candidate answer, and which one that leaves.

use std::cell::Cell;
use std::ops::Range;

use super::cues::Cue::{self, *};
use super::prose::{Prose, REACH};
use super::subject::{Names, Subject};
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

    /// The end of the line, such as a heading, that introduces the token's sentence.
    pub fn lead_in(&self, at: usize) -> Option<usize> {
        let prose = self.prose;
        let sentence = prose.sentence(at);
        let end = (0..sentence.start).rev().take(REACH).find(|&near| prose.word(near) != "\n")?;
        let start = prose.sentence(end).start;
        let introduces = prose.has(end, Copula)
            || prose.word(start) == "#"
            || (prose.tokens[end].bold && end - start < 4);
        let is_one_of_many = prose.is_bullet(sentence.start) && prose.is_bullet(sentence.end);
        (introduces && !is_one_of_many).then_some(end)
    }

    /// Whether the token opens a place kept for the answer: `Answer:`, a box, a tag or a key.
    fn opens_answer(&self, at: usize) -> bool {
        let prose = self.prose;
        let lead = at.wrapping_sub(1);
        prose.has(at, Label)
            && prose.word(at + 1) == ":"
            && prose.word(at) != "answers"
            && (!prose.is_word(lead) || prose.has(lead, Label | Conclusion | Copula))
    }

    /// Whether the token's sentence names the property.
    pub fn is_on_topic(&self, at: usize) -> bool {
        let mut near = self.prose.before(at).chain(self.prose.after(&(at..at + 1)));
        near.any(|near| self.names_property(near))
    }

    /// Whether the token says outright that the property is not on record. What came before it
    /// was then about other materials, such as the prompt's examples.
    fn says_absent(&self, at: usize) -> bool {
        let prose = self.prose;
        let softeners = Aside | Subordinate | Turn | Estimate | Condition;
        let softens = |near| {
            prose.has(near, softeners)
                || prose.is(near, "exact precise experimental measured")
                || self.names.named_by(prose, near) == Subject::Other
        };
        prose.has(at, Absence) && !prose.before(at).any(softens) && self.is_on_topic(at)
    }

    /// Whether the token's sentence opens with an answer label, or stands under one.
    fn is_in_answer(&self, at: usize) -> bool {
        let prose = self.prose;
        let labels = |at: usize| {
            let is_label = |at: usize| prose.has(at, Label) && prose.is(at + 1, ": \n");
            prose.sentence(at).take(4).any(is_label)
                || prose.before(at).any(|near| self.opens_answer(near))
        };
        labels(at)
            || self.lead_in(at).is_some_and(|end| labels(end) && prose.sentence(end).len() < 9)
    }

    /// What the statement at a token is about, by its column, its own sentence or its lead-in.
    pub fn subject(&self, at: usize) -> Subject {
        let heading = self.prose.column_heading(at).into_iter().flatten();
        if let Some(subject) = self.names.first_named(self.prose, heading) {
            return subject;
        }
        match (self.names.subject(self.prose, at), self.lead_in(at)) {
            (Subject::Unnamed, Some(end)) => self.names.subject(self.prose, end + 1),
            (subject, _) => subject,
        }
    }

    pub fn is_asked(&self, at: usize) -> bool {
        self.subject(at) == Subject::Asked
    }

    pub fn is_labelled(&self, at: usize) -> bool {
        self.announced(at) == Some(Label)
    }

    pub fn names_property(&self, at: usize) -> bool {
        self.names.named_by(self.prose, at) == Subject::Asked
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
    pub fn is_dismissed(&self, tokens: &Range<usize>) -> bool {
        let prose = self.prose;
        let ends = |&at: &usize| {
            prose.is(at, ", ;") || prose.has(at, Subordinate | Turn | Joint | Conclusion)
        };
        let following = prose.after(tokens).filter(|&at| !prose.tokens[at].bracketed);
        let mut clause = following.take_while(|at| !ends(at)).take(5);
        clause.any(|at| prose.has(at, Rejection) || prose.word(at) == "unlikely")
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
        subject: Subject,
        own: i32,
    ) -> Option<Candidate<T>> {
        let prose = self.prose;
        let (at, announced) = (tokens.start, self.announced(tokens.start));
        let token = &prose.tokens[at];
        let is_about_another = subject == Subject::Other && announced != Some(Label);
        if self.is_unasserted(&tokens) || self.is_dismissed(&tokens) || is_about_another {
            return None;
        }
        let lead_in = self.lead_in(at).map(|end| prose.tokens[end].in_sentence | prose.cues(end));
        let governing = token.in_sentence | lead_in.unwrap_or_default();
        let is_subordinate = token.in_clause.has(Subordinate) && announced.is_none();
        let is_aside = governing.has(Aside) && announced.is_none();
        let evidence = [
            (announced.is_some(), 6),
            (subject == Subject::Asked, 3),
            (self.stands_alone(&tokens) && !token.itemised, 4),
            (governing.has(Estimate | Pick) && !is_subordinate, 3),
            (governing.has(Conclusion) && !is_subordinate, 2),
            (token.bold, 3),
            (token.sentence == 0 || token.sentence + 1 == prose.sentences.len(), 1),
            (token.itemised, -1),
            (token.bracketed && announced.is_none(), -2),
            (is_subordinate, -2),
            (is_aside, -3),
        ];
        let weight = own + total(&evidence);
        let labelled = announced == Some(Label) || self.is_in_answer(at);
        Some(Candidate { value, tokens, weight, labelled })
    }

    /// Whether the token's sentence goes against what came before: `However`, `My guess is`.
    fn turns_at(&self, at: usize) -> bool {
        self.prose.tokens[at].in_sentence.has(Turn | Pick | Estimate)
    }

    pub fn refuses(&self) -> bool {
        self.prose.tokens.iter().any(|token| token.cues.has(Refusal))
    }

    /// Where the last answer label stands, if a refusal follows it: `Answer: unknown`.
    pub fn final_refusal(&self) -> Option<usize> {
        let refuses = |&at: &usize| self.prose.has(at, Refusal) && self.is_labelled(at);
        (0..self.prose.len()).rev().find(refuses)
    }

    /// The candidates that no later correction has withdrawn.
    pub fn uncorrected<T>(&self, mut candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        candidates.sort_by_key(|candidate| candidate.tokens.start);
        let last_firm = candidates.iter().rfind(|found| found.labelled || found.weight >= 2);
        // A correction counts once it has put something in their place, or was cut off in doing so.
        let end = if self.cut_off {
            self.prose.len()
        } else {
            last_firm.map_or(0, |firm| firm.tokens.start)
        };
        let correction = (0..end).rfind(|&at| self.prose.has(at, Correction));

        let refusal = self.final_refusal();
        let from = correction.max(refusal).unwrap_or(0);
        let stands = |found: &Candidate<T>| {
            found.labelled || refusal.is_none() || self.turns_at(found.tokens.start)
        };
        candidates.retain(|found| found.tokens.start >= from && stands(found));
        candidates
    }

    /// The candidates that nothing later has displaced. The place kept for the answer has the
    /// last word, even when it holds none: the working before it is no answer.
    pub fn standing<T>(&self, candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        let prose = self.prose;
        let mut candidates = self.uncorrected(candidates);
        let last_word = (0..prose.len()).rfind(|&at| self.opens_answer(at) || self.says_absent(at));
        let from = last_word.map_or(0, |at| prose.sentence(at).start);
        candidates.retain(|found| found.labelled || found.tokens.start >= from);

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
        let is_rival =
            |other: &Candidate<T>| differ(&other.value, &best.value) && other.weight >= best.weight;
        let rival = standing.iter().find(|other| is_rival(other));
        self.rivals.set(
            rival.map(|rival| [rival.tokens.clone(), best.tokens.clone()]).or(self.rivals.take()),
        );

        let needed = match rival {
            _ if self.cut_off => STATED + 1,
            _ if self.refuses() => STATED + i32::from(!self.turns_at(best.tokens.start)),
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
            let (first, second) = (&found[at - 1], &found[at]);
            let gap = first.1.end..second.1.start;
            let is_link = |at| prose.is(at, "or and / , ( ) \" a an possibly maybe perhaps");
            if gap.len() < 6 && gap.clone().all(is_link) && differ(&first.0, &second.0) {
                let has = |word: &str| gap.clone().any(|at| prose.word(at) == word);
                if has("or") || has("and") || has("/") || (has(",") && offered[at]) {
                    offered[at - 1..=at].fill(true);
                    self.rivals.set(Some([first.1.clone(), second.1.clone()]));
                }
            }
        }
        let mut offered = offered.into_iter();
        found.retain(|_| offered.next() == Some(false));
    }
}

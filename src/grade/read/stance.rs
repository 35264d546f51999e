//! How strongly a text commits to each candidate answer, and which one that leaves.

use super::cues::Cue::{self, *};
use super::prose::{REACH, Span};
use super::subject::{Context, Subject::Other};

/// The weight from which a candidate counts as stated, not merely mentioned.
pub const STATED: i32 = 3;

/// A text of up to so many sentences is short: it has no room for working.
pub const SHORT: usize = 8;

/// Something that could be the answer.
#[derive(Debug, Clone)]
pub struct Candidate<T> {
    pub value: T,
    pub tokens: Span,
    /// The evidence that it is the answer.
    pub weight: i32,
    /// Whether a label announces it.
    pub labelled: bool,
}

impl<T> Candidate<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Candidate<U> {
        let Self { value, tokens, weight, labelled } = self;
        Candidate { value: change(value), tokens, weight, labelled }
    }
}

pub fn total(evidence: &[(bool, i32)]) -> i32 {
    evidence.iter().filter(|(found, _)| *found).map(|(_, weight)| weight).sum()
}

impl Context<'_> {
    /// The cue, such as `Answer:` or `I'd go with`, that leads straight to a token.
    pub fn announced(&self, at: usize) -> Option<Cue> {
        let passed = Copula | Filler | Roughly | Lettered | Conclusion | Estimate | Approval;
        for near in (0..at).rev().take(REACH) {
            let cues = self.cues(near);
            if let Some(cue) = [Label, Pick].into_iter().find(|&cue| cues.has(cue)) {
                return (!self[near].in_clause.has(Refusal | Negation)).then_some(cue);
            }
            let is_mark = self.is_mark(near) && !self.is(near, ". ? ; !");
            if !is_mark && !cues.has(passed) {
                return None;
            }
        }
        None
    }

    /// Whether the token opens a place kept for the answer: `Answer:`, a heading, a box or a key.
    fn opens_answer(&self, at: usize) -> bool {
        let lead = at.wrapping_sub(1);
        let is_label = self.has(at, Label)
            && (self.is(at + 1, ":") || self.lead_in(self.sentence(at).end) == Some(at))
            && !self.is(at, "answers")
            && (!self.is_word(lead) || self.has(lead, Label | Conclusion | Copula));
        // A reply may break down within the tag.
        is_label || (self.is(lead, "<") && self.word(at).starts_with("ans"))
    }

    /// Whether the token's sentence names the property, since it last turned.
    fn is_on_topic(&self, at: usize) -> bool {
        let before = self.before(at).take_while(|&near| !self.has(near, Turn));
        before.chain(self.after(&(at..at + 1))).any(|near| self.names_property(near))
    }

    /// Whether the token says outright that the property is not on record, or concludes that it
    /// cannot be found. What came before it was then working, or about other materials.
    fn gives_up(&self, at: usize) -> bool {
        let softens = |near| {
            self.has(near, Aside | Estimate | Condition)
                || self.asks_for_precision(near)
                || self.named_by(near) == Other
        };
        let is_concluded = self.has(at, Refusal)
            && self[at].in_sentence.has(Conclusion)
            && !self.after(&(at..at + 1)).any(softens);
        (self.has(at, Absence) || is_concluded)
            && !self[at].in_clause.has(Subordinate)
            && !self.before(at).any(softens)
            && self.is_on_topic(at)
    }

    fn asks_for_precision(&self, at: usize) -> bool {
        let stems = ["exact", "precis", "accura", "experimental", "measured", "better", "certain"];
        stems.iter().any(|stem| self.word(at).starts_with(stem))
    }

    /// Where the text ends by leaving the work to its reader: `Add these up to get the weight`.
    fn hand_over(&self) -> Option<usize> {
        let last = self.sentences.last()?;
        let is_order = self.is(last.start, "add sum count measure multiply divide calculate use");
        let has_goal = last.clone().any(|at| {
            self.follows(at, "to")
                && self.is(at, "get obtain find")
                && (at..at + 4).any(|near| self.names_property(near) || self.is(near, "result"))
        });
        let refines = last.clone().any(|at| self.asks_for_precision(at));
        (is_order && has_goal && !refines).then_some(last.start)
    }

    /// All but the last of several parts that open with `For X`: the prompt's examples, repeated.
    fn examples(&self) -> Option<Span> {
        let mut openings = (0..self.len()).filter(|&at| {
            self.is(at, "for")
                && (self.opens_line(at) || self.is_bullet(at.wrapping_sub(2)))
                && !self.has(at + 1, Aside | Lettered)
                && !self.is(at + 1, "a an more further accurate precise")
        });
        Some(openings.next()?..openings.next_back()?)
    }

    pub fn is_labelled(&self, at: usize) -> bool {
        self.announced(at) == Some(Label)
    }

    /// Whether the tokens are all their sentence says.
    pub fn stands_alone(&self, tokens: &Span) -> bool {
        let is_dressing = |at: usize| {
            self.is_mark(at) || self.has(at, Roughly | Lettered | Conclusion | Estimate)
        };
        self.before(tokens.start).all(is_dressing)
            && self.after(tokens).all(|at| is_dressing(at) || self[at].bracketed)
    }

    pub fn is_denied(&self, at: usize) -> bool {
        self[at].in_clause.has(Negation)
            && self.before(at).take(7).any(|near| self.has(near, Negation))
    }

    /// Whether the words just after the tokens dismiss them: `is too high`.
    fn is_dismissed(&self, tokens: &Span) -> bool {
        let ends = |&at: &usize| {
            self.is(at, ", ;") || self.has(at, Subordinate | Turn | Joint | Conclusion)
        };
        let following = self.after(tokens).filter(|&at| !self[at].bracketed);
        following.take_while(|at| !ends(at)).take(5).any(|at| self.has(at, Rejection))
    }

    /// Whether the text only asks, supposes, refuses or generalises at these tokens.
    fn is_unasserted(&self, tokens: &Span) -> bool {
        let token = &self[tokens.start];
        let mut ending = self.sentence(tokens.start).rev().take(REACH).map(|at| self.word(at));
        let asks = ending.find(|word| *word != "\n") == Some("?") && !self.stands_alone(tokens);
        asks || self.is_general(tokens)
            || token.in_sentence.has(Condition)
            || token.in_clause.has(Refusal)
    }

    /// Whether the sentence states a rule for a whole kind: `Drugs typically have`, `Each OH
    /// gives`, `A logP of 0 means`.
    fn is_general(&self, tokens: &Span) -> bool {
        let at = tokens.start;
        let is_plural =
            |near| self.follows_cue(near, Aside) && self.is(near, "have range fall lie");
        if self[at].in_sentence.has(Aside) && self.before(at).any(is_plural) {
            return true;
        }

        // A rule reaches its verb before any word that applies it to the case at hand.
        let sentence = self.sentence(at);
        let start = sentence.start;
        let applies =
            |near| self.is(near, "it its this i") || self.has(near, Estimate | Label | Pick);
        let mut rule = sentence.take(REACH).take_while(|&near| !applies(near));
        let is_verb = |near| {
            self.is(near, "means indicates implies")
                || (self.is(near, "have") && self.follows(near, "should must"))
        };
        let is_same_clause = !self.before(at).any(|near| self.is(near, ", ; : ="));
        match self.word(start) {
            "each" | "every" => is_same_clause && !self.is(start + 1, "molecule unit reply answer"),
            "a" | "an"
                if self.is_noun(start + 1) && !self[at].in_sentence.has(Conclusion | Turn) =>
            {
                rule.any(is_verb)
            }
            _ => at == start && self.is(tokens.end, "molecules compounds materials"),
        }
    }

    /// Weighs a value by the words around it. `own` is the evidence in its own form, such as a unit.
    pub fn candidate<T>(
        &self,
        value: T,
        tokens: Span,
        is_asked: bool,
        own: i32,
    ) -> Option<Candidate<T>> {
        let at = tokens.start;
        if self.is_unasserted(&tokens) || self.is_dismissed(&tokens) {
            return None;
        }

        let token = &self[at];
        let announced = self.announced(at);
        let lead_in = self.lead_in(at).map(|end| self[end].in_sentence | self.cues(end));
        let governing = token.in_sentence | lead_in.unwrap_or_default();
        let is_subordinate = token.in_clause.has(Subordinate) && announced.is_none();
        let is_aside = governing.has(Aside) && announced.is_none();
        let opens_paragraph = !token.itemised && self.back(self.sentence(at).start, 2) == "\n";
        let is_prominent = opens_paragraph || token.sentence + 1 == self.sentences.len();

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
            announced == Some(Label) || self.before(at).any(|near| self.opens_answer(near));
        Some(Candidate { value, tokens, weight, labelled })
    }

    /// Whether the candidate's sentence goes against what came before: `However`, `My guess is`.
    fn turns_at<T>(&self, found: &Candidate<T>) -> bool {
        self[found.tokens.start].in_sentence.has(Turn | Pick | Estimate)
    }

    /// Whether the token refuses to give the property. `Notes: N/A` leaves only its own field blank.
    fn refuses_at(&self, at: usize) -> bool {
        let ends_key = |near| self.is(near, ":") && !self.follows_cue(near, Label | Copula);
        let is_blank = || self.has(at, Absence) && self.before(at).take(3).any(ends_key);
        self.has(at, Refusal) && (!is_blank() || self.is_asked(at))
    }

    pub fn refuses(&self) -> bool {
        (0..self.len()).any(|at| self.refuses_at(at))
    }

    /// Whether a refusal to give the property holds at a token. It holds until the text turns.
    pub fn is_refused(&self, at: usize) -> bool {
        let turns = |near| self.has(near, Turn | Estimate | Pick | Label);
        let mut earlier = (0..=at).rev().take(4 * REACH).take_while(|&near| !turns(near));
        earlier.any(|near| self.refuses_at(near) && self.is_on_topic(near))
    }

    /// Where a refusal was last given as the answer: `Answer: unknown`.
    pub fn final_refusal(&self) -> Option<usize> {
        let mut outside = (0..self.len()).filter(|&at| !self[at].bracketed);
        outside.rfind(|&at| self.refuses_at(at) && self.announced(at).is_some())
    }

    /// The candidates that no later correction has withdrawn.
    pub fn uncorrected<T>(&self, mut candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        candidates.sort_by_key(|candidate| candidate.tokens.start);
        let last_firm = candidates.iter().rfind(|found| found.labelled || found.weight >= 2);
        // A correction counts once it has put something in their place, or was cut off in doing so.
        let firm_at = last_firm.map_or(0, |firm| firm.tokens.start);
        let end = if self.cut_off { self.len() } else { firm_at };
        let correction = (0..end).rfind(|&at| self.has(at, Correction));

        let refusal = self.final_refusal();
        let from = correction.max(refusal).unwrap_or(0);
        candidates.retain(|found| found.tokens.start >= from);
        candidates.retain(|found| refusal.is_none() || found.labelled || self.turns_at(found));
        candidates
    }

    /// The candidates that nothing later has displaced. The place kept for the answer wins even
    /// when it holds none: the working before it is no answer.
    pub fn standing<T>(&self, candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        let mut candidates = self.uncorrected(candidates);
        let label = (0..self.len()).rfind(|&at| self.opens_answer(at));
        let absence = (0..self.len()).rfind(|&at| self.gives_up(at)).map(|at| {
            self.before(at).find(|&near| self.has(near, Turn)).unwrap_or(self.sentence(at).start)
        });
        let from = label.max(absence).max(self.hand_over()).unwrap_or(0);
        let examples = self.examples().unwrap_or_default();
        let stands = |at| at >= from && !examples.contains(&at);
        candidates.retain(|found| found.labelled || stands(found.tokens.start));

        if let Some(last) = candidates.iter().rfind(|candidate| candidate.labelled) {
            let sentence = self.sentence(last.tokens.start);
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
        let sentence = |found: &Candidate<T>| self[found.tokens.start].sentence;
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

        (best.labelled || best.weight >= self.needed(best, rival)).then_some(best)
    }

    /// The weight that makes an answer of a candidate without a label. The more else the text
    /// does, the more firmly it must commit.
    fn needed<T>(&self, found: &Candidate<T>, rival: Option<&Candidate<T>>) -> i32 {
        let token = &self[found.tokens.start];
        let sentences_after = self.sentences.len() - token.sentence - 1;
        let is_numbered = self.is_number(self.sentence(found.tokens.start).start);
        let is_step = token.itemised && sentences_after > usize::from(!is_numbered);
        let is_buried = token.sentence > 1 && sentences_after > SHORT;
        // Values that end in a refusal were those of the prompt's examples.
        let ends_in_refusal = || (found.tokens.end..self.len()).any(|at| self.refuses_at(at));
        let are_glosses =
            |rival: &Candidate<T>| token.bracketed && self[rival.tokens.start].bracketed;

        if rival.is_some_and(|rival| self.cut_off || are_glosses(rival) || ends_in_refusal()) {
            i32::MAX
        } else if is_buried || (self.cut_off && token.sentence > 1) {
            2 * STATED
        } else if self.cut_off || (self.refuses() && !self.turns_at(found)) {
            STATED + 1
        } else if rival.is_some() || is_step || self.sentences.len() > SHORT || self.refuses() {
            STATED
        } else {
            0
        }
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
        found: &mut Vec<(T, Span)>,
        differ: impl Fn(&T, &T) -> bool,
    ) {
        let mut offered = vec![false; found.len()];
        for at in (1..found.len()).rev() {
            let (one, first) = &found[at - 1];
            let (other, second) = &found[at];
            let gap = first.end..second.start;
            let has = |words| gap.clone().any(|at| self.is(at, words));
            let is_link = |at| self.is(at, "or and / , ( ) \" a an possibly maybe perhaps");
            let ends_series = self.is_word(first.start) && self.is(second.end, ", . \n");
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

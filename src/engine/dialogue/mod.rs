//! Dialogues: case studies, their references, live runs, branches and follow-up questions.

mod branch;
mod case;
mod checkpoint;
mod compare;
mod figures;
mod markdown;
mod revise;
mod storage;
mod talk;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use case::{Case, Turn};
pub use checkpoint::Checkpoint;
pub use compare::{comparison, comparison_table};
pub use figures::Illustration;
pub use revise::Revision;
pub use talk::{Pace, Talk, TalkEvent};

use crate::grade::{Grade, without_thinking};
use crate::llm::{Finish, Reply};
use crate::prompt::{Message, Role};

/// A case and the replies to its turns. The database holds it in this shape.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dialogue {
    /// Empty until the dialogue is recorded.
    pub name: String,
    /// The name of the case that it began from.
    pub case_name: String,
    pub source: Source,
    /// Its own copy, so that it still opens when the file changes.
    pub case: Case,
    pub with_knowledge: bool,
    pub fork: Option<Fork>,
    /// By the index of the turn. A turn that was never asked has none.
    pub outcomes: BTreeMap<usize, Outcome>,
    /// The turns whose truth was written before a question changed, and has not been looked at.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unconfirmed: BTreeSet<usize>,
}

/// Where a dialogue is kept. All but a recorded one are a case's reference.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    BuiltIn,
    File,
    Saved,
    Recorded,
}

/// Where a branch leaves the dialogue that it came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    pub parent: String,
    /// The index of the first turn that is its own.
    pub turn: usize,
}

/// How a turn ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Outcome {
    Replied(Box<GradedReply>),
    /// With the text that had arrived, which is shown but never graded or sent.
    Cancelled {
        text: String,
    },
    Failed {
        error: String,
    },
}

/// A whole reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GradedReply {
    pub by: Speaker,
    pub reply: Reply,
    pub cached: bool,
    /// Present where the turn has a checkpoint.
    pub grade: Option<Grade>,
}

/// Who wrote a reply. Each keeps its own, since a branch inherits the replies of others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    Reference,
    /// A worked example of the prompt that a follow-up question continues.
    Prompt,
    Model(String),
}

impl GradedReply {
    fn new(by: Speaker, reply: Reply, turn: &Turn) -> Self {
        let cut_off = reply.finish.is_cut_off();
        // What came before a filter cut a reply is not whole.
        let text = if reply.finish == Finish::Refusal { "" } else { &reply.text };
        let grade = turn.checkpoint.as_ref().map(|point| point.grade(text, cut_off));
        Self { by, reply, cached: false, grade }
    }

    fn written(by: Speaker, text: &str, turn: &Turn) -> Outcome {
        let reply = Reply { text: text.to_owned(), ..Reply::default() };
        Outcome::Replied(Box::new(Self::new(by, reply, turn)))
    }

    /// The reply without its thinking, as later requests hold it.
    pub fn spoken(&self) -> &str {
        without_thinking(&self.reply.text).trim()
    }
}

impl Outcome {
    pub fn text(&self) -> &str {
        match self {
            Self::Replied(said) => &said.reply.text,
            Self::Cancelled { text } => text,
            Self::Failed { .. } => "",
        }
    }

    /// What the reader should know besides the text.
    pub fn remark(&self) -> Option<&str> {
        match self {
            Self::Replied(said) if said.reply.finish == Finish::Length => {
                Some("cut off at the token limit")
            }
            Self::Replied(said) if said.reply.finish == Finish::Looped => {
                Some("stopped, since it repeated itself")
            }
            Self::Replied(said) if said.reply.finish == Finish::Refusal => {
                Some("declined, or blocked by a content filter")
            }
            Self::Replied(said) => said.spoken().is_empty().then_some("the reply was empty"),
            Self::Cancelled { .. } => Some("cancelled"),
            Self::Failed { error } => Some(error),
        }
    }
}

impl Dialogue {
    /// The case with its reference replies, graded like any others.
    pub fn reference(name: &str, source: Source, mut case: Case) -> Self {
        if case.title.is_empty() {
            case.title = name.to_owned();
        }
        let written = case.turns.iter().enumerate().filter(|(_, turn)| !turn.reference.is_empty());
        let outcomes = written
            .map(|(index, turn)| {
                (index, GradedReply::written(Speaker::Reference, &turn.reference, turn))
            })
            .collect();

        Self {
            name: name.to_owned(),
            case_name: name.to_owned(),
            source,
            case,
            with_knowledge: true,
            fork: None,
            outcomes,
            unconfirmed: BTreeSet::new(),
        }
    }

    pub fn is_reference(&self) -> bool {
        self.source != Source::Recorded
    }

    pub fn said(&self, turn: usize) -> Option<&GradedReply> {
        match self.outcomes.get(&turn)? {
            Outcome::Replied(said) => Some(said),
            _ => None,
        }
    }

    /// The model that replied last.
    pub fn model(&self) -> Option<&str> {
        self.outcomes.keys().rev().find_map(|turn| match &self.said(*turn)?.by {
            Speaker::Model(model) => Some(model.as_str()),
            _ => None,
        })
    }

    /// The name that stands over a speaker's replies.
    pub fn label(&self, speaker: &Speaker) -> String {
        match (speaker, self.case.reference_label.trim()) {
            (Speaker::Reference, "") => "reference".into(),
            (Speaker::Reference, label) => format!("reference, {label}"),
            (Speaker::Prompt, _) => "example in the prompt".into(),
            (Speaker::Model(model), _) => model.clone(),
        }
    }

    /// Who replies and what sets the dialogue apart, in a line.
    pub fn summary(&self) -> String {
        let reference = || match self.outcomes.is_empty() {
            true => "no reference".to_owned(),
            false => self.label(&Speaker::Reference),
        };
        let parts = [
            self.is_reference().then(reference),
            self.model().map(str::to_owned),
            (!self.with_knowledge).then(|| "without knowledge".to_owned()),
            self.fork.as_ref().map(|at| format!("from {} at turn {}", at.parent, at.turn + 1)),
            (!self.unconfirmed.is_empty()).then(|| "with unconfirmed truths".to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// The knowledge of a turn, as far as this dialogue sends it.
    pub fn knowledge<'a>(&self, turn: &'a Turn) -> &'a str {
        if self.with_knowledge { &turn.knowledge } else { "" }
    }

    /// What a turn sends. It is empty for a turn of knowledge alone in a dialogue without any.
    fn sent(&self, turn: &Turn) -> String {
        [self.knowledge(turn), &turn.user].join("\n\n").trim().to_owned()
    }

    /// The request for a turn. Servers reject empty messages and two of one role in a row, so a
    /// turn that got no words back is joined to the next: it may name what that one refers to.
    pub fn messages(&self, turn: usize) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        let mut add = |role, text: &str| match messages.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.role == role => {
                *last = Message::new(role, format!("{}\n\n{text}", last.text()))
            }
            _ => messages.push(Message::new(role, text)),
        };

        add(Role::System, &self.case.system);
        for (index, script) in self.case.turns.iter().enumerate().take(turn + 1) {
            // A reference may lack some replies; in a recording such a turn was left out.
            if index == turn || self.outcomes.contains_key(&index) || self.inherits(index) {
                add(Role::User, &self.sent(script));
            }
            if let Some(said) = self.said(index).filter(|_| index < turn) {
                add(Role::Assistant, said.spoken());
            }
        }
        messages
    }

    fn inherits(&self, turn: usize) -> bool {
        self.fork.as_ref().is_some_and(|fork| turn < fork.turn)
    }

    /// The turns that are still to ask: those after the last whole reply.
    pub fn open_turns(&self) -> Vec<usize> {
        let replied = self.outcomes.keys().rev().find(|turn| self.said(**turn).is_some());
        let is_open = |(index, turn): &(usize, &Turn)| {
            replied.is_none_or(|last| index > last)
                && !self.inherits(*index)
                && !self.sent(turn).is_empty()
        };
        self.case.turns.iter().enumerate().filter(is_open).map(|(index, _)| index).collect()
    }
}

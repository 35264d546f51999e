//! How each revision of a prompt has done, and whether the latest change is a real gain.

use std::collections::HashSet;

use anyhow::Result;

use super::Engine;
use crate::dataset::Split;
use crate::grade::{self, Comparison, Metrics};
use crate::store::{Answer, PromptId, Revision, scored};

/// A prompt's revisions on one model.
#[derive(Debug, Default)]
pub struct Standing {
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// The latest answer of each revision to each question, oldest first.
    answers: Vec<Answer>,
    /// What is counted: this split, and runs of one expert or of all.
    counted: Option<(Split, bool)>,
}

/// One revision over all the materials that it has been asked about.
#[derive(Debug, Clone)]
pub struct Overall {
    pub revision: u32,
    pub metrics: Metrics,
    pub leaky: usize,
    /// Against the nearest earlier revision that answered enough of the same questions.
    pub against: Option<(u32, Comparison)>,
}

impl Engine {
    pub fn standing(
        &self,
        id: &PromptId,
        model: &str,
        split: Split,
        quick: bool,
    ) -> Result<Standing> {
        let (revisions, answers) =
            (self.store.revisions(id)?, self.store.latest_answers(id, model)?);
        Ok(Standing { revisions, answers, counted: Some((split, quick)) })
    }
}

impl Standing {
    pub fn revision(&self, number: u32) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.number == number)
    }

    pub fn revision_of(&self, text: &str) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.text == text)
    }

    /// The revision that was run last.
    pub fn last_run(&self) -> Option<u32> {
        self.answers.last().map(|answer| answer.trial.revision)
    }

    /// The answers to one question, oldest first.
    pub fn answers_to<'a>(
        &'a self,
        question: &'a str,
    ) -> impl DoubleEndedIterator<Item = &'a Answer> {
        self.answers.iter().filter(move |answer| answer.question.id == question)
    }

    /// A revision's answers that count.
    pub fn answers_of(&self, revision: u32) -> impl Iterator<Item = &Answer> {
        let counts = move |answer: &&Answer| {
            answer.trial.revision == revision
                && self.counted == Some((answer.question.material.split, answer.trial.quick))
        };
        self.answers.iter().filter(counts)
    }

    pub fn overall(&self, revision: u32) -> Overall {
        let after = scored(self.answers_of(revision));
        let asked: HashSet<&str> = after.iter().map(|result| result.question.id.as_str()).collect();
        let shared = |earlier: u32| {
            self.answers_of(earlier).filter(|a| asked.contains(a.question.id.as_str())).count()
        };
        // A revision tried on a material or two says little about one that was run on all.
        let enough = (asked.len() / 4).clamp(3, 10);
        let earlier = self.earlier(revision).find(|earlier| shared(*earlier) >= enough);
        Overall {
            revision,
            metrics: grade::metrics(&after),
            leaky: self.answers_of(revision).filter(|answer| answer.leaky).count(),
            against: earlier.and_then(|earlier| {
                Some((earlier, grade::compare(&scored(self.answers_of(earlier)), &after)?))
            }),
        }
    }

    /// The revision's ancestors, then the other older ones, the nearest first.
    pub fn earlier(&self, revision: u32) -> impl Iterator<Item = u32> {
        let parent = |number: &u32| self.revision(*number)?.parent.filter(|parent| parent < number);
        std::iter::successors(parent(&revision), parent).chain((1..revision).rev())
    }
}

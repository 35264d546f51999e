//! The fair test: scoring a prompt on the test split, and counting how often that was done.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Engine;
use super::order::Order;
use super::prompts::{Draft, PromptChoice};
use super::setup::Setup;
use super::standing::{Overall, Standing};
use crate::dataset::{Dataset, Split};
use crate::store::RunKind;
use crate::text::count;

/// How a prompt did on the test split.
#[derive(Debug, Clone)]
pub struct HeldOut {
    pub overall: Overall,
    /// How many materials of the test split have a truth.
    pub total: usize,
    pub looks: usize,
}

impl Engine {
    /// The editor's text on all of the task's test split.
    pub fn order_held_out(&self, setup: &Setup, draft: Draft) -> Result<Order> {
        let mut order = setup.order_split(Split::Test, None, &PromptChoice::Editor(draft))?;
        order.notes.push("it scores the editor's prompt on the hold-out".into());
        Ok(order)
    }

    /// The score of this revision on the test split, or else of the newest one that has a score.
    /// `standing` is the prompt's on that split.
    pub(super) fn held_out(
        &self,
        setup: &Setup,
        standing: &Standing,
        revision: u32,
    ) -> Result<Option<HeldOut>> {
        let newest_first = standing.revisions.iter().rev().map(|revision| revision.number);
        let mut candidates = [revision].into_iter().chain(newest_first);
        let Some(scored) = candidates.find(|number| !standing.answers_of(*number).is_empty())
        else {
            return Ok(None);
        };
        Ok(Some(HeldOut {
            overall: standing.overall(scored),
            total: setup.total_in(Split::Test),
            looks: self.looks(&setup.workspace.dataset, &setup.task)?,
        }))
    }

    /// For a batch that asks about the test split: how often that has been looked at.
    pub(super) fn note_on_looks(&self, dataset: &Dataset, order: &Order) -> Result<Option<String>> {
        let questions = order.arms.iter().flat_map(|arm| &arm.questions);
        let held_out = questions.filter(|question| question.material.split == Split::Test);
        let mut looks: BTreeMap<&str, usize> =
            held_out.map(|question| (question.task().id.as_str(), 0)).collect();
        if order.kind != RunKind::Batch || looks.is_empty() {
            return Ok(None);
        }
        for (task, times) in &mut looks {
            *times = self.looks(dataset, task)?;
        }

        let up_to = if looks.len() > 1 { "up to " } else { "" };
        Ok(Some(match looks.into_values().max().unwrap_or(0) {
            0 => "this hold-out has not been looked at before".to_owned(),
            times => format!(
                "this hold-out has been looked at {up_to}{} before; a prompt that is chosen by \
                 its score here will seem better than it is",
                count(times, "time")
            ),
        }))
    }

    /// How many runs of any session have graded a question of today's test split. Questions are
    /// known by id and truth, so the count survives a moved file.
    fn looks(&self, dataset: &Dataset, task: &str) -> Result<usize> {
        let mut truths = BTreeMap::new();
        for domain in &dataset.domains {
            let held_out = domain.materials.iter().filter(|one| one.split == Split::Test);
            truths.extend(held_out.filter_map(|material| {
                Some((domain.question_id(material, task), material.value(task)?))
            }));
        }
        self.store.runs_that_graded(task, &truths)
    }
}

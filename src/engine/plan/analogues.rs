//! Giving a planned trial's questions their analogues and their neighbours' answers.

use std::sync::Arc;

use anyhow::Result;

use super::Plan;
use crate::dataset::Question;
use crate::engine::Engine;
use crate::engine::workspace::Workspace;
use crate::error::bad_input;
use crate::store::{RunKind, Trial};
use crate::tools::BuiltIn;

/// A batch's baseline compares at most this many pairs of materials, so that its start stays quick.
const BASELINE_COMPARISONS: usize = 25_000_000;

impl Engine {
    /// A trial's questions with the analogues that its prompt shows, and with what their
    /// neighbours say. It notes the pool in the trial's conditions.
    pub(super) fn add_analogues(
        &self,
        plan: &mut Plan,
        trial: usize,
        workspace: &Workspace,
        questions: &[&Arc<Question>],
    ) -> Result<Vec<Arc<Question>>> {
        let Trial { conditions, tools, .. } = &mut plan.run.trials[trial];
        let sources = self.pool_sources(workspace, &conditions.pool_paths)?;
        let task = questions[0].task();
        let mut asked: Vec<_> = questions.iter().map(|&question| question.clone()).collect();

        let in_prompt = plan.prompts[trial].prompt.analogues().map(|(count, _)| count);
        let by_tool =
            tools.contains(&BuiltIn::Similar.offered()).then_some(BuiltIn::MOST_ANALOGUES);
        let shown = in_prompt.max(by_tool);
        let earlier = conditions.pool.take();
        let is_rerun = asked.iter().any(|question| question.neighbours.is_some());
        let wants_neighbours = matches!(plan.run.kind, RunKind::Batch | RunKind::Predict);
        if shown.is_none() && (is_rerun || !wants_neighbours) {
            return Ok(asked);
        }

        let Some(pool) = self.pool(&sources, questions[0])? else {
            // A rerun without its data shows the analogues that it showed before.
            if shown.is_some() && earlier.is_none() {
                return Err(
                    bad_input!("the analogues for {} need its data; add --data", task.id).into()
                );
            }
            conditions.pool = shown.and(earlier);
            return Ok(asked);
        };
        plan.pool_notes.extend(sources.warnings(task));

        // The questions are in a random order, so the first of them are a fair sample.
        let searched = match (shown, plan.run.kind) {
            (None, RunKind::Batch) => BASELINE_COMPARISONS / pool.pool.len().max(1),
            _ => asked.len(),
        };
        for question in asked.iter_mut().take(searched) {
            *question = Arc::new(pool.with_analogues(question, shown.unwrap_or(0)));
        }

        if shown.is_some() {
            let edition = pool.edition;
            if let Some(earlier) = earlier.filter(|earlier| *earlier != edition) {
                plan.pool_notes
                    .insert(format!("the pool of {} was {earlier}, and is {edition}", task.id));
            }
            if asked.iter().all(|question| question.analogues.is_empty()) {
                let advice = "--pool adds measured materials";
                plan.pool_notes
                    .insert(format!("warning: no analogue was found for {}; {advice}", task.id));
            }
            conditions.pool = Some(edition);
        }
        Ok(asked)
    }
}

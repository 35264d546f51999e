//! The weak spots that a model is told of when it rewrites a prompt.

use anyhow::Result;

use super::Engine;
use super::standing::StandingQuery;
use super::workspace::Workspace;
use crate::dataset::Split;
use crate::grade::weak_spots;
use crate::store::{Answer, Trial, scored};

const MOST_TOLD: usize = 3;

impl Engine {
    /// The answers on `dev` that count for the trial's prompt under its conditions.
    pub(super) fn dev_answers(&self, workspace: &Workspace, trial: &Trial) -> Result<Vec<Answer>> {
        let Trial { task, strategy, conditions, .. } = trial;
        let standing = self
            .standings(StandingQuery { workspace, task, strategy, conditions })?
            .take(Split::Dev);
        Ok(standing.answers_of(trial.revision).to_vec())
    }
}

/// The strongest weak spots of these answers to one task, a line each.
pub(super) fn told(answers: &[Answer]) -> Vec<String> {
    let spots = weak_spots(&scored(answers), &[], 1);
    let lines = spots.iter().take(MOST_TOLD);
    lines.map(|spot| format!("{} ({} materials): {}", spot.group, spot.n, spot.fault())).collect()
}

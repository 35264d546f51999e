//! Keeping, editing or dropping the checkpoints that a changed question puts in doubt.

use super::{Checkpoint, Dialogue};
use crate::error::{BadInput, bad_input};

/// What becomes of a checkpoint.
#[derive(Debug, Clone, PartialEq)]
pub enum Revision {
    Keep,
    Truth(String),
    Drop,
}

impl Dialogue {
    /// Notes that the truths of this turn and the later ones were written for another question.
    pub(super) fn doubt_from(&mut self, turn: usize) {
        let later = self.case.turns.iter().enumerate().skip(turn);
        let graded = later.filter(|(_, script)| script.checkpoint.is_some());
        self.unconfirmed.extend(graded.map(|(index, _)| index));
    }

    /// The checkpoints to ask the user about before a new branch is held, with their turns.
    pub fn doubted(&self) -> Vec<(usize, Checkpoint)> {
        let open = self.unconfirmed.iter().filter(|turn| !self.inherits(**turn));
        let with_checkpoint =
            |turn: &usize| Some((*turn, self.case.turns.get(*turn)?.checkpoint.clone()?));
        open.filter_map(with_checkpoint).collect()
    }

    /// Settles a checkpoint of a new branch. The reference reply goes with the truth that it gave.
    pub fn revise(&mut self, turn: usize, revision: Revision) -> Result<(), BadInput> {
        let number = turn + 1;
        if self.inherits(turn) {
            return Err(bad_input!("turn {number} lies before the fork, and keeps its grade"));
        }
        let missing = || bad_input!("turn {number} has no checkpoint");
        let script = self.case.turns.get_mut(turn).ok_or_else(missing)?;
        let checkpoint = script.checkpoint.as_ref().ok_or_else(missing)?;

        let revised = match revision {
            Revision::Keep => Some(checkpoint.clone()),
            Revision::Truth(truth) => {
                let edited = checkpoint.with_truth(&truth);
                Some(edited.map_err(|cause| bad_input!("turn {number}: {cause}"))?)
            }
            Revision::Drop => None,
        };
        if revised != script.checkpoint {
            script.checkpoint = revised;
            script.reference.clear();
        }
        self.unconfirmed.remove(&turn);
        Ok(())
    }
}

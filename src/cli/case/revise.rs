//! What becomes of a fork's checkpoints: by flags, by asking, or kept with a warning.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::num::NonZeroUsize;

use anyhow::{Result, bail, ensure};

use crate::cli::out;
use crate::engine::dialogue::{Checkpoint, Dialogue, Revision};
use crate::error::bad_input;

#[derive(clap::Args)]
pub struct Revisions {
    /// Give a turn's checkpoint a new truth, as in 6=CCO; may be repeated
    #[arg(long, value_name = "TURN=TRUTH", value_parser = new_truth)]
    truth: Vec<(usize, String)>,
    /// Keep the checkpoints of these turns, as in 7,8; "rest" means all that no flag names
    #[arg(long, value_name = "TURNS", value_delimiter = ',', value_parser = which)]
    keep: Vec<Which>,
    /// Drop the checkpoints of these turns, or of the "rest"
    #[arg(long, value_name = "TURNS", value_delimiter = ',', value_parser = which)]
    drop: Vec<Which>,
}

/// The checkpoints that a flag is about. `Rest` sorts last, so that it is applied last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Which {
    Turn(usize),
    Rest,
}

fn turn_index(text: &str) -> Option<usize> {
    text.trim().parse::<NonZeroUsize>().ok().map(|number| number.get() - 1)
}

fn which(text: &str) -> Result<Which, &'static str> {
    match text {
        "rest" => Ok(Which::Rest),
        _ => turn_index(text).map(Which::Turn).ok_or("give turns from 1, as in 7,8, or \"rest\""),
    }
}

fn new_truth(text: &str) -> Result<(usize, String), &'static str> {
    let parts = text.split_once('=');
    let read = parts.and_then(|(turn, truth)| Some((turn_index(turn)?, truth.to_owned())));
    read.ok_or("give the turn and its truth, as in 6=CCO")
}

impl Revisions {
    /// What the flags leave open is asked, unless `--yes` is given or nobody is there.
    pub fn apply(self, branch: &mut Dialogue, yes: bool) -> Result<()> {
        for (which, revision) in self.decisions()? {
            let turns = match which {
                Which::Turn(turn) => vec![turn],
                Which::Rest => branch.doubted().into_iter().map(|(turn, _)| turn).collect(),
            };
            for turn in turns {
                branch.revise(turn, revision.clone())?;
            }
        }

        let can_ask = !yes && std::io::stdin().is_terminal();
        let doubted = branch.doubted();
        for (turn, checkpoint) in &doubted {
            if can_ask {
                ask(branch, *turn, checkpoint)?;
            } else {
                let old = describe(*turn, checkpoint);
                out::note(format!("warning: the question changed, but {old}"));
            }
        }
        if !can_ask && !doubted.is_empty() {
            out::note("say what holds with --truth TURN=TRUTH, --keep TURNS or --drop TURNS");
        }
        Ok(())
    }

    fn decisions(self) -> Result<BTreeMap<Which, Revision>> {
        let edited = |(turn, truth)| (Which::Turn(turn), Revision::Truth(truth));
        let kept = self.keep.into_iter().map(|which| (which, Revision::Keep));
        let dropped = self.drop.into_iter().map(|which| (which, Revision::Drop));

        let mut decisions = BTreeMap::new();
        for (which, revision) in self.truth.into_iter().map(edited).chain(kept).chain(dropped) {
            if decisions.insert(which, revision).is_some() {
                let name = match which {
                    Which::Turn(turn) => format!("turn {}", turn + 1),
                    Which::Rest => "\"rest\"".to_owned(),
                };
                bail!(bad_input!("--truth, --keep and --drop name {name} twice"));
            }
        }
        Ok(decisions)
    }
}

fn describe(turn: usize, checkpoint: &Checkpoint) -> String {
    format!("turn {} ({}) is graded against {}", turn + 1, checkpoint.name, checkpoint.stated())
}

fn ask(branch: &mut Dialogue, turn: usize, checkpoint: &Checkpoint) -> Result<()> {
    out::note(format!("The question changed, and {}", describe(turn, checkpoint)));
    loop {
        let choice = reply_to("Does that still hold? [k]eep, [e]dit or [d]rop")?;
        let revision = match choice.to_lowercase().as_str() {
            "k" | "keep" => Revision::Keep,
            "e" | "edit" => Revision::Truth(reply_to("The new truth:")?),
            "d" | "drop" => Revision::Drop,
            _ => continue,
        };
        match branch.revise(turn, revision) {
            Ok(()) => return Ok(()),
            Err(error) => out::note(format!("error: {error}")),
        }
    }
}

fn reply_to(question: &str) -> Result<String> {
    out::note(question);
    let mut reply = String::new();
    ensure!(std::io::stdin().read_line(&mut reply)? > 0, "nothing was done");
    Ok(reply.trim().to_owned())
}

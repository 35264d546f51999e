//! `case`: list, replay, run, fork, compare, save and export dialogues.

mod json;
mod revise;
mod transcript;

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::progress::stop_on_signal;
use super::{Exit, Shared, out};
use crate::engine::dialogue::{Dialogue, Pace, comparison_table};
use crate::engine::{Detail, Engine, RunId, Session};
use crate::error::bad_input;
use crate::text;
use revise::Revisions;
use transcript::{Follower, Transcript};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Do not draw the structures that a dialogue mentions
    #[arg(long, global = true)]
    no_pictures: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the cases and the recorded dialogues
    List,
    /// Show a dialogue with its checkpoints, or with --live ask the model its turns
    Replay(Replay),
    /// Edit a turn and ask the model from there, as a new branch
    Fork {
        /// A case, a case file or a recorded dialogue
        name: String,
        /// The turn to branch at, counted from 1
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        turn: u32,
        /// The turn's new question
        #[arg(long, value_name = "TEXT")]
        user: Option<String>,
        /// The turn's new knowledge; "" for none
        #[arg(long, value_name = "TEXT")]
        knowledge: Option<String>,
        #[command(flatten)]
        revisions: Revisions,
    },
    /// Ask a follow-up question in a dialogue, or after the answer of `chemprompt ask`
    Ask(FollowUp),
    /// Show dialogues side by side, checkpoint by checkpoint
    Compare {
        #[arg(num_args = 2.., required = true)]
        names: Vec<String>,
    },
    /// Keep a dialogue as a new case, with its replies as the reference
    Save { name: String, new_name: String },
    /// Print a dialogue as Markdown or as a case file
    Export {
        name: String,
        #[arg(long, value_enum, default_value = "md")]
        format: Format,
    },
    /// Delete a saved case or a recorded dialogue
    Delete { name: String },
}

#[derive(clap::Args)]
struct Replay {
    /// A case, a case file or a recorded dialogue
    name: String,
    /// Ask the model, and record the dialogue
    #[arg(long)]
    live: bool,
    /// Leave out the knowledge
    #[arg(long, requires = "live")]
    no_knowledge: bool,
    /// Run with and without the knowledge, and show both by checkpoint
    #[arg(long, requires = "live", conflicts_with = "no_knowledge")]
    compare: bool,
    /// Ask the turns that a recorded dialogue has not answered yet
    #[arg(long, conflicts_with_all = ["no_knowledge", "compare"])]
    resume: bool,
}

#[derive(clap::Args)]
struct FollowUp {
    question: String,
    /// The dialogue to continue
    #[arg(long = "in", value_name = "NAME", conflicts_with_all = ["run", "expert"])]
    dialogue: Option<String>,
    /// The run whose answer to continue; --material and --task pick one of a batch [default: the latest]
    #[arg(long, value_name = "RUN")]
    run: Option<RunId>,
    /// Whose reply to continue, counted from 1 [default: the winner of the vote]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    expert: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Md,
    Toml,
}

/// The session's dialogues, and how to print them.
struct Cases<'a> {
    shared: &'a Shared,
    engine: Engine,
    session: Session,
    pictures: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let engine = shared.engine()?;
    let session = shared.session(&engine)?;
    let cases = Cases { shared, engine, session, pictures: !args.no_pictures };

    match args.action.unwrap_or(Action::List) {
        Action::Replay(replay) => return cases.replay(replay).await,
        Action::Fork { name, turn, user, knowledge, revisions } => {
            let parent = cases.find(&name)?;
            let mut branch =
                parent.fork(turn as usize - 1, knowledge.as_deref(), user.as_deref())?;
            revisions.apply(&mut branch, shared.yes)?;
            return cases.run_live(vec![with_open_turns(branch)]).await;
        }
        Action::Ask(follow_up) => {
            let (dialogue, turn) = cases.continued(&follow_up)?.follow_up(&follow_up.question)?;
            return cases.run_live(vec![(dialogue, vec![turn])]).await;
        }

        Action::List => cases.list()?,
        Action::Compare { names } => cases
            .compare(&names.iter().map(|name| cases.find(name)).collect::<Result<Vec<_>>>()?)?,
        Action::Save { name, new_name } => {
            let saved = cases.engine.save_case(&cases.session, &cases.find(&name)?, &new_name)?;
            out::note(format!("saved the case {}", saved.name));
        }
        Action::Export { name, format } => out::write(&match format {
            Format::Md => cases.find(&name)?.to_markdown(),
            Format::Toml => cases.find(&name)?.to_case().to_toml()?,
        })?,
        Action::Delete { name } => {
            let dialogue = cases.find(&name)?;
            dialogue.check_deletable()?;
            shared.confirm(&format!("Delete {}?", dialogue.name))?;
            cases.engine.delete_dialogue(&cases.session, &dialogue)?;
        }
    }
    Ok(Exit::Done)
}

fn with_open_turns(dialogue: Dialogue) -> (Dialogue, Vec<usize>) {
    let turns = dialogue.open_turns();
    (dialogue, turns)
}

impl Cases<'_> {
    fn find(&self, name: &str) -> Result<Dialogue> {
        self.engine.dialogue(&self.session, name)
    }

    fn list(&self) -> Result<()> {
        let all = self.engine.dialogues(&self.session)?;
        if self.shared.json {
            return Ok(all.iter().try_for_each(|dialogue| out::json(&json::heading(dialogue)))?);
        }

        let mut rows =
            vec![["name", "turns", "score", "replies", "title"].map(String::from).to_vec()];
        rows.extend(all.iter().map(|dialogue| {
            vec![
                dialogue.name.clone(),
                dialogue.case.turns.len().to_string(),
                dialogue.tally().to_string(),
                dialogue.summary(),
                dialogue.case.title.clone(),
            ]
        }));
        Ok(out::write(&text::columns(&rows))?)
    }

    async fn replay(&self, replay: Replay) -> Result<Exit> {
        let dialogue = self.find(&replay.name)?;
        let name = &dialogue.name;
        let runs = match replay {
            Replay { resume: true, .. } if dialogue.is_reference() => {
                bail!(bad_input!("{name} is a case, not a recorded dialogue; run it with --live"))
            }
            Replay { resume: true, .. } => vec![dialogue],
            Replay { compare: true, .. } => dialogue.with_and_without()?.into(),
            Replay { live: true, .. } => vec![dialogue.afresh(!replay.no_knowledge)],
            _ if self.shared.json => {
                out::json(&json::whole(&dialogue))?;
                return Ok(Exit::Done);
            }
            _ => {
                Transcript::new(self.pictures).replay(&dialogue)?;
                return Ok(Exit::Done);
            }
        };
        self.run_live(runs.into_iter().map(with_open_turns).collect()).await
    }

    /// Asks one dialogue after another. It has failed if any turn got no reply.
    async fn run_live(&self, runs: Vec<(Dialogue, Vec<usize>)>) -> Result<Exit> {
        let settings = self.shared.settings(&self.engine)?;
        let talk =
            self.shared.consent(self.engine.prepare_talk(&self.session, runs, &settings)?)?;
        let stop = CancellationToken::new();
        stop_on_signal(&stop)?;

        let follower = Mutex::new(Follower::new(!self.shared.json, self.pictures));
        let listener = |dialogue: &Dialogue, event| {
            follower.lock().unwrap_or_else(PoisonError::into_inner).show(dialogue, event);
        };
        let dialogues = self.engine.converse(talk, Pace::InTurn, &stop, &listener).await?;
        let has_gaps = follower.into_inner().unwrap_or_else(PoisonError::into_inner).has_gaps;

        match &dialogues[..] {
            [dialogue] if self.shared.json => out::json(&json::whole(dialogue))?,
            [_] => {}
            several => self.compare(several)?,
        }
        Ok(if has_gaps || stop.is_cancelled() { Exit::Failed } else { Exit::Done })
    }

    fn compare(&self, dialogues: &[Dialogue]) -> Result<()> {
        let dialogues: Vec<_> = dialogues.iter().collect();
        if self.shared.json {
            return Ok(out::json(&json::comparison(&dialogues))?);
        }

        let mut summaries = vec![String::new()];
        summaries.extend(dialogues.iter().map(|one| one.summary()));
        let mut rows = comparison_table(&dialogues);
        rows.insert(1, summaries);
        Ok(out::write(&text::columns(&rows))?)
    }

    /// The dialogue that a follow-up question goes into.
    fn continued(&self, follow_up: &FollowUp) -> Result<Dialogue> {
        if let Some(name) = &follow_up.dialogue {
            return self.find(name);
        }

        let select = &self.shared.select;
        let run = match follow_up.run {
            Some(run) => self.engine.run(run)?.id,
            None => self.engine.newest_run(&self.session)?,
        };

        let is_among = |wanted: &[String], name: &str| {
            wanted.is_empty() || wanted.iter().any(|one| one.eq_ignore_ascii_case(name))
        };
        let mut answers = self.engine.answers(run, Detail::Grades)?;
        answers.retain(|answer| {
            is_among(&select.material, &answer.question.material.name)
                && is_among(&select.task, &answer.trial.task)
                && is_among(&self.shared.strategy, &answer.trial.strategy)
                && answer.repeat == 0
        });

        let [answer] = &answers[..] else {
            let found = text::count(answers.len(), "such answer");
            bail!(bad_input!(
                "run {run} has {found}; pick one with --material, --task and --strategy"
            ));
        };
        self.engine.dialogue_of_answer(answer.id, follow_up.expert.map(|n| n as usize - 1))
    }
}

//! `override`: puts the user's own score on an answer.

use anyhow::Result;

use super::shared::number_within;
use super::{Exit, Shared, out};
use crate::engine::{Answer, Detail, RunId};
use crate::error::bad_input;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    about: super::ask::About,
    /// From 0 to 1
    #[arg(required_unless_present = "clear", value_parser = |text: &str| number_within(text, 0.0, 1.0))]
    score: Option<f64>,
    /// Your reason
    #[arg(long, default_value = "")]
    note: String,
    /// Remove the override
    #[arg(long, conflicts_with = "score")]
    clear: bool,
    /// The run [default: the latest that asked this question]
    #[arg(long)]
    run: Option<RunId>,
    /// Which repeat, counted from 0, where the run has several
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let engine = shared.engine()?;
    let runs = match args.run {
        Some(run) => vec![engine.run(run)?.id],
        None => engine.runs_of_task(&args.about.task, shared.named_session(&engine)?.as_ref())?,
    };

    let allows = |names: &[String], name: &String| names.is_empty() || names.contains(name);
    let is_meant = |answer: &Answer| {
        let material = &answer.question.material;
        material.aliases().iter().any(|name| name.eq_ignore_ascii_case(&args.about.material))
            && answer.trial.task == args.about.task
            && args.repeat.is_none_or(|repeat| repeat == answer.repeat)
            && allows(&shared.strategy, &answer.trial.strategy)
            && allows(shared.named_models(), &answer.trial.conditions.model.name)
    };

    let about = format!("{} for {}", args.about.task, args.about.material);
    for run in runs {
        let mut answers = engine.answers(run, Detail::Grades)?;
        answers.retain(is_meant);
        match &answers[..] {
            [] => continue,
            [only] => engine
                .override_grade(only.id, args.score.map(|score| (score, args.note.as_str())))?,
            _ => {
                return Err(bad_input!(
                    "run {run} has several answers on {about}; add --strategy, --model or --repeat"
                )
                .into());
            }
        }

        let whose = if args.clear { "the graders' again" } else { "yours" };
        out::note(format!("run {run}: the grade of {about} is {whose}"));
        return Ok(Exit::Done);
    }
    Err(bad_input!("there is no answer on {about}; `chemprompt ask` gets one").into())
}

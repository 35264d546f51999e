//! `ask`: one question, streamed and graded.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use super::progress::{Preparation, stop_on_signal};
use super::{Exit, Shared, out, prompt};
use crate::engine::{Engine, Event, Lane, Order, Plan, Work};
use crate::llm::Delta;
use crate::store::{Answer, Detail, Panel, RunKind, Session};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    about: About,
    /// Only show the requests and any leaks
    #[arg(long)]
    dry_run: bool,
    /// Ask for a new sample where the cache holds one
    #[arg(long)]
    fresh: bool,
}

/// The arguments that name one question.
#[derive(clap::Args)]
pub struct About {
    /// A name, id or formula
    #[arg(id = "MATERIAL")]
    pub material: String,
    /// A task's id, such as hbond_donors
    #[arg(id = "TASK")]
    pub task: String,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, session, plan) = plan(&args.about, args.fresh, shared)?;
    if args.dry_run {
        prompt::print_requests(&plan, shared.json)?;
        return Ok(Exit::Done);
    }
    let answer = answer(&engine, &session, plan, shared.json, shared).await?;
    if shared.json {
        out::json(&as_json(&answer))?
    } else {
        out::write(&verdict(&answer))?
    }
    Ok(Exit::Done)
}

pub fn plan(about: &About, fresh: bool, shared: &Shared) -> Result<(Engine, Session, Plan)> {
    let (engine, session, dataset) = shared.workplace()?;
    let models = [shared.one_model(&engine.config)?];
    let settings = shared.settings(&engine.config, &models)?;
    let lane = Lane {
        strategy: shared.one_strategy()?,
        model: models[0].clone(),
        prompt: shared.prompt_choice()?,
        questions: vec![Arc::new(dataset.question(&about.material, &about.task, shared.seed)?)],
    };
    let plan = engine.plan(
        &session,
        &dataset,
        &Order { fresh, ..Order::of(RunKind::Ask, lane, settings) },
    )?;
    prompt::warn(&plan, &session);
    Ok((engine, session, plan))
}

/// Asks the planned question, and prints the replies as they come unless `quiet`.
pub async fn answer(
    engine: &Engine,
    session: &Session,
    plan: Plan,
    quiet: bool,
    shared: &Shared,
) -> Result<Answer> {
    let settings = plan.run.settings.clone();
    shared.confirm_downloads(engine, &[plan.run.trials[0].model.clone()], &settings)?;
    let work = Work::new(engine.submit(session, plan)?, settings);
    stop_on_signal(&work.stop)?;
    let transcript = Mutex::new(Transcript { quiet, ..Transcript::default() });
    let run = engine
        .work(work, &|event| transcript.lock().unwrap_or_else(PoisonError::into_inner).show(event))
        .await?;
    drop(transcript);
    let answer =
        engine.store.answers(run.id, Detail::Replies)?.pop().context("the answer was deleted")?;
    match answer.grade() {
        Some(_) => Ok(answer),
        None => Err(anyhow!(answer.error.or(run.message).unwrap_or_else(|| run.state.to_string()))),
    }
}

pub fn as_json(answer: &Answer) -> Value {
    let (grade, grades) = (answer.grade().cloned().unwrap_or_default(), answer.grades.as_ref());
    let replies = answer.ballots.iter().map(|ballot| {
        let own = grades.and_then(|grades| grades.standing().experts.get(ballot.position));
        json!({
            "expert": ballot.expert,
            "text": ballot.reply.text,
            "cached": ballot.cached,
            "reasoning": ballot.reply.reasoning,
            "finish": ballot.reply.finish,
            "choice": own.and_then(|grade| grade.choice),
            "extracted": own.and_then(|grade| grade.extracted.as_ref()),
            "score": own.and_then(|grade| grade.score),
            "usage": ballot.reply.usage,
            "first_token_ms": ballot.reply.first_token_ms,
            "total_ms": ballot.reply.total_ms,
        })
    });
    json!({
        "material": answer.question.material.name,
        "task": answer.trial.task,
        "strategy": answer.trial.strategy,
        "model": answer.trial.model,
        "truth": answer.question.rubric.truth,
        "answered": grade.answered(),
        "choice": grade.choice,
        "extracted": grade.extracted,
        "score": grade.score,
        "replies": replies.collect::<Vec<_>>(),
        "id": answer.question.id,
        "run": answer.run,
        "revision": answer.trial.revision,
        "key": answer.question.rubric.key(),
        "why": grade.why,
        "unanswered": grade.unanswered,
        "rule_score": grades.and_then(|grades| grades.rule.grade()?.score),
        "judge_score": grades.and_then(|grades| grades.judge.as_ref()?.grade()?.score),
        "overridden": answer.overridden.is_some(),
        "leaky": answer.leaky,
        "tool_assisted": answer.trial.tool_assisted,
    })
}

fn verdict(answer: &Answer) -> String {
    let rubric = &answer.question.rubric;
    let key = rubric.key().map(|key| format!(" (option {key})")).unwrap_or_default();
    let mut rows =
        vec![vec!["truth".into(), rubric.answer_text().unwrap_or("unknown".into()) + &key]];
    let mut row = |name: &str, score: Option<f64>, rest: String| {
        let score = score.map_or("not scored".into(), |score| format!("score {score:.1}"));
        rows.push(vec![name.into(), format!("{score}  {rest}")]);
    };
    let grades = answer.grades.iter();
    let panels =
        grades.flat_map(|grades| [("rule", Some(&grades.rule)), ("judge", grades.judge.as_ref())]);
    for (name, panel) in panels.filter_map(|(name, panel)| Some((name, panel?))) {
        if let Some(grade) = panel.grade() {
            row(name, grade.score, format!("{}{}", votes(panel), grade.why));
        }
    }
    if let Some(own) = &answer.overridden {
        row("yours", own.score, own.why.clone());
    }
    let marks = [
        (answer.leaky, "leaky: the prompt gives this answer away\n"),
        (answer.trial.tool_assisted, "tool-assisted\n"),
    ];
    crate::text::columns(&rows)
        + &marks.iter().filter(|(on, _)| *on).map(|(_, mark)| *mark).collect::<String>()
}

fn votes(panel: &Panel) -> String {
    match panel.experts.len() {
        1 => String::new(),
        experts => format!("vote {} of {experts}: ", panel.vote.agreeing),
    }
}

/// Prints the experts one after another, though they reply at the same time.
#[derive(Default)]
struct Transcript {
    quiet: bool,
    experts: Vec<Voice>,
    /// The expert being printed, and how many bytes of its text are out.
    current: usize,
    printed: Option<usize>,
    preparation: Preparation,
}

#[derive(Default)]
struct Voice {
    name: Option<String>,
    text: String,
    /// Once the reply is whole: whether it came from the cache.
    cached: Option<bool>,
}

impl Transcript {
    fn show(&mut self, event: Event) {
        match event {
            Event::Asked { experts, .. } => {
                self.experts =
                    experts.into_iter().map(|name| Voice { name, ..Voice::default() }).collect();
            }
            Event::Delta { delta: Delta::Progress { stage, done, total }, .. }
                if self.printed.is_none() =>
            {
                self.preparation.show(stage, done, total);
            }
            Event::Delta { position, delta: Delta::Text(text), .. } => {
                self.experts[position].text += &text
            }
            Event::Delta { position, delta: Delta::Retry { cause, .. }, .. } => {
                out::note(format!("\n{cause}; asking again"));
                self.experts[position].text.clear();
                self.printed = self.printed.filter(|_| position != self.current);
            }
            Event::Replied { ballot, .. } => {
                let voice = &mut self.experts[ballot.position];
                (voice.text, voice.cached) = (ballot.reply.text, Some(ballot.cached));
            }
            _ => {}
        }
        // A closed pipe is met again, and handled, when the grade is printed.
        let _ = self.print();
    }

    fn print(&mut self) -> std::io::Result<()> {
        while let Some(voice) = self.experts.get(self.current).filter(|_| !self.quiet) {
            if voice.text.is_empty() && voice.cached.is_none() {
                break;
            }
            if self.printed.is_none() {
                self.preparation.clear();
                let cached = if voice.cached == Some(true) { " (cached)" } else { "" };
                out::line(format!("── {}{cached}", voice.name.as_deref().unwrap_or("reply")))?;
            }
            out::write(voice.text.get(self.printed.unwrap_or(0)..).unwrap_or_default())?;
            self.printed = Some(voice.text.len());
            if voice.cached.is_none() {
                break;
            }
            out::write(if voice.text.ends_with('\n') { "\n" } else { "\n\n" })?;
            (self.current, self.printed) = (self.current + 1, None);
        }
        Ok(())
    }
}

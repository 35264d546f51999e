//! `ask`: one question, streamed and graded.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use super::progress::{Preparation, stop_on_signal};
use super::{Exit, Shared, consent, out, prompt};
use crate::engine::{Answer, Detail, Engine, Event, Order, Panel, Plan, Prepared, Workspace};
use crate::llm::Delta;
use crate::prompt::Message;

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
    let (engine, workspace) = shared.workplace()?;
    let prepared = prepare(&engine, &workspace, &args.about, args.fresh, shared)?;
    if args.dry_run {
        consent::warn(&prepared.preview);
        prompt::print_requests(&prepared, shared.json)?;
        return Ok(Exit::Done);
    }

    let answer = answer(&engine, prepared, shared.json, shared).await?;
    if shared.json {
        out::json(&as_json(&answer))?
    } else {
        out::write(&verdict(&answer))?
    }
    Ok(Exit::Done)
}

pub fn prepare(
    engine: &Engine,
    workspace: &Workspace,
    about: &About,
    fresh: bool,
    shared: &Shared,
) -> Result<Prepared<Plan>> {
    let settings = shared.settings(engine)?;
    let strategy = shared.one_strategy()?;
    let prompt = shared.prompt_choice()?;
    let question = workspace.dataset.question(&about.material, &about.task, shared.seed)?;

    let mut order = Order::question(question, &strategy, prompt, &settings);
    order.fresh = fresh;
    engine.prepare(workspace, &order)
}

/// Asks the prepared question, and prints the replies as they come unless `quiet`.
pub async fn answer(
    engine: &Engine,
    prepared: Prepared<Plan>,
    quiet: bool,
    shared: &Shared,
) -> Result<Answer> {
    let work = engine.start(shared.consent(prepared)?)?;
    stop_on_signal(&work.stop)?;
    let transcript = Mutex::new(Transcript { quiet, ..Transcript::default() });
    let run = engine
        .work(work, &|event| transcript.lock().unwrap_or_else(PoisonError::into_inner).show(event))
        .await?;
    drop(transcript);
    run.notes.iter().for_each(|note| out::note(format!("warning: {note}")));
    let answer =
        engine.answers(run.id, Detail::Replies)?.pop().context("the answer was deleted")?;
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
        "changes": ballot.reply.changes,
            "first_token_ms": ballot.reply.first_token_ms,
            "total_ms": ballot.reply.total_ms,
            "calls": ballot.tool_calls().map(|(call, result)| json!({
                "name": call.name,
                "arguments": call.arguments,
                "result": result.map(|result| &result.text),
                "is_error": result.is_none_or(|result| result.is_error),
            })).collect::<Vec<_>>(),
            "earlier": ballot.earlier.iter().map(|turn| json!({
                "text": turn.reply.text,
                "cached": turn.cached,
                "usage": turn.reply.usage,
                "response": said(&turn.response),
            })).collect::<Vec<_>>(),
        })
    });
    json!({
        "material": answer.question.material.name,
        "task": answer.trial.task,
        "strategy": answer.trial.strategy,
        "model": answer.trial.model(),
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
    "off_by": answer.off_by(),
    "spread": grades.and_then(|grades| grades.standing().vote.spread),
        "unanswered": grade.unanswered,
        "rule_score": grades.and_then(|grades| grades.rule.grade()?.score),
        "judge_score": grades.and_then(|grades| grades.judge.as_ref()?.grade()?.score),
        "overridden": answer.overridden.is_some(),
        "leaky": answer.leaky,
        "tool_assisted": answer.trial.tool_assisted,
        "tool_calls": answer.tool_use.tool_calls,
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
        _ if let Some(spread) = panel.vote.spread => {
            format!("spread {}, ", crate::text::amount(spread))
        }
        experts => format!("vote {} of {experts}: ", panel.vote.agreeing),
    }
}

fn said(messages: &[Message]) -> String {
    messages.iter().map(Message::in_words).collect::<Vec<_>>().join("\n\n")
}

/// Prints the replies one after another, though the experts reply at the same time.
#[derive(Default)]
struct Transcript {
    quiet: bool,
    /// In the order of printing.
    replies: Vec<Arriving>,
    /// The reply being printed, and how many bytes of its text are out.
    current: usize,
    printed: Option<usize>,
    preparation: Preparation,
}

#[derive(Default)]
struct Arriving {
    position: usize,
    expert: Option<String>,
    /// What the expert was sent after an earlier reply, under a heading.
    asked: Option<String>,
    text: String,
    /// Once the reply is whole: whether it came from the cache.
    cached: Option<bool>,
}

impl Transcript {
    fn show(&mut self, event: Event) {
        match event {
            Event::Asked { experts } => {
                let arriving =
                    |(position, expert)| Arriving { position, expert, ..Arriving::default() };
                self.replies = experts.into_iter().enumerate().map(arriving).collect();
            }
            Event::Responded { position, response } => {
                let expert = self.replies[position].expert.clone();
                let has_results = response.iter().flat_map(Message::results).next().is_some();
                let heading = if has_results { "tools" } else { "asked again" };
                let asked = Some(format!("── {heading}\n{}\n", said(&response)));
                self.replies.push(Arriving { position, expert, asked, ..Arriving::default() });
            }
            Event::Delta { position, delta } => self.hear(self.latest_of(position), delta),
            Event::Replied { ballot, .. } => {
                let latest = self.latest_of(ballot.position);
                self.replies[latest].text = ballot.reply.with_calls().in_words();
                self.replies[latest].cached = Some(ballot.cached);
            }
            Event::Answered(_) => {}
        }
        // A closed pipe is met again, and handled, when the grade is printed.
        let _ = self.print();
    }

    fn latest_of(&self, position: usize) -> usize {
        self.replies.iter().rposition(|reply| reply.position == position).unwrap_or(position)
    }

    fn hear(&mut self, reply: usize, delta: Delta) {
        match delta {
            Delta::Progress { stage, done, total } if self.printed.is_none() => {
                self.preparation.show(stage, done, total);
            }
            Delta::Text(text) => self.replies[reply].text += &text,
            Delta::Retry { cause, .. } => {
                out::note(format!("\n{cause}; asking again"));
                self.replies[reply].text.clear();
                self.printed = self.printed.filter(|_| reply != self.current);
            }
            Delta::Progress { .. } | Delta::Reasoning(_) => {}
        }
    }

    fn print(&mut self) -> std::io::Result<()> {
        while let Some(reply) = self.replies.get(self.current).filter(|_| !self.quiet) {
            if reply.text.is_empty() && reply.cached.is_none() {
                break;
            }
            if self.printed.is_none() {
                self.preparation.clear();
                if let Some(asked) = &reply.asked {
                    out::line(asked)?;
                }
                let cached = if reply.cached == Some(true) { " (cached)" } else { "" };
                out::line(format!("── {}{cached}", reply.expert.as_deref().unwrap_or("reply")))?;
            }

            out::write(reply.text.get(self.printed.unwrap_or(0)..).unwrap_or_default())?;
            self.printed = Some(reply.text.len());
            if reply.cached.is_none() {
                break;
            }

            out::write(if reply.text.ends_with('\n') { "\n" } else { "\n\n" })?;
            self.current += 1;
            self.printed = None;
        }
        Ok(())
    }
}

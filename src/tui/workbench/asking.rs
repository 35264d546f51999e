//! Running the prompt: on the selected material, and on all.

use anyhow::{Context, Result};

use super::scores::Batch;
use super::state::{LiveRun, Workbench};
use super::stream::{Expert, Stream};
use crate::engine::{Draft, Event, Plan, Prepared, PromptId, Run, RunId, Work};
use crate::tui::action::WorkbenchAction;
use crate::tui::context::Cx;
use crate::tui::{batches, consent, models};

#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    Usual,
    Quick,
    Fresh,
}

impl Workbench {
    fn draft_to_run(&mut self, cx: &mut Cx) -> Draft {
        self.editor.save(cx);
        self.scores.pinned = None;
        self.draft(cx)
    }

    pub(super) fn ask(&mut self, sample: Sample, cx: &mut Cx) {
        let action = match sample {
            Sample::Usual => WorkbenchAction::Run,
            Sample::Quick => WorkbenchAction::QuickRun,
            Sample::Fresh => WorkbenchAction::FreshRun,
        };
        let Some(question) = self.question.clone() else { return };
        if !models::is_ready(cx, action) {
            return;
        }

        let was_quick = self.answer().is_some_and(|answer| answer.trial.conditions.quick);
        let quick = sample == Sample::Quick || (sample == Sample::Fresh && was_quick);
        let draft = self.draft_to_run(cx);
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();

        cx.query_first(move |engine| {
            let mut order =
                setup.order_question(draft, quick).context("no question is selected")?;
            order.fresh = sample == Sample::Fresh;
            Ok(consent::ask(engine.prepare(&setup.workspace, &order)?, move |plan, cx| {
                cx.query_first(move |engine| {
                    let work = engine.start(plan)?;
                    Ok(inbox.update(move |bench, cx| {
                        bench.begin(work, question.id, setup.prompt_id(), cx)
                    }))
                });
            }))
        });
    }

    fn begin(&mut self, work: Work, question: String, prompt: PromptId, cx: &mut Cx) {
        let run = work.run.id;
        let live = LiveRun {
            run,
            question,
            prompt,
            stop: work.stop.clone(),
            stream: Stream::default(),
            failure: None,
        };
        if let Some(earlier) = self.live.replace(live) {
            earlier.stop.cancel();
        }
        self.refresh(cx);

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let outcome = engine
                .work(work, &|event| {
                    post.send(inbox.update(move |bench, cx| bench.receive(run, event, cx)))
                })
                .await;
            post.send(inbox.update(move |bench, _| bench.end(run, outcome)));
            Ok(())
        });
    }

    fn receive(&mut self, run: RunId, event: Event, cx: &mut Cx) {
        let Some(live) = self.live.as_mut().filter(|live| live.run == run) else { return };
        let experts = &mut live.stream.experts;

        match event {
            Event::Asked { experts: names, .. } => {
                *experts = names.into_iter().map(Expert::asked).collect()
            }
            Event::Delta { position, delta, .. } => experts[position].reply_view.hear(delta),
            Event::Replied { ballot, grade, .. } => {
                let position = ballot.position;
                let grade = ballot.reply.tool_calls.is_empty().then_some(*grade);
                experts[position] = Expert::replied(*ballot, grade);
            }
            Event::Responded { position, response } => {
                experts[position].reply_view.respond(&response)
            }
            Event::Answered(answer) if answer.error.is_some() => live.failure = answer.error,
            Event::Answered(answer) => {
                if self.live().is_some() {
                    self.show_answer(Some(*answer));
                }
                self.live = None;
                self.refresh(cx);
            }
        }
    }

    /// A run that gave a grade has already made way for its stored answer.
    fn end(&mut self, run: RunId, outcome: Result<Run>) {
        let Some(live) = self.live.as_mut().filter(|live| live.run == run) else { return };
        match outcome {
            Err(error) => live.failure = Some(format!("{error:#}")),
            Ok(Run { message: Some(message), .. }) => live.failure = Some(message),
            Ok(_) => {}
        }

        let why = if live.failure.is_some() { "failed" } else { "cancelled" };
        for expert in &mut live.stream.experts {
            expert.reply_view.break_off(why);
        }
        live.stop.cancel();
    }

    /// Once this revision has been run on all, the same key runs the one to compare it with.
    pub(super) fn run_all(&mut self, cx: &mut Cx) {
        if !models::is_ready(cx, WorkbenchAction::RunAll) {
            return;
        }
        let draft = self.draft_to_run(cx);
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let prepared = engine.prepare(&setup.workspace, &engine.order_all(&setup, draft)?)?;
            Ok(inbox.update(move |bench, cx| bench.start_batch(prepared, setup.prompt_id(), cx)))
        });
    }

    fn start_batch(&mut self, prepared: Prepared<Plan>, prompt: PromptId, cx: &mut Cx) {
        let text = prepared.work().first_prompt().to_owned();
        if let Some(earlier) = self.scores.batch.as_ref().filter(|batch| batch.prompt == prompt)
            && let Some(active) = cx.active.get(&earlier.run)
        {
            if earlier.text == text {
                return cx
                    .say(format!("This prompt is already running, as run {}.", active.run.id));
            }
            // A newer text of the same prompt takes its place, and need not wait behind it.
            active.stop.cancel();
        }

        let inbox = self.inbox.clone();
        let started = move |run, cx: &mut Cx| {
            let note = inbox.update(move |bench, cx| {
                bench.scores.batch = Some(Batch { prompt, text, run });
                bench.live.take_if(|live| !live.is_running());
                bench.refresh(cx);
            });
            note(cx);
        };
        batches::start(prepared, started, cx);
    }
}

//! Running the prompt: on the selected material, and on all.

use std::sync::Arc;

use anyhow::Result;

use super::state::{Live, Workbench};
use super::stream::{Expert, Stream};
use super::tuning::Batch;
use crate::dataset::{Question, Selection};
use crate::engine::{Engine, Event, Lane, Order, PromptChoice, Work};
use crate::store::{PromptId, Run, RunId, RunKind, Settings};
use crate::tui::action::WorkbenchAction;
use crate::tui::batches::{self, Start};
use crate::tui::context::Cx;
use crate::tui::models;
use crate::tui::setup::Setup;

#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    Usual,
    Quick,
    Fresh,
}

/// The editor's text, and what it was made from.
struct Draft {
    text: String,
    original: Option<String>,
    parent: Option<u32>,
}

impl Draft {
    /// An order for these questions. The text becomes a revision once it is known to render.
    fn order(
        self,
        engine: &Engine,
        setup: &Setup,
        kind: RunKind,
        questions: Vec<Question>,
        settings: Settings,
    ) -> Result<Order> {
        let questions: Vec<_> = questions.into_iter().map(Arc::new).collect();
        let prompt = PromptChoice::Text { name: "the prompt".into(), text: self.text.clone() };
        let lane = Lane {
            strategy: setup.strategy.clone(),
            model: setup.model.clone(),
            prompt,
            questions: questions[..1].to_vec(),
        };
        engine.plan(
            &setup.session,
            &setup.dataset,
            &Order::of(kind, lane.clone(), settings.clone()),
        )?;
        let id = setup.prompt_id();
        let mut parent = self.parent;
        // An edit needs something to be compared with, also if it was made before any run.
        if let Some(original) =
            self.original.filter(|original| *original != self.text && parent.is_none())
        {
            parent = Some(engine.store.revise(&id, &original, None, "the original")?);
        }
        engine.store.revise(&id, &self.text, parent, "")?;
        Ok(Order::of(kind, Lane { questions, ..lane }, settings))
    }
}

impl Workbench {
    fn draft(&mut self, cx: &mut Cx) -> Draft {
        self.editor.save(cx);
        self.tuning.pinned = None;
        Draft {
            text: self.editor.text(),
            original: self.editor.original.clone(),
            parent: self.tuning.revision(),
        }
    }

    pub(super) fn ask(&mut self, sample: Sample, cx: &mut Cx) {
        let action = match sample {
            Sample::Usual => WorkbenchAction::Run,
            Sample::Quick => WorkbenchAction::QuickRun,
            Sample::Fresh => WorkbenchAction::FreshRun,
        };
        let Some(question) = self.question.clone().filter(|_| models::is_ready(cx, action)) else {
            return;
        };
        let was_quick = self.answer().is_some_and(|answer| answer.trial.quick);
        let quick = cx.setup.settings.quick
            || sample == Sample::Quick
            || (sample == Sample::Fresh && was_quick);
        let draft = self.draft(cx);
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();

        cx.query_first(move |engine| {
            let question_id = question.id.clone();
            let settings = Settings { quick, ..setup.settings.clone() };
            let order =
                draft.order(engine, &setup, RunKind::Ask, vec![question], settings.clone())?;
            let plan = engine.plan(
                &setup.session,
                &setup.dataset,
                &Order { fresh: sample == Sample::Fresh, ..order },
            )?;
            let work = Work::new(engine.submit(&setup.session, plan)?, settings);
            Ok(inbox.update(move |bench, cx| bench.begin(work, question_id, setup.prompt_id(), cx)))
        });
    }

    fn begin(&mut self, work: Work, question: String, prompt: PromptId, cx: &mut Cx) {
        let run = work.run;
        let live = Live {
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
                    post.send(inbox.update(move |bench, cx| bench.hear(run, event, cx)))
                })
                .await;
            post.send(inbox.update(move |bench, _| bench.end(run, outcome)));
            Ok(())
        });
    }

    fn hear(&mut self, run: RunId, event: Event, cx: &mut Cx) {
        let Some(live) = self.live.as_mut().filter(|live| live.run == run) else { return };
        let experts = &mut live.stream.experts;
        match event {
            Event::Asked { experts: names, .. } => {
                *experts = names.into_iter().map(Expert::asked).collect()
            }
            Event::Delta { position, delta, .. } => experts[position].reply_view.hear(delta),
            Event::Replied { ballot, grade, .. } => {
                let position = ballot.position;
                experts[position] = Expert::replied(ballot, Some(grade));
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
        live.failure = outcome
            .map_or_else(|error| Some(format!("{error:#}")), |run| run.message)
            .or(live.failure.take());
        let why = if live.failure.is_some() { "failed" } else { "cancelled" };
        live.stream.experts.iter_mut().for_each(|expert| expert.reply_view.break_off(why));
        live.stop.cancel();
    }

    /// Once this revision has been run on all, the same key runs the one to compare it with.
    pub(super) fn run_all(&mut self, cx: &mut Cx) {
        if !models::is_ready(cx, WorkbenchAction::RunAll) {
            return;
        }
        let mut draft = self.draft(cx);
        let setup = cx.setup.clone();
        if let Some(earlier) = self.tuning.rival(&draft.text) {
            draft = Draft { text: earlier.text.clone(), original: None, parent: None };
        }
        let prompt = setup.prompt_id();
        let text = draft.text.clone();

        if let Some(earlier) = self.tuning.batch.as_ref().filter(|batch| batch.prompt == prompt)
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
        let order = move |engine: &Engine| {
            let selection = Selection {
                tasks: vec![setup.task.clone()],
                splits: vec![setup.split],
                ..Selection::default()
            };
            let questions = setup.dataset.select(&selection, setup.settings.params.seed)?;
            draft.order(engine, &setup, RunKind::Batch, questions, setup.settings.clone())
        };
        batches::launch(cx, Start::Now, order, move |cx, run| {
            let batch = Batch { prompt: prompt.clone(), text: text.clone(), run };
            let started = inbox.update(|bench, cx| {
                bench.tuning.batch = Some(batch);
                bench.live.take_if(|live| live.stop.is_cancelled());
                bench.refresh(cx);
            });
            started(cx);
        });
    }
}

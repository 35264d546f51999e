//! Running the prompt: on the selected material, and on all.

use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::Workbench;
use super::actions::{FRESH_RUN, QUICK_RUN, RUN, RUN_ALL};
use super::stream::{Expert, Stream};
use crate::dataset::{Question, Selection};
use crate::engine::{Engine, Event, Lane, Order, PromptChoice, Work};
use crate::store::{PromptId, Run, RunId, RunKind, Settings};
use crate::tui::batches::{self, Start};
use crate::tui::context::Cx;
use crate::tui::effect::{Post, to};
use crate::tui::models;
use crate::tui::setup::Setup;

#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    Usual,
    Quick,
    Fresh,
}

/// One question being asked, or whose asking came to no grade.
pub struct Live {
    run: RunId,
    about: (String, PromptId),
    /// Cancelled once the run is over, however it ended.
    pub stop: CancellationToken,
    pub stream: Stream,
    pub failure: Option<String>,
}

impl Live {
    pub fn is_about(&self, question: Option<&Question>, prompt: Option<&PromptId>) -> bool {
        question.is_some_and(|question| question.id == self.about.0)
            && prompt == Some(&self.about.1)
    }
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
        let (id, mut parent) = (setup.prompt_id(), self.parent);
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
        let action = [RUN, QUICK_RUN, FRESH_RUN][sample as usize];
        let Some(question) = self.question.clone().filter(|_| models::is_ready(cx, action)) else {
            return;
        };
        let was_quick = self.answer().is_some_and(|answer| answer.trial.quick);
        let quick = cx.setup.settings.quick
            || sample == Sample::Quick
            || (sample == Sample::Fresh && was_quick);
        let (draft, setup) = (self.draft(cx), cx.setup.clone());
        cx.query_first(move |engine| {
            let (about, settings) = (
                (question.id.clone(), setup.prompt_id()),
                Settings { quick, ..setup.settings.clone() },
            );
            let order =
                draft.order(engine, &setup, RunKind::Ask, vec![question], settings.clone())?;
            let plan = engine.plan(
                &setup.session,
                &setup.dataset,
                &Order { fresh: sample == Sample::Fresh, ..order },
            )?;
            let work = Work::new(engine.submit(&setup.session, plan)?, settings);
            Ok(to(move |bench: &mut Self, cx| bench.begin(work, about, cx)))
        });
    }

    fn begin(&mut self, work: Work, about: (String, PromptId), cx: &mut Cx) {
        let (run, stop) = (work.run, work.stop.clone());
        let earlier =
            self.live.replace(Live { run, about, stop, stream: Stream::default(), failure: None });
        earlier.into_iter().for_each(|live| live.stop.cancel());
        self.refresh(cx);
        cx.spawn(async move |engine, post: Post<Self>| {
            let outcome = engine
                .work(work, &|event| post.send(move |bench, cx| bench.hear(run, event, cx)))
                .await;
            post.send(move |bench, _| bench.end(run, outcome));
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
            Event::Delta { position, delta, .. } => experts[position].voice.hear(delta),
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
        live.stream.experts.iter_mut().for_each(|expert| expert.voice.break_off(why));
        live.stop.cancel();
    }

    /// Once this revision has been run on all, the same key runs the one to compare it with.
    pub(super) fn run_all(&mut self, cx: &mut Cx) {
        if !models::is_ready(cx, RUN_ALL) {
            return;
        }
        let (mut draft, setup) = (self.draft(cx), cx.setup.clone());
        if let Some(earlier) = self.tuning.rival(&draft.text) {
            draft = Draft { text: earlier.text.clone(), original: None, parent: None };
        }
        let (subject, running) =
            ((setup.prompt_id(), draft.text.clone()), self.tuning.batch.clone());
        if let Some((earlier, active)) =
            running.and_then(|(subject, run)| Some((subject, cx.active.get(&run)?)))
        {
            if earlier == subject {
                return cx
                    .say(format!("This prompt is already running, as run {}.", active.run.id));
            }
            // A newer text of the same prompt takes its place, and need not wait behind it.
            if earlier.0 == subject.0 {
                active.stop.cancel();
            }
        }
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
            let batch = Some((subject.clone(), run));
            cx.send(|bench: &mut Self, cx| {
                bench.tuning.batch = batch;
                bench.live.take_if(|live| live.stop.is_cancelled());
                bench.refresh(cx);
            });
        });
    }
}

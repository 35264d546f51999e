//! The Runs view: the session's batches, whichever process works on them.

mod builder;
mod draw;
mod state;

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::{AppAction, Hint, Move, RUNS, RunsAction, hint, moved};
use super::batches::{self, Process};
use super::context::{Cx, to_cx};
use super::dialog::Picker;
use super::inbox::Inbox;
use super::input::Input;
use super::request::Request;
use super::view::View;
use super::{consent, predict, sessions};
use crate::engine::{Agreed, Choices, PromptChoice, Rescoring, Run, RunKind, RunState};
use builder::Builder;
pub use state::Runs;

/// How often the list is read while another process works on a run.
const WATCH_EVERY: Duration = Duration::from_secs(1);

impl Runs {
    pub fn reload(&mut self, cx: &mut Cx) {
        if !self.showing {
            return;
        }

        let session = cx.setup.workspace.session.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let runs = engine.batches(Some(&session))?;
            Ok(inbox.update(|view, cx| view.loaded(runs, cx)))
        });
    }

    fn loaded(&mut self, runs: Vec<Run>, cx: &mut Cx) {
        let is_new = runs.first().map(|run| run.id) > self.runs.first().map(|run| run.id);
        self.selected = if is_new { 0 } else { moved(self.selected, 0, runs.len()) };
        self.marked.retain(|id| runs.iter().any(|run| run.id == *id));
        self.runs = runs;

        let any_is_running =
            !cx.active.is_empty() || self.runs.iter().any(|run| run.state == RunState::Running);
        if any_is_running && self.watching.begin() {
            let reload = self.inbox.update(|view, cx| {
                view.watching.end();
                view.reload(cx);
            });
            cx.after(WATCH_EVERY, reload);
        }
    }

    pub fn act(&mut self, action: RunsAction, cx: &mut Cx) {
        match (action, self.runs.get(self.selected).cloned()) {
            (RunsAction::NewBatch, _) => {
                let builder = Builder::begin(self.builder.take(), &cx.setup);
                self.builder.insert(builder).open("", cx);
            }
            (RunsAction::Sample, _) => sessions::sample()(cx),
            (_, None) => cx.complain("there is no batch yet"),

            (RunsAction::MarkRun, Some(run)) => {
                if !self.marked.remove(&run.id) {
                    self.marked.insert(run.id);
                }
            }
            (RunsAction::Results, Some(run)) if run.kind == RunKind::Predict => {
                predict::show(run.id, cx)
            }
            (RunsAction::Results, Some(run)) => {
                let runs = if self.marked.is_empty() {
                    vec![run.id]
                } else {
                    self.marked.iter().copied().collect()
                };
                cx.request(Request::OpenResults(runs));
            }

            (RunsAction::Pause, Some(run)) => self.stop(&run, RunState::Paused, cx),
            (RunsAction::Stop, Some(run)) => self.stop(&run, RunState::Cancelled, cx),
            (RunsAction::Detach, Some(run)) if is_running(&run, cx) => detach_running(&run, cx),
            (_, Some(run)) if is_running(&run, cx) => {
                cx.complain(format!("run {} is still running", run.id))
            }

            (RunsAction::Resume | RunsAction::RerunErrors | RunsAction::Detach, Some(run))
                if run.state == RunState::Done =>
            {
                cx.say(format!("Run {} is done, without errors.", run.id))
            }
            (RunsAction::RerunErrors, Some(run)) if run.finished() < run.total => cx
                .complain(format!("run {} is unfinished; resuming it asks its errors too", run.id)),
            (RunsAction::Resume, Some(run)) if run.state == RunState::OverBudget => {
                builder::raise_budget(run, cx)
            }
            (RunsAction::Resume | RunsAction::RerunErrors, Some(run)) => {
                batches::resume(run, Process::This, cx)
            }
            (RunsAction::Detach, Some(run)) => batches::resume(run, Process::Detached, cx),

            (RunsAction::RerunMisses, Some(run)) => rerun_misses(run, cx),
            (RunsAction::Rescore, Some(run)) => self.rescore(run, cx),
            (RunsAction::DeleteRun, Some(run)) => self.delete(&run, cx),
        }
    }

    fn stop(&self, run: &Run, state: RunState, cx: &mut Cx) {
        let id = run.id;
        if !is_running(run, cx) {
            return cx.complain(format!("run {id} is not running"));
        }

        let reload = self.inbox.update(Self::reload);
        cx.query(move |engine| engine.stop_run(id, state).map(|()| reload));
        cx.say(format!("Stopping run {id}…"));
    }

    fn delete(&self, run: &Run, cx: &mut Cx) {
        let id = run.id;
        let reload = self.inbox.update(Self::reload);
        let delete =
            to_cx(move |cx| cx.query(move |engine| engine.delete_run(id).map(|()| reload)));
        cx.open(Picker::confirm(&format!("Delete run {id} ({})?", run.label), "delete it", delete));
    }

    fn rescore(&self, run: Run, cx: &mut Cx) {
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.say("Grading…");
        cx.query(move |engine| {
            let truths = setup.workspace.source.is_that_of(&run).then_some(&setup.workspace);
            let prepared = engine.prepare_rescore(run.clone(), truths, setup.settings())?;
            let notes = prepared.preview.notes.clone();
            Ok(consent::ask(prepared, move |rescoring, cx| {
                finish_rescoring(rescoring, run, notes, inbox, cx)
            }))
        });
    }
}

fn is_running(run: &Run, cx: &Cx) -> bool {
    run.state == RunState::Running || cx.active.contains_key(&run.id)
}

fn detach_running(run: &Run, cx: &mut Cx) {
    match cx.active.get_mut(&run.id) {
        Some(active) => {
            active.detach = true;
            active.stop.cancel();
        }
        None => cx.say(format!("Run {} is already in another process.", run.id)),
    }
}

fn finish_rescoring(
    rescoring: Agreed<Rescoring>,
    before: Run,
    notes: Vec<String>,
    inbox: Inbox<Runs>,
    cx: &mut Cx,
) {
    cx.spawn(async move |engine, post| {
        let (after, _) = engine.rescore(rescoring).await?;
        post.send(inbox.update(move |view, cx| {
            let notes: String = notes.iter().map(|note| format!("; {note}")).collect();
            cx.say(format!(
                "Graded run {} again: {} → {}{notes}.",
                after.id,
                before.score(),
                after.score()
            ));
            view.reload(cx);
        }));
        Ok(())
    });
}

fn rerun_misses(run: Run, cx: &mut Cx) {
    let workspace = cx.setup.workspace.clone();
    batches::launch(cx, move |engine| {
        let truths = workspace.source.is_that_of(&run).then_some(&workspace);
        engine.order_misses(&run, truths, &PromptChoice::Session, &Choices::default())
    });
}

impl View for Runs {
    fn tab(&self) -> AppAction {
        AppAction::ShowRuns
    }

    fn scopes(&self) -> [&'static str; 2] {
        [RUNS; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        use RunsAction::{
            DeleteRun, Detach, MarkRun, NewBatch, Pause, RerunErrors, RerunMisses, Rescore,
            Results, Resume, Sample, Stop,
        };

        let Some(run) = self.runs.get(self.selected) else {
            return vec![hint(NewBatch), hint(Sample), hint(AppAction::ShowWorkbench)];
        };
        let actions: &[RunsAction] = match run.state {
            RunState::Running => &[Pause, Stop, Detach, Results, NewBatch],
            RunState::Done => &[Results, NewBatch, MarkRun, RerunMisses, Rescore, DeleteRun],
            RunState::Incomplete => &[RerunErrors, Results, NewBatch, MarkRun, RerunMisses],
            _ => &[Resume, Results, NewBatch, Detach, MarkRun, DeleteRun],
        };
        actions.iter().copied().map(hint).collect()
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
            || self.builder.as_mut().is_some_and(|builder| builder.deliver(cx))
    }

    fn navigate(&mut self, movement: Move, _: &mut Cx) {
        self.selected = moved(self.selected, movement.rows().unwrap_or(0), self.runs.len());
    }

    fn input(&mut self, input: Input, _: &mut Cx) {
        if let Input::Mouse(mouse) = input {
            self.selected = self.list.selection_after(mouse, self.selected, self.runs.len());
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        self.showing = true;
        self.reload(cx);
    }

    fn leave(&mut self, _: &mut Cx) {
        self.showing = false;
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        draw::draw(self, area, buffer, cx);
        None
    }
}

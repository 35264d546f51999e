//! The Runs view: the session's batches, whichever process works on them.

mod builder;
mod draw;

use std::collections::BTreeSet;
use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::{self, Action, actions, moved, rows_moved};
use super::batches::{self, Start};
use super::context::{Cx, Latest};
use super::dialog::Picker;
use super::effect::{to, to_cx};
use super::results::Results;
use super::view::{Input, View};
use super::widgets;
use crate::store::{Run, RunId, RunState, Settings};
use builder::Builder;

const SCOPE: &str = "Runs";
/// How often the list is read while another process works on a run.
const WATCH_EVERY: Duration = Duration::from_secs(1);

actions! {
    SCOPE => {
        NEW_BATCH: "new-batch", "n", "new batch", "Build a batch of any tasks, strategies and models";
        RESULTS: "results", "enter", "results", "Show the results of this run, or of the marked ones";
        MARK_RUN: "mark-run", "space", "mark", "Mark this run, to compare it with others";
        PAUSE: "pause", "p", "pause", "Pause, once what is in flight has finished";
        STOP: "stop", "x", "cancel", "Cancel this run at once";
        RESUME: "resume", "r", "resume", "Resume this run, asking its errors again";
        RERUN_ERRORS: "rerun-errors", "e", "errors again", "Ask the errors of a finished run again";
        RERUN_MISSES: "rerun-misses", "M", "misses again", "Ask the misses afresh, with today's prompts";
        DETACH: "detach", "d", "detach", "Let this run go on after you quit or SSH drops";
        RESCORE: "rescore", "R", "rescore", "Grade the stored replies again";
        DELETE_RUN: "delete-run", "delete", "delete", "Delete this run";
        SAMPLE: "sample", "b", "sample", "Open the sample session of real runs";
    }
}

#[derive(Default)]
pub struct Runs {
    /// Newest first.
    runs: Vec<Run>,
    selected: usize,
    marked: BTreeSet<RunId>,
    list: (usize, Rect),
    showing: bool,
    watching: Latest,
    /// The last batch that was built, to start the next from.
    builder: Option<Builder>,
}

impl Runs {
    pub fn reload(&mut self, cx: &mut Cx) {
        if !self.showing {
            return;
        }
        let session = cx.setup.session.clone();
        cx.query_first(move |engine| {
            let runs = engine.store.batches(Some(&session))?;
            Ok(to(|view: &mut Self, cx| view.loaded(runs, cx)))
        });
    }

    fn loaded(&mut self, runs: Vec<Run>, cx: &mut Cx) {
        let is_new = runs.first().map(|run| run.id) > self.runs.first().map(|run| run.id);
        self.selected = if is_new { 0 } else { moved(self.selected, 0, runs.len()) };
        self.marked.retain(|id| runs.iter().any(|run| run.id == *id));
        self.runs = runs;
        if (!cx.active.is_empty() || self.runs.iter().any(|run| run.state == RunState::Running))
            && self.watching.begin()
        {
            cx.after(WATCH_EVERY, |view: &mut Self, cx| {
                view.watching.end();
                view.reload(cx);
            });
        }
    }

    fn act_on(&mut self, run: Run, action: Action, cx: &mut Cx) {
        let (id, is_running) =
            (run.id, run.state == RunState::Running || cx.active.contains_key(&run.id));
        let settings = with_passwords(run.settings.clone(), &cx.setup.settings);
        match action {
            MARK_RUN if !self.marked.remove(&id) => _ = self.marked.insert(id),
            MARK_RUN => {}
            RESULTS => Results::open(
                if self.marked.is_empty() {
                    vec![id]
                } else {
                    self.marked.iter().copied().collect()
                },
                cx,
            ),
            PAUSE | STOP if is_running => {
                let state = if action == PAUSE { RunState::Paused } else { RunState::Cancelled };
                cx.query(move |engine| {
                    engine.store.ask_to_stop(id, state).map(|()| to(Self::reload))
                });
                cx.say(format!("Stopping run {id}…"));
            }
            PAUSE | STOP => cx.complain(format!("run {id} is not running")),
            DETACH if is_running => match cx.active.get_mut(&id) {
                Some(active) => {
                    active.detach = true;
                    active.stop.cancel();
                }
                None => cx.say(format!("Run {id} is already in another process.")),
            },
            _ if is_running => cx.complain(format!("run {id} is still running")),
            RESUME | RERUN_ERRORS | DETACH if run.state == RunState::Done => {
                cx.say(format!("Run {id} is done, without errors."))
            }
            RERUN_ERRORS if run.finished() < run.total => {
                cx.complain(format!("run {id} is unfinished; resuming it asks its errors too"))
            }
            RESUME if run.state == RunState::OverBudget => builder::raise_budget(run, settings, cx),
            RESUME | RERUN_ERRORS => batches::work(cx, run, settings),
            DETACH => batches::detach(cx, id, settings),
            RERUN_MISSES => batches::launch(
                cx,
                Start::Confirmed,
                move |engine| Ok(crate::engine::Order { settings, ..engine.misses(id)? }),
                |_, _| (),
            ),
            RESCORE => rescore(run, cx),
            _ => {
                let delete = to_cx(move |cx| {
                    cx.query(move |engine| engine.store.delete_run(id).map(|()| to(Self::reload)))
                });
                cx.open(Picker::confirm(
                    &format!("Delete run {id} ({})?", run.label),
                    "delete it",
                    delete,
                ));
            }
        }
    }
}

/// A stored address has no password; the same address as given today may.
pub fn with_passwords(stored: Settings, today: &Settings) -> Settings {
    let public = today.without_secrets();
    let base_url =
        if stored.base_url == public.base_url { &today.base_url } else { &stored.base_url }.clone();
    let judge_url =
        if stored.judge_url == public.judge_url { &today.judge_url } else { &stored.judge_url }
            .clone();
    Settings { base_url, judge_url, ..stored }
}

fn rescore(before: Run, cx: &mut Cx) {
    let settings = cx.setup.settings.clone();
    cx.say("Grading…");
    cx.spawn(async move |engine, post: super::effect::Post<Runs>| {
        let (after, _) = engine.rescore(before.id, &settings).await?;
        post.send(move |view, cx| {
            let [old, new] = [&before, &after].map(|run| crate::report::figure(run.accuracy));
            cx.say(format!("Graded run {} again: accuracy {old} → {new}.", after.id));
            view.reload(cx);
        });
        Ok(())
    });
}

impl View for Runs {
    fn tab(&self) -> Action {
        action::SHOW_RUNS
    }

    fn actions(&self) -> &'static [Action] {
        ACTIONS
    }

    fn scopes(&self) -> [&'static str; 2] {
        [SCOPE; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Action> {
        match self.runs.get(self.selected).map(|run| run.state) {
            None => vec![NEW_BATCH, SAMPLE, action::SHOW_WORKBENCH],
            Some(RunState::Running) => vec![PAUSE, STOP, DETACH, RESULTS, NEW_BATCH],
            Some(RunState::Done) => {
                vec![RESULTS, NEW_BATCH, MARK_RUN, RERUN_MISSES, RESCORE, DELETE_RUN]
            }
            Some(RunState::Incomplete) => {
                vec![RERUN_ERRORS, RESULTS, NEW_BATCH, MARK_RUN, RERUN_MISSES]
            }
            Some(_) => vec![RESUME, RESULTS, NEW_BATCH, DETACH, MARK_RUN, DELETE_RUN],
        }
    }

    fn act(&mut self, action: Action, cx: &mut Cx) -> bool {
        match (action, rows_moved(action), self.runs.get(self.selected).cloned()) {
            (_, Some(rows), _) => self.selected = moved(self.selected, rows, self.runs.len()),
            _ if !ACTIONS.contains(&action) => return false,
            (NEW_BATCH, ..) => self.build(cx),
            (SAMPLE, ..) => cx.then(super::sessions::sample()),
            (_, _, Some(run)) => self.act_on(run, action, cx),
            _ => cx.complain("there is no batch yet"),
        }
        true
    }

    fn input(&mut self, input: Input, _: &mut Cx) {
        if let Input::Mouse(mouse) = input {
            self.selected = widgets::pointed(mouse, self.list, self.selected, self.runs.len());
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

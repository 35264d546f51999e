//! The workbench: the Dataset, Prompt, Stream and Grading panes.

mod ablate;
mod asking;
mod browser;
mod dialogs;
mod draw;
mod editor;
mod entry;
mod export;
mod filter;
mod grading;
mod held_out;
mod hints;
mod layout;
mod margin;
mod nearest;
mod overall;
mod own;
mod picture;
mod preview;
mod refresh;
mod score_text;
mod scores;
mod search;
mod state;
mod stepping;
mod stream;
mod suggest;
mod tabs;
mod weak_spot;

use crossterm::event::{MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use asking::Sample;
use entry::Pick;
pub use grading::verdict;
pub use state::Workbench;
use state::{LiveRun, PANES, Pane};
use stream::Stream;
pub use stream::reading;

use super::{models, predict, sessions, settings, widgets};

use super::action::{
    Action, AppAction, DATASET, GRADING, Hint, Move, PROMPT, STREAM, WORKBENCH, WorkbenchAction,
};
use super::context::Cx;
use super::input::Input;
use super::request::{Request, ViewId};
use super::view::View;
use crate::engine::Answer;

impl Workbench {
    pub fn act(&mut self, action: WorkbenchAction, cx: &mut Cx) {
        match action {
            WorkbenchAction::Run => self.ask(Sample::Usual, cx),
            WorkbenchAction::QuickRun => self.ask(Sample::Quick, cx),
            WorkbenchAction::FreshRun => self.ask(Sample::Fresh, cx),
            WorkbenchAction::RunAll => self.run_all(cx),
            WorkbenchAction::RunHeldOut => self.run_held_out(cx),
            WorkbenchAction::SwitchForm => settings::switch_form(cx),
            WorkbenchAction::SwitchDirect => settings::switch_direct(cx),
            WorkbenchAction::Predict if !models::is_ready(cx, action) => {}
            WorkbenchAction::Predict => predict::begin(self.draft(cx), cx),
            WorkbenchAction::Edit => self.focus_on(Pane::Prompt),
            WorkbenchAction::OneExpert => self.stream_mut().toggle(),
            WorkbenchAction::OpenCalls => self.stream().open_calls(cx),
            WorkbenchAction::Zoom => self.zoomed = !self.zoomed,
            WorkbenchAction::Picture => self.browser.picture.enlarge(cx),
            WorkbenchAction::NextWorse => self.next_worse(cx),
            WorkbenchAction::NextWeak => self.next_weak(cx),
            WorkbenchAction::Ablate => self.ablate(cx),
            WorkbenchAction::DropHarmful => self.drop_harmful(cx),
            WorkbenchAction::Suggest => self.suggest(0, cx),
            WorkbenchAction::Preview => self.preview(cx),
            WorkbenchAction::Override => self.override_grade(cx),
            WorkbenchAction::FollowUp => self.follow_up(cx),
            WorkbenchAction::Copy => self.copy_reply(cx),
            WorkbenchAction::SaveReply => self.save_reply(cx),
            WorkbenchAction::ExportPrompt => self.export_prompt(cx),
            WorkbenchAction::Filter => {
                self.focus = Pane::Dataset;
                self.browser.filter = Some(filter::Filter::open(cx));
            }
            WorkbenchAction::PreviousMaterial => self.step_materials(-1, cx),
            WorkbenchAction::NextMaterial => self.step_materials(1, cx),
            WorkbenchAction::NextDomain => self.next_domain(cx),
            WorkbenchAction::Mark => {
                if !cx.marked.remove(&cx.setup.material) {
                    cx.marked.insert(cx.setup.material.clone());
                }
            }
            WorkbenchAction::SwitchSplit => dialogs::switch_split(cx),
            WorkbenchAction::AddMaterial => own::add_material("", cx),
            WorkbenchAction::SetTruth => own::amend(self.question.as_ref(), own::set_truth, cx),
            WorkbenchAction::AddQuestion => {
                own::amend(self.question.as_ref(), own::add_question, cx)
            }
            WorkbenchAction::Forget => own::amend(self.question.as_ref(), own::forget, cx),
            WorkbenchAction::Undo => self.focused_editor().undo(cx),
            WorkbenchAction::Redo => self.focused_editor().redo(cx),
            WorkbenchAction::Search => self.focused_editor().begin_search(),
            WorkbenchAction::ExternalEditor => self.focused_editor().edit_outside(cx),
            WorkbenchAction::ResetPrompt => self.focused_editor().reset(cx),
        }
    }

    fn focused_editor(&mut self) -> &mut editor::Editor {
        self.focus = Pane::Prompt;
        &mut self.editor
    }

    /// The drafts that the database has not taken.
    pub fn unsaved(&self) -> impl Iterator<Item = &str> {
        self.editor.unsaved()
    }

    pub fn save_draft(&mut self, cx: &mut Cx) {
        self.editor.save(cx);
    }

    pub fn replace_prompt(&mut self, text: &str, cx: &mut Cx) {
        self.editor.replace(text, cx);
        self.focus = Pane::Prompt;
        self.refresh(cx);
    }

    /// Goes to the answer's question and strategy, and shows this very answer.
    pub fn open_answer(&mut self, answer: &Answer, cx: &mut Cx) {
        let material = &answer.question.material;
        let trial = &answer.trial;
        let mut setup = cx.setup.clone();
        setup.material = material.name.clone();
        setup.split = material.split;
        setup.task = trial.task.clone();
        setup.strategy = trial.strategy.clone();
        if setup.question().is_none() {
            return cx.complain(format!("{} is not in the data that is open", material.name));
        }

        cx.setup = setup;
        self.scores.pinned = Some(answer.id);
        self.focus = Pane::Prompt;
        cx.request(Request::Show(ViewId::Workbench));
    }

    fn select(&mut self, pick: Pick, cx: &mut Cx) {
        self.editor.save(cx);

        cx.setup.material = pick.material;
        cx.setup.likely_row = pick.row.unwrap_or(cx.setup.likely_row);
        cx.setup.task = pick.task;
        self.scores.pinned = None;
        self.grading_top = 0;

        sessions::remember_selection(cx);
        // Keys wait while a prompt loads, so only another one is loaded.
        if self.editor.id() != Some(&cx.setup.prompt_id()) {
            return self.enter(cx);
        }
        self.follow_selection(cx);
        self.editor.check(cx);
        self.refresh(cx);
    }

    /// The ask in progress or that failed, if it is about the question that shows.
    fn live(&self) -> Option<&LiveRun> {
        self.live.as_ref().filter(|live| live.is_about(self.question.as_ref(), self.editor.id()))
    }

    fn stream(&self) -> &Stream {
        self.live().map_or(&self.stream, |live| &live.stream)
    }

    fn stream_mut(&mut self) -> &mut Stream {
        let is_live = self.live().is_some();
        match &mut self.live {
            Some(live) if is_live => &mut live.stream,
            _ => &mut self.stream,
        }
    }

    fn focus_on(&mut self, pane: Pane) {
        self.editor.end_search();
        self.focus = pane;
        self.browser.filter = None;
    }

    fn scroll(&mut self, pane: Pane, rows: isize, cx: &mut Cx) {
        match pane {
            Pane::Dataset if rows.unsigned_abs() > 1 => self.step_materials(rows, cx),
            Pane::Dataset => self.step_rows(rows, cx),
            Pane::Stream => self.stream_mut().scroll(rows),
            Pane::Grading => self.grading_top = self.grading_top.saturating_add_signed(rows),
            Pane::Prompt => {}
        }
    }

    /// A click or a turn of the wheel acts on the pane under the pointer.
    fn use_mouse(&mut self, mouse: MouseEvent, cx: &mut Cx) {
        let place = Position::new(mouse.column, mouse.row);
        let Some(at) = self.areas.iter().position(|area| area.contains(place)) else { return };
        let pane = PANES[at];

        match widgets::wheel(mouse) {
            Some(_) if pane == Pane::Prompt => self.editor.input(Input::Mouse(mouse), cx),
            Some(rows) => self.scroll(pane, rows, cx),
            None if matches!(mouse.kind, MouseEventKind::Down(_)) => {
                self.focus = pane;
                if pane == Pane::Stream {
                    self.stream_mut().click(mouse, cx);
                }
            }
            None => {}
        }

        if pane == Pane::Dataset
            && let Some(pick) = self.browser.clicked(mouse, &cx.setup)
        {
            self.select(pick, cx);
        }
    }

    fn leave_filter_if_done(&mut self, cx: &mut Cx) {
        if let Some(filter) = &mut self.browser.filter
            && let Some(pick) = filter.chosen.take()
        {
            self.browser.filter = None;
            self.select(pick, cx);
        }
    }
}

impl View for Workbench {
    fn tab(&self) -> AppAction {
        AppAction::ShowWorkbench
    }

    fn scopes(&self) -> [&'static str; 2] {
        let pane = match self.focus {
            Pane::Dataset => DATASET,
            Pane::Prompt => PROMPT,
            Pane::Stream => STREAM,
            Pane::Grading => GRADING,
        };
        [pane, WORKBENCH]
    }

    fn hints(&self, cx: &Cx) -> Vec<Hint> {
        hints::offered(self, cx)
    }

    fn is_typing(&self) -> bool {
        self.focus == Pane::Prompt || self.browser.filter.is_some()
    }

    fn is_editing(&self) -> bool {
        self.focus == Pane::Prompt && self.browser.filter.is_none() && !self.editor.is_searching()
    }

    fn is_ready_for(&self, action: Action, cx: &Cx) -> bool {
        !matches!(action, Action::Workbench(action) if self.awaits_scores(action, cx))
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        let answer = self.answer().and_then(picture::SmilesAnswer::of);
        self.browser.picture.compare(answer, cx);

        if self.browser.filter.as_mut().is_some_and(|filter| filter.deliver(cx)) {
            self.leave_filter_if_done(cx);
            return true;
        }
        if self.weak_spot.deliver(cx) {
            self.mark_weak_spot(cx);
            return true;
        }
        self.editor.deliver(cx)
            || self.browser.picture.deliver(cx)
            || self.browser.nearest.deliver(cx)
            || self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, cx: &mut Cx) {
        match movement {
            Move::Open => self.focus_on(Pane::Prompt),
            Move::Left => self.stream_mut().turn(-1),
            Move::Right => self.stream_mut().turn(1),
            Move::Up | Move::Down | Move::PageUp | Move::PageDown | Move::Top | Move::Bottom => {
                self.scroll(self.focus, movement.rows().unwrap_or(0), cx)
            }
        }
    }

    fn switch_pane(&mut self, step: isize, _: &mut Cx) {
        let next = (self.focus as isize + step).rem_euclid(PANES.len() as isize);
        self.focus_on(PANES[next as usize]);
    }

    /// Ends the innermost thing that is going on.
    fn cancel(&mut self, cx: &mut Cx) {
        if self.editor.end_search() || self.browser.filter.take().is_some() {
            return;
        }

        if let Some(stop) = self.suggesting.take() {
            stop.cancel();
        } else if let Some(live) = self.live.as_ref().filter(|live| live.is_running()) {
            live.stop.cancel();
        } else if self.zoomed {
            self.zoomed = false;
        } else if let Some(measuring) = &self.measuring {
            measuring.stop.cancel();
        } else if let Some(active) = cx.active.values().next_back() {
            active.stop.cancel();
        } else {
            self.focus = Pane::Dataset;
        }
    }

    fn input(&mut self, input: Input, cx: &mut Cx) {
        match (input, &mut self.browser.filter) {
            (Input::Mouse(mouse), _) => self.use_mouse(mouse, cx),
            (input, Some(filter)) => {
                filter.input(input, cx);
                self.leave_filter_if_done(cx);
            }
            (input, None) if self.focus == Pane::Prompt => self.editor.input(input, cx),
            (Input::Paste(text), None) => own::add_material(text.trim(), cx),
            (Input::Key(_), None) => {}
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        self.follow_selection(cx);
        self.editor.load(self.inbox.update(Self::refresh), cx);
    }

    fn leave(&mut self, cx: &mut Cx) {
        self.editor.save(cx);
        self.scores.pinned = None;
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        self.draw_panes(area, buffer, cx)
    }
}

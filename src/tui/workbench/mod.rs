//! The workbench: the Dataset, Prompt, Stream and Grading panes.

mod actions;
mod asking;
mod browser;
mod dialogs;
mod editor;
mod filter;
mod grading;
mod own;
mod portrait;
mod stream;
mod suggest;
mod tuning;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use tokio_util::sync::CancellationToken;

use actions::*;
pub use actions::{RUN, RUN_ALL};
use asking::{Live, Sample};
use browser::Browser;
use editor::Editor;
pub use grading::verdict;
use stream::Stream;
use tuning::Tuning;

use super::action::{self, Action, rows_moved};
use super::context::Cx;
use super::view::{Input, View};
use super::{sessions, widgets};
use crate::dataset::Question;
use crate::store::Answer;

/// Below this size only the focused pane shows.
const ALL_PANES: (u16, u16) = (60, 15);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Pane {
    #[default]
    Dataset,
    Prompt,
    Stream,
    Grading,
}

const PANES: [Pane; 4] = [Pane::Dataset, Pane::Prompt, Pane::Stream, Pane::Grading];

#[derive(Default)]
pub struct Workbench {
    focus: Pane,
    zoomed: bool,
    /// Where each pane was drawn, for the mouse.
    areas: [Rect; 4],
    question: Option<Question>,
    browser: Browser,
    editor: Editor,
    /// The stored answer's replies.
    stream: Stream,
    live: Option<Live>,
    tuning: Tuning,
    grading_top: usize,
    suggesting: Option<CancellationToken>,
}

impl Workbench {
    /// The drafts that the database has not taken.
    pub fn unsaved(&self) -> impl Iterator<Item = &str> {
        self.editor.unsaved()
    }

    pub fn replace_prompt(&mut self, text: &str, cx: &mut Cx) {
        self.editor.replace(text, cx);
        self.focus = Pane::Prompt;
        self.refresh(cx);
    }

    /// Goes to the answer's question and strategy, and shows this very answer.
    pub fn open_answer(&mut self, answer: &Answer, cx: &mut Cx) {
        let (material, trial) = (&answer.question.material, &answer.trial);
        let mut setup = cx.setup.clone();
        (setup.material, setup.split) = (material.name.clone(), material.split);
        (setup.task, setup.strategy) = (trial.task.clone(), trial.strategy.clone());
        if setup.question().is_none() {
            return cx.complain(format!("{} is not in the data that is open", material.name));
        }
        (cx.setup, self.tuning.pinned, self.focus) = (setup, Some(answer.id), Pane::Prompt);
        cx.show::<Self>();
    }

    fn select(&mut self, material: String, task: String, cx: &mut Cx) {
        self.editor.save(cx);
        (cx.setup.material, cx.setup.task) = (material, task);
        (self.tuning.pinned, self.grading_top) = (None, 0);
        sessions::save_place(cx);
        self.enter(cx);
    }

    /// The ask in progress or that failed, if it is about the question that shows.
    fn live(&self) -> Option<&Live> {
        self.live.as_ref().filter(|live| live.is_about(self.question.as_ref(), self.editor.id()))
    }

    fn stream_mut(&mut self) -> &mut Stream {
        let is_live = self.live().is_some();
        self.live.as_mut().filter(|_| is_live).map_or(&mut self.stream, |live| &mut live.stream)
    }

    /// Ends the innermost thing that is going on.
    fn cancel(&mut self, cx: &mut Cx) {
        if self.editor.end_search() || self.browser.filter.take().is_some() {
            return;
        }
        let asking = self.live.as_ref().map(|live| &live.stop).filter(|stop| !stop.is_cancelled());
        if let Some(stop) = self.suggesting.take().as_ref().or(asking) {
            stop.cancel();
        } else if self.zoomed {
            self.zoomed = false;
        } else if let Some(active) = cx.active.values().next_back() {
            active.stop.cancel();
        } else {
            self.focus = Pane::Dataset;
        }
    }

    fn focus_on(&mut self, pane: Pane) {
        self.editor.end_search();
        (self.focus, self.browser.filter) = (pane, None);
    }

    fn scroll(&mut self, pane: Pane, rows: isize, cx: &mut Cx) {
        match pane {
            Pane::Dataset if rows.unsigned_abs() > 1 => self.step(Browser::by_materials, rows, cx),
            Pane::Dataset => self.step(Browser::by_rows, rows, cx),
            Pane::Stream => self.stream_mut().scroll(rows),
            Pane::Grading => self.grading_top = self.grading_top.saturating_add_signed(rows),
            Pane::Prompt => {}
        }
    }

    fn step(&mut self, by: browser::Step, count: isize, cx: &mut Cx) {
        if let Some((material, task)) = by(&self.browser, count, &cx.setup) {
            self.select(material, task, cx);
        }
    }

    fn layout(&self, area: Rect, grading_rows: impl Fn(u16) -> usize) -> [Rect; 4] {
        if self.zoomed || area.width < ALL_PANES.0 || area.height < ALL_PANES.1 {
            return PANES.map(|pane| if pane == self.focus { area } else { Rect::ZERO });
        }
        let left = Constraint::Length((area.width * 7 / 20).clamp(22, 46));
        let [dataset, right] = Layout::horizontal([left, Constraint::Fill(1)]).areas(area);
        let grading =
            grading_rows(right.width - 4).clamp(2, usize::from(area.height / 3 - 1)) as u16 + 2;
        let heights = [
            Constraint::Length(area.height * 2 / 5),
            Constraint::Fill(1),
            Constraint::Length(grading),
        ];
        let [prompt, stream, grading] = Layout::vertical(heights).areas(right);
        [dataset, prompt, stream, grading]
    }
}

impl View for Workbench {
    fn tab(&self) -> Action {
        action::SHOW_WORKBENCH
    }

    fn actions(&self) -> &'static [Action] {
        ACTIONS
    }

    fn scopes(&self) -> [&'static str; 2] {
        [["Dataset", "Prompt", "Stream", "Grading"][self.focus as usize], WORKBENCH]
    }

    fn hints(&self, cx: &Cx) -> Vec<Action> {
        let busy = self.live.as_ref().is_some_and(|live| !live.stop.is_cancelled())
            || self.suggesting.is_some();
        let offered = [
            (
                busy || self.zoomed || self.browser.filter.is_some() || !cx.active.is_empty(),
                action::CANCEL,
            ),
            (true, RUN),
            (true, RUN_ALL),
            (self.tuning.got_worse(), NEXT_WORSE),
            (self.focus == Pane::Dataset, FILTER),
            (true, action::NEXT_PANE),
            (self.answer().and_then(Answer::score).is_some_and(|score| score < 1.0), SUGGEST),
        ];
        let of_pane: &[Action] = match self.focus {
            Pane::Dataset => &[
                NEXT_MATERIAL,
                QUICK_RUN,
                ZOOM,
                ADD_MATERIAL,
                action::MODEL,
                action::STRATEGY,
                MARK,
            ],
            Pane::Prompt => &[PREVIEW, QUICK_RUN, FRESH_RUN, UNDO, SEARCH, ZOOM, EXTERNAL_EDITOR],
            Pane::Stream => &[ONE_EXPERT, ZOOM, COPY, FOLLOW_UP, FRESH_RUN],
            Pane::Grading => &[OVERRIDE, NEXT_WORSE, ZOOM, FRESH_RUN],
        };
        let mut hints: Vec<Action> =
            offered.into_iter().filter(|(on, _)| *on).map(|(_, action)| action).collect();
        hints.extend(of_pane.iter().filter(|action| !offered.contains(&(true, **action))));
        hints
    }

    fn is_typing(&self) -> bool {
        self.focus == Pane::Prompt || self.browser.filter.is_some()
    }

    fn act(&mut self, action: Action, cx: &mut Cx) -> bool {
        match action {
            action::CANCEL => self.cancel(cx),
            action::NEXT_PANE => self.focus_on(PANES[(self.focus as usize + 1) % 4]),
            action::PREVIOUS_PANE => self.focus_on(PANES[(self.focus as usize + 3) % 4]),
            action::OPEN | EDIT => self.focus_on(Pane::Prompt),
            action::LEFT => self.stream_mut().turn(-1),
            action::RIGHT => self.stream_mut().turn(1),
            ONE_EXPERT => self.stream_mut().toggle(),
            ZOOM => self.zoomed ^= true,
            RUN => self.ask(Sample::Usual, cx),
            QUICK_RUN => self.ask(Sample::Quick, cx),
            FRESH_RUN => self.ask(Sample::Fresh, cx),
            RUN_ALL => self.run_all(cx),
            NEXT_WORSE => self.next_worse(cx),
            SUGGEST => self.suggest(0, cx),
            PREVIEW => self.preview(cx),
            OVERRIDE => self.override_grade(cx),
            FOLLOW_UP => self.follow_up(cx),
            COPY | SAVE_REPLY => self.take_reply(action == COPY, cx),
            EXPORT_PROMPT => self.export_prompt(cx),
            FILTER => {
                (self.focus, self.browser.filter) =
                    (Pane::Dataset, Some(filter::Filter::new(&cx.setup)))
            }
            PREVIOUS_MATERIAL => self.step(Browser::by_materials, -1, cx),
            NEXT_MATERIAL => self.step(Browser::by_materials, 1, cx),
            NEXT_DOMAIN => self.step(Browser::by_domains, 1, cx),
            MARK => {
                if !cx.marked.remove(&cx.setup.material) {
                    cx.marked.insert(cx.setup.material.clone());
                }
            }
            SWITCH_SPLIT => dialogs::switch_split(cx),
            ADD_MATERIAL => own::add_material("", cx),
            SET_TRUTH | ADD_QUESTION | FORGET => {
                self.question.iter().for_each(|question| own::amend(action, question, cx))
            }
            UNDO | REDO | SEARCH | EXTERNAL_EDITOR | RESET_PROMPT => {
                self.focus = Pane::Prompt;
                self.editor.act(action, cx);
            }
            _ => match rows_moved(action) {
                Some(rows) => self.scroll(self.focus, rows, cx),
                None => return false,
            },
        }
        true
    }

    fn input(&mut self, input: Input, cx: &mut Cx) {
        let picked = match (input, &mut self.browser.filter) {
            (Input::Mouse(mouse), _) => {
                let under = self
                    .areas
                    .iter()
                    .position(|area| area.contains((mouse.column, mouse.row).into()));
                let Some(pane) = under.map(|at| PANES[at]) else { return };
                match widgets::wheel(mouse) {
                    Some(_) if pane == Pane::Prompt => self.editor.input(Input::Mouse(mouse), cx),
                    Some(rows) => self.scroll(pane, rows, cx),
                    None if widgets::clicked_row(mouse, self.areas[pane as usize]).is_some() => {
                        self.focus = pane
                    }
                    None => {}
                }
                self.browser.clicked(mouse, &cx.setup).filter(|_| pane == Pane::Dataset)
            }
            (input, Some(filter)) => filter.input(input, &cx.setup),
            (input, None) if self.focus == Pane::Prompt => return self.editor.input(input, cx),
            (Input::Paste(text), None) => return own::add_material(text.trim(), cx),
            _ => None,
        };
        if let Some((material, task)) = picked {
            self.browser.filter = None;
            self.select(material, task, cx);
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        self.question = cx.setup.question();
        self.browser.follow(self.question.as_ref(), cx);
        self.editor.load(cx);
    }

    fn leave(&mut self, cx: &mut Cx) {
        self.editor.save(cx);
        self.tuning.pinned = None;
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        let grading = grading::lines(self, cx);
        self.areas = self.layout(area, |width| widgets::wrap(grading.iter().cloned(), width).len());
        let (focus, mut cursor) = (self.focus, None);
        for (pane, area) in PANES.into_iter().zip(self.areas).filter(|(_, area)| !area.is_empty()) {
            let focused = pane == focus;
            match pane {
                Pane::Dataset => {
                    cursor = self.browser.draw(
                        area,
                        buffer,
                        (focused, self.zoomed),
                        &self.tuning.scores,
                        cx,
                    )
                }
                Pane::Prompt => {
                    cursor = self
                        .editor
                        .draw(area, buffer, focused, self.tuning.label(&self.editor))
                        .or(cursor)
                }
                Pane::Stream => {
                    let (question, keys) =
                        (self.question.as_ref().map(|question| question.text.clone()), &cx.keymap);
                    self.stream_mut().draw(
                        area,
                        buffer,
                        focused,
                        question.as_deref(),
                        &keys.label(RUN),
                    );
                }
                Pane::Grading => {
                    let inner = widgets::framed(
                        widgets::pane(&grading::title(self), focused),
                        area,
                        buffer,
                    );
                    widgets::scrolled(
                        &widgets::wrap(grading.iter().cloned(), inner.width),
                        &mut self.grading_top,
                        inner,
                        buffer,
                    );
                }
            }
        }
        cursor
    }
}

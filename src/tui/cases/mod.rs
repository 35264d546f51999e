//! The Cases view: case studies and recorded dialogues, a turn at a time.

mod dialogs;
mod draw;
mod fork;
mod live;
mod player;
mod replay;
mod state;
mod turn;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::{AppAction, CASES, CasesAction, Hint, Move, hint, moved};
use super::context::Cx;
use super::input::Input;
use super::request::{Request, ViewId};
use super::view::View;
use super::widgets;
use crate::engine::dialogue::Source;
pub use state::Cases;

impl View for Cases {
    fn tab(&self) -> AppAction {
        AppAction::ShowCases
    }

    fn scopes(&self) -> [&'static str; 2] {
        [CASES; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        if self.live.is_some() {
            return vec![
                hint(AppAction::Cancel),
                hint(CasesAction::NextTurn),
                hint(AppAction::NextPane),
            ];
        }
        if self.player.is_playing() {
            return vec![
                Hint { label: "pause", ..hint(CasesAction::Play) },
                hint(CasesAction::Faster),
                hint(CasesAction::Slower),
                hint(CasesAction::NextTurn),
            ];
        }

        vec![
            hint(CasesAction::Play),
            hint(CasesAction::NextTurn),
            hint(CasesAction::RunLive),
            hint(CasesAction::Fork),
            hint(CasesAction::Structures),
            hint(CasesAction::AskMore),
            hint(CasesAction::WithAndWithout),
            hint(CasesAction::CompareBranches),
            hint(AppAction::NextPane),
            hint(CasesAction::ExportCase),
        ]
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, cx: &mut Cx) {
        let Some(rows) = movement.rows() else { return };
        if self.reading || rows.unsigned_abs() > 1 {
            self.scroll(rows);
        } else {
            self.select(moved(self.index(), rows, self.all.len()), cx);
        }
    }

    fn switch_pane(&mut self, _: isize, _: &mut Cx) {
        self.reading ^= true;
    }

    fn cancel(&mut self, cx: &mut Cx) {
        match &self.live {
            Some(live) => live.stop.cancel(),
            None => cx.request(Request::Show(ViewId::Workbench)),
        }
    }

    fn input(&mut self, input: Input, cx: &mut Cx) {
        match input {
            Input::Mouse(mouse) if mouse.column > self.list.area.right() => {
                self.scroll(widgets::wheel(mouse).unwrap_or(0) * 2)
            }
            Input::Mouse(mouse) => {
                self.select(self.list.selection_after(mouse, self.index(), self.all.len()), cx)
            }
            _ => {}
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        let session = cx.setup.workspace.session.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let stored = engine.dialogues(&session)?;
            Ok(inbox.update(|view, cx| {
                // Those that were opened from a file are not stored, and stay in the list.
                for earlier in std::mem::replace(&mut view.all, stored) {
                    if earlier.source == Source::File {
                        view.put(earlier);
                    }
                }
                view.pictures.clear();
                view.go_to(view.turn, cx);
            }))
        });
    }

    fn leave(&mut self, _: &mut Cx) {
        self.player.stop();
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        draw::draw(self, area, buffer, cx);
        None
    }
}

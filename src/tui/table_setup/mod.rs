//! The screen that asks what a table's columns mean, and writes its task file.

mod dialogs;
mod draw;
mod state;
pub mod table;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

pub use state::TableSetup;
use table::Table;

use super::action::{AppAction, Hint, Move, TABLE, TableAction, WorkbenchAction, hint, moved};
use super::context::{Cx, to_cx};
use super::dialog::Picker;
use super::input::Input;
use super::request::Request;
use super::view::View;
use super::{data, widgets};
use crate::dataset::Split;
use crate::engine::{Setup, Source};
use crate::file::file_name;
use crate::text::count;

impl TableSetup {
    pub fn of(table: Table) -> Self {
        Self { table: Some(table), ..Self::default() }
    }

    pub fn act(&mut self, action: TableAction, cx: &mut Cx) {
        match action {
            TableAction::Save => self.save(false, cx),
            TableAction::SaveAndRun => self.save(true, cx),
            TableAction::ChooseAnswer => self.choose_answer(cx),
            TableAction::Role => self.pick_role(cx),
            TableAction::FindColumn => self.find_column(cx),
            TableAction::Wording => self.ask_wording(cx),
            TableAction::Unit => self.ask_unit(cx),
            TableAction::Scale => {
                let Some(answer) = self.answer(cx) else { return };
                self.edit(move |setup| setup.set_log(!answer.log), cx);
            }
            TableAction::HoldOut => self.pick_hold_out(cx),
            TableAction::AskAll => self.edit(
                |setup| {
                    setup.ask_all();
                    Ok(())
                },
                cx,
            ),
        }
    }

    fn choose_answer(&self, cx: &mut Cx) {
        let Some(index) = self.column().map(|column| column.index) else { return };
        self.edit(
            move |setup| {
                setup.choose_answer(index);
                Ok(())
            },
            cx,
        );
    }

    /// Writes the task file, and opens the workbench on the question that the screen shows.
    fn save(&self, and_run: bool, cx: &mut Cx) {
        let Some(table) = self.table.clone() else { return };
        let preview = match table.preview.clone() {
            Ok(preview) => preview,
            Err(error) => return cx.complain(error),
        };
        let mut setup = cx.setup.clone();
        setup.task.clone_from(&preview.question.task().id);
        setup.material.clone_from(&preview.question.material.name);
        setup.split = preview.question.material.split;

        cx.say("Reading…");
        cx.query_first(move |engine| {
            let is_written = table.save()?;
            let source = match Source::open(Some(&table.path)) {
                Ok(source) => source,
                // The fault lies below the rows that the preview read.
                Err(error) => {
                    let table = Table::open(&table.path, &setup.task, setup.seed())?;
                    return Ok(to_cx(move |cx| {
                        cx.request(Request::SetUpTable(Box::new(table)));
                        cx.complain(error);
                    }));
                }
            };
            let mut unseen = source.dataset.notes.clone();
            unseen.retain(|note| !preview.notes.contains(note));
            let setup = engine.with_source(setup, source)?;

            let done = if is_written { "Wrote" } else { "Nothing changed in" };
            let message = format!("{done} {}: {}.", file_name(table.setup.path()), sizes(&setup));
            Ok(to_cx(move |cx| {
                cx.say(format!("{message} {} changes it.", cx.keymap.label(AppAction::SetUpTable)));
                data::tell_notes(&unseen, cx);
                cx.change(|current| *current = setup);
                cx.request(Request::CloseTable);
                if and_run {
                    cx.request(Request::Act(WorkbenchAction::Run.into()));
                }
            }))
        });
    }

    fn step(&mut self, rows: isize) {
        if self.is_reading {
            self.question_top = self.question_top.saturating_add_signed(rows);
        } else {
            self.selected = moved(self.selected, rows, self.length());
        }
    }

    fn length(&self) -> usize {
        self.table.as_ref().map_or(0, |table| table.columns.len())
    }
}

/// `902 materials to tune on, 226 held out`.
fn sizes(setup: &Setup) -> String {
    let dev = count(setup.total_in(Split::Dev), "material");
    match setup.total_in(Split::Test) {
        0 => dev,
        test => format!("{dev} to tune on, {test} held out"),
    }
}

impl View for TableSetup {
    fn tab(&self) -> AppAction {
        AppAction::ShowWorkbench
    }

    fn scopes(&self) -> [&'static str; 2] {
        [TABLE; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        if self.table.is_none() {
            return vec![hint(AppAction::OpenData), hint(AppAction::Cancel)];
        }
        vec![
            hint(TableAction::Save),
            hint(TableAction::ChooseAnswer),
            hint(TableAction::Role),
            hint(TableAction::FindColumn),
            hint(TableAction::SaveAndRun),
            hint(TableAction::AskAll),
            hint(AppAction::Cancel),
        ]
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, _: &mut Cx) {
        self.step(movement.rows().unwrap_or(0));
    }

    fn switch_pane(&mut self, _: isize, _: &mut Cx) {
        self.is_reading ^= true;
        self.question_top = 0;
    }

    fn cancel(&mut self, cx: &mut Cx) {
        let close = to_cx(|cx| {
            cx.request(Request::CloseTable);
            let notes = cx.setup.workspace.source.dataset.notes.clone();
            data::tell_notes(&notes, cx);
        });
        if self.is_reading {
            self.switch_pane(1, cx);
        } else if self.is_changed {
            cx.open(Picker::confirm("Your changes are not saved. Leave?", "leave", close));
        } else if self.table.as_ref().is_some_and(|table| table.setup.is_new()) {
            close(cx);
        } else {
            cx.request(Request::CloseTable);
        }
    }

    fn input(&mut self, input: Input, _: &mut Cx) {
        let Input::Mouse(mouse) = input else { return };
        if self.is_reading {
            self.step(widgets::wheel(mouse).unwrap_or(0));
        } else {
            self.selected = self.list.selection_after(mouse, self.selected, self.length());
        }
    }

    /// Without a table of its own, it takes the data that is open.
    fn enter(&mut self, cx: &mut Cx) {
        if self.table.is_some() {
            return;
        }
        let Some(path) = cx.setup.workspace.source.path.clone() else {
            let key = cx.keymap.label(AppAction::OpenData);
            self.placeholder =
                format!("The built-in benchmark cannot be changed. {key} opens your table.");
            return;
        };

        self.placeholder = "Reading…".into();
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |_| {
            let table = Table::open(&path, &setup.task, setup.seed());
            Ok(inbox.update(|view, _| match table {
                Ok(table) => view.table = Some(table),
                Err(error) => view.placeholder = error.to_string(),
            }))
        });
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        draw::draw(self, area, buffer, cx);
        None
    }
}

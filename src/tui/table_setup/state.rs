//! What the set-up screen holds, and how a change reaches it.

use super::table::Table;
use crate::dataset::{ColumnView, Setup};
use crate::error::BadInput;
use crate::tui::context::{Cx, Update};
use crate::tui::inbox::Inbox;
use crate::tui::widgets::Viewport;

#[derive(Default)]
pub struct TableSetup {
    pub(super) table: Option<Table>,
    /// Shown while there is no table.
    pub(super) placeholder: String,
    pub(super) is_changed: bool,
    /// Of the columns, in the order that they are shown in.
    pub(super) selected: usize,
    pub(super) list: Viewport,
    /// The question and the notes have the whole screen.
    pub(super) is_reading: bool,
    pub(super) question_top: usize,
    pub(super) inbox: Inbox<Self>,
}

impl TableSetup {
    pub(super) fn column(&self) -> Option<&ColumnView> {
        self.table.as_ref()?.columns.get(self.selected)
    }

    /// Makes a change off this thread. If it is refused, all stays as it was.
    pub(super) fn edit(
        &self,
        change: impl FnOnce(&mut Setup) -> Result<(), BadInput> + Send + 'static,
        cx: &mut Cx,
    ) {
        let Some(table) = self.table.clone() else { return };
        let inbox = self.inbox.clone();
        cx.query_first(move |_| {
            let table = table.changed(change)?;
            Ok(inbox.update(|view, _| {
                view.table = Some(table);
                view.is_changed = true;
            }))
        });
    }
}

/// A change for a dialog to make when it closes.
pub fn edit_later(
    inbox: &Inbox<TableSetup>,
    change: impl FnOnce(&mut Setup) -> Result<(), BadInput> + Send + 'static,
) -> Update {
    inbox.update(|view, cx| view.edit(change, cx))
}

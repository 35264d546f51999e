//! The fair test: running the prompt on the hold-out, and its line in Grading.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::score_text::cautions;
use super::state::Workbench;
use crate::dataset::Split;
use crate::engine::{HeldOut, Overall};
use crate::report::Headline;
use crate::text::count;
use crate::tui::action::{AppAction, WorkbenchAction};
use crate::tui::context::{Cx, to_cx};
use crate::tui::{batches, models};

impl Workbench {
    /// It always asks first, since every look makes the hold-out a little less fair.
    pub(super) fn run_held_out(&mut self, cx: &mut Cx) {
        if cx.setup.total_in(Split::Test) == 0 {
            let key = cx.keymap.label(AppAction::SetUpTable);
            return cx.complain(format!("this task has no hold-out; {key} sets one aside"));
        }
        if !models::is_ready(cx, WorkbenchAction::RunHeldOut) {
            return;
        }

        self.editor.save(cx);
        let draft = self.draft(cx);
        let setup = cx.setup.clone();
        cx.query_first(move |engine| {
            let order = engine.order_held_out(&setup, draft)?;
            let prepared = engine.prepare(&setup.workspace, &order)?;
            Ok(to_cx(|cx| batches::confirm(prepared, |_, _| (), cx)))
        });
    }
}

/// `r7 on hold-out 226  MAE 0.81  2 looks`.
pub fn line(HeldOut { overall, total, looks }: &HeldOut) -> Line<'static> {
    let Overall { revision, metrics, materials, .. } = overall;
    let on = if materials < total { format!("{materials} of {total}") } else { total.to_string() };

    let mut line = Line::from(format!("r{revision} on hold-out {on}  ").dim());
    line.extend(Headline::of(metrics).map(|headline| headline.text().bold()));
    line.push_span(format!("  {}", count(*looks, "look")).dim());
    line.extend(cautions(overall));
    line
}

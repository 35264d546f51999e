//! Going from question to question: down the list, or through those that need a look.

use super::entry::Pick;
use super::state::{Pane, Workbench};
use crate::engine::Trouble;
use crate::tui::context::Cx;

impl Workbench {
    pub(super) fn step_rows(&mut self, rows: isize, cx: &mut Cx) {
        if let Some(pick) = self.browser.by_rows(rows, &cx.setup) {
            self.select(pick, cx);
        }
    }

    pub(super) fn step_materials(&mut self, count: isize, cx: &mut Cx) {
        if let Some(pick) = self.browser.by_materials(count, &cx.setup) {
            self.select(pick, cx);
        }
    }

    pub(super) fn next_domain(&mut self, cx: &mut Cx) {
        if let Some(pick) = self.browser.next_domain(&cx.setup) {
            self.select(pick, cx);
        }
    }

    pub(super) fn next_worse(&mut self, cx: &mut Cx) {
        let Trouble { materials, got_worse } = &self.scores.tuning.trouble;
        let at = next_among(materials, &cx.setup.material);
        let Some(material) = materials.get(at).cloned() else {
            return cx.say("Nothing got worse, and nothing was missed.");
        };

        let fault = if *got_worse { "got worse" } else { "were missed" };
        cx.say(format!("{material}: {} of {} that {fault}.", at + 1, materials.len()));
        self.focus_on(Pane::Prompt);
        self.select(Pick { material, task: cx.setup.task.clone(), row: None }, cx);
    }

    pub(super) fn next_weak(&mut self, cx: &mut Cx) {
        let Some(spot) = self.weak_spot.spot() else {
            return cx.say("No group of dev materials does worse than chance explains.");
        };
        let at = next_among(&spot.materials, &cx.setup.material);
        let material = spot.materials[at].clone();

        cx.say(format!("{material}: {} of {} in {}.", at + 1, spot.n, spot.group));
        self.select(Pick { material, task: cx.setup.task.clone(), row: None }, cx);
    }
}

/// The place of the material after the selected one, or of the first.
fn next_among(materials: &[String], selected: &str) -> usize {
    let at = materials.iter().position(|name| name == selected);
    at.map_or(0, |at| (at + 1) % materials.len())
}

//! Keeping the workbench's figures fresh as answers arrive.

use std::time::Duration;

use super::entry::Pick;
use super::state::{Pane, Workbench};
use crate::engine::Answer;
use crate::engine::{Draft, Engine, PromptId, Trouble, Tuning};
use crate::tui::context::Cx;

/// A batch may answer faster than its figures can be worked out.
const WHILE_ANSWERING: Duration = Duration::from_millis(200);

impl Workbench {
    /// The stored answer that shows.
    pub(super) fn answer(&self) -> Option<&Answer> {
        let is_asked = |answer: &&Answer| {
            self.question.as_ref().is_some_and(|question| question.id == answer.question.id)
        };
        self.figures.tuning.answer.as_ref().filter(is_asked).filter(|_| self.live().is_none())
    }

    pub(super) fn show_answer(&mut self, answer: Option<Answer>) {
        if self.figures.tuning.answer.as_ref().map(|shown| shown.id)
            != answer.as_ref().map(|answer| answer.id)
        {
            self.stream.show(answer.as_ref());
        }
        self.figures.tuning.answer = answer;
    }

    /// A batch has stored an answer.
    pub fn answered(&mut self, cx: &mut Cx) {
        if self.figures.waiting.begin() {
            cx.after(
                WHILE_ANSWERING,
                self.inbox.update(|bench, cx| {
                    bench.figures.waiting.end();
                    bench.refresh(cx);
                }),
            );
        }
    }

    pub fn refresh(&mut self, cx: &mut Cx) {
        if !self.figures.reading.begin() {
            return;
        }
        let setup = cx.setup.clone();
        let draft = self.draft(cx);
        let pinned = self.figures.pinned;
        let inbox = self.inbox.clone();
        let work = move |engine: &Engine| {
            let found = engine.tuning(&setup, &draft, pinned);
            Ok(inbox.update(move |bench, cx| {
                let is_due_again = bench.figures.reading.end();
                match found {
                    Ok(tuning) => bench.show_tuning(tuning, setup.prompt_id(), is_due_again, cx),
                    Err(error) => cx.complain(error),
                }
                if is_due_again {
                    bench.refresh(cx);
                }
            }))
        };

        // What the next key does may depend on these figures, but typing must not wait on a batch.
        if cx.active.is_empty() { cx.query_first(work) } else { cx.query(work) }
    }

    /// A read shows even if another is due, since during a batch one may always be.
    fn show_tuning(
        &mut self,
        mut tuning: Tuning,
        prompt: PromptId,
        is_due_again: bool,
        cx: &mut Cx,
    ) {
        if prompt != cx.setup.prompt_id() && is_due_again {
            return;
        }
        let found = std::mem::replace(&mut tuning.answer, self.figures.tuning.answer.take());
        self.weakness.follow(&prompt, std::mem::take(&mut tuning.counted), cx);
        self.mark_weak_spot(cx);
        self.figures.tuning = tuning;
        self.figures.prompt = Some(prompt);

        // An answer that came during the read is newer than what the read found.
        let shown = self.answer().map(|answer| answer.id);
        let is_outdated = is_due_again && shown > found.as_ref().map(|answer| answer.id);
        if !is_outdated {
            self.show_answer(found);
        }
    }

    pub(super) fn draft(&self, cx: &Cx) -> Draft {
        Draft { text: self.editor.text(), base: self.figures.base(&cx.setup.prompt_id()) }
    }

    pub(super) fn next_worse(&mut self, cx: &mut Cx) {
        let Trouble { materials, got_worse } = &self.figures.tuning.trouble;
        let at = next_among(materials, &cx.setup.material);
        let Some(material) = materials.get(at).cloned() else {
            return cx.say("Nothing got worse, and nothing was missed.");
        };
        cx.say(format!(
            "{material}: {} of {} that {}.",
            at + 1,
            materials.len(),
            if *got_worse { "got worse" } else { "were missed" }
        ));
        self.focus_on(Pane::Prompt);
        self.select(Pick { material, task: cx.setup.task.clone() }, cx);
    }

    pub(super) fn next_weak(&mut self, cx: &mut Cx) {
        let Some(spot) = self.weakness.spot() else {
            return cx.say("No group of dev materials does worse than chance explains.");
        };
        let at = next_among(&spot.materials, &cx.setup.material);
        let material = spot.materials[at].clone();

        cx.say(format!("{material}: {} of {} in {}.", at + 1, spot.n, spot.group));
        self.select(Pick { material, task: cx.setup.task.clone() }, cx);
    }

    pub(super) fn mark_weak_spot(&mut self, cx: &mut Cx) {
        let pattern = self.weakness.pattern_of(&cx.setup.material);
        self.browser.portrait.mark(pattern, cx);
    }
}

/// The place of the material after the selected one, or of the first.
fn next_among(materials: &[String], selected: &str) -> usize {
    let at = materials.iter().position(|name| name == selected);
    at.map_or(0, |at| (at + 1) % materials.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chem::picture::Charset;
    use crate::engine::Opening;
    use crate::llm::Config;
    use crate::tui::context::Effect;
    use crate::tui::keymap::Keymap;
    use crate::tui::view::View;

    #[test]
    fn a_finished_read_shows_although_another_is_due() {
        let folder = tempfile::tempdir().unwrap();
        let engine = Engine::open(&folder.path().join("db"), Config::default()).unwrap();
        let (setup, _) = engine.open_setup(Opening::default()).unwrap();
        let keymap = Keymap::new(&Default::default()).unwrap();
        let mut cx = Cx::new(engine, setup, keymap, Charset::Braille, false);
        let mut bench = Workbench::default();

        bench.refresh(&mut cx);
        bench.refresh(&mut cx);
        let Some(Effect::Query(first)) = cx.effects.pop() else { panic!("no read began") };
        first()(&mut cx);
        bench.deliver(&mut cx);

        assert!(bench.figures.tuning.total > 0, "the first read was dropped");
        assert_eq!(cx.effects.len(), 1, "the second read did not begin");
    }
}

//! Keeping the workbench's figures fresh as answers arrive.

use std::time::Duration;

use super::state::Workbench;
use crate::engine::{Answer, Draft, Engine, PromptId, Tuning};
use crate::tui::context::Cx;

/// A batch may answer faster than its figures can be worked out.
const WHILE_ANSWERING: Duration = Duration::from_millis(200);

impl Workbench {
    /// The stored answer that shows.
    pub(super) fn answer(&self) -> Option<&Answer> {
        let is_asked = |answer: &&Answer| {
            self.question.as_ref().is_some_and(|question| question.id == answer.question.id)
        };
        self.scores.tuning.answer.as_ref().filter(is_asked).filter(|_| self.live().is_none())
    }

    pub(super) fn show_answer(&mut self, answer: Option<Answer>) {
        let shown = self.scores.tuning.answer.as_ref().map(|shown| shown.id);
        if shown != answer.as_ref().map(|answer| answer.id) {
            self.stream.show(answer.as_ref());
        }
        self.scores.tuning.answer = answer;
    }

    /// A batch has stored an answer.
    pub fn answered(&mut self, cx: &mut Cx) {
        if self.scores.waiting.begin() {
            cx.after(
                WHILE_ANSWERING,
                self.inbox.update(|bench, cx| {
                    bench.scores.waiting.end();
                    bench.refresh(cx);
                }),
            );
        }
    }

    pub fn refresh(&mut self, cx: &mut Cx) {
        if !self.scores.reading.begin() {
            return;
        }
        let setup = cx.setup.clone();
        let draft = self.draft(cx);
        let pinned = self.scores.pinned;
        let inbox = self.inbox.clone();
        let work = move |engine: &Engine| {
            let found = engine.tuning(&setup, &draft, pinned);
            Ok(inbox.update(move |bench, cx| {
                let is_due_again = bench.scores.reading.end();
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
        let found = std::mem::replace(&mut tuning.answer, self.scores.tuning.answer.take());
        self.weak_spot.follow(&prompt, std::mem::take(&mut tuning.counted), cx);
        self.mark_weak_spot(cx);
        self.scores.tuning = tuning;
        self.scores.prompt = Some(prompt);

        // An answer that came during the read is newer than what the read found.
        let shown = self.answer().map(|answer| answer.id);
        let is_outdated = is_due_again && shown > found.as_ref().map(|answer| answer.id);
        if !is_outdated {
            self.show_answer(found);
        }
    }

    pub(super) fn draft(&self, cx: &Cx) -> Draft {
        Draft { text: self.editor.text(), base: self.scores.base(&cx.setup.prompt_id()) }
    }

    pub(super) fn mark_weak_spot(&mut self, cx: &mut Cx) {
        let pattern = self.weak_spot.pattern_of(&cx.setup.material);
        self.browser.picture.mark(pattern, cx);
    }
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

        assert!(bench.scores.tuning.total > 0, "the first read was dropped");
        assert_eq!(cx.effects.len(), 1, "the second read did not begin");
    }
}

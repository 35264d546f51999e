//! Keeping the workbench's figures fresh as answers arrive.

use std::time::Duration;

use anyhow::Result;

use super::state::Workbench;
use crate::engine::{Answer, Draft, Setup, Tuning};
use crate::tui::action::WorkbenchAction;
use crate::tui::context::Cx;
use crate::tui::latest::Latest;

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

    /// Catches up with the selection. What is known of another question or prompt goes at once.
    pub(super) fn follow_selection(&mut self, cx: &mut Cx) {
        let question = cx.setup.question();
        let prompt = cx.setup.prompt_id();
        let is_same_prompt = self.scores.prompt.as_ref() == Some(&prompt);
        let is_same_question =
            self.question.as_ref().map(|one| &one.id) == question.as_ref().map(|one| &one.id);

        if !is_same_question || !is_same_prompt {
            self.show_answer(None);
            self.scores.tuning.trail.clear();
        }
        if !is_same_prompt {
            let marks = std::mem::take(&mut self.scores.tuning.marks);
            self.scores.tuning = Tuning { marks, ..Tuning::default() };
            self.weak_spot.follow(&prompt, Vec::new(), cx);
        }

        self.question = question;
        self.browser.follow(self.question.as_ref(), cx);
        self.mark_weak_spot(cx);
    }

    /// Whether the action uses scores or an answer that are still being read.
    pub(super) fn awaits_scores(&self, action: WorkbenchAction, cx: &Cx) -> bool {
        use WorkbenchAction::{
            Ablate, Copy, DropHarmful, FollowUp, FreshRun, NextWorse, OpenCalls, Override, Picture,
            Predict, QuickRun, Run, RunAll, RunHeldOut, SaveReply, Suggest,
        };

        // While answers come in, one read may follow another without end.
        let is_answering = !cx.active.is_empty() || self.measuring.is_some();
        if self.scores.reading == Latest::Idle || is_answering {
            return false;
        }
        match action {
            NextWorse | DropHarmful | Suggest | Override | FollowUp | Copy | SaveReply
            | OpenCalls | Picture | FreshRun => true,
            // A new text becomes a revision, whose parent is the one that the read finds.
            Run | QuickRun | RunAll | RunHeldOut | Predict | Ablate => {
                self.scores.next_for(&self.editor.text()).is_none()
            }
            _ => false,
        }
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
        cx.read(move |engine| {
            let found = engine.tuning(&setup, &draft, pinned);
            inbox.update(move |bench, cx| bench.receive_tuning(found, &setup, cx))
        });
    }

    /// A read shows even if another is due, since during a batch one may always be.
    fn receive_tuning(&mut self, found: Result<Tuning>, read_for: &Setup, cx: &mut Cx) {
        let is_due_again = self.scores.reading.end();
        match found {
            Ok(_) if read_for.prompt_id() != cx.setup.prompt_id() => {}
            Ok(mut tuning) => {
                if read_for.material != cx.setup.material {
                    tuning.answer = None;
                    tuning.trail.clear();
                }
                self.show_tuning(tuning, is_due_again, cx);
            }
            Err(error) => cx.complain(error),
        }

        if is_due_again {
            self.refresh(cx);
        }
    }

    fn show_tuning(&mut self, mut tuning: Tuning, is_due_again: bool, cx: &mut Cx) {
        let prompt = cx.setup.prompt_id();
        let found = std::mem::replace(&mut tuning.answer, self.scores.tuning.answer.take());
        self.weak_spot.follow(&prompt, std::mem::take(&mut tuning.counted), cx);
        self.mark_weak_spot(cx);

        // Outside a batch, only the selected question's error is known.
        let revision = tuning.revision.as_ref().map(|revision| revision.number);
        if let Some(question) = &self.question
            && let Some((_, mark)) =
                tuning.trail.iter().find(|(number, _)| Some(*number) == revision)
        {
            tuning.marks.insert(question.id.clone(), *mark);
        }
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
    use crate::engine::{Engine, Opening};
    use crate::llm::Config;
    use crate::tui::keymap::Keymap;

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
        assert_eq!(cx.reads, 1);

        let found = cx.engine.tuning(&cx.setup, &bench.draft(&cx), None);
        bench.receive_tuning(found, &cx.setup.clone(), &mut cx);

        assert!(bench.scores.tuning.total > 0, "the first read was dropped");
        assert_eq!(cx.reads, 2, "the second read did not begin");
    }
}

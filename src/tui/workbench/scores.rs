//! What the database knows of the selected prompt and question.

use super::editor::Editor;
use crate::engine::ablate::Measured;
use crate::engine::{NextBatch, PromptId, RunId, Tuning};
use crate::tui::latest::Latest;

#[derive(Default)]
pub struct Scores {
    pub tuning: Tuning,
    /// The prompt that `tuning` is about.
    pub prompt: Option<PromptId>,
    /// An answer to show in place of the latest.
    pub pinned: Option<i64>,
    /// The latest run on all materials.
    pub batch: Option<Batch>,
    pub reading: Latest,
    pub waiting: Latest,
}

/// A run on all materials, and the text that it runs.
pub struct Batch {
    pub prompt: PromptId,
    pub text: String,
    pub run: RunId,
}

impl Scores {
    /// The revision that the editor's text is known to come from.
    pub fn base(&self, prompt: &PromptId) -> Option<u32> {
        let revision =
            self.tuning.revision.as_ref().filter(|_| self.prompt.as_ref() == Some(prompt));
        revision.map(|revision| revision.number)
    }

    /// What running this text on all materials would do, if the figures are those of this text.
    pub fn next_for(&self, text: &str) -> Option<NextBatch> {
        let is_current =
            self.tuning.revision.as_ref().is_some_and(|revision| revision.text == text);
        is_current.then_some(self.tuning.next)
    }

    /// The latest ablation of the editor's prompt.
    pub fn measured(&self, editor: &Editor) -> Option<&Measured> {
        self.tuning.measured.as_ref().filter(|_| self.prompt.as_ref() == editor.id())
    }

    /// ` · r7` or ` · edited`, for the editor's title.
    pub fn label(&self, editor: &Editor) -> String {
        let text = editor.text();
        match self.tuning.revision.as_ref().filter(|_| self.prompt.as_ref() == editor.id()) {
            Some(revision) if revision.text == text => format!(" · r{}", revision.number),
            None if editor.original.as_ref().is_none_or(|original| *original == text) => {
                String::new()
            }
            _ => " · edited".into(),
        }
    }
}

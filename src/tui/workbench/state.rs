//! What the workbench holds.

use ratatui::layout::Rect;
use tokio_util::sync::CancellationToken;

use super::browser::Browser;
use super::editor::Editor;
use super::scores::Scores;
use super::stream::Stream;
use super::weak_spot::WeakSpotSearch;
use crate::dataset::Question;
use crate::engine::{PromptId, RunId};
use crate::tui::inbox::Inbox;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Pane {
    #[default]
    Dataset,
    Prompt,
    Stream,
    Grading,
}

pub const PANES: [Pane; 4] = [Pane::Dataset, Pane::Prompt, Pane::Stream, Pane::Grading];

#[derive(Default)]
pub struct Workbench {
    pub(super) focus: Pane,
    pub(super) zoomed: bool,
    /// Where each pane was drawn, for the mouse.
    pub(super) areas: [Rect; 4],
    pub(super) question: Option<Question>,
    pub(super) browser: Browser,
    pub(super) editor: Editor,
    /// The stored answer's replies.
    pub(super) stream: Stream,
    pub(super) live: Option<LiveRun>,
    pub(super) scores: Scores,
    pub(super) weak_spot: WeakSpotSearch,
    pub(super) grading_top: usize,
    pub(super) suggesting: Option<CancellationToken>,
    pub(super) measuring: Option<RunningAblation>,
    pub(super) inbox: Inbox<Self>,
}

/// An ablation in progress.
pub struct RunningAblation {
    pub stop: CancellationToken,
    /// How many materials its stored findings are about.
    pub asked: usize,
    pub doing: String,
}

/// One question being asked, or whose asking came to no grade.
pub struct LiveRun {
    pub run: RunId,
    pub question: String,
    pub prompt: PromptId,
    /// Cancelled once the run is over, however it ended.
    pub stop: CancellationToken,
    pub stream: Stream,
    pub failure: Option<String>,
}

impl LiveRun {
    pub fn is_running(&self) -> bool {
        !self.stop.is_cancelled()
    }

    pub fn is_about(&self, question: Option<&Question>, prompt: Option<&PromptId>) -> bool {
        question.is_some_and(|question| question.id == self.question)
            && prompt == Some(&self.prompt)
    }
}

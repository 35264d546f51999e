//! What the Runs view holds.

use std::collections::BTreeSet;

use super::builder::Builder;
use crate::engine::{Run, RunId};
use crate::tui::inbox::Inbox;
use crate::tui::latest::Latest;
use crate::tui::widgets::Viewport;

#[derive(Default)]
pub struct Runs {
    /// Newest first.
    pub(super) runs: Vec<Run>,
    pub(super) selected: usize,
    pub(super) marked: BTreeSet<RunId>,
    pub(super) list: Viewport,
    pub(super) showing: bool,
    pub(super) watching: Latest,
    /// The last batch that was built, to start the next from.
    pub(super) builder: Option<Builder>,
    pub(super) inbox: Inbox<Self>,
}

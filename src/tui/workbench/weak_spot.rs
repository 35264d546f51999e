//! The strongest weak spot of the revision that Grading shows. No key waits for it.

use ratatui::text::{Line, Span};

use crate::engine::{Answer, PromptId, scored};
use crate::grade::{WeakSpot, weak_spots};
use crate::text::fit;
use crate::tui::context::Cx;
use crate::tui::inbox::Inbox;
use crate::tui::latest::Latest;
use crate::tui::widgets::WARN;

#[derive(Default)]
pub struct WeakSpotSearch {
    /// The prompt and revision that the answers are of.
    about: Option<(PromptId, u32)>,
    answers: Vec<Answer>,
    spot: Option<WeakSpot>,
    searching: Latest,
    inbox: Inbox<Self>,
}

impl WeakSpotSearch {
    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    pub fn spot(&self) -> Option<&WeakSpot> {
        self.spot.as_ref()
    }

    /// The substructure to mark in this material's picture.
    pub fn pattern_of(&self, material: &str) -> Option<&str> {
        let spot = self.spot().filter(|spot| spot.materials.iter().any(|name| name == material));
        spot?.pattern.as_deref()
    }

    /// Catches up with a revision's answers.
    pub fn follow(&mut self, prompt: &PromptId, answers: Vec<Answer>, cx: &mut Cx) {
        let graded = |answer: &Answer| (answer.id, answer.score(), answer.off_by());
        if answers.iter().map(graded).eq(self.answers.iter().map(graded)) {
            return;
        }

        let about = answers.first().map(|answer| (prompt.clone(), answer.trial.revision));
        if about != self.about {
            self.spot = None;
        }
        self.about = about;
        self.answers = answers;
        self.search(cx);
    }

    fn search(&mut self, cx: &mut Cx) {
        if !self.searching.begin() {
            return;
        }
        let about = self.about.clone();
        let answers = self.answers.clone();
        let inbox = self.inbox.clone();
        cx.spawn(async move |_, post| {
            let search = move || weak_spots(&scored(&answers), &[], 1).into_iter().next();
            let spot = tokio::task::spawn_blocking(search).await?;
            post.send(inbox.update(move |weak_spot, cx| {
                if weak_spot.about == about {
                    weak_spot.spot = spot;
                }
                if weak_spot.searching.end() {
                    weak_spot.search(cx);
                }
            }));
            Ok(())
        });
    }

    /// `weak spot  aryl chlorides, n 14, too high by 0.90`.
    pub fn line(&self) -> Option<Line<'static>> {
        let spot = self.spot()?;
        let text = format!("{}, n\u{a0}{}, {}", fit(&spot.group, 80), spot.n, spot.fault());
        Some(Line::from(vec![Span::styled("weak spot  ", WARN), text.into()]))
    }
}

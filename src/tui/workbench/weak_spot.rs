//! The strongest weak spot of the revision that Grading shows. No key waits for it.

use ratatui::text::{Line, Span};

use crate::engine::{Answer, PromptId, scored};
use crate::grade::{WeakSpot, weak_spots};
use crate::text::fit;
use crate::tui::context::Cx;
use crate::tui::inbox::Inbox;
use crate::tui::widgets::WARN;

#[derive(Default)]
pub struct WeakSpotSearch {
    /// The prompt and revision that the answers are of.
    about: Option<(PromptId, u32)>,
    grades: Vec<Graded>,
    /// Answers that wait for the search in progress to end.
    next: Option<Vec<Answer>>,
    is_searching: bool,
    spot: Option<WeakSpot>,
    inbox: Inbox<Self>,
}

/// As much of an answer as tells whether it has changed.
#[derive(PartialEq)]
struct Graded {
    id: i64,
    score: Option<f64>,
    error: Option<f64>,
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
        let about = answers.first().map(|answer| (prompt.clone(), answer.trial.revision));
        if about != self.about {
            // With a new inbox, the search in progress never arrives.
            *self = Self { about, ..Self::default() };
        }

        if self.is_searching {
            self.next = Some(answers);
        } else if !answers.is_empty() {
            self.search(answers, cx);
        }
    }

    /// The answers are compared and freed off this thread too, since they may be many.
    fn search(&mut self, answers: Vec<Answer>, cx: &mut Cx) {
        self.is_searching = true;
        let earlier = std::mem::take(&mut self.grades);
        let mut spot = self.spot.clone();

        let inbox = self.inbox.clone();
        cx.compute(move |_| {
            let graded =
                |one: &Answer| Graded { id: one.id, score: one.score(), error: one.off_by() };
            let grades: Vec<Graded> = answers.iter().map(graded).collect();
            if grades != earlier {
                spot = weak_spots(&scored(&answers), &[], 1).into_iter().next();
            }

            inbox.update(|search, cx| {
                search.is_searching = false;
                search.grades = grades;
                search.spot = spot;
                if let Some(answers) = search.next.take() {
                    search.search(answers, cx);
                }
            })
        });
    }

    /// `weak spot  aryl chlorides, n 14, too high by 0.90`.
    pub fn line(&self) -> Option<Line<'static>> {
        let spot = self.spot()?;
        let text = format!("{}, n\u{a0}{}, {}", fit(&spot.group, 80), spot.n, spot.fault());
        Some(Line::from(vec![Span::styled("weak spot  ", WARN), text.into()]))
    }
}

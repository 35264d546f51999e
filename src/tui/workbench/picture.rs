//! The picture of the selected material, laid out off the thread that draws.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use crate::chem::picture::Drawing;
use crate::chem::{Molecule, Smarts};
use crate::dataset::{AnswerKind, Material};
use crate::engine::Answer;
use crate::text;
use crate::tui::action::WorkbenchAction;
use crate::tui::context::Cx;
use crate::tui::figure::{self, Figure, Gallery};
use crate::tui::inbox::Inbox;
use crate::tui::latest::Latest;
use crate::tui::widgets::DIM;

/// A SMILES that a model gave, and the true one.
#[derive(Clone, PartialEq)]
pub struct SmilesAnswer {
    answer: String,
    truth: String,
}

impl SmilesAnswer {
    pub fn of(answer: &Answer) -> Option<Self> {
        let rubric = &answer.question.rubric;
        if !matches!(rubric.task.answer, AnswerKind::Smiles { .. }) {
            return None;
        }
        let read = answer.grades.as_ref()?.standing().grade()?.extracted.clone()?;
        Some(Self { answer: read, truth: rubric.truth.clone()? })
    }

    fn figure(&self) -> Option<Figure> {
        let answer = Molecule::parse(&self.answer).ok()?;
        let truth = Molecule::parse(&self.truth).ok()?;
        Some(Figure::new("answer and truth".into(), Drawing::of_answer(&answer, &truth)))
    }
}

#[derive(Default)]
pub struct Picture {
    material: Option<Arc<Material>>,
    /// The SMARTS of the atoms to mark.
    pattern: Option<String>,
    answer: Option<SmilesAnswer>,
    /// The answer beside the truth, then the material. The pane has the first.
    figures: Vec<Figure>,
    laying_out: Latest,
    /// The whole screen was asked for before the figures were ready.
    is_awaited: bool,
    inbox: Inbox<Self>,
}

impl Picture {
    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    pub fn show(&mut self, material: Option<Arc<Material>>, cx: &mut Cx) {
        if self.material != material {
            self.material = material;
            self.figures.clear();
            self.is_awaited = false;
            self.lay_out(cx);
        }
    }

    pub fn mark(&mut self, pattern: Option<&str>, cx: &mut Cx) {
        if self.pattern.as_deref() != pattern {
            self.pattern = pattern.map(str::to_owned);
            self.lay_out(cx);
        }
    }

    pub fn compare(&mut self, answer: Option<SmilesAnswer>, cx: &mut Cx) {
        if self.answer != answer {
            self.answer = answer;
            self.lay_out(cx);
        }
    }

    /// Shows it on the whole screen.
    pub fn enlarge(&mut self, cx: &mut Cx) {
        self.is_awaited = self.laying_out != Latest::Idle;
        if !self.is_awaited {
            Gallery::open(self.figures.clone(), cx);
        }
    }

    fn lay_out(&mut self, cx: &mut Cx) {
        let Some(material) = self.material.clone() else { return };
        if !self.laying_out.begin() {
            return;
        }

        let pattern = self.pattern.clone();
        let answer = self.answer.clone();
        let inbox = self.inbox.clone();
        cx.compute(move |_| {
            let mut figures = Vec::new();
            figures.extend(answer.and_then(|answer| answer.figure()));
            figures.extend(figure_of(&material, pattern.as_deref()));
            inbox.update(|picture, cx| picture.take(figures, cx))
        });
    }

    fn take(&mut self, figures: Vec<Figure>, cx: &mut Cx) {
        if self.laying_out.end() {
            return self.lay_out(cx);
        }

        self.figures = figures;
        if std::mem::take(&mut self.is_awaited) && cx.dialog.is_none() {
            self.enlarge(cx);
        }
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) {
        let Some(material) = self.material.as_ref().filter(|_| !area.is_empty()) else { return };
        let [heading, body] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);

        // Some of the rule must show, or the caption looks like a row of the list above.
        let room = usize::from(area.width.saturating_sub(3));
        let name =
            self.figures.first().map_or_else(|| caption(material), |one| one.caption.clone());
        let name = text::fit(&name, room);
        Line::styled("─".repeat(area.width.into()), DIM).render(heading, buffer);
        Line::from(format!(" {name} ")).centered().render(heading, buffer);

        if let Some(figure) = self.figures.first_mut() {
            figure.draw(body, buffer, cx, &figure::advice(WorkbenchAction::Picture, cx));
        }
    }
}

fn caption(material: &Material) -> String {
    match material.value("molecular_formula") {
        Some(formula) => format!("{} {formula}", material.name),
        None => material.name.clone(),
    }
}

fn figure_of(material: &Material, pattern: Option<&str>) -> Option<Figure> {
    let mut drawing = Drawing::of(&material.values)?;
    if let Some(pattern) = pattern.and_then(|pattern| Smarts::parse(pattern).ok()) {
        drawing = drawing.marked(&pattern);
    }
    Some(Figure::new(caption(material), drawing))
}

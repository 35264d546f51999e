//! The picture of the selected material, laid out off the thread that draws.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use crate::chem::Smarts;
use crate::chem::picture::{Charset, Drawing};
use crate::dataset::Material;
use crate::text;
use crate::tui::context::Cx;
use crate::tui::inbox::Inbox;
use crate::tui::latest::Latest;
use crate::tui::widgets::{self, DIM};

#[derive(Default)]
pub struct Portrait {
    material: Option<Arc<Material>>,
    /// The SMARTS of the atoms to mark.
    pattern: Option<String>,
    drawing: Option<Drawing>,
    laying_out: Latest,
    rows: Vec<Line<'static>>,
    /// The area that the rows were made for.
    made_for: Rect,
    inbox: Inbox<Self>,
}

impl Portrait {
    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn set_drawing(&mut self, drawing: Option<Drawing>) {
        self.drawing = drawing;
        self.rows.clear();
        self.made_for = Rect::ZERO;
    }

    pub fn show(&mut self, material: Option<Arc<Material>>, cx: &mut Cx) {
        if self.material != material {
            self.material = material;
            self.set_drawing(None);
            self.lay_out(cx);
        }
    }

    pub fn mark(&mut self, pattern: Option<&str>, cx: &mut Cx) {
        if self.pattern.as_deref() != pattern {
            self.pattern = pattern.map(str::to_owned);
            self.lay_out(cx);
        }
    }

    fn lay_out(&mut self, cx: &mut Cx) {
        let Some(material) = self.material.clone().filter(|_| self.laying_out.begin()) else {
            return;
        };

        let pattern = self.pattern.clone();
        let draw = move || {
            let drawing = Drawing::of(&material.values)?;
            Some(match pattern.and_then(|pattern| Smarts::parse(&pattern).ok()) {
                Some(pattern) => drawing.marked(&pattern),
                None => drawing,
            })
        };

        let inbox = self.inbox.clone();
        cx.spawn(async move |_, post| {
            let drawing = tokio::task::spawn_blocking(draw).await?;
            post.send(inbox.update(|portrait, cx| match portrait.laying_out.end() {
                true => portrait.lay_out(cx),
                false => portrait.set_drawing(drawing),
            }));
            Ok(())
        });
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, charset: Charset) {
        let Some(material) = self.material.as_ref().filter(|_| !area.is_empty()) else { return };
        let [caption, picture] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let formula = material
            .value("molecular_formula")
            .map(|formula| format!(" {formula}"))
            .unwrap_or_default();
        let name = text::fit(
            &format!("{}{formula}", material.name),
            usize::from(area.width.saturating_sub(2)),
        );
        Line::styled("─".repeat(area.width.into()), DIM).render(caption, buffer);
        Line::from(format!(" {name} ")).centered().render(caption, buffer);
        if let Some(drawing) = self.drawing.as_ref().filter(|_| self.made_for != picture) {
            self.rows = widgets::picture(drawing, picture, charset);
            self.made_for = picture;
        }
        Paragraph::new(self.rows.clone()).render(picture, buffer);
    }
}

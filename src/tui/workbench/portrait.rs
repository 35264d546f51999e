//! The picture of the selected material, laid out off the thread that draws.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::Workbench;
use crate::chem::picture::{Charset, Drawing};
use crate::dataset::Material;
use crate::text;
use crate::tui::context::{Cx, Latest};
use crate::tui::effect::Post;
use crate::tui::widgets::{self, DIM};

#[derive(Default)]
pub struct Portrait {
    material: Option<Arc<Material>>,
    drawing: Option<Drawing>,
    laying_out: Latest,
    /// The rows, and the area that they were made for.
    drawn: (Vec<Line<'static>>, Rect),
}

impl Portrait {
    pub fn show(&mut self, material: Option<Arc<Material>>, cx: &mut Cx) {
        if self.material != material {
            (self.material, self.drawing, self.drawn) = (material, None, Default::default());
            self.lay_out(cx);
        }
    }

    fn lay_out(&mut self, cx: &mut Cx) {
        let Some(material) = self.material.clone().filter(|_| self.laying_out.begin()) else {
            return;
        };
        cx.spawn(async move |_, post: Post<Workbench>| {
            let drawing =
                tokio::task::spawn_blocking(move || Drawing::of(&material.values)).await?;
            post.send(|bench, cx| {
                let portrait = &mut bench.browser.portrait;
                match portrait.laying_out.end() {
                    true => portrait.lay_out(cx),
                    false => (portrait.drawing, portrait.drawn) = (drawing, Default::default()),
                }
            });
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
        if let Some(drawing) = self.drawing.as_ref().filter(|_| self.drawn.1 != picture) {
            self.drawn = (widgets::picture(drawing, picture, charset), picture);
        }
        Paragraph::new(self.drawn.0.clone()).render(picture, buffer);
    }
}

//! The preview of exactly what will be sent.

use ratatui::text::Line;

use super::state::Workbench;
use crate::engine::Review;
use crate::error::bad_input;
use crate::text::count;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::Pager;
use crate::tui::widgets::{self, ACCENT, PLAIN};

impl Workbench {
    pub(super) fn preview(&self, cx: &mut Cx) {
        let Some(question) = self.question.clone() else { return };
        let text = self.editor.text();
        let setup = cx.setup.clone();

        cx.query_first(move |engine| {
            let review = engine.review(&setup, &text, &question);
            let review = review.map_err(|error| bad_input!("the prompt, {error}"))?;
            let title = format!("Preview · {}", count(review.requests.len(), "request"));
            let pager = Pager::new(title, lines(&review));
            Ok(to_cx(|cx| cx.open(pager)))
        });
    }
}

fn lines(Review { requests, tools, .. }: &Review) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if !tools.is_empty() {
        lines.extend(section("tools", &tools.join("\n")));
    }

    // Experts share all but the last message.
    if let Some((_, shared)) = requests.first().and_then(|first| first.messages.split_last()) {
        for message in shared {
            lines.extend(section(message.role.name(), &message.text()));
        }
    }

    for request in requests {
        let Some(message) = request.messages.last() else { continue };
        let mut heading = message.role.name().to_owned();
        if let Some(expert) = &request.expert {
            heading += &format!(", only to the {expert}");
        }
        lines.extend(section(&heading, &message.text()));
    }
    lines
}

fn section(heading: &str, text: &str) -> Vec<Line<'static>> {
    let mut lines = widgets::lines(&format!("── {heading}"), ACCENT.bold());
    lines.extend(widgets::lines(text, PLAIN));
    lines.push(Line::default());
    lines
}

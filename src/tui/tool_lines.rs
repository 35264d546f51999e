//! A tool's call with its result: one line, which opens to the whole of both.

use ratatui::text::{Line, Span};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::widgets::{self, ACCENT, BAD, DIM, PLAIN};
use crate::llm::CalledTool;
use crate::prompt::ToolResult;
use crate::text::fit;

#[derive(Clone)]
pub struct ToolLine {
    pub call: CalledTool,
    pub result: Option<ToolResult>,
}

impl ToolLine {
    /// `▸ calculate 2*3 → 6`. Arguments and result share the room, the shorter first.
    pub fn closed(&self, width: u16) -> Line<'static> {
        let name = format!("▸ {}", fit(&self.call.name, usize::from(width / 2)));
        let arguments = self.brief_arguments();
        let (sign, result) = self.outcome();
        let text = result.content.replace('\n', "; ");

        let room = usize::from(width).saturating_sub(name.width() + sign.width() + 2);
        let arguments = fit(&arguments, room.saturating_sub(text.width()).max(room / 2));
        let text = fit(&text, room.saturating_sub(arguments.width()));
        let between = format!(" {arguments}");
        Line::from(vec![
            Span::styled(name, ACCENT),
            Span::styled(format!("{} {sign}", between.trim_end()), DIM),
            Span::styled(text, result.style),
        ])
    }

    /// Not yet wrapped.
    pub fn opened(&self) -> Vec<Line<'static>> {
        let (sign, result) = self.outcome();
        let mut lines = widgets::lines(&format!("▾ {}", self.call.name), ACCENT.bold());
        lines.extend(widgets::lines(&self.call.arguments, DIM));
        lines.extend(widgets::lines(&format!("{sign}{}", result.content), result.style));
        lines
    }

    /// The arguments' values, or what the model wrote where that is no object.
    fn brief_arguments(&self) -> String {
        let Ok(Value::Object(arguments)) = serde_json::from_str(&self.call.arguments) else {
            return self.call.arguments.clone();
        };
        let plain = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        arguments.values().map(plain).collect::<Vec<_>>().join(", ")
    }

    fn outcome(&self) -> (&'static str, Span<'_>) {
        match &self.result {
            None => ("→ ", Span::styled("no result yet", DIM)),
            Some(result) if result.is_error => ("✗ ", Span::styled(&result.text, BAD)),
            Some(result) => ("→ ", Span::styled(&result.text, PLAIN)),
        }
    }
}

/// The calls opened, one below the other.
pub fn all_opened(calls: &[&ToolLine]) -> Vec<Line<'static>> {
    let opened: Vec<_> = calls.iter().map(|call| call.opened()).collect();
    opened.join(&Line::default())
}

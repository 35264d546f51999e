//! How often each series called its tools.

use super::{Report, Series};
use crate::engine::ToolUse;
use crate::text::count;

impl Report {
    /// A sentence for each series that was offered tools.
    pub fn tool_use(&self) -> Vec<String> {
        self.series.iter().filter_map(Series::tool_use).collect()
    }
}

impl Series {
    fn tool_use(&self) -> Option<String> {
        let offered =
            self.answers.iter().filter(|one| !one.is_pending() && !one.trial.tools.is_empty());
        let answers = offered.clone().count();
        if answers == 0 {
            return None;
        }
        let calling = offered.clone().filter(|answer| answer.tool_use.tool_calls > 0).count();

        let sum = ToolUse::sum(offered);
        let label = &self.label;
        Some(match calling {
            0 => format!(
                "{label} called no tool in {}; a server may ignore tools",
                count(answers, "answer")
            ),
            _ => format!("{label}: in {calling} of {}, {sum}", count(answers, "answer")),
        })
    }
}

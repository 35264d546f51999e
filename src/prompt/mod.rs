//! Prompt files: their sections, rendering, the strategies and leaks. No I/O.

mod direct;
mod edit;
mod examples;
mod export;
mod leak;
mod passage;
mod render;
mod sandbox;
mod section;
mod strategy;
#[cfg(test)]
mod tests;
mod tools;

pub use crate::message::{Message, Part, Role, ToolCall, ToolResult};
pub use edit::{has_marker, is_plain};
pub use examples::Examples;
pub use leak::Leak;
pub use render::{Prompt, Rendered};
pub use section::{Marker, Section, marker_of, sections};
pub use strategy::{DEFAULT_STRATEGY, STRATEGIES, all_strategies, built_in, starters};
pub use tools::{NamedTool, tool_names, without_tools};

/// What is wrong with a prompt, and on which line, counted from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct PromptError {
    pub line: usize,
    pub cause: String,
}

impl PromptError {
    fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

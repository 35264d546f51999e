//! The strategies and their built-in prompt files.

use include_dir::{Dir, include_dir};

use super::marker_of;

static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

pub const DEFAULT_STRATEGY: &str = "domain-knowledge";

/// Each strategy's id, and what it puts before the model.
pub const STRATEGIES: [(&str, &str); 10] = [
    ("zero-shot", "the question alone"),
    ("few-shot", "questions and answers first"),
    ("expert", "a role first"),
    ("zero-shot-cot", "asks to reason step by step"),
    ("few-shot-cot", "examples with generic reasoning"),
    (DEFAULT_STRATEGY, "knowledge, worked examples, three experts, a vote"),
    ("tool-assisted", "facts computed from the question"),
    ("analogues", "the most similar measured materials first"),
    ("analogues-knowledge", "knowledge, analogues and computed facts"),
    ("tool-calling", "tools that the model may call"),
];

/// What `--strategy all` stands for. Scripts rely on these seven.
pub fn all_strategies() -> impl Iterator<Item = &'static str> {
    STRATEGIES.into_iter().take(7).map(|(id, _)| id)
}

fn file(path: &str) -> Option<&'static str> {
    PROMPTS.get_file(path)?.contents_utf8()
}

/// A strategy's prompt as one whole file: that of a built-in task if it has one, else the generic.
pub fn built_in(strategy: &str, task: Option<&str>) -> Option<String> {
    let own = task.and_then(|task| file(&format!("{strategy}/{task}.prompt")));
    Some(with_includes(own.or_else(|| file(&format!("{strategy}.prompt")))?, task))
}

fn with_includes(text: &str, task: Option<&str>) -> String {
    let expand = |line: &str| {
        let name = line.strip_prefix("--- include:");
        name.and_then(|name| included(name.trim(), task)).unwrap_or_else(|| format!("{line}\n"))
    };
    text.lines().map(expand).collect()
}

/// A file, or `MARKER of STRATEGY`: those sections of that strategy's prompt for the same task.
fn included(name: &str, task: Option<&str>) -> Option<String> {
    let Some((marker, strategy)) = name.split_once(" of ") else {
        return Some(with_includes(file(name)?, task));
    };
    let wanted = marker_of(&format!("--- {marker}"))?;

    let mut text = String::new();
    let mut is_wanted = false;
    for line in built_in(strategy, task)?.split_inclusive('\n') {
        if let Some(marker) = marker_of(line) {
            is_wanted = marker == wanted;
        }
        if is_wanted {
            text.push_str(line);
        }
    }
    Some(text)
}

/// The generic prompt files, by file name, which work for any domain.
pub fn starters() -> impl Iterator<Item = (&'static str, String)> {
    PROMPTS.files().filter_map(|file| {
        Some((file.path().to_str()?, with_includes(file.contents_utf8()?, None)))
    })
}

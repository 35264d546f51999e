//! The strategies and their built-in prompt files.

use include_dir::{Dir, include_dir};

static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

pub const DEFAULT_STRATEGY: &str = "domain-knowledge";

/// Each strategy's id, and what it puts before the model.
pub const STRATEGIES: [(&str, &str); 7] = [
    ("zero-shot", "the question alone"),
    ("few-shot", "questions and answers first"),
    ("expert", "a role first"),
    ("zero-shot-cot", "asks to reason step by step"),
    ("few-shot-cot", "examples with generic reasoning"),
    (DEFAULT_STRATEGY, "knowledge, worked examples, three experts, a vote"),
    ("tool-assisted", "facts computed from the question"),
];

fn file(path: &str) -> Option<&'static str> {
    PROMPTS.get_file(path)?.contents_utf8()
}

/// A strategy's prompt as one whole file: that of a built-in task if it has one, else the generic.
pub fn built_in(strategy: &str, task: Option<&str>) -> Option<String> {
    let own = task.and_then(|task| file(&format!("{strategy}/{task}.prompt")));
    Some(with_includes(own.or_else(|| file(&format!("{strategy}.prompt")))?))
}

fn with_includes(text: &str) -> String {
    let expand = |line: &str| {
        let included = line.strip_prefix("--- include:").and_then(|path| file(path.trim()));
        included.map_or_else(|| format!("{line}\n"), with_includes)
    };
    text.lines().map(expand).collect()
}

/// The generic prompt files, by file name, which work for any domain.
pub fn starters() -> impl Iterator<Item = (&'static str, &'static str)> {
    PROMPTS.files().filter_map(|file| Some((file.path().to_str()?, file.contents_utf8()?)))
}

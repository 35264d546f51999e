//! Dividing a prompt file at its marker lines.

use std::ops::Range;

use super::PromptError;
use crate::text::did_you_mean;

const MARKERS: [&str; 11] = [
    "system",
    "knowledge",
    "example",
    "examples",
    "similar",
    "tools",
    "given",
    "user",
    "assistant",
    "expert",
    "note",
];
const MOST_EXAMPLES: usize = 50;
const MOST_EXPERTS: usize = 9;

/// What a section is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Marker {
    System,
    Knowledge,
    /// A worked example about the named material.
    Example(String),
    /// This many examples, picked from the dataset.
    Examples(usize),
    /// This many measured analogues of the material that is asked about.
    Similar(usize),
    /// Names the tools that the model may call.
    Tools,
    /// Follows the question, in examples too.
    Given,
    User,
    Assistant,
    Expert(String),
    Note,
}

impl Marker {
    /// Whether its text is the reply about another material than the one that is asked about.
    pub fn is_example(&self) -> bool {
        matches!(self, Self::Example(_) | Self::Examples(_) | Self::Similar(_))
    }
}

/// A marker and the text below it.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    pub marker: Marker,
    /// The marker's line, counted from 1; 0 for text before any marker.
    pub line: usize,
    /// The bytes of the file that hold the body.
    pub body: Range<usize>,
}

/// The marker that a line is, or why it is a broken one. `None` for text, Markdown rules included.
pub fn marker_of(line: &str) -> Option<Result<Marker, String>> {
    let rest = line.strip_prefix("--- ")?;
    let (word, argument) = rest.split_once(':').unwrap_or((rest, ""));
    let word = word.trim().to_lowercase();
    let argument = argument.trim();
    if word.is_empty() || !word.chars().all(|c| c.is_ascii_alphabetic()) {
        return None;
    }

    let named = |marker: fn(String) -> Marker| match argument {
        "" => Err(format!("this marker needs a name, as in \"--- {word}: NAME\"")),
        name => Ok(marker(name.to_owned())),
    };
    let counted = |marker: fn(usize) -> Marker| match argument.parse() {
        Ok(count @ 1..=MOST_EXAMPLES) => Ok(marker(count)),
        _ => Err(format!("give a count from 1 to {MOST_EXAMPLES}, as in \"--- {word}: 3\"")),
    };

    Some(match word.as_str() {
        "system" => Ok(Marker::System),
        "knowledge" => Ok(Marker::Knowledge),
        "tools" => Ok(Marker::Tools),
        "given" => Ok(Marker::Given),
        "user" => Ok(Marker::User),
        "assistant" => Ok(Marker::Assistant),
        "note" => Ok(Marker::Note),
        "example" => named(Marker::Example),
        "expert" => named(Marker::Expert),
        "examples" => counted(Marker::Examples),
        "similar" => counted(Marker::Similar),
        _ => Err(match did_you_mean(&word, MARKERS) {
            hint if hint.is_empty() => {
                format!("unknown marker \"{word}\"; the markers are {}", MARKERS.join(", "))
            }
            hint => format!("unknown marker \"{word}\".{hint}"),
        }),
    })
}

/// The sections of a prompt. Text before the first marker is a user message.
pub fn sections(source: &str) -> Result<Vec<Section>, PromptError> {
    let mut found = vec![Section { marker: Marker::User, line: 0, body: 0..0 }];
    let mut end = 0;
    for (line, text) in (1..).zip(source.split_inclusive('\n')) {
        end += text.len();
        match (marker_of(text), found.last_mut()) {
            (Some(marker), _) => {
                let marker = marker.map_err(|cause| PromptError::new(line, cause))?;
                check_expert(&marker, &found).map_err(|cause| PromptError::new(line, cause))?;
                check_similar(&marker, &found).map_err(|cause| PromptError::new(line, cause))?;
                found.push(Section { marker, line, body: end..end });
            }
            (None, Some(open)) => open.body.end = end,
            (None, None) => {}
        }
    }
    found.retain(|section| section.line > 0 || !source[section.body.clone()].trim().is_empty());
    Ok(found)
}

fn check_expert(marker: &Marker, earlier: &[Section]) -> Result<(), String> {
    let Marker::Expert(name) = marker else { return Ok(()) };
    let experts = earlier.iter().filter(|section| matches!(section.marker, Marker::Expert(_)));
    if let Some(first) = earlier.iter().find(|section| section.marker == *marker) {
        Err(format!("the expert \"{name}\" is already on line {}", first.line))
    } else if experts.count() >= MOST_EXPERTS {
        Err(format!("a prompt has at most {MOST_EXPERTS} experts"))
    } else {
        Ok(())
    }
}

fn check_similar(marker: &Marker, earlier: &[Section]) -> Result<(), String> {
    let is_similar = |marker: &Marker| matches!(marker, Marker::Similar(_));
    match earlier.iter().find(|section| is_similar(marker) && is_similar(&section.marker)) {
        Some(first) => Err(format!("the analogues are already on line {}", first.line)),
        None => Ok(()),
    }
}

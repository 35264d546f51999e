//! The case file: the turns of a dialogue, their knowledge, checkpoints and reference replies.

use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::Checkpoint;
use crate::error::{BadInput, bad_input};

/// The script of a dialogue. Case files and the database hold it in this shape.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// Where the reference replies come from. It is shown with each of them.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reference_label: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub system: String,
    pub turns: Vec<Turn>,
}

/// One message to the model, and what its reply is held against.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Turn {
    /// Opens the message, unless the dialogue runs without knowledge.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub knowledge: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reference: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Checkpoint>,
}

/// Where the turns and their checkpoints stand in the file.
#[derive(Deserialize)]
struct Spans {
    #[serde(default)]
    turns: Vec<Spanned<TurnSpans>>,
}

#[derive(Deserialize)]
struct TurnSpans {
    checkpoint: Option<Spanned<IgnoredAny>>,
}

impl Case {
    pub fn read(path: &Path) -> Result<Self, BadInput> {
        let file = path.display().to_string();
        let bytes = std::fs::read(path)
            .map_err(|error| bad_input!("cannot read the case file {file}: {error}"))?;
        crate::file::protect(path, "your case file");

        let (text, _, is_broken) = encoding_rs::UTF_8.decode(&bytes);
        if is_broken {
            let line = line_of(&text, text.find('\u{fffd}').unwrap_or(0));
            return Err(bad_input!("{file}, line {line}: this is not UTF-8; save it as UTF-8"));
        }
        Self::parse(&text.replace("\r\n", "\n"), &file)
    }

    /// Errors call the text `file`.
    pub fn parse(text: &str, file: &str) -> Result<Self, BadInput> {
        let at = |byte, cause: &str| bad_input!("{file}, line {}: {cause}", line_of(text, byte));
        let explain = |error: toml::de::Error| {
            let hint = match error.message().contains("escape") {
                true => "; put a text with backslashes, such as a SMILES, in single quotes",
                false => "",
            };
            at(error.span().map_or(0, |span| span.start), &format!("{}{hint}", error.message()))
        };

        let mut case: Self = toml::from_str(text).map_err(explain)?;
        let spans: Spans = toml::from_str(text).map_err(explain)?;
        if case.turns.is_empty() {
            return Err(bad_input!("{file} has no turn; add [[turns]] with a line user = \"...\""));
        }
        case.trim();

        for (index, (turn, spanned)) in case.turns.iter().zip(&spans.turns).enumerate() {
            let in_turn = |byte, cause: String| at(byte, &format!("turn {}: {cause}", index + 1));
            turn.check().map_err(|cause| in_turn(spanned.span().start, cause))?;
            if let Some(checkpoint) = &turn.checkpoint
                && let Some(place) = &spanned.get_ref().checkpoint
            {
                let earlier = case.turns[..index].iter().filter_map(|t| t.checkpoint.as_ref());
                checkpoint.check(earlier).map_err(|cause| in_turn(place.span().start, cause))?;
            }
        }
        Ok(case)
    }

    /// The case as a file that `parse` reads.
    pub fn to_toml(&self) -> anyhow::Result<String> {
        Ok(toml::to_string_pretty(self)?)
    }

    fn trim(&mut self) {
        let turns = self.turns.iter_mut();
        let texts = turns.flat_map(|t| [&mut t.knowledge, &mut t.user, &mut t.reference]);
        for text in texts.chain([&mut self.title, &mut self.about, &mut self.system]) {
            *text = text.trim().to_owned();
        }
    }
}

impl Turn {
    /// Whether the two questions differ at most in their spacing.
    pub fn asks_the_same(&self, other: &Self) -> bool {
        self.user.split_whitespace().eq(other.user.split_whitespace())
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match (self.user.is_empty(), self.knowledge.is_empty()) {
            (true, true) => Err("there is nothing to send; give it a user text".into()),
            (true, false) if self.checkpoint.is_some() => {
                Err("a checkpoint needs a question; give the turn a user text".into())
            }
            _ => Ok(()),
        }
    }
}

fn line_of(text: &str, byte: usize) -> usize {
    1 + text.bytes().take(byte).filter(|byte| *byte == b'\n').count()
}

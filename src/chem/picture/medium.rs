//! The setting that says how the TUI draws its pictures.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{BadInput, bad_input};

/// What pictures are made of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Medium {
    /// Pixels where the terminal says that it has them.
    #[default]
    Auto,
    Braille,
    /// Pixels in any case: as the terminal prefers them, or else as sixel.
    Pixels,
    Kitty,
    Iterm2,
    Sixel,
}

impl fmt::Display for Medium {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Medium {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let all = [Self::Auto, Self::Braille, Self::Pixels, Self::Kitty, Self::Iterm2, Self::Sixel];
        let named = all.into_iter().find(|medium| medium.to_string().eq_ignore_ascii_case(text));
        named.ok_or_else(|| {
            bad_input!("pictures are auto, braille, pixels, kitty, iterm2 or sixel, not \"{text}\"")
        })
    }
}

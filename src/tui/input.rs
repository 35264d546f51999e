//! Input that is no action.

use crossterm::event::{KeyEvent, MouseEvent};

#[derive(Debug, Clone)]
pub enum Input {
    Key(KeyEvent),
    /// With line ends as `\n`.
    Paste(String),
    Mouse(MouseEvent),
}

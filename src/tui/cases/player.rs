//! Replaying a dialogue: each reply appears at reading speed.

use crate::tui::action::moved;
use crate::tui::latest::Latest;

/// For each speed.
pub const BYTES_PER_TICK: [usize; 5] = [2, 4, 8, 16, 64];
const SPEED_LABELS: [&str; 5] = ["½×", "1×", "2×", "4×", "16×"];
/// The time to read a question, and a grade, counted as bytes.
pub const PAUSE: usize = 160;

pub struct Player {
    /// How far into the turn the replay is; `None` shows the whole turn.
    pub(super) position: Option<usize>,
    pub(super) playing: bool,
    pub(super) speed: usize,
    pub(super) ticking: Latest,
}

impl Default for Player {
    fn default() -> Self {
        Self { position: None, playing: false, speed: 1, ticking: Latest::Idle }
    }
}

impl Player {
    pub fn is_playing(&self) -> bool {
        self.playing
    }

    pub fn stop(&mut self) {
        self.playing = false;
        self.position = None;
    }

    pub fn change_speed(&mut self, steps: isize) {
        self.speed = moved(self.speed, steps, BYTES_PER_TICK.len());
    }

    /// The start of the reply, while the rest is still hidden.
    pub fn shown_part<'a>(&self, reply: &'a str) -> Option<&'a str> {
        let end = self.position?.saturating_sub(PAUSE);
        (end < reply.len()).then(|| &reply[..reply.floor_char_boundary(end)])
    }

    /// ` · playing 2×`, for the title.
    pub fn label(&self) -> String {
        if self.position.is_none() {
            return String::new();
        }
        let state = if self.playing { "playing" } else { "paused" };
        format!(" · {state} {}", SPEED_LABELS[self.speed])
    }
}

//! Replaying a dialogue: each reply is uncovered at a reader's pace.

use crate::tui::latest::Latest;

/// Bytes a tick, at each speed.
pub const PACES: [usize; 5] = [2, 4, 8, 16, 64];
const SPEEDS: [&str; 5] = ["½×", "1×", "2×", "4×", "16×"];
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

    pub fn change_speed(&mut self, faster: bool) {
        self.speed =
            crate::tui::action::moved(self.speed, if faster { 1 } else { -1 }, PACES.len());
    }

    /// The start of the reply, while the rest is still covered.
    pub fn uncovered<'a>(&self, reply: &'a str) -> Option<&'a str> {
        let end = self.position?.saturating_sub(PAUSE);
        (end < reply.len()).then(|| &reply[..reply.floor_char_boundary(end)])
    }

    /// ` · playing 2×`, for the title.
    pub fn label(&self) -> String {
        self.position
            .map(|_| {
                format!(
                    " · {} {}",
                    if self.playing { "playing" } else { "paused" },
                    SPEEDS[self.speed]
                )
            })
            .unwrap_or_default()
    }
}

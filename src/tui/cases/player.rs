//! Replaying a dialogue: each reply is uncovered at a reader's pace.

use std::time::Duration;

use super::Cases;
use crate::tui::context::{Cx, Latest};

const TICK: Duration = Duration::from_millis(50);
/// Bytes a tick, at each speed.
const PACES: [usize; 5] = [2, 4, 8, 16, 64];
const SPEEDS: [&str; 5] = ["½×", "1×", "2×", "4×", "16×"];
/// The time to read a question, and a grade, counted as bytes.
const PAUSE: usize = 160;

pub struct Player {
    /// How far into the turn the replay is; `None` shows the whole turn.
    position: Option<usize>,
    playing: bool,
    speed: usize,
    ticking: Latest,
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
        (self.playing, self.position) = (false, None);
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

impl Cases {
    pub(super) fn play_or_pause(&mut self, cx: &mut Cx) {
        let at_end =
            self.dialogue().is_some_and(|dialogue| self.turn + 1 == dialogue.case.turns.len());
        if self.player.position.is_none() {
            self.go_to(if at_end { 0 } else { self.turn }, cx);
        }
        self.player.position.get_or_insert(0);
        self.player.playing ^= true;
        self.wait(cx);
    }

    fn wait(&mut self, cx: &mut Cx) {
        if self.player.playing && self.player.ticking.begin() {
            cx.after(TICK, Self::tick);
        }
    }

    fn tick(&mut self, cx: &mut Cx) {
        self.player.ticking.end();
        let (Some(position), Some(dialogue), true) =
            (self.player.position, self.dialogue(), self.player.playing)
        else {
            return;
        };
        let lengths = [Some(dialogue), self.partner()]
            .into_iter()
            .flatten()
            .filter_map(|one| one.outcomes.get(&self.turn));
        let length = lengths.map(|outcome| outcome.text().len()).max().unwrap_or(0);
        if position < length + 2 * PAUSE {
            self.player.position = Some(position + PACES[self.player.speed]);
            self.top = self.top.filter(|_| position < PAUSE);
        } else if self.turn + 1 < dialogue.case.turns.len() {
            self.player.position = Some(0);
            self.go_to(self.turn + 1, cx);
        } else {
            self.player.stop();
        }
        self.wait(cx);
    }
}

//! Moving the replay on, tick by tick.

use std::time::Duration;

use super::player::{BYTES_PER_TICK, PAUSE};
use super::state::Cases;
use crate::tui::context::Cx;

const TICK: Duration = Duration::from_millis(50);

impl Cases {
    pub(super) fn play_or_pause(&mut self, cx: &mut Cx) {
        let at_end =
            self.dialogue().is_some_and(|dialogue| self.turn + 1 == dialogue.case.turns.len());
        if self.player.position.is_none() {
            self.go_to(if at_end { 0 } else { self.turn }, cx);
        }
        self.player.position.get_or_insert(0);
        self.player.playing ^= true;
        self.schedule_tick(cx);
    }

    fn schedule_tick(&mut self, cx: &mut Cx) {
        if self.player.playing && self.player.ticking.begin() {
            cx.after(TICK, self.inbox.update(Self::tick));
        }
    }

    fn tick(&mut self, cx: &mut Cx) {
        self.player.ticking.end();
        if !self.player.playing {
            return;
        }
        let Some(position) = self.player.position else { return };
        let Some(dialogue) = self.dialogue() else { return };

        let outcomes = self.columns().into_iter().filter_map(|one| one.outcomes.get(&self.turn));
        let length = outcomes.map(|outcome| outcome.text().len()).max().unwrap_or(0);
        if position < length + 2 * PAUSE {
            self.player.position = Some(position + BYTES_PER_TICK[self.player.speed]);
            if position >= PAUSE {
                self.top = None;
            }
        } else if self.turn + 1 < dialogue.case.turns.len() {
            self.player.position = Some(0);
            self.go_to(self.turn + 1, cx);
        } else {
            self.player.stop();
        }
        self.schedule_tick(cx);
    }
}

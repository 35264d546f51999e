//! Moving the replay on, tick by tick.

use std::time::Duration;

use super::player::{PACES, PAUSE};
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
        self.wait(cx);
    }

    fn wait(&mut self, cx: &mut Cx) {
        if self.player.playing && self.player.ticking.begin() {
            cx.after(TICK, self.inbox.update(Self::tick));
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

//! When the next frame is drawn.

use std::time::{Duration, Instant};

/// Streams are drawn at most this often; keys are drawn at once.
const FRAME: Duration = Duration::from_millis(33);
/// A frame waits this long for a query or a read, so that a quick one costs no second frame.
pub const GRACE: Duration = Duration::from_millis(6);

pub struct Pace {
    /// When a frame is wanted for a key, and when for what came by itself.
    for_key: Option<Instant>,
    for_updates: Option<Instant>,
    /// When the last frame that showed all updates ended.
    caught_up: Option<Instant>,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self { for_key: Some(now + FRAME), for_updates: None, caught_up: None }
    }

    pub fn has_drawn(&self) -> bool {
        self.caught_up.is_some()
    }

    pub fn want_at(&mut self, ready: Instant) {
        self.for_key = earliest(self.for_key, Some(ready));
    }

    /// Wants a frame once the last has shown for long enough.
    pub fn want_in_turn(&mut self, ready: Instant) {
        let turn = self.caught_up.map_or(ready, |last| ready.max(last + FRAME));
        self.for_updates = earliest(self.for_updates, Some(turn));
    }

    fn due(&self) -> Option<Instant> {
        earliest(self.for_key, self.for_updates)
    }

    pub fn is_frame_near(&self, now: Instant) -> bool {
        self.due().is_some_and(|due| due <= now + GRACE)
    }

    /// How long to wait for a message. What has piled up is taken before a frame, unless it never
    /// stops coming: then this is `None`.
    pub fn wait(&self, now: Instant) -> Option<Duration> {
        let Some(due) = self.due() else { return Some(Duration::MAX) };
        (now <= due + FRAME).then(|| due.saturating_duration_since(now))
    }

    /// Says whether the frame is hurried: it is for a key, and another will follow for the updates.
    pub fn begin_frame(&mut self, now: Instant) -> bool {
        self.for_key = None;
        self.for_updates = self.for_updates.filter(|due| *due > now);
        self.for_updates.is_some()
    }

    pub fn end_frame(&mut self, now: Instant) {
        if self.for_updates.is_none() {
            self.caught_up = Some(now);
        }
    }
}

fn earliest(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    one.into_iter().chain(other).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(pace: &mut Pace, now: Instant) -> bool {
        let is_hurried = pace.begin_frame(now);
        pace.end_frame(now);
        is_hurried
    }

    #[test]
    fn a_key_is_drawn_at_once_and_the_stream_still_gets_its_frame() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        assert!(!draw(&mut pace, start));

        pace.want_in_turn(start);
        pace.want_at(start);
        assert_eq!(pace.wait(start), Some(Duration::ZERO));
        assert!(draw(&mut pace, start));

        assert_eq!(pace.wait(start), Some(FRAME));
        assert!(!draw(&mut pace, start + FRAME));
        assert_eq!(pace.wait(start + FRAME), Some(Duration::MAX));
    }

    #[test]
    fn a_flood_of_messages_cannot_put_a_frame_off() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        pace.want_in_turn(start);
        pace.want_in_turn(start + 2 * FRAME);
        assert_eq!(pace.wait(start + 2 * FRAME), None);
    }
}

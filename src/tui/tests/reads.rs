//! Scores are read while keys go on, and a key that needs them waits for them.

use std::sync::mpsc;

use super::Harness;
use super::failures::with_molecules;
use crate::mock::{Mock, Response};
use crate::tui::context::{Message, to_cx};

/// The truths are 1. Only `m3`, methanol, is missed.
fn after_a_batch() -> (Harness, Mock) {
    let mock = Mock::start(|request| {
        Response::text(if request.question().contains("Name: m3\n") {
            "Answer: 7"
        } else {
            "Answer: 1"
        })
    });
    let mut tui = with_molecules(&mock);
    tui.press("ctrl+g").wait_for("Run 1 done").wait_for("r1 on all 36");
    (tui, mock)
}

#[test]
fn steps_are_drawn_while_their_scores_cannot_be_read() {
    let (mut tui, _mock) = after_a_batch();
    let (release, released) = mpsc::channel::<()>();
    let stall = move |_: &_| Ok(released.recv().map(|()| to_cx(|_| ()))?);
    tui.send(Message::Update(to_cx(|cx| cx.query(stall))));

    let screen = tui.press_ahead("right right right").wait_for("▾ m3").screen();
    assert!(!screen.contains("Answer: 1") && !screen.contains("this question"), "{screen}");
    tui.press_ahead("o tab");
    assert!(!tui.screen().contains("no answer yet"));

    release.send(()).unwrap();
    tui.wait_for("Your grade").press("esc").wait_for("Answer: 7");
}

#[test]
fn keys_typed_ahead_act_on_the_page_or_revision_that_they_lead_to() {
    let (mut tui, _mock) = after_a_batch();
    tui.press_ahead("f3 enter tab tab enter").wait_for("Answer: 7");
    tui.press_ahead("esc f5 *").wait_for("r1 ★");
}

//! Calls of tools in the Stream pane, the preview and Results.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::Harness;
use crate::mock::{Mock, Response};
use crate::tui::context::Message;

const PROMPT: &str = "--- tools\ncalculate, facts\n--- user\n{{ question }}";

fn calling_twice(then: Response) -> Mock {
    let calls = [("calculate", r#"{"expression":"3+1"}"#), ("facts", "{}"), ("\u{1b}[2J", "{")];
    Mock::start(move |request| match request.tool_results().is_empty() {
        true => Response::calling(&calls),
        false => then.clone(),
    })
}

#[test]
fn each_call_is_a_line_that_opens_while_the_reply_streams() {
    let mock = calling_twice(Response::text("So far").stalled());
    let mut tui = Harness::zero_shot(&mock);
    tui.replace_prompt(PROMPT).press("ctrl+o").wait_for("calculate: Works out arithmetic");

    let screen = tui.press("esc ctrl+r tab").wait_for("So far▌").screen();
    assert!(
        screen.contains("▸ calculate 3+1 → 4") && screen.contains("▸ ␛[2J { ✗ there is no"),
        "{screen}"
    );
    assert!(
        screen.contains("▸ facts → aromatic_rings: 3;") && !screen.contains("logp:"),
        "{screen}"
    );
    tui.press("space")
        .wait_for("3 tool calls")
        .wait_for(r#"{"expression":"3+1"}"#)
        .wait_for("┃ logp:");

    let row = screen.lines().position(|row| row.contains("▸ facts")).unwrap() as u16;
    let kind = MouseEventKind::Down(MouseButton::Left);
    let click = MouseEvent { kind, column: 60, row, modifiers: KeyModifiers::NONE };
    tui.press("esc").send(Message::Terminal(Event::Mouse(click)));
    assert!(!tui.wait_for("1 tool call").wait_for("▾ facts").screen().contains("▾ calculate"));
}

#[test]
fn stored_answers_show_their_calls_in_the_workbench_and_in_results() {
    let mock = calling_twice(Response::text("Answer: 4"));
    let mut tui = Harness::zero_shot(&mock);
    tui.replace_prompt(PROMPT).press("ctrl+r").wait_for("score 1.0");
    tui.restart().resize(160, 45).wait_for("▸ calculate 3+1 → 4");

    tui.press("ctrl+g").wait_for("Run 2 done").press("f3 enter").wait_for("tool calls ((unknown)");
    tui.press("tab tab enter").wait_for("▸ calculate 3+1 → 4").press("R").wait_for("▾ calculate");
}

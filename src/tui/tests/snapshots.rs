//! Every view at the smallest usual size, and at a large one.

use regex::Regex;

use super::{Harness, teachable_model};
use crate::mock::{Mock, Response};

/// Clock times, durations and speeds differ from run to run. A line that holds one is cut there.
fn steady(screen: &str) -> String {
    let varying = Regex::new(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?|[\d.]+ ?(ms|s|tok/s)\b.*").unwrap();
    varying.replace_all(screen, "[time]").into_owned()
}

#[track_caller]
fn snapshot(tui: &mut Harness, view: &str) {
    for (width, height) in [(80, 24), (160, 45)] {
        let screen = steady(&tui.resize(width, height).screen());
        insta::assert_snapshot!(format!("{view}_{width}x{height}"), screen);
    }
}

#[test]
fn the_views_of_a_tuned_prompt() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("Most have few.") { "Answer: A" } else { "Answer: D" })
    });
    let mut tui = Harness::zero_shot(&mock);
    tui.press("ctrl+g").wait_for("Run 1 done").wait_for("r1 on all");
    tui.press("tab ctrl+end enter").paste("Most have few.").press("ctrl+g").wait_for("Run 2 done");

    tui.wait_for("r2 on all").wait_for("weak spot  truth 3 or more");
    tui.press("ctrl+r").wait_for("cached").wait_for("⠒");
    tui.until("the analogues", |screen| !screen.contains("searching"));
    tui.press("ctrl+l");
    snapshot(&mut tui, "workbench");
    snapshot(tui.press("f5"), "history");
    snapshot(tui.press("f3"), "runs");
    snapshot(tui.press("enter"), "results");
}

#[test]
fn the_cases_view() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.press("f4").wait_for("more with PgDn");
    tui.resize(160, 45)
        .until("a structure", |screen| screen.contains(|c| ('⠁'..='⣿').contains(&c)));
    snapshot(&mut tui, "cases");
}

#[test]
fn the_optimise_view() {
    let mock = teachable_model();
    let mut tui = Harness::zero_shot(&mock);
    tui.press("f6 n").type_text("100").press("enter").wait_for("The search found");
    snapshot(tui.press("ctrl+l"), "optimize");
}

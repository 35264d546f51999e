//! Every view at the smallest usual size, and at a large one.

use regex::Regex;

use super::tables::{like_esol, open};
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
    tui.press("ctrl+r").wait_for("cached").wait_for("draws it");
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

#[test]
fn the_views_before_any_run() {
    let mut tui = Harness::new(&Mock::replying(""));
    wait_for_dataset(&mut tui);
    snapshot(&mut tui, "empty_workbench");
    snapshot(tui.press("/").type_text("acid logp").wait_for("    logp "), "filter");
    snapshot(tui.press("esc f3"), "empty_runs");
    snapshot(tui.press("f5"), "empty_history");
    snapshot(tui.press("f6"), "empty_optimize");
    snapshot(tui.press("C"), "empty_table_setup");
}

/// The picture and the analogues come from other threads.
fn wait_for_dataset(tui: &mut Harness) {
    tui.resize(160, 45).until("the picture and the analogues", |screen| {
        screen.contains("draws it") && !screen.contains("searching")
    });
}

#[test]
fn formatted_replies_with_each_pane_in_focus() {
    let reply = "## Donors of $\\mathrm{C_{47}H_{51}NO_{14}}$\n\n\
                 | Group | Count |\n|---|--:|\n| hydroxyl, `[OH]` | 3 |\n| amide NH | 1 |\n\n\
                 - The side chain is *O*-acyl: CC(=O)O[C@@H](C(=O)O)[C@@H](NC(=O)c1ccccc1)c1ccccc1\n\
                 - Each bond is worth about $\\Delta G^\\circ \\approx -5\\ \\text{kJ mol}^{-1}$\n\n\
                 **Answer:** $\\boxed{4}$";
    let mock = Mock::replying(reply);
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+r").wait_for("this question").press("ctrl+r").wait_for("cached");
    wait_for_dataset(tui.wait_for("this question"));

    snapshot(tui.press("tab tab"), "stream");
    snapshot(tui.press("R z"), "raw_zoomed_stream");
    snapshot(tui.press("R z tab"), "grading");
}

#[test]
fn the_pages_of_results_with_options() {
    let mock = Mock::start(Mock::guess);
    let mut tui = Harness::zero_shot(&mock);
    tui.press("f3 n").type_text("domains").press("enter space enter");
    tui.type_text("size").press("enter tab").type_text("60").press("enter");
    tui.type_text("start").press("enter enter").wait_for("Run 1 done");

    snapshot(tui.press("enter"), "results_chart");
    for page in ["table", "heat_map", "confusion"] {
        snapshot(tui.press("tab"), &format!("results_{page}"));
    }
}

#[test]
fn the_set_up_of_a_table_and_the_pages_of_its_values() {
    let mock = Mock::start(|request| {
        let is_told = request.says("Rings dissolve less.");
        Response::text(if is_told { "Answer: -3" } else { "Answer: -1" })
    });
    let mut tui = Harness::zero_shot(&mock);
    open(&mut tui, "esol.csv", &like_esol());
    snapshot(&mut tui, "table_setup");

    tui.press("ctrl+s ctrl+g").wait_for("Run 1 done");
    tui.press("tab ctrl+end").paste("Rings dissolve less.").press("ctrl+g").wait_for("Run 2 done");
    snapshot(tui.press("f3 down enter"), "results_parity");
    snapshot(tui.press("tab tab"), "results_weak_spots");
    snapshot(tui.press("esc space up space enter"), "results_compare");
}

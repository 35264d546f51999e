//! The real app and its workers, driven by keys against a loopback mock.

mod dialogs;
mod failures;
mod harness;
mod pictures;
mod reading;
mod reads;
mod snapshots;
mod tables;
mod tools;
mod values;
mod variants;
mod verdicts;
mod views;
mod workbench;

use std::collections::HashSet;

use rand::seq::IndexedRandom;

use super::action::Action;
use crate::llm::Config;
use crate::mock::{Mock, Response};
use harness::Harness;

/// It answers only once the prompt holds the line that it proposes when asked for one.
fn teachable_model() -> Mock {
    Mock::start(|request| {
        Response::text(match (request.says("<text>"), request.says("Few donors.")) {
            (true, _) => "<text>Few donors.</text>",
            (_, true) => "Answer: A",
            _ => "I do not know.",
        })
    })
}

#[test]
fn the_documented_keys_are_the_real_ones() {
    let keys = super::keys(&Config::default()).unwrap();
    assert!(
        include_str!("../../../docs/keys.md").ends_with(&keys),
        "end docs/keys.md with `chemprompt keys`"
    );
}

#[test]
fn no_name_and_no_key_of_a_scope_is_taken_twice() {
    let mut names = HashSet::new();
    let mut keys = HashSet::new();
    for action in Action::ALL.iter().map(|action| action.row()) {
        assert!(names.insert(action.name), "{}", action.name);
        action
            .keys
            .split_whitespace()
            .for_each(|key| assert!(keys.insert((action.scope, key)), "{key}"));
    }
}

#[test]
fn help_and_palette_offer_every_action() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.resize(120, 200);
    let help = tui.press("f1").screen();
    tui.press("esc");
    for action in Action::ALL.iter().map(|action| action.row()) {
        assert!(help.contains(action.help), "{}", action.name);

        // The typed text shows in any case, so look at the other rows.
        let screen = tui.press("ctrl+p").paste(action.help).screen();
        let start: String = action.help.chars().take(30).collect();
        let is_offered = |line: &str| !line.contains('›') && line.contains(&start);
        assert!(screen.lines().any(is_offered), "{}:\n{screen}", action.name);
        tui.press("esc");
    }
}

#[test]
fn keys_can_be_rebound() {
    let rebound = |name: &str, key: &str| Config {
        keys: [(name.to_owned(), vec![key.to_owned()])].into(),
        ..Config::default()
    };
    assert!(
        super::keys(&rebound("run", "f12"))
            .unwrap()
            .contains("| F12 | Run the prompt on this material")
    );
    let error = format!("{:#}", super::keys(&rebound("runn", "f12")).unwrap_err());
    assert!(error.contains("Did you mean \"run\"?"), "{error}");
}

#[test]
fn random_keys_at_any_size_never_panic() {
    let keys = "ctrl+r ctrl+t ctrl+o tab shift+tab esc esc enter up down left right pageup pagedown home end space \
                / f2 f3 f4 f5 f6 f7 f8 f10 a b c d e f n o t v K T + 水";
    let (keys, mut rng): (Vec<_>, _) =
        (keys.split_whitespace().collect(), crate::seed::rng(0, &["keys"]));
    let sizes = [
        (0, 0),
        (1, 1),
        (29, 7),
        (30, 8),
        (31, 9),
        (59, 14),
        (60, 17),
        (64, 8),
        (80, 24),
        (200, 9),
        (33, 70),
    ];
    let mock = Mock::start(Mock::guess);
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+g").wait_for("Run 1 done");
    for _ in 0..1000 {
        let (width, height) = *sizes.choose(&mut rng).unwrap();
        let screen = tui.resize(width, height).press(keys.choose(&mut rng).unwrap()).screen();

        // The header, or the plea for more room, begins every frame that is wide enough for it.
        assert!(width < 29 || screen.trim_start().starts_with("chemprompt"), "{screen}");
        assert_eq!(screen.contains("chemprompt needs"), width == 29, "{screen}");
    }
}

//! The help and the command palette, both made from the action table.

use ratatui::text::{Line, Span};

use super::action::{Action, EVERYWHERE, MOVING};
use super::context::{Cx, to_cx};
use super::dialog::{Item, Pager, Picker};
use super::request::Request;
use super::widgets::{self, ACCENT, PLAIN};
use crate::text;

/// The width of the help's first column.
const KEYS: usize = 17;

const PROMPT_FILES: [(&str, &str); 10] = [
    ("--- system", "the system message; so is --- knowledge"),
    ("--- example: X", "the question about X, then this text as its reply"),
    ("--- examples: 3", "the same for three materials picked for you"),
    ("--- expert: X", "a role; each expert is asked apart, then they vote"),
    ("--- given", "text that follows every question"),
    ("--- user", "a turn as written; so is --- assistant"),
    ("--- note", "never sent"),
    ("{{ question }}", "material, givens, options and the answer format"),
    ("{{ smiles }}", "any column; also material, task, unit, facts.NAME"),
    ("{{ answer }}", "the truth, for examples; elsewhere a leak"),
];

/// All scopes with their actions. Those whose keys work just now come first.
fn nearest_first(cx: &Cx, scopes: [&str; 2]) -> Vec<(&'static str, Vec<Action>)> {
    let mut all = cx.keymap.by_scope();
    let [pane, view] = scopes;
    all.sort_by_key(|&(scope, _)| {
        (scope != EVERYWHERE, scope != view, scope != pane, scope == MOVING)
    });
    all
}

pub fn open_help(cx: &mut Cx, scopes: [&str; 2]) {
    let row = |keys: &str, help: &str| {
        Line::from(vec![Span::styled(text::pad(keys, KEYS), ACCENT), help.to_owned().into()])
    };

    let mut lines = Vec::new();
    for (scope, actions) in nearest_first(cx, scopes) {
        lines.push(Line::styled(scope, PLAIN.bold()));
        lines.extend(
            actions.iter().map(|action| row(&cx.keymap.labels(*action), action.row().help)),
        );
        lines.push(Line::default());
    }
    lines.push(Line::styled("In a prompt", PLAIN.bold()));
    lines.extend(PROMPT_FILES.iter().map(|(marker, meaning)| row(marker, meaning)));

    cx.open(Pager::laid_out("Help", move |look| {
        lines.iter().flat_map(|line| widgets::hanging(line, look.width, KEYS)).collect()
    }));
}

pub fn open_palette(cx: &mut Cx, scopes: [&str; 2]) {
    let item = |action: Action| {
        let place = if [EVERYWHERE, MOVING].contains(&action.row().scope) {
            String::new()
        } else {
            format!("{}: ", action.row().scope)
        };
        Item::new(
            format!("{place}{}", action.row().help),
            cx.keymap.labels(action),
            to_cx(move |cx| cx.request(Request::Act(action))),
        )
    };
    let items: Vec<Item> =
        nearest_first(cx, scopes).into_iter().flat_map(|(_, actions)| actions).map(item).collect();
    cx.open(Picker::new("Commands", items));
}

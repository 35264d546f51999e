//! Everything that a key can do. Each view declares its rows with [`actions!`]; together they are
//! the one table behind keys, footer, help, palette and the documented key list.

/// One row of the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Action {
    /// What `[keys]` in the config calls it.
    pub name: &'static str,
    /// Where its keys work; also its heading in the help.
    pub scope: &'static str,
    /// The default keys, separated by spaces.
    pub keys: &'static str,
    /// A word or two for the footer.
    pub hint: &'static str,
    pub help: &'static str,
}

/// Declares actions as constants, and `ACTIONS` as the list of them.
macro_rules! actions {
    ($($scope:expr => { $($id:ident: $name:literal, $keys:literal, $hint:literal, $help:literal;)* })*) => {
        $($(pub const $id: $crate::tui::action::Action = $crate::tui::action::Action {
            name: $name, scope: $scope, keys: $keys, hint: $hint, help: $help,
        };)*)*
        pub const ACTIONS: &[$crate::tui::action::Action] = &[$($($id),*),*];
    };
}
pub(super) use actions;

/// Keys of this scope work in every view. Plain characters among them give way to typing.
pub const EVERYWHERE: &str = "Everywhere";
/// Keys of this scope work wherever nothing is being typed.
pub const MOVING: &str = "Moving";

actions! {
    EVERYWHERE => {
        PALETTE: "palette", "ctrl+p :", "commands", "Find any command by name";
        HELP: "help", "f1 ?", "help", "Show the keys";
        CANCEL: "cancel", "esc ctrl+c", "cancel", "Cancel, close or go back";
        QUIT: "quit", "ctrl+q", "quit", "Quit; everything is saved";
        NEXT_PANE: "next-pane", "tab", "pane", "Go to the next pane";
        PREVIOUS_PANE: "previous-pane", "shift+tab", "pane", "Go to the previous pane";
        SHOW_WORKBENCH: "workbench", "f2 1", "workbench", "Show the workbench";
        SHOW_RUNS: "runs", "f3 2", "runs", "Show Runs: batches and their results";
        SHOW_CASES: "cases", "f4 3", "cases", "Show Cases: case-study dialogues";
        SHOW_HISTORY: "history", "f5 4", "history", "Show History: this prompt's revisions";
        SHOW_OPTIMIZE: "optimize", "f6 5", "optimise", "Show Optimise: search for a better prompt";
        MODEL: "model", "m", "model", "Choose the model, or connect to a server";
        STRATEGY: "strategy", "s", "strategy", "Choose the strategy";
        SESSIONS: "sessions", "S", "sessions", "Switch, create, rename, delete or export a session";
        SETTINGS: "settings", ",", "settings", "Set temperature, reply length, experts and judge";
        OPEN_DATA: "open-data", "O", "open", "Open your own data file";
        REDRAW: "redraw", "ctrl+l", "redraw", "Draw the screen again";
        SUSPEND: "suspend", "ctrl+z", "suspend", "Suspend to the shell (outside the editor)";
    }
    MOVING => {
        UP: "up", "up k", "up", "Move up";
        DOWN: "down", "down j", "down", "Move down";
        LEFT: "left", "left h", "left", "Move left";
        RIGHT: "right", "right l", "right", "Move right";
        PAGE_UP: "page-up", "pageup", "page up", "Move a page up";
        PAGE_DOWN: "page-down", "pagedown", "page down", "Move a page down";
        TOP: "top", "home g", "top", "Move to the top";
        BOTTOM: "bottom", "end G", "bottom", "Move to the bottom";
        OPEN: "open", "enter", "open", "Open what is selected";
    }
}

/// How many rows an action moves by, if it is a vertical move.
pub fn rows_moved(action: Action) -> Option<isize> {
    Some(match action {
        UP => -1,
        DOWN => 1,
        PAGE_UP => -10,
        PAGE_DOWN => 10,
        TOP => isize::MIN,
        BOTTOM => isize::MAX,
        _ => return None,
    })
}

/// An index moved by some rows, kept within a list of this length.
pub fn moved(index: usize, rows: isize, length: usize) -> usize {
    index.saturating_add_signed(rows).min(length.saturating_sub(1))
}

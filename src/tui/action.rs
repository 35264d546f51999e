//! Everything that a key can do: the one table behind keys, footer, help, palette and the
//! documented key list. A line of the table declares a variant and its row.

/// What the table says of one action.
#[derive(Debug, Clone, Copy)]
pub struct Row {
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

/// An action that the footer offers.
#[derive(Clone, Copy, PartialEq)]
pub struct Hint {
    pub action: Action,
    pub label: &'static str,
}

/// Declares an enum for each group of the table, and [`Action`] as their sum.
macro_rules! actions {
    ($($group:ident($actions:ident) {
        $($scope:ident => {
            $($variant:ident: $name:literal, $keys:literal, $hint:literal, $help:literal;)*
        })*
    })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Action {
            $($group($actions),)*
        }

        impl Action {
            /// In the table's order.
            pub const ALL: &[Self] = &[$($($(Self::$group($actions::$variant),)*)*)*];

            pub fn row(self) -> Row {
                match self {
                    $($($(Self::$group($actions::$variant) => Row {
                        name: $name, scope: $scope, keys: $keys, hint: $hint, help: $help,
                    },)*)*)*
                }
            }
        }

        $(
            #[derive(Debug, Clone, Copy, PartialEq, Eq)]
            pub enum $actions {
                $($($variant,)*)*
            }

            impl From<$actions> for Action {
                fn from(action: $actions) -> Self {
                    Self::$group(action)
                }
            }
        )*
    };
}

/// Keys of this scope work in every view. Plain characters among them give way to typing.
pub const EVERYWHERE: &str = "Everywhere";
/// Keys of this scope work wherever nothing is being typed.
pub const MOVING: &str = "Moving";
/// Keys of this scope work in all four panes.
pub const WORKBENCH: &str = "Workbench";
pub const DATASET: &str = "Dataset";
pub const PROMPT: &str = "Prompt";
pub const STREAM: &str = "Stream";
pub const GRADING: &str = "Grading";
pub const TABLE: &str = "Table";
pub const RUNS: &str = "Runs";
pub const RESULTS: &str = "Results";
pub const CASES: &str = "Cases";
pub const HISTORY: &str = "History";
pub const VARIANTS: &str = "Variants";
pub const OPTIMIZE: &str = "Optimise";

// Variant: name in the config, default keys, hint in the footer, help.
actions! {
    Workbench(WorkbenchAction) {
        EVERYWHERE => {
            Run: "run", "ctrl+r", "run", "Run the prompt on this material";
            RunAll: "run-all", "ctrl+g", "run on all", "Run the prompt on every material of this task";
        }
        WORKBENCH => {
            QuickRun: "quick-run", "ctrl+t", "one expert", "Run quickly, with one expert";
            FreshRun: "fresh-run", "ctrl+n", "fresh sample", "Run again for a fresh sample, not the cached one";
            RunHeldOut: "run-held-out", "H", "hold-out", "Score the finished prompt on the hold-out";
            Preview: "preview", "ctrl+o", "preview", "Preview exactly what will be sent";
            SwitchForm: "form", "v", "form", "Ask for the bare value, or with five options again";
            SwitchDirect: "direct", "D", "direct", "Ask for the answer alone, which takes seconds, or for reasoning again";
            Predict: "predict", "P", "predict", "Predict for a table of new materials with this prompt";
            Filter: "filter", "/", "filter", "Find a material or task, as in \"pacl don\"";
            Edit: "edit", "e", "edit", "Edit the prompt";
            NextWorse: "next-worse", "f8 w", "next worse", "Go to the next question that got worse, or was missed";
            NextWeak: "weak-spot", "W alt+w", "weak spot", "Go to the next material of the weak spot";
            Ablate: "ablate", "f12 A", "which line helps", "Measure which parts of the prompt help";
            DropHarmful: "drop-harmful", "X alt+x", "drop ▼", "Drop the parts of the prompt that hurt";
            Suggest: "suggest", "f10 i", "suggest", "Have a model suggest a change after a miss";
            Zoom: "zoom", "f7 z", "zoom", "Zoom this pane to the full screen";
            Picture: "picture", "p alt+p", "picture", "Show the structure on the whole screen";
            FollowUp: "follow-up", "f", "follow up", "Ask a follow-up question about this reply";
            Override: "override", "o", "override", "Put your own score on this answer";
            Copy: "copy", "y", "copy", "Copy the reply to the clipboard";
            SaveReply: "save-reply", "Y", "save", "Save the reply to a file";
        }
        DATASET => {
            PreviousMaterial: "previous-material", "left h", "material", "Same task, previous material";
            NextMaterial: "next-material", "right l", "next material", "Same task, next material";
            NextDomain: "next-domain", "d", "domain", "Go to the next domain";
            Mark: "mark", "space", "mark", "Mark this material for a batch";
            AddMaterial: "add-material", "a", "add", "Add your own SMILES, formula or enzyme";
            SetTruth: "set-truth", "t", "truth", "Type the truth for this question";
            AddQuestion: "add-question", "n", "question", "Add a free question about this material";
            Forget: "forget", "delete", "forget", "Forget what you added about this material";
            SwitchSplit: "switch-split", "T", "split", "Switch between the dev and test splits";
        }
        PROMPT => {
            Undo: "undo", "ctrl+z", "undo", "Undo";
            Redo: "redo", "ctrl+y", "redo", "Redo";
            Search: "search", "ctrl+f", "search", "Search the prompt; Enter goes to the next match";
            ExternalEditor: "external-editor", "f9", "$EDITOR", "Edit the prompt in $EDITOR";
            ExportPrompt: "export-prompt", "ctrl+s", "export", "Export the prompt, or its messages, to a file";
            ResetPrompt: "reset-prompt", "", "reset", "Go back to the strategy's original prompt";
        }
        STREAM => {
            OneExpert: "one-expert", "enter", "one or all", "Show one expert at full width, or columns again";
            OpenCalls: "open-calls", "space", "tool calls", "Open the reply's tool calls with their whole results";
        }
    }
    App(AppAction) {
        EVERYWHERE => {
            Palette: "palette", "ctrl+p :", "commands", "Find any command by name";
            Help: "help", "f1 ?", "help", "Show the keys";
            Cancel: "cancel", "esc ctrl+c", "cancel", "Cancel, close or go back";
            Quit: "quit", "ctrl+q", "quit", "Quit; everything is saved";
            NextPane: "next-pane", "tab", "pane", "Go to the next pane";
            PreviousPane: "previous-pane", "shift+tab", "pane", "Go to the previous pane";
            ShowWorkbench: "workbench", "f2 1", "workbench", "Show the workbench";
            ShowRuns: "runs", "f3 2", "runs", "Show Runs: batches and their results";
            ShowCases: "cases", "f4 3", "cases", "Show Cases: case-study dialogues";
            ShowHistory: "history", "f5 4", "history", "Show History: this prompt's revisions";
            ShowOptimize: "optimize", "f6 5", "optimise", "Show Optimise: search for a better prompt";
            Model: "model", "m", "model", "Choose the model, or connect to a server";
            Strategy: "strategy", "s", "strategy", "Choose the strategy";
            Variants: "variants", "V alt+v", "side by side", "Set revisions, strategies or models side by side, and race them";
            Sessions: "sessions", "S", "sessions", "Switch, create, rename, delete or export a session";
            Settings: "settings", ",", "settings", "Set temperature, reply length, experts, reasoning and judge";
            OpenData: "open-data", "O", "open", "Open your own data file";
            SetUpTable: "set-up-table", "C", "columns", "Set up the table: columns, unit, wording and hold-out";
            Raw: "raw", "R", "raw", "Show replies as raw text, or formatted again";
            Redraw: "redraw", "ctrl+l", "redraw", "Draw the screen again";
            Suspend: "suspend", "ctrl+z", "suspend", "Suspend to the shell (outside the editor)";
        }
    }
    Move(Move) {
        MOVING => {
            Up: "up", "up k", "up", "Move up";
            Down: "down", "down j", "down", "Move down";
            Left: "left", "left h", "left", "Move left";
            Right: "right", "right l", "right", "Move right";
            PageUp: "page-up", "pageup", "page up", "Move a page up";
            PageDown: "page-down", "pagedown", "page down", "Move a page down";
            Top: "top", "home g", "top", "Move to the top";
            Bottom: "bottom", "end G", "bottom", "Move to the bottom";
            Open: "open", "enter", "open", "Open what is selected";
        }
    }
    Table(TableAction) {
        TABLE => {
            Save: "save-table", "ctrl+s", "save", "Save the task file, and go to the workbench";
            SaveAndRun: "save-and-run", "ctrl+r", "run", "Save the task file, and run the first question";
            ChooseAnswer: "choose-answer", "space", "answer", "Make this column the answer";
            Role: "role", "enter", "role", "Choose this column's role";
            FindColumn: "find-column", "/", "find", "Find a column by its header";
            Wording: "wording", "w", "wording", "Reword the question";
            Unit: "unit", "u", "unit", "Confirm or change the answer's unit";
            Scale: "scale", "l", "scale", "Measure errors on a log scale, or a linear one again";
            HoldOut: "hold-out", "h", "hold-out", "Choose what is set aside for a fair test";
            AskAll: "ask-all", "A", "ask all", "Add a task for every measured column";
        }
    }
    Runs(RunsAction) {
        RUNS => {
            NewBatch: "new-batch", "n", "new batch", "Build a batch of any tasks, strategies and models";
            Results: "results", "enter", "results", "Show the results of this run, or of the marked ones";
            MarkRun: "mark-run", "space", "mark", "Mark this run, to compare it with others";
            Pause: "pause", "p", "pause", "Pause, once what is in flight has finished";
            Stop: "stop", "x", "cancel", "Cancel this run at once";
            Resume: "resume", "r", "resume", "Resume this run, asking its errors again";
            RerunErrors: "rerun-errors", "e", "errors again", "Ask the errors of a finished run again";
            RerunMisses: "rerun-misses", "M", "misses again", "Ask the misses afresh, with today's prompts";
            Detach: "detach", "d", "detach", "Let this run go on after you quit or SSH drops";
            Rescore: "rescore", "R", "rescore", "Grade the stored replies again";
            DeleteRun: "delete-run", "delete", "delete", "Delete this run";
            Sample: "sample", "b", "sample", "Open the sample session of real runs";
        }
    }
    Results(ResultsAction) {
        RESULTS => {
            GroupBy: "group-by", "b", "group by", "Group by task, domain, output type, paradigm or a trait";
            Metric: "metric", "v", "metric", "Chart the next metric";
            Pick: "pick", "t", "choose", "Choose this page's task, map or pair";
            ShowReply: "show-reply", "enter", "reply", "Show the reply behind this score";
            RunAgain: "run-again", "r", "run under same conditions", "Run a pair's first prompt under the second's conditions";
            ExportReport: "export-report", "x", "export", "Export the report as HTML, Markdown, CSV, JSON or text";
        }
    }
    Cases(CasesAction) {
        CASES => {
            Play: "play", "space enter", "play", "Play or pause the replay";
            PreviousTurn: "previous-turn", "left h", "back", "Step to the previous turn";
            NextTurn: "next-turn", "right l", "step", "Step to the next turn";
            Faster: "faster", "+ =", "faster", "Replay faster";
            Slower: "slower", "-", "slower", "Replay slower";
            RunLive: "run-live", "r ctrl+r", "run live", "Run the case live, or go on with a stopped dialogue";
            Fork: "fork", "e", "fork", "Edit this turn and fork from it";
            WithAndWithout: "with-and-without", "K", "± knowledge", "Run with and without the knowledge, side by side";
            AskMore: "ask-more", "f", "follow up", "Ask a follow-up question";
            Structures: "structures", "p", "picture", "Show this turn's structures on the whole screen";
            Beside: "beside", "b", "beside", "Choose the dialogue that stands beside this one";
            CompareBranches: "compare-branches", "c", "compare", "Compare this case's branches by checkpoint";
            SaveCase: "save-case", "a", "save as case", "Save this conversation as a new case";
            ExportCase: "export-case", "x", "export", "Export this dialogue as Markdown or a case file";
            OpenCase: "open-case", "o", "open", "Open a case file";
            DeleteCase: "delete-case", "delete", "delete", "Delete this dialogue";
        }
    }
    History(HistoryAction) {
        HISTORY => {
            Restore: "restore", "enter", "restore", "Put this revision back in the editor";
            WholeText: "whole-text", "v", "text or diff", "Show the whole text, or the diff again";
            Star: "star", "*", "star", "Star this revision, or remove its star";
            Name: "name", "n", "name", "Give this revision a name";
        }
    }
    Variants(VariantsAction) {
        VARIANTS => {
            Race: "race", "r ctrl+g", "race", "Race these variants on all materials";
            Adopt: "adopt", "enter", "adopt", "Go on working with this variant";
        }
    }
    Optimize(OptimizeAction) {
        OPTIMIZE => {
            NewSearch: "new-search", "n", "new search", "Search for a better prompt, starting from the editor's";
            ResumeSearch: "resume-search", "r", "resume", "Go on with this search";
            StopSearch: "stop-search", "x", "stop", "Stop the search; it can be resumed";
            Review: "review", "enter", "diff", "Show this candidate's diff, and adopt it or not";
        }
    }
}

/// An action under its usual word in the footer.
pub fn hint(action: impl Into<Action>) -> Hint {
    let action = action.into();
    Hint { action, label: action.row().hint }
}

impl Move {
    /// How many rows it moves by, if it is a vertical move.
    pub fn rows(self) -> Option<isize> {
        match self {
            Self::Up => Some(-1),
            Self::Down => Some(1),
            Self::PageUp => Some(-10),
            Self::PageDown => Some(10),
            Self::Top => Some(isize::MIN),
            Self::Bottom => Some(isize::MAX),
            Self::Left | Self::Right | Self::Open => None,
        }
    }
}

/// An index moved by some rows, kept within a list of this length.
pub fn moved(index: usize, rows: isize, length: usize) -> usize {
    index.saturating_add_signed(rows).min(length.saturating_sub(1))
}

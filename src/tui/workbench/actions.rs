//! The workbench's rows of the action table.

use crate::tui::action::{EVERYWHERE, actions};

/// Keys of this scope work in all four panes.
pub const WORKBENCH: &str = "Workbench";

actions! {
    EVERYWHERE => {
        RUN: "run", "ctrl+r", "run", "Run the prompt on this material";
        RUN_ALL: "run-all", "ctrl+g", "run on all", "Run the prompt on every material of this task";
    }
    WORKBENCH => {
        QUICK_RUN: "quick-run", "ctrl+t", "one expert", "Run quickly, with one expert";
        FRESH_RUN: "fresh-run", "ctrl+n", "fresh sample", "Run again for a fresh sample, not the cached one";
        PREVIEW: "preview", "ctrl+o", "preview", "Preview exactly what will be sent";
        FILTER: "filter", "/", "filter", "Find a material or task, as in \"pacl don\"";
        EDIT: "edit", "e", "edit", "Edit the prompt";
        NEXT_WORSE: "next-worse", "f8 w", "next worse", "Go to the next question that got worse, or was missed";
        SUGGEST: "suggest", "f10 i", "suggest", "Have a model suggest a change after a miss";
        ZOOM: "zoom", "f7 z", "zoom", "Zoom this pane, or the picture, to the full screen";
        FOLLOW_UP: "follow-up", "f", "follow up", "Ask a follow-up question about this reply";
        OVERRIDE: "override", "o", "override", "Put your own score on this answer";
        COPY: "copy", "y", "copy", "Copy the reply to the clipboard";
        SAVE_REPLY: "save-reply", "Y", "save", "Save the reply to a file";
    }
    "Dataset" => {
        PREVIOUS_MATERIAL: "previous-material", "left h", "material", "Same task, previous material";
        NEXT_MATERIAL: "next-material", "right l", "next material", "Same task, next material";
        NEXT_DOMAIN: "next-domain", "d", "domain", "Go to the next domain";
        MARK: "mark", "space", "mark", "Mark this material for a batch";
        ADD_MATERIAL: "add-material", "a", "add", "Add your own SMILES, formula or enzyme";
        SET_TRUTH: "set-truth", "t", "truth", "Type the truth for this question";
        ADD_QUESTION: "add-question", "n", "question", "Add a free question about this material";
        FORGET: "forget", "delete", "forget", "Forget what you added about this material";
        SWITCH_SPLIT: "switch-split", "T", "split", "Switch between the dev and test splits";
    }
    "Prompt" => {
        UNDO: "undo", "ctrl+z", "undo", "Undo";
        REDO: "redo", "ctrl+y", "redo", "Redo";
        SEARCH: "search", "ctrl+f", "search", "Search the prompt; Enter goes to the next match";
        EXTERNAL_EDITOR: "external-editor", "f9", "$EDITOR", "Edit the prompt in $EDITOR";
        EXPORT_PROMPT: "export-prompt", "ctrl+s", "export", "Export the prompt, or its messages, to a file";
        RESET_PROMPT: "reset-prompt", "", "reset", "Go back to the strategy's original prompt";
    }
    "Stream" => {
        ONE_EXPERT: "one-expert", "enter", "one or all", "Show one expert at full width, or all again";
    }
}

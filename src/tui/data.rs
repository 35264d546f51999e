//! Opening the user's own data.

use std::path::{Path, PathBuf};

use super::context::{Cx, Update, to_cx};
use super::dialog::{Item, Pager, Picker};
use super::files;
use super::widgets::{self, PLAIN};
use crate::dataset::Draft;
use crate::engine::Source;
use crate::file::{self, Mode};

pub fn open_picker(cx: &mut Cx) {
    let commands = |folder: &Path| {
        vec![
            Item::new("Every table in this folder", "", load(Some(folder.to_owned()))),
            Item::new("The built-in benchmark", "", load(None)),
        ]
    };
    files::pick("Open data".into(), ".".into(), commands, |path| load(Some(path)), cx);
}

fn load(path: Option<PathBuf>) -> Update {
    load_and_say(path, None)
}

/// The advice is shown once the data is open.
fn load_and_say(path: Option<PathBuf>, advice: Option<String>) -> Update {
    to_cx(|cx| {
        let setup = cx.setup.clone();
        cx.say("Reading…");
        cx.query_first(move |engine| {
            let source = match (Source::open(path.as_deref()), path) {
                (Err(error), Some(table))
                    if table.is_file() && error.to_string().ends_with(Draft::ADVICE) =>
                {
                    return Ok(offer_draft(table));
                }
                (source, _) => source?,
            };
            let setup = engine.with_source(setup, source)?;
            Ok(to_cx(|cx| {
                cx.notice = None;
                tell_notes(&setup.workspace.source.dataset.notes, cx);
                if let Some(advice) = advice {
                    cx.say(advice);
                }

                cx.change(|current| *current = setup);
            }))
        });
    })
}

fn offer_draft(table: PathBuf) -> Update {
    let question = format!(
        "The columns of {} fit no built-in task. Draft a task file beside it, with a task for each column?",
        table.display()
    );
    let write = to_cx(|cx| {
        cx.query_first(move |_| {
            let Draft { path, text } = Draft::of(&table)?;
            file::write(&path, text, Mode::New)?;
            let advice = format!("Wrote {}, where you can reword the questions.", path.display());
            Ok(load_and_say(Some(table), Some(advice)))
        });
    });
    to_cx(move |cx| {
        cx.notice = None;
        cx.open(Picker::confirm(&question, "draft it", write));
    })
}

/// Shows what reading the dataset skipped or reinterpreted.
pub fn tell_notes(notes: &[String], cx: &mut Cx) {
    match notes {
        [] => {}
        [_] | [_, _] => cx.say(notes.join("\n")),
        _ => {
            let lines =
                notes.iter().flat_map(|note| widgets::lines(&format!("• {note}"), PLAIN)).collect();
            cx.open(Pager::new("Notes on your data", lines));
        }
    }
}

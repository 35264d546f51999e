//! Opening the user's own data.

use std::path::PathBuf;

use super::context::{Cx, Update, to_cx};
use super::dialog::{Form, Item, Pager, Picker};
use super::files::typed_path;
use super::widgets::{self, PLAIN};
use crate::dataset::{Draft, is_table};
use crate::engine::Source;
use crate::file::{self, Mode, file_name, has_extension};

const FILES_OFFERED: usize = 500;

pub fn open_picker(cx: &mut Cx) {
    browse(cx, ".".into());
}

/// Offers the tables and folders in a folder.
fn browse(cx: &mut Cx, folder: PathBuf) {
    cx.query_first(move |_| {
        let folder = folder.canonicalize()?;
        let entries = std::fs::read_dir(&folder)?.filter_map(|entry| Some(entry.ok()?.path()));
        let entries = entries.filter(|path| {
            !file_name(path).starts_with('.')
                && (is_table(path) || has_extension(path, &["toml"]) || path.is_dir())
        });
        let mut entries: Vec<_> = entries
            .take(FILES_OFFERED)
            .map(|path| (path.is_dir(), file_name(&path), path))
            .collect();
        entries.sort();
        entries.extend(folder.parent().map(|parent| (true, "..".to_owned(), parent.to_owned())));
        let found = entries.into_iter().map(|(is_folder, name, path)| match is_folder {
            true => Item::new(name + "/", "", to_cx(|cx| browse(cx, path))),
            false => Item::new(name, "", load(Some(path))),
        });
        let typed = || {
            Form::single("Open data", "Path", "", "a file, a folder, or paper", |path| {
                Ok(load(Some(typed_path(&path))))
            })
        };
        let commands = [
            Item::new("Type a path…", "", to_cx(move |cx| cx.open(typed()))),
            Item::new("Every table in this folder", "", load(Some(folder.clone()))),
            Item::new("The built-in benchmark", "", load(None)),
        ];
        let items: Vec<Item> = found.chain(commands).collect();
        Ok(to_cx(move |cx| {
            let picker = Picker::new("Open data", items).intro(folder.display().to_string());
            cx.open(picker.or_typed(move |text| load(Some(folder.join(typed_path(text.trim()))))))
        }))
    });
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

//! Picking a file to read, and asking for the name of one to write.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::context::{Cx, Update, to_cx};
use super::dialog::{Form, Item, Picker};
use crate::dataset::is_table;
use crate::engine::Engine;
use crate::file::{file_name, has_extension};

const FILES_OFFERED: usize = 500;

type Content = Arc<dyn Fn(&Engine, &Path) -> Result<String> + Send + Sync>;

/// A path as it is typed, where `~` is the home folder.
pub fn typed_path(text: &str) -> PathBuf {
    let in_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| text.into())
}

/// Offers the tables and folders in a folder, and the `commands` for that folder.
pub fn pick(
    title: String,
    folder: PathBuf,
    commands: fn(&Path) -> Vec<Item>,
    chosen: impl Fn(PathBuf) -> Update + Clone + Send + 'static,
    cx: &mut Cx,
) {
    cx.query_first(move |_| {
        let folder = folder.canonicalize()?;
        let mut items = Vec::new();
        for (name, path) in entries(&folder)? {
            let title = title.clone();
            let chosen = chosen.clone();
            items.push(match path.is_dir() {
                true => Item::new(
                    name + "/",
                    "",
                    to_cx(move |cx| pick(title, path, commands, chosen, cx)),
                ),
                false => Item::new(name, "", chosen(path)),
            });
        }

        let form_title = title.clone();
        let submit = chosen.clone();
        let ask_path = to_cx(move |cx| {
            let submit = move |path: String| Ok(submit(typed_path(&path)));
            cx.open(Form::single(&form_title, "Path", "", "a file or a folder", submit));
        });
        items.push(Item::new("Type a path…", "", ask_path));
        items.extend(commands(&folder));

        Ok(to_cx(move |cx| {
            let picker = Picker::new(&title, items).intro(folder.display().to_string());
            cx.open(picker.or_typed(move |text| chosen(folder.join(typed_path(text.trim())))));
        }))
    });
}

/// A folder's tables and task files, then its folders, then its parent, each with its name.
fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let is_offered = |path: &PathBuf| {
        !file_name(path).starts_with('.')
            && (is_table(path) || has_extension(path, &["toml"]) || path.is_dir())
    };
    let paths = std::fs::read_dir(folder)?.filter_map(|entry| Some(entry.ok()?.path()));
    let mut entries: Vec<_> =
        paths.filter(is_offered).take(FILES_OFFERED).map(|path| (file_name(&path), path)).collect();

    entries.sort_by_cached_key(|(name, path)| (path.is_dir(), name.clone()));
    entries.extend(folder.parent().map(|parent| ("..".to_owned(), parent.to_owned())));
    Ok(entries)
}

/// Asks where to save what `content` makes for that path. `intro` may name the endings it knows.
pub fn save_as(
    cx: &mut Cx,
    title: &str,
    name: &str,
    intro: &str,
    content: impl Fn(&Engine, &Path) -> Result<String> + Send + Sync + 'static,
) {
    let content: Content = Arc::new(content);
    let submit = move |name: String| match name.as_str() {
        "" => Err("Name a file".to_owned()),
        name => Ok(write(typed_path(name), content.clone(), false)),
    };
    cx.open(Form::single(title, "File", &name.replace(['/', ' '], "-"), "", submit).intro(intro));
}

fn write(path: PathBuf, content: Content, replace: bool) -> Update {
    to_cx(move |cx| {
        cx.query_first(move |engine| {
            if path.exists() && !replace {
                let question = format!("{} exists. Replace it?", path.display());
                return Ok(to_cx(move |cx| {
                    cx.open(Picker::confirm(&question, "replace it", write(path, content, true)))
                }));
            }
            crate::report::save(&content(engine, &path)?, &path)?;
            let path = path.canonicalize().unwrap_or(path);
            Ok(to_cx(move |cx| cx.say(format!("Wrote {}", path.display()))))
        });
    })
}

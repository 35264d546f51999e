//! Asking for a file's name, and writing it without losing another.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::context::{Cx, Update, to_cx};
use super::dialog::{Form, Picker};
use crate::engine::Engine;

type Content = Arc<dyn Fn(&Engine, &Path) -> Result<String> + Send + Sync>;

/// A path as it is typed, where `~` is the home folder.
pub fn typed_path(text: &str) -> PathBuf {
    let in_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| text.into())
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

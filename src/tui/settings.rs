//! Dialogs for the strategy, the sampling settings and the dataset.

use std::path::PathBuf;
use std::str::FromStr;

use super::context::Cx;
use super::dialog::{Form, Item, Pager, Picker};
use super::effect::{Update, to_cx};
use super::files::typed_path;
use super::sessions::read_source;
use super::setup::Setup;
use super::widgets::{self, PLAIN};
use crate::grade::judge::Scope;
use crate::prompt::STRATEGIES;

const TABLE_ENDINGS: [&str; 5] = ["csv", "tsv", "xlsx", "jsonl", "toml"];
const FILES_OFFERED: usize = 500;

pub fn pick_strategy(cx: &mut Cx) {
    let Setup { session, task, strategy, .. } = cx.setup.clone();
    cx.query_first(move |engine| {
        let mut own = engine.store.strategies_used(&session, &task)?;
        own.retain(|name| STRATEGIES.iter().all(|(id, _)| id != name));
        let known = STRATEGIES.iter().map(|(id, about)| ((*id).to_owned(), *about));
        let item = |(id, about): (String, &str)| {
            Item::new(id.clone(), about, to_cx(|cx| cx.change(|setup| setup.strategy = id)))
        };
        let items: Vec<Item> =
            known.chain(own.into_iter().map(|id| (id, "from a prompt file"))).map(item).collect();
        Ok(to_cx(move |cx| cx.open(Picker::new("Strategy", items).on(&strategy))))
    });
}

/// A field that is empty, or a number within the range.
pub fn optional_number<T>(text: &str, name: &str, low: T, high: T) -> Result<Option<T>, String>
where
    T: FromStr + PartialOrd + std::fmt::Display,
{
    let number = text.parse().ok().filter(|number| low <= *number && *number <= high);
    if text.is_empty() || number.is_some() {
        Ok(number)
    } else {
        Err(format!("{name} is a number from {low} to {high}"))
    }
}

pub fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn open_form(cx: &mut Cx) {
    let now = cx.setup.settings.clone();
    let either = |text: &str, name: &str, no: &str, yes: &str| match text.to_lowercase() {
        text if text == yes || text == no || text.is_empty() => Ok(text == yes),
        _ => Err(format!("{name} is \"{no}\" or \"{yes}\"")),
    };
    let before = now.clone();
    let submit = move |values: &[String]| {
        let mut settings = before.clone();
        settings.params.temperature = optional_number(&values[0], "Temperature", 0.0, 2.0)?;
        settings.params.max_tokens = optional_number(&values[1], "Reply tokens", 1, 1_000_000)?;
        settings.quick = either(&values[2], "Experts", "all", "one")?;
        settings.judge = Some(values[3].clone()).filter(|judge| !judge.is_empty());
        if settings.judge != before.judge {
            settings.judge_url =
                settings.base_url.clone().filter(|_| values[3].starts_with("openai:"));
        }
        settings.judge_scope = if either(&values[4], "Judge sees", "needed", "all")? {
            Scope::All
        } else {
            Scope::Needed
        };
        settings.reflector = Some(values[5].clone()).filter(|model| !model.is_empty());
        Ok(to_cx(|cx| cx.change(|setup| setup.settings = settings)))
    };
    cx.open(
        Form::new("Settings", submit)
            .field("Temperature", &shown(now.params.temperature), "the model's own")
            .field("Reply tokens", &shown(now.params.max_tokens), "the model's own limit")
            .field("Experts", if now.quick { "one" } else { "" }, "all; \"one\" is quicker")
            .field("Judge", &shown(now.judge), "none; or PROVIDER:NAME")
            .field(
                "Judge sees",
                if now.judge_scope == Scope::All { "all" } else { "" },
                "needed; \"all\" is the paper's way",
            )
            .field(
                "Suggestions by",
                &shown(now.reflector),
                "the answering model; or PROVIDER:NAME",
            ),
    );
}

pub fn open_data(cx: &mut Cx) {
    browse(cx, ".".into());
}

/// Offers the tables and folders in a folder.
fn browse(cx: &mut Cx, folder: PathBuf) {
    cx.query_first(move |_| {
        let folder = folder.canonicalize()?;
        let is_table = |path: &PathBuf| {
            TABLE_ENDINGS
                .iter()
                .any(|known| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(known)))
        };
        let name =
            |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let entries = std::fs::read_dir(&folder)?.filter_map(|entry| Some(entry.ok()?.path()));
        let entries = entries
            .filter(|path| !name(path).starts_with('.') && (is_table(path) || path.is_dir()));
        let mut entries: Vec<_> =
            entries.take(FILES_OFFERED).map(|path| (path.is_dir(), name(&path), path)).collect();
        entries.sort();
        entries.extend(folder.parent().map(|parent| (true, "..".to_owned(), parent.to_owned())));
        let found = entries.into_iter().map(|(is_folder, name, path)| match is_folder {
            true => Item::new(name + "/", "", to_cx(|cx| browse(cx, path))),
            false => Item::new(name, "", load(Some(path))),
        });
        let typed = || {
            Form::new("Open data", |values| Ok(load(Some(typed_path(&values[0]))))).field(
                "Path",
                "",
                "a file, a folder, or paper",
            )
        };
        let commands = [
            Item::new("Type a path…", "", to_cx(move |cx| cx.open(typed()))),
            Item::new("Every table in this folder", "", load(Some(folder.clone()))),
            Item::new("The built-in benchmark", "", load(None)),
        ];
        let items: Vec<Item> = found.chain(commands).collect();
        Ok(to_cx(move |cx| {
            cx.open(Picker::new("Open data", items).intro(folder.display().to_string()))
        }))
    });
}

fn load(path: Option<PathBuf>) -> Update {
    to_cx(|cx| {
        let session = cx.setup.session.clone();
        cx.say("Reading…");
        cx.query_first(move |engine| {
            let source = read_source(path)?;
            let dataset = engine.with_own(&source.0, &session)?;
            Ok(to_cx(|cx| {
                cx.change(|setup| {
                    (setup.source, setup.dataset) = (source, dataset);
                    setup.settle();
                });
                cx.notice = None;
                cx.then(to_cx(tell_notes));
            }))
        });
    })
}

/// Shows what reading the dataset skipped or reinterpreted.
pub fn tell_notes(cx: &mut Cx) {
    match &cx.setup.source.0.notes[..] {
        [] => {}
        notes @ ([_] | [_, _]) => cx.say(notes.join("\n")),
        notes => {
            let lines =
                notes.iter().flat_map(|note| widgets::lines(&format!("• {note}"), PLAIN)).collect();
            cx.open(Pager::new("Notes on your data", lines));
        }
    }
}

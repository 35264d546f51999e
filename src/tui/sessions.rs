//! Opening a session where the user left it, and the dialogs that manage sessions.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::context::{Cx, Update, to_cx};
use super::dialog::{Form, Item, Picker};
use super::files::typed_path;
use super::setup::Setup;
use crate::dataset::{Dataset, Split};
use crate::engine::{Engine, PromptChoice};
use crate::llm::DEFAULT_MODEL;
use crate::prompt::DEFAULT_STRATEGY;
use crate::store::{Session, SessionSummary, Settings};
use crate::text::count;

/// A first question that a small model can reason about and knowledge can change.
const FIRST_QUESTION: (&str, &str) = ("paclitaxel", "hbond_donors");

/// What the command line asks for. It wins over where the user left off.
#[derive(Default)]
pub struct LaunchOptions {
    pub session: Option<String>,
    pub data: Option<PathBuf>,
    pub model: Option<String>,
    pub strategy: Option<String>,
    pub material: Option<String>,
    pub task: Option<String>,
    pub test_split: bool,
    /// Becomes the draft.
    pub prompt: Option<String>,
    pub settings: Settings,
    pub yes: bool,
}

/// Where the user left off, as the database holds it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LastSelection {
    data: Option<PathBuf>,
    model: Option<String>,
    strategy: Option<String>,
    material: Option<String>,
    task: Option<String>,
    settings: Settings,
}

pub fn remember_selection(cx: &mut Cx) {
    let Setup { session, source, model, strategy, material, task, settings, .. } = cx.setup.clone();
    let place = LastSelection {
        data: source.1,
        model: Some(model),
        strategy: Some(strategy),
        material: Some(material),
        task: Some(task),
        settings: settings.without_secrets(),
    };
    cx.query(move |engine| {
        // Where the database is failing, the draft's own message says so.
        let _ = engine.store.save_place(&session, &place);
        Ok(to_cx(|_| ()))
    });
}

/// A dataset and its path made absolute; without a path, the built-in one.
pub fn read_source(path: Option<PathBuf>) -> Result<(Arc<Dataset>, Option<PathBuf>)> {
    let Some(path) = path else { return Ok((Arc::new(Dataset::built_in().clone()), None)) };
    Ok((Arc::new(Dataset::open(&path)?), Some(path.canonicalize().unwrap_or(path))))
}

pub fn open(engine: &Engine, options: LaunchOptions) -> Result<Setup> {
    let session = engine.store.session(options.session.as_deref())?;
    let place: LastSelection = engine.store.place(&session)?.unwrap_or_default();
    let source = match (options.data, place.data) {
        (Some(path), _) => read_source(Some(path))?,
        (None, left) => read_source(left).or_else(|error| {
            let mut dataset = Dataset::built_in().clone();
            dataset
                .notes
                .push(format!("Showing the built-in data, since yours did not open: {error}"));
            anyhow::Ok((Arc::new(dataset), None))
        })?,
    };
    let dataset = engine.with_own(&source.0, &session)?;
    let task = options
        .task
        .map(|task| dataset.task(&task).map(|(_, task)| task.id.clone()))
        .transpose()?;
    let material = options.material.map(|name| {
        let found = dataset
            .domains
            .iter()
            .find_map(|domain| domain.named(&name).first().map(|m| m.name.clone()));
        found.ok_or_else(|| crate::error::bad_input!("there is no material \"{name}\""))
    });
    let (material, task) = match (material.transpose()?, task) {
        (None, None) => (
            place.material.or(Some(FIRST_QUESTION.0.into())),
            place.task.or(Some(FIRST_QUESTION.1.into())),
        ),
        named => named,
    };
    if let Some(model) = &options.model {
        engine.model(model, options.settings.base_url.as_deref())?;
    }
    let settings = merged(options.settings, place.settings, options.model.is_some());
    let model = options.model.or(place.model).or_else(|| engine.config.model.clone());
    let mut setup = Setup {
        session,
        dataset,
        source,
        model: model.unwrap_or_else(|| DEFAULT_MODEL.into()),
        strategy: options.strategy.or(place.strategy).unwrap_or_else(|| DEFAULT_STRATEGY.into()),
        material: material.unwrap_or_default(),
        task: task.unwrap_or_default(),
        split: if options.test_split { Split::Test } else { Split::Dev },
        settings,
    };
    setup.settle();
    if let Some(text) = options.prompt {
        engine.store.replace_draft(&setup.prompt_id(), &text)?;
    }
    engine.prompt_text(&setup.prompt_id(), &setup.dataset, &PromptChoice::Session)?;
    // A full disk must not keep the user from what is already stored.
    let _ = engine.store.switch_session(&setup.session);
    Ok(setup)
}

/// An address belongs to its model, so a newly named model does not inherit one.
fn merged(mut given: Settings, left: Settings, model_given: bool) -> Settings {
    given.base_url = given.base_url.or(left.base_url.filter(|_| !model_given));
    given.params.temperature = given.params.temperature.or(left.params.temperature);
    given.params.max_tokens = given.params.max_tokens.or(left.params.max_tokens);
    given.reflector = given.reflector.or(left.reflector);
    given.quick |= left.quick;
    if given.judge.is_none() {
        given.judge = left.judge;
        given.judge_url = left.judge_url;
        given.judge_scope = left.judge_scope;
    }
    given
}

pub fn open_picker(cx: &mut Cx) {
    cx.query_first(|engine| {
        let sessions = engine.store.sessions()?;
        Ok(to_cx(|cx| cx.open(picker(sessions, &cx.setup.session))))
    });
}

fn picker(sessions: Vec<SessionSummary>, current: &Session) -> Picker {
    let existing = sessions.into_iter().map(|summary| {
        let detail = format!(
            "{}, {}",
            count(summary.revisions as usize, "revision"),
            count(summary.runs as usize, "run")
        );
        let name = summary.name.clone();
        Item::new(
            summary.name,
            detail,
            switch(move |engine, _| engine.store.existing_session(&name)),
        )
    });
    let question = format!("Delete the session \"{}\" with its prompts and runs?", current.name);
    let delete = switch(|engine, current| {
        engine.store.delete_session(current)?;
        engine.store.session(None)
    });
    let commands = [
        asking("New session…", "Name", "", |name| {
            switch(move |engine, _| engine.store.create_session(&name))
        }),
        asking("Rename this session…", "Name", &current.name, |name| {
            switch(move |engine, current| engine.store.rename_session(current, &name))
        }),
        Item::new(
            "Delete this session…",
            "",
            to_cx(move |cx| cx.open(Picker::confirm(&question, "delete it", delete))),
        ),
        asking("Export this session…", "File", &format!("{}.chemprompt", current.name), export),
        asking("Import a session…", "File", "", |file| {
            switch(move |engine, _| {
                let bytes = std::fs::read(typed_path(&file))
                    .with_context(|| format!("cannot read {file}"))?;
                engine.store.import_session(&bytes, None)
            })
        }),
        Item::new("Open the sample session", "real runs to browse", sample()),
    ];
    Picker::new("Sessions", existing.chain(commands)).on(&current.name)
}

/// An item that asks for one value.
fn asking(
    title: &'static str,
    label: &'static str,
    value: &str,
    then: fn(String) -> Update,
) -> Item {
    let value = value.to_owned();
    let submit = move |value: String| match value.as_str() {
        "" => Err(format!("{label} is empty")),
        value => Ok(then(value.to_owned())),
    };
    Item::new(
        title,
        "",
        to_cx(move |cx| {
            cx.open(Form::single(title.trim_end_matches('…'), label, &value, "", submit))
        }),
    )
}

pub fn sample() -> Update {
    switch(|engine, _| engine.store.sample_session())
}

fn export(file: String) -> Update {
    to_cx(|cx| {
        let session = cx.setup.session.clone();
        cx.query(move |engine| {
            engine.store.export_session(&session, &typed_path(&file))?;
            Ok(to_cx(move |cx| cx.say(format!("Wrote {file}."))))
        });
    })
}

/// Goes to the session that `find` gives. One that was never opened keeps today's model and data.
fn switch(find: impl FnOnce(&Engine, &Session) -> Result<Session> + Send + 'static) -> Update {
    to_cx(|cx| {
        let now = cx.setup.clone();
        cx.query_first(move |engine| {
            let session = find(engine, &now.session)?;
            let mut options =
                LaunchOptions { session: Some(session.name.clone()), ..LaunchOptions::default() };
            if session.id == now.session.id
                || engine.store.place::<LastSelection>(&session)?.is_none()
            {
                options.model = Some(now.model);
                options.data = now.source.1;
                options.settings = now.settings;
            }
            let setup = open(engine, options)?;
            Ok(to_cx(|cx| cx.change(|current| *current = setup)))
        });
    })
}

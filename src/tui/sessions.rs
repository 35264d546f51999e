//! The dialogs that manage sessions.

use anyhow::Result;

use super::context::{Cx, Update, to_cx};
use super::data::tell_notes;
use super::dialog::{Form, Item, Picker};
use super::files::typed_path;
use crate::engine::{Engine, Session, SessionSummary};
use crate::text::count;

pub fn remember_selection(cx: &mut Cx) {
    let setup = cx.setup.clone();
    cx.query(move |engine| {
        // Where the database is failing, the draft's own message says so.
        let _ = engine.save_place(&setup);
        Ok(to_cx(|_| ()))
    });
}

pub fn open_picker(cx: &mut Cx) {
    cx.query_first(|engine| {
        let sessions = engine.sessions()?;
        Ok(to_cx(|cx| cx.open(picker(sessions, &cx.setup.workspace.session))))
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
        Item::new(summary.name, detail, switch(move |engine, _| engine.existing_session(&name)))
    });

    let question = format!("Delete the session \"{}\" with its prompts and runs?", current.name);
    let delete = switch(|engine, current| {
        engine.delete_session(current)?;
        engine.session(None)
    });
    let commands = [
        form_item("New session…", "Name", "", |name| {
            switch(move |engine, _| engine.create_session(&name))
        }),
        form_item("Rename this session…", "Name", &current.name, |name| {
            switch(move |engine, current| engine.rename_session(current, &name))
        }),
        Item::new(
            "Delete this session…",
            "",
            to_cx(move |cx| cx.open(Picker::confirm(&question, "delete it", delete))),
        ),
        form_item("Export this session…", "File", &format!("{}.chemprompt", current.name), export),
        form_item("Import a session…", "File", "", |file| {
            switch(move |engine, _| engine.import_session(&typed_path(&file), None))
        }),
        Item::new("Open the sample session", "real runs to browse", sample()),
    ];
    Picker::new("Sessions", existing.chain(commands)).on(&current.name)
}

/// An item that asks for one value.
fn form_item(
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
    let open = to_cx(move |cx| {
        cx.open(Form::single(title.trim_end_matches('…'), label, &value, "", submit))
    });
    Item::new(title, "", open)
}

pub fn sample() -> Update {
    switch(|engine, _| engine.sample_session())
}

fn export(file: String) -> Update {
    to_cx(|cx| {
        let session = cx.setup.workspace.session.clone();
        cx.query(move |engine| {
            engine.export_session(&session, &typed_path(&file))?;
            Ok(to_cx(move |cx| cx.say(format!("Wrote {file}."))))
        });
    })
}

/// Goes to the session that `find` gives.
fn switch(find: impl FnOnce(&Engine, &Session) -> Result<Session> + Send + 'static) -> Update {
    to_cx(|cx| {
        let now = cx.setup.clone();
        cx.query_first(move |engine| {
            let session = find(engine, &now.workspace.session)?;
            let (setup, notes) = engine.switch_setup(&now, &session)?;
            Ok(to_cx(move |cx| {
                tell_notes(&notes, cx);
                cx.change(|current| *current = setup);
            }))
        });
    })
}

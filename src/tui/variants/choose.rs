//! Choosing the variants to set side by side.

use super::{Chosen, Variants};
use crate::engine::{Lineup, Setup, Variant};
use crate::tui::context::{Cx, Update, to_cx};
use crate::tui::dialog::{Checklist, Form};
use crate::tui::inbox::Inbox;

const ANOTHER_MODEL: &str = "another model…";

pub fn open(inbox: Inbox<Variants>, cx: &mut Cx) {
    let setup = cx.setup.clone();
    cx.query_first(move |engine| {
        let offered = engine.variants(&setup)?;

        // The prompt in the editor comes first, and a starred or the latest revision next.
        let is_prompt = |one: &&Variant| matches!(one, Variant::Draft | Variant::Revision(_));
        let ticked = offered.iter().filter(is_prompt).take(2).map(Variant::label).collect();
        Ok(to_cx(move |cx| cx.open(checklist(setup, offered, ticked, inbox))))
    });
}

fn checklist(
    setup: Setup,
    offered: Vec<Variant>,
    ticked: Vec<String>,
    inbox: Inbox<Variants>,
) -> Checklist {
    let row = |(at, variant): (usize, &Variant)| (variant.label(), detail(variant, at == 0));
    let mut rows: Vec<_> = offered.iter().enumerate().map(row).collect();
    rows.push((ANOTHER_MODEL.to_owned(), "model, by its name".to_owned()));

    let done = move |labels: Vec<String>| {
        let is_ticked = |variant: &&Variant| labels.contains(&variant.label());
        let variants: Vec<Variant> = offered.iter().filter(is_ticked).cloned().collect();
        let setup = setup.clone();
        let inbox = inbox.clone();

        if labels.iter().any(|label| label == ANOTHER_MODEL) {
            return to_cx(move |cx| cx.open(model_form(setup, variants, inbox)));
        }
        show(&setup, variants, &inbox).unwrap_or_else(|error| {
            let offered = offered.clone();
            to_cx(move |cx| {
                cx.open(checklist(setup, offered, labels, inbox));
                cx.complain(error);
            })
        })
    };
    Checklist::new("Side by side: two to four variants", rows, &ticked, done)
}

fn detail(variant: &Variant, is_in_editor: bool) -> String {
    match variant {
        _ if is_in_editor => "in the editor".to_owned(),
        Variant::Revision(revision) if !revision.note.is_empty() => revision.note.clone(),
        Variant::Draft | Variant::Revision(_) => "revision".to_owned(),
        Variant::Strategy(_) => "strategy".to_owned(),
        Variant::Model(_) => "model".to_owned(),
    }
}

fn model_form(setup: Setup, variants: Vec<Variant>, inbox: Inbox<Variants>) -> Form {
    Form::single("Another model", "Model", "", "PROVIDER:NAME", move |name| {
        show(&setup, [variants.clone(), vec![Variant::Model(name)]].concat(), &inbox)
    })
}

fn show(setup: &Setup, variants: Vec<Variant>, inbox: &Inbox<Variants>) -> Result<Update, String> {
    let settings = setup.settings().clone();
    let lineup = Lineup::new(setup.workspace.clone(), setup.prompt_id(), settings, variants);
    let chosen = Chosen { setup: setup.clone(), lineup: lineup.map_err(|error| error.0)? };
    Ok(inbox.update(move |view, cx| view.show(chosen, cx)))
}

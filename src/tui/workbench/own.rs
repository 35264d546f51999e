//! Forms for the user's own materials, truths and questions.

use anyhow::Result;

use crate::dataset::{Question, Split};
use crate::engine::{Engine, Own, Setup};
use crate::tui::context::{Cx, Update, to_cx};
use crate::tui::dialog::{Fields, Form, Picker};

/// Stores something, then goes to that material and, if one is given, that task.
fn store_and_select(
    material: String,
    task: Option<String>,
    store: impl FnOnce(&Engine, &Setup) -> Result<()> + Send + 'static,
) -> Update {
    to_cx(|cx| {
        let setup = cx.setup.clone();
        cx.query_first(move |engine| {
            store(engine, &setup)?;
            let source = setup.workspace.source.clone();
            let workspace = engine.with_source(setup, source)?.workspace;
            Ok(to_cx(|cx| {
                cx.change(|setup| {
                    setup.workspace = workspace;
                    setup.material = material;
                    setup.split = Split::Dev;
                    setup.task = task.unwrap_or(setup.task.clone());
                    setup.settle();
                });
            }))
        });
    })
}

pub fn add_material(pasted: &str, cx: &mut Cx) {
    let dataset = cx.setup.workspace.dataset.clone();
    let task = cx.setup.task.clone();

    let mut fields = Fields::default();
    let material =
        fields.add("Material", pasted, "a SMILES, a formula, or an enzyme with its EC number");
    let name = fields.add("Name", "", "optional");
    let cell =
        fields.add("Cell", "", "for a crystal: a, b, c in Å, then angles unless all are 90°");
    let units = fields.add("Z", "", "formula units in the cell");

    let submit = move |fields: &Fields| {
        let own = Own::identify(
            &fields.text(material),
            &fields.text(name),
            &fields.text(cell),
            &fields.text(units),
        )
        .map_err(|error| error.0)?;
        own.check_new(&dataset).map_err(|error| error.0)?;

        // A question that has a truth can be graded at once.
        let computed = own.computed().map(str::to_owned).min_by_key(|computed| *computed != task);
        let remark = own.remark();
        let add = save(own, computed);
        Ok(to_cx(|cx| {
            if let Some(remark) = remark {
                cx.say(remark);
            }
            add(cx);
        }))
    };
    cx.open(
        Form::new("Your own material", fields, submit)
            .intro("What can be computed becomes its truths."),
    );
}

/// Opens a dialog on what the user has added about the question's material.
pub fn amend(question: Option<&Question>, dialog: fn(Own, &Question, &mut Cx), cx: &mut Cx) {
    let Some(question) = question else { return };
    match Own::about(&question.domain, &question.material) {
        Ok(own) => dialog(own, question, cx),
        Err(error) => cx.complain(error),
    }
}

fn save(own: Own, task: Option<String>) -> Update {
    store_and_select(own.name.clone(), task, |engine, setup| {
        engine.amend(&setup.workspace.session, own)
    })
}

pub fn set_truth(own: Own, question: &Question, cx: &mut Cx) {
    let task = question.rubric.task.clone();
    let title = format!("The {} of {}", task.name, own.name);
    let unit = task.unit.clone().unwrap_or_default();
    let truth = question.rubric.truth.as_deref().unwrap_or_default();

    cx.open(Form::single(&title, "Truth", truth, &unit, move |truth| {
        let mut own = own.clone();
        own.set_truth(&task, &truth).map_err(|error| error.0)?;
        Ok(save(own, None))
    }));
}

pub fn add_question(own: Own, _: &Question, cx: &mut Cx) {
    let title = format!("A question about {}", own.name);
    let mut fields = Fields::default();
    let question = fields.add("Question", "", "What is its pKa?");
    let answer =
        fields.add("Answer", "", "optional: a number and unit, yes or no, a formula, text");

    let dataset = cx.setup.workspace.dataset.clone();
    cx.open(Form::new(&title, fields, move |fields| {
        let mut own = own.clone();
        let task = own
            .add_question(&dataset, &fields.text(question), &fields.text(answer))
            .map_err(|error| error.0)?;
        Ok(save(own, Some(task)))
    }));
}

pub fn forget(own: Own, _: &Question, cx: &mut Cx) {
    let name = own.name;
    let question = format!("Forget what you added about {name}? Its runs stay.");
    let forget = store_and_select(name.clone(), None, move |engine, setup| {
        engine.forget(&setup.workspace.session, &name)
    });
    cx.open(Picker::confirm(&question, "forget it", forget));
}

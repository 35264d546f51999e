//! Forms for the user's own materials, truths and questions.

use anyhow::Result;

use super::actions::{ADD_QUESTION, SET_TRUTH};
use crate::dataset::{Question, Split};
use crate::engine::{Engine, Own};
use crate::tui::action::Action;
use crate::tui::context::Cx;
use crate::tui::dialog::{Form, Picker};
use crate::tui::effect::{Update, to_cx};
use crate::tui::setup::Setup;

/// Stores something, then goes to that material and, if one is given, that task.
fn keep(
    material: String,
    task: Option<String>,
    store: impl FnOnce(&Engine, &Setup) -> Result<()> + Send + 'static,
) -> Update {
    to_cx(|cx| {
        let setup = cx.setup.clone();
        cx.query_first(move |engine| {
            store(engine, &setup)?;
            let dataset = engine.with_own(&setup.source.0, &setup.session)?;
            Ok(to_cx(|cx| {
                cx.change(|setup| {
                    (setup.dataset, setup.material, setup.split) = (dataset, material, Split::Dev);
                    setup.task = task.unwrap_or(setup.task.clone());
                    setup.settle();
                });
            }))
        });
    })
}

pub fn add_material(pasted: &str, cx: &mut Cx) {
    let (dataset, task) = (cx.setup.dataset.clone(), cx.setup.task.clone());
    let submit = move |values: &[String]| {
        let own = Own::identify(&values[0], &values[1], &values[2], &values[3])
            .map_err(|error| error.0)?;
        own.check_new(&dataset).map_err(|error| error.0)?;
        // A question that has a truth can be graded at once.
        let computed = own.computed().map(str::to_owned).min_by_key(|computed| *computed != task);
        let remark = own.remark();
        let add =
            keep(own.name.clone(), computed, |engine, setup| engine.amend(&setup.session, own));
        Ok(to_cx(|cx| {
            remark.into_iter().for_each(|remark| cx.say(remark));
            cx.then(add);
        }))
    };
    cx.open(
        Form::new("Your own material", submit)
            .intro("What can be computed becomes its truths.")
            .field("Material", pasted, "a SMILES, a formula, or an enzyme with its EC number")
            .field("Name", "", "optional")
            .field("Cell", "", "for a crystal: a, b, c in Å, then angles unless all are 90°")
            .field("Z", "", "formula units in the cell"),
    );
}

/// Sets a truth, adds a question or forgets, by the action.
pub fn amend(action: Action, question: &Question, cx: &mut Cx) {
    let own = match Own::about(&question.domain, &question.material) {
        Ok(own) => own,
        Err(error) => return cx.complain(error),
    };
    let (name, task, dataset) =
        (own.name.clone(), question.rubric.task.clone(), cx.setup.dataset.clone());
    let save = |own: Own, task| {
        keep(own.name.clone(), task, |engine, setup| engine.amend(&setup.session, own))
    };
    match action {
        SET_TRUTH => {
            let (title, example) =
                (format!("The {} of {name}", task.name), task.unit.clone().unwrap_or_default());
            let submit = move |values: &[String]| {
                let mut own = own.clone();
                own.set_truth(&task, &values[0]).map_err(|error| error.0)?;
                Ok(save(own, None))
            };
            cx.open(Form::new(&title, submit).field(
                "Truth",
                question.rubric.truth.as_deref().unwrap_or_default(),
                &example,
            ));
        }
        ADD_QUESTION => {
            let submit = move |values: &[String]| {
                let mut own = own.clone();
                let task =
                    own.add_question(&dataset, &values[0], &values[1]).map_err(|error| error.0)?;
                Ok(save(own, Some(task)))
            };
            let form = Form::new(&format!("A question about {name}"), submit).field(
                "Question",
                "",
                "What is its pKa?",
            );
            cx.open(form.field(
                "Answer",
                "",
                "optional: a number and unit, yes or no, a formula, text",
            ));
        }
        _ => {
            let question = format!("Forget what you added about {name}? Its runs stay.");
            let forget =
                keep(name.clone(), None, move |engine, setup| engine.forget(&setup.session, &name));
            cx.open(Picker::confirm(&question, "forget it", forget));
        }
    }
}

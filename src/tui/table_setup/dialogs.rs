//! The set-up screen's questions: a column, its role, the unit, the wording and the hold-out.

use super::state::{TableSetup, edit_later};
use crate::dataset::{Answer, ColumnView, HoldOutBy, Role};
use crate::tui::context::Cx;
use crate::tui::dialog::{Form, Item, Picker};

impl TableSetup {
    /// The answer that is edited. Without one, the user is told so.
    pub(super) fn answer(&self, cx: &mut Cx) -> Option<Answer> {
        let answer = self.table.as_ref()?.setup.answer();
        if answer.is_none() {
            cx.complain("no column is the answer yet");
        }
        answer
    }

    pub(super) fn find_column(&self, cx: &mut Cx) {
        let Some(table) = &self.table else { return };
        let item = |(row, column): (usize, &ColumnView)| {
            Item::new(&column.header, "", self.inbox.update(move |view, _| view.selected = row))
        };
        cx.open(Picker::new("Find a column", table.columns.iter().enumerate().map(item)));
    }

    pub(super) fn pick_role(&self, cx: &mut Cx) {
        let Some(column) = self.column() else { return };
        let index = column.index;
        let item = |role: Role| {
            let chosen = edit_later(&self.inbox, move |setup| {
                setup.set_role(index, role);
                Ok(())
            });
            Item::new(role.to_string(), meaning(role), chosen)
        };
        let title = format!("Role of {}", column.header);
        cx.open(Picker::new(&title, Role::ALL.map(item)).on(&column.role.to_string()));
    }

    pub(super) fn ask_unit(&self, cx: &mut Cx) {
        let Some(answer) = self.answer(cx) else { return };
        if !answer.is_numerical {
            return cx.complain("the answer is no number, so it has no unit");
        }

        // An empty field takes another unit at once, and Enter alone confirms the assumed one.
        let assumed = answer.unit.clone().filter(|_| answer.is_unit_assumed);
        let (value, example) = match &assumed {
            Some(unit) => (String::new(), format!("{unit}, if you type nothing")),
            None => (answer.unit.unwrap_or_default(), "such as K, nM or log mol/L".to_owned()),
        };
        let inbox = self.inbox.clone();
        let form = Form::single("Unit", "Unit", &value, &example, move |typed| {
            let unit = assumed.clone().filter(|_| typed.is_empty()).unwrap_or(typed);
            Ok(edit_later(&inbox, move |setup| setup.set_unit(&unit)))
        });
        cx.open(
            form.intro("The unit of the values. If the table states another, they are converted."),
        );
    }

    pub(super) fn ask_wording(&self, cx: &mut Cx) {
        let Some(answer) = self.answer(cx) else { return };
        let inbox = self.inbox.clone();
        let form = Form::single("Wording", "Question", &answer.question, "", move |question| {
            if question.is_empty() {
                return Err("Type the question".to_owned());
            }
            Ok(edit_later(&inbox, move |setup| setup.set_question(&question)))
        });
        cx.open(form.intro("It follows the material. Ctrl+U empties the field."));
    }

    pub(super) fn pick_hold_out(&self, cx: &mut Cx) {
        let Some(table) = &self.table else { return };
        let label = |by: Option<HoldOutBy>| by.map_or("none".to_owned(), |by| by.to_string());
        let item = |by: Option<HoldOutBy>| {
            let detail = match by {
                Some(HoldOutBy::Scaffold) => "whole Murcko scaffolds: tests new chemistry",
                Some(HoldOutBy::Random) => "any substances: tests more of the same",
                None => "set nothing aside",
            };
            Item::new(
                label(by),
                detail,
                edit_later(&self.inbox, move |setup| setup.set_hold_out(by)),
            )
        };

        let intro = match (table.hold_outs.is_empty(), table.setup.is_new()) {
            (true, _) => "This table has a test split of its own.",
            (_, true) => {
                "A fifth of the materials is kept from tuning, for a fair test at the end."
            }
            (_, false) => {
                "Another hold-out may take materials that you have tuned on, and then scores too well."
            }
        };
        let items = table.hold_outs.iter().copied().map(Some).chain([None]).map(item);
        cx.open(Picker::new("Hold-out", items).intro(intro).on(&label(table.setup.hold_out())));
    }
}

fn meaning(role: Role) -> &'static str {
    match role {
        Role::Answer => "what the model is asked for",
        Role::Identity => "says what the material is, as a SMILES does",
        Role::Given => "stated in the question, as a temperature is",
        Role::Id => "keeps rows apart; the model does not see it",
        Role::Unit => "holds nM or g/L for each row",
        Role::Relation => "holds =, < or > for each row",
        Role::Split => "holds train or test for each row",
        Role::Unused => "left out",
    }
}

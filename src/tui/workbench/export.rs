//! Taking the prompt or a reply out of the workbench, to a file or the clipboard.

use anyhow::{Context, Result};
use serde_json::json;

use super::dialogs::NO_ANSWER;
use super::state::Workbench;
use crate::engine::{Draft, Engine, Setup};
use crate::file::has_extension;
use crate::text;
use crate::tui::context::Cx;
use crate::tui::files::save_as;

const NO_QUESTION: &str = "no question is selected";

impl Workbench {
    pub(super) fn export_prompt(&self, cx: &mut Cx) {
        let draft = self.draft(cx);
        let setup = cx.setup.clone();
        let name = format!("{}.prompt", setup.task);
        let intro = "A name that ends in .json gets this question's request messages, and one in \
                     .py a Python file that asks the same.";

        save_as(cx, "Export the prompt", &name, intro, move |engine, path| {
            if has_extension(path, &["py"]) {
                as_python(engine, &setup, &draft)
            } else if has_extension(path, &["json"]) {
                as_json(engine, &setup, &draft)
            } else {
                Ok(draft.text.clone())
            }
        });
    }

    pub(super) fn copy_reply(&self, cx: &mut Cx) {
        match self.stream().current() {
            Some((_, reply)) => cx.copy("the reply", reply),
            None => cx.complain(NO_ANSWER),
        }
    }

    pub(super) fn save_reply(&self, cx: &mut Cx) {
        let Some((_, reply)) = self.stream().current() else { return cx.complain(NO_ANSWER) };
        let reply = text::safe(reply).into_owned();
        save_as(cx, "Save the reply", "reply.txt", "", move |_, _| Ok(reply.clone()));
    }
}

fn as_python(engine: &Engine, setup: &Setup, draft: &Draft) -> Result<String> {
    let order = setup.order_question(draft.clone(), false).context(NO_QUESTION)?;
    let prepared = engine.prepare(&setup.workspace, &order)?;
    Ok(engine.python_file(&setup.workspace, prepared.work())?.text)
}

fn as_json(engine: &Engine, setup: &Setup, draft: &Draft) -> Result<String> {
    let question = setup.question().context(NO_QUESTION)?;
    let review = engine.review(setup, &draft.text, &question)?;
    Ok(format!("{:#}\n", json!({"requests": review.requests, "leaks": review.leaks})))
}

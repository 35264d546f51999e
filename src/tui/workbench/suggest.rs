//! Suggest: after a miss, a model's change to the knowledge, as a diff to accept, edit or reject.

use tokio_util::sync::CancellationToken;

use super::state::{Pane, Workbench};
use crate::engine::{Agreed, Answer, Consultation, Suggestion};
use crate::llm::Delta;
use crate::text::count;
use crate::tui::action::WorkbenchAction;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::Pager;
use crate::tui::widgets::{self, WARN};
use crate::tui::{consent, models};

impl Workbench {
    pub(super) fn suggest(&mut self, attempt: u32, cx: &mut Cx) {
        let is_miss = |answer: &&Answer| answer.score().is_some_and(|score| score < 1.0);
        let Some(miss) = self.answer().filter(is_miss).cloned() else {
            return cx.complain(
                "a suggestion needs a miss; run the prompt on a material that it gets wrong",
            );
        };
        if !models::is_ready(cx, WorkbenchAction::Suggest) {
            return;
        }

        let text = self.editor.text();
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let settings = setup.settings();
            let prepared =
                engine.prepare_suggestion(&setup.workspace, &text, miss, settings, attempt)?;
            Ok(consent::ask(prepared, move |consultation, cx| {
                let start = inbox.update(move |bench, cx| bench.consult(consultation, attempt, cx));
                start(cx);
            }))
        });
    }

    fn consult(&mut self, consultation: Agreed<Consultation>, attempt: u32, cx: &mut Cx) {
        let stop = CancellationToken::new();
        if let Some(earlier) = self.suggesting.replace(stop.clone()) {
            earlier.cancel();
        }
        cx.say("Asking for a suggestion…");

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let mut tokens = 0;
            let mut sink = |delta| {
                tokens += usize::from(matches!(delta, Delta::Text(_) | Delta::Reasoning(_)));
                let doing = match delta {
                    Delta::Progress { stage, done, total } => stage.describe(done, total),
                    _ => count(tokens, "token"),
                };
                post.send(inbox.update(move |bench, cx| {
                    if bench.suggesting.is_some() {
                        cx.say(format!("Asking for a suggestion: {doing}"));
                    }
                }));
            };

            let asking = engine.suggest(consultation, &mut sink);
            if let Some(outcome) = stop.run_until_cancelled(asking).await {
                post.send(inbox.update(move |bench, cx| {
                    bench.suggesting = None;
                    cx.notice = None;
                    match outcome {
                        Ok(suggestion) => bench.offer(suggestion, attempt, cx),
                        Err(error) => cx.complain(error),
                    }
                }));
            }
            Ok(())
        });
    }

    fn offer(&self, Suggestion { before, after, leaks }: Suggestion, attempt: u32, cx: &mut Cx) {
        if before != self.editor.text() {
            return cx.complain(
                "the prompt changed meanwhile, so the suggestion no longer fits; ask again",
            );
        }

        let mut lines = Vec::new();
        for leak in leaks {
            lines.extend(widgets::lines(&format!("! leak on {leak}"), WARN));
        }
        lines.extend(widgets::diff(&before, &after));

        let accept = |focus: Pane| {
            let after = after.clone();
            self.inbox.update(move |bench, cx| bench.accept(&after, focus, cx))
        };
        let another = self.inbox.update(move |bench, cx| bench.suggest(attempt + 1, cx));
        let pager = Pager::new("Suggestion, model-written", lines)
            .choice("a", "accept", accept(self.focus))
            .choice("e", "edit", accept(Pane::Prompt))
            .choice("r", "reject", to_cx(|_| ()))
            .choice("n", "another", another);
        cx.open(pager);
    }

    fn accept(&mut self, text: &str, focus: Pane, cx: &mut Cx) {
        self.replace_prompt(text, cx);
        self.editor.go_to_knowledge();
        self.focus = focus;

        let key = cx.keymap.label(WorkbenchAction::RunAll);
        cx.say(format!("{key} tests it on all materials."));
    }
}

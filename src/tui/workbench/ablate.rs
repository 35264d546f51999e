//! Measuring which parts of the prompt help, and dropping those that hurt.

use tokio_util::sync::CancellationToken;

use super::state::{RunningAblation, Workbench};
use crate::engine::ablate::{Ablating, Ablation, Contribution, Subject};
use crate::engine::{Agreed, PromptChoice};
use crate::tui::action::WorkbenchAction;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::Pager;
use crate::tui::widgets::{self, PLAIN};
use crate::tui::{consent, models};

impl Workbench {
    /// Shows the cost, and asks.
    pub(super) fn ablate(&mut self, cx: &mut Cx) {
        if self.measuring.is_some() {
            return cx.complain("a prompt's parts are being measured already");
        }
        if !models::is_ready(cx, WorkbenchAction::Ablate) {
            return;
        }

        let workspace = cx.setup.workspace.clone();
        let subject = Subject {
            task: cx.setup.task.clone(),
            strategy: cx.setup.strategy.clone(),
            prompt: PromptChoice::Editor(self.draft(cx)),
            settings: cx.setup.settings().clone(),
            limit: None,
        };

        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let prepared = engine.prepare_ablation(&workspace, subject)?;
            let cost = format!(
                "Each part of the prompt is left out in turn.\n\nAt most {}.",
                consent::summary(&prepared.preview)
            );
            let start = inbox.update(move |bench, cx| {
                let ablating = consent::agree(prepared, cx);
                bench.measure(ablating, cx);
            });
            let pager = Pager::new("Which line helps?", widgets::lines(&cost, PLAIN));
            Ok(to_cx(move |cx| cx.open(pager.choice("y", "start", start))))
        });
    }

    fn measure(&mut self, ablating: Agreed<Ablating>, cx: &mut Cx) {
        let stop = CancellationToken::new();
        self.measuring =
            Some(RunningAblation { stop: stop.clone(), asked: 0, doing: String::new() });

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let listener = |ablation: &Ablation, doing: &str| {
                let asked = ablation.asked;
                let doing = doing.to_owned();
                post.send(inbox.update(move |bench, cx| bench.progressed(asked, doing, cx)));
            };
            let outcome = engine.ablate(ablating, &stop, &listener).await;

            post.send(inbox.update(move |bench, cx| {
                bench.measuring = None;
                bench.refresh(cx);
                match outcome {
                    Ok(ablation) => cx.say(conclusion(&ablation, cx)),
                    Err(error) => cx.complain(error),
                }
            }));
            Ok(())
        });
    }

    fn progressed(&mut self, asked: usize, doing: String, cx: &mut Cx) {
        let Some(measuring) = &mut self.measuring else { return };
        measuring.doing = doing;
        if measuring.asked != asked {
            measuring.asked = asked;
            self.answered(cx);
        }
    }

    /// Whether the editor's text has a part that is known to hurt.
    pub(super) fn has_harmful_part(&self) -> bool {
        let Some(measured) = self.scores.measured(&self.editor) else { return false };
        let text = self.editor.text();
        let placed = measured.ablation.placed_in(&text);
        measured.is_current
            && placed.iter().any(|one| one.part.verdict == Contribution::Hurts && !one.is_edited)
    }

    pub(super) fn drop_harmful(&mut self, cx: &mut Cx) {
        let measured = self.scores.measured(&self.editor).filter(|_| self.has_harmful_part());
        let Some(ablation) = measured.map(|measured| measured.ablation.clone()) else {
            let key = cx.keymap.label(WorkbenchAction::Ablate);
            return cx.say(format!("No part is known to hurt. {key} measures them."));
        };

        let id = cx.setup.prompt_id();
        let text = self.editor.text();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let (revision, shorter) = engine.drop_harmful(&id, &ablation, &text)?;
            Ok(inbox.update(move |bench, cx| {
                bench.replace_prompt(&shorter, cx);
                bench.editor.go_to_knowledge();
                let key = cx.keymap.label(WorkbenchAction::RunAll);
                cx.say(format!("r{revision} lacks the parts that hurt. {key} tests it."));
            }))
        });
    }
}

fn conclusion(ablation: &Ablation, cx: &Cx) -> String {
    let key = |action: WorkbenchAction| cx.keymap.label(action);
    if !ablation.is_done {
        return format!("Stopped. {} goes on from here.", key(WorkbenchAction::Ablate));
    }

    let mut text = format!("Parts: {}.", ablation.summary());
    if ablation.count(Contribution::Hurts) > 0 {
        text += &format!(" {} drops what hurts.", key(WorkbenchAction::DropHarmful));
    }
    text
}

//! What can be done with the selected dialogue, and the dialogs that it takes.

use super::fork;
use super::state::Cases;
use crate::engine::dialogue::{Dialogue, comparison_table};
use crate::tui::action::CasesAction;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::{Form, Item, Pager, Picker};
use crate::tui::figure::Gallery;
use crate::tui::files::{save_as, typed_path};
use crate::tui::request::{Request, ViewId};
use crate::tui::{follow_up, models, widgets};

impl Cases {
    pub fn act(&mut self, action: CasesAction, cx: &mut Cx) {
        let Some(dialogue) = self.dialogue().cloned() else { return };
        match action {
            CasesAction::Play => self.play_or_pause(cx),
            CasesAction::PreviousTurn => self.step(-1, cx),
            CasesAction::NextTurn => self.step(1, cx),
            CasesAction::Faster => self.player.change_speed(1),
            CasesAction::Slower => self.player.change_speed(-1),

            CasesAction::RunLive
            | CasesAction::Fork
            | CasesAction::WithAndWithout
            | CasesAction::AskMore
                if !models::is_ready(cx, action) => {}
            CasesAction::RunLive if dialogue.is_reference() || dialogue.open_turns().is_empty() => {
                self.ask_open_turns(vec![dialogue.afresh(dialogue.with_knowledge)], cx)
            }
            CasesAction::RunLive => self.ask_open_turns(vec![dialogue], cx),
            CasesAction::WithAndWithout => match dialogue.with_and_without() {
                Ok(both) => self.ask_open_turns(both.into(), cx),
                Err(error) => cx.complain(error),
            },
            CasesAction::Fork => cx.open(fork::editor(dialogue, self.turn, self.inbox.clone())),
            CasesAction::AskMore => follow_up::open_form(dialogue, cx),

            CasesAction::Structures => match self.pictures.get(&(dialogue.name, self.turn)) {
                Some(figures) => Gallery::open(figures.clone(), cx),
                None => cx.say("This turn's structures are still being laid out."),
            },
            CasesAction::Beside => self.pick_partner(&dialogue, cx),
            CasesAction::CompareBranches => self.compare_branches(&dialogue, cx),

            CasesAction::SaveCase => self.save_case(dialogue, cx),
            CasesAction::ExportCase => export(dialogue, cx),
            CasesAction::OpenCase => self.open_case(cx),
            CasesAction::DeleteCase => self.delete(dialogue, cx),
        }
    }

    fn step(&mut self, turns: isize, cx: &mut Cx) {
        self.player.stop();
        self.go_to(self.turn.saturating_add_signed(turns), cx);
    }

    /// Asks the dialogues from their first open turn on.
    pub(super) fn ask_open_turns(&mut self, dialogues: Vec<Dialogue>, cx: &mut Cx) {
        let with_turns = |dialogue: Dialogue| {
            let turns = dialogue.open_turns();
            (dialogue, turns)
        };
        self.ask_turns(dialogues.into_iter().map(with_turns).collect(), cx);
    }

    /// Adds the dialogue to the list and selects it.
    fn add(&mut self, dialogue: Dialogue, cx: &mut Cx) {
        self.selected = dialogue.name.clone();
        self.put(dialogue);
        self.go_to(0, cx);
    }

    fn branches(&self, dialogue: &Dialogue) -> Vec<&Dialogue> {
        self.all.iter().filter(|other| other.case_name == dialogue.case_name).collect()
    }

    fn pick_partner(&self, dialogue: &Dialogue, cx: &mut Cx) {
        let item = |other: &Dialogue| {
            let name = other.name.clone();
            let detail = if name == dialogue.name { "none".into() } else { other.summary() };
            Item::new(&other.name, detail, self.inbox.update(|view, _| view.beside = Some(name)))
        };
        cx.open(Picker::new("Beside it", self.branches(dialogue).into_iter().map(item)));
    }

    fn compare_branches(&self, dialogue: &Dialogue, cx: &mut Cx) {
        let all = self.branches(dialogue);
        let legend: String =
            all.iter().map(|one| format!("\n{}: {}", one.name, one.summary())).collect();
        let text = crate::text::columns(&comparison_table(&all)) + &legend;
        cx.open(Pager::new("By checkpoint", widgets::lines(&text, widgets::PLAIN)));
    }

    fn save_case(&self, dialogue: Dialogue, cx: &mut Cx) {
        let inbox = self.inbox.clone();
        let submit = move |name: String| {
            let dialogue = dialogue.clone();
            let inbox = inbox.clone();
            Ok(to_cx(move |cx| {
                let session = cx.setup.workspace.session.clone();
                cx.query_first(move |engine| {
                    let saved = engine.save_case(&session, &dialogue, &name)?;
                    Ok(inbox.update(|view, cx| view.add(saved, cx)))
                });
            }))
        };
        cx.open(Form::single("Save as a case", "Name", "", "my-case", submit));
    }

    fn open_case(&self, cx: &mut Cx) {
        let inbox = self.inbox.clone();
        let submit = move |file: String| {
            let inbox = inbox.clone();
            Ok(to_cx(move |cx| {
                cx.query_first(move |_| {
                    let opened = Dialogue::of_file(&typed_path(&file))?;
                    Ok(inbox.update(|view, cx| view.add(opened, cx)))
                });
            }))
        };
        cx.open(Form::single("Open a case file", "File", "", "my-case.toml", submit));
    }

    fn delete(&self, dialogue: Dialogue, cx: &mut Cx) {
        if let Err(error) = dialogue.check_deletable() {
            return cx.complain(error);
        }

        let question = format!("Delete {}?", dialogue.name);
        let session = cx.setup.workspace.session.clone();
        let reload = to_cx(|cx| cx.request(Request::Show(ViewId::Cases)));
        let delete = to_cx(move |cx| {
            cx.query_first(move |engine| {
                engine.delete_dialogue(&session, &dialogue).map(|()| reload)
            })
        });
        cx.open(Picker::confirm(&question, "delete it", delete));
    }
}

fn export(dialogue: Dialogue, cx: &mut Cx) {
    let name = format!("{}.md", dialogue.name);
    let intro = "A name that ends in .toml gets a case file.";
    save_as(cx, "Export the dialogue", &name, intro, move |_, path| {
        match path.extension().is_some_and(|ending| ending == "toml") {
            true => dialogue.to_case().to_toml(),
            false => Ok(dialogue.to_markdown()),
        }
    });
}

//! What can be done with the selected dialogue, and the dialogs that it takes.

use super::*;
use crate::engine::dialogue::comparison_table;
use crate::prompt::{Marker, sections};
use crate::tui::dialog::{Form, Item, Pager, Picker, Writer};
use crate::tui::effect::{Update, to_cx};
use crate::tui::files::{save_as, typed_path};
use crate::tui::models;

/// Holds the dialogues from their first open turn on.
fn hold_open(dialogues: Vec<Dialogue>) -> Update {
    let with_turns = |dialogue: Dialogue| {
        let turns = dialogue.open_turns();
        (dialogue, turns)
    };
    to(move |view: &mut Cases, cx| view.hold(dialogues.into_iter().map(with_turns).collect(), cx))
}

/// Adds the dialogue to the list and selects it.
fn add(dialogue: Dialogue) -> Update {
    to(move |view: &mut Cases, cx| {
        view.selected = dialogue.name.clone();
        view.put(dialogue);
        view.go_to(0, cx);
    })
}

impl Cases {
    pub fn follow_up(dialogue: Dialogue, cx: &mut Cx) {
        let title = format!("Follow up on {}", dialogue.case.title);
        let submit = move |values: &[String]| {
            let (dialogue, turn) = dialogue.follow_up(&values[0]).map_err(|error| error.0)?;
            Ok(to_cx(move |cx| {
                cx.show::<Self>();
                cx.behind_queries(to(move |view: &mut Self, cx| {
                    view.hold(vec![(dialogue, vec![turn])], cx)
                }));
            }))
        };
        cx.open(Form::new(&title, submit).field("Question", "", "Why is that so?"));
    }

    pub(super) fn act_on(&mut self, dialogue: Dialogue, action: Action, cx: &mut Cx) {
        let session = cx.setup.session.clone();
        let branches = || self.all.iter().filter(|other| other.case_name == dialogue.case_name);
        match action {
            RUN_LIVE | FORK | WITH_AND_WITHOUT | ASK_MORE if !models::is_ready(cx, action) => {}
            RUN_LIVE if dialogue.is_reference() || dialogue.open_turns().is_empty() => {
                cx.then(hold_open(vec![dialogue.afresh(dialogue.with_knowledge)]))
            }
            RUN_LIVE => cx.then(hold_open(vec![dialogue])),
            WITH_AND_WITHOUT => match dialogue.with_and_without() {
                Ok(both) => cx.then(hold_open(both.into())),
                Err(error) => cx.complain(error),
            },
            FORK => cx.open(fork(dialogue, self.turn)),
            ASK_MORE => Self::follow_up(dialogue, cx),
            BESIDE => {
                let item = |other: &Dialogue| {
                    let name = Some(other.name.clone());
                    Item::new(
                        &other.name,
                        if other.name == dialogue.name { "none".into() } else { other.summary() },
                        to(|view: &mut Self, _| view.beside = name),
                    )
                };
                cx.open(Picker::new("Beside it", branches().map(item)));
            }
            COMPARE_BRANCHES => {
                let all: Vec<&Dialogue> = branches().collect();
                let key = all
                    .iter()
                    .map(|one| format!("\n{}: {}", one.name, one.summary()))
                    .collect::<String>();
                cx.open(Pager::new(
                    "By checkpoint",
                    widgets::lines(
                        &(crate::text::columns(&comparison_table(&all)) + &key),
                        widgets::PLAIN,
                    ),
                ));
            }
            SAVE_CASE => {
                let submit = move |values: &[String]| {
                    let (session, dialogue, name) =
                        (session.clone(), dialogue.clone(), values[0].clone());
                    Ok(to_cx(move |cx| {
                        cx.query_first(move |engine| {
                            engine.save_case(&session, &dialogue, &name).map(add)
                        })
                    }))
                };
                cx.open(Form::new("Save as a case", submit).field("Name", "", "my-case"));
            }
            EXPORT_CASE => {
                let (name, intro) = (
                    format!("{}.md", dialogue.name),
                    "A name that ends in .toml gets a case file.",
                );
                save_as(cx, "Export the dialogue", &name, intro, move |_, path| {
                    match path.extension().is_some_and(|ending| ending == "toml") {
                        true => dialogue.to_case().to_toml(),
                        false => Ok(dialogue.to_markdown()),
                    }
                });
            }
            OPEN_CASE => {
                let submit = |values: &[String]| {
                    let path = typed_path(&values[0]);
                    Ok(to_cx(move |cx| cx.query_first(move |_| Ok(add(Dialogue::of_file(&path)?)))))
                };
                cx.open(Form::new("Open a case file", submit).field("File", "", "my-case.toml"));
            }
            _ => {
                let (question, deletable) =
                    (format!("Delete {}?", dialogue.name), dialogue.check_deletable());
                let delete = to_cx(move |cx| {
                    cx.query_first(move |engine| {
                        engine.delete_dialogue(&session, &dialogue).map(|()| to(Self::enter))
                    })
                });
                match deletable {
                    Ok(()) => cx.open(Picker::confirm(&question, "delete it", delete)),
                    Err(error) => cx.complain(error),
                }
            }
        }
    }
}

/// Edits a turn's knowledge and question under the markers of a prompt.
fn fork(dialogue: Dialogue, turn: usize) -> Writer {
    let script = &dialogue.case.turns[turn];
    let text = format!("--- knowledge\n{}\n--- user\n{}", dialogue.knowledge(script), script.user);
    Writer::new(format!("Fork {} at turn {}", dialogue.name, turn + 1), &text, move |text| {
        let parts = sections(text).map_err(|error| error.to_string())?;
        if let Some(other) =
            parts.iter().find(|part| !matches!(part.marker, Marker::Knowledge | Marker::User))
        {
            return Err(format!("line {}: a turn has only --- knowledge and --- user", other.line));
        }
        let body = |marker| {
            parts
                .iter()
                .filter(|part| part.marker == marker)
                .map(|part| &text[part.body.clone()])
                .collect::<String>()
        };
        let branch = dialogue.fork(turn, Some(&body(Marker::Knowledge)), Some(&body(Marker::User)));
        Ok(hold_open(vec![branch.map_err(|error| error.0)?]))
    })
}

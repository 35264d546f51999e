//! The Cases view: case studies and recorded dialogues, a turn at a time.

mod dialogs;
mod draw;
mod live;
mod player;

use std::collections::HashMap;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::{self, Action, actions, moved, rows_moved};
use super::context::Cx;
use super::effect::{Post, to};
use super::view::{Input, View};
use super::widgets;
use crate::chem::Molecule;
use crate::chem::picture::Drawing;
use crate::engine::dialogue::{Dialogue, Source};
use live::Live;
use player::Player;

const SCOPE: &str = "Cases";
const STRUCTURES_DRAWN: usize = 3;

actions! {
    SCOPE => {
        PLAY: "play", "space enter", "play", "Play or pause the replay";
        PREVIOUS_TURN: "previous-turn", "left h", "back", "Step to the previous turn";
        NEXT_TURN: "next-turn", "right l", "step", "Step to the next turn";
        FASTER: "faster", "+ =", "faster", "Replay faster";
        SLOWER: "slower", "-", "slower", "Replay slower";
        RUN_LIVE: "run-live", "r ctrl+r", "run live", "Run the case live, or go on with a stopped dialogue";
        FORK: "fork", "e", "fork", "Edit this turn and fork from it";
        WITH_AND_WITHOUT: "with-and-without", "K", "± knowledge", "Run with and without the knowledge, side by side";
        ASK_MORE: "ask-more", "f", "follow up", "Ask a follow-up question";
        BESIDE: "beside", "b", "beside", "Choose the dialogue that stands beside this one";
        COMPARE_BRANCHES: "compare-branches", "c", "compare", "Compare this case's branches by checkpoint";
        SAVE_CASE: "save-case", "a", "save as case", "Save this conversation as a new case";
        EXPORT_CASE: "export-case", "x", "export", "Export this dialogue as Markdown or a case file";
        OPEN_CASE: "open-case", "o", "open", "Open a case file";
        DELETE_CASE: "delete-case", "delete", "delete", "Delete this dialogue";
    }
}

#[derive(Default)]
pub struct Cases {
    all: Vec<Dialogue>,
    /// By name, since the list changes.
    selected: String,
    /// The dialogue in the second column, where it is not the reference.
    beside: Option<String>,
    turn: usize,
    /// How far the turn is scrolled; `None` follows the reply's end.
    top: Option<usize>,
    drawn_top: usize,
    reading: bool,
    list: (usize, Rect),
    player: Player,
    live: Option<Live>,
    /// By dialogue and turn: the structures that it mentions.
    pictures: HashMap<(String, usize), Vec<(String, Drawing)>>,
}

impl Cases {
    fn index(&self) -> usize {
        self.all.iter().position(|dialogue| dialogue.name == self.selected).unwrap_or(0)
    }

    fn dialogue(&self) -> Option<&Dialogue> {
        self.all.get(self.index())
    }

    /// The dialogue in the second column.
    fn partner(&self) -> Option<&Dialogue> {
        let own = self.dialogue()?;
        let name = self.beside.as_ref().unwrap_or(&own.case_name);
        self.all.iter().find(|other| other.name == *name && other.name != own.name)
    }

    /// Adds the dialogue after the others of its case, or replaces the one of its name.
    fn put(&mut self, dialogue: Dialogue) {
        self.pictures.retain(|(name, _), _| *name != dialogue.name);
        let after = self
            .all
            .iter()
            .rposition(|other| other.case_name == dialogue.case_name)
            .map_or(self.all.len(), |at| at + 1);
        match self.all.iter_mut().find(|known| known.name == dialogue.name) {
            Some(known) => *known = dialogue,
            None => self.all.insert(after, dialogue),
        }
    }

    fn select(&mut self, index: usize, cx: &mut Cx) {
        let Some(next) = self.all.get(index).filter(|next| next.name != self.selected) else {
            return;
        };
        // Branches of one case are compared turn by turn.
        let turn = if self.dialogue().is_some_and(|last| last.case_name == next.case_name) {
            self.turn
        } else {
            0
        };
        (self.selected, self.beside) = (next.name.clone(), None);
        self.player.stop();
        self.go_to(turn, cx);
    }

    fn go_to(&mut self, turn: usize, cx: &mut Cx) {
        let Some(dialogue) = self.dialogue() else { return };
        let turn = moved(turn, 0, dialogue.case.turns.len());
        let (key, dialogue) = ((dialogue.name.clone(), turn), dialogue.clone());
        (self.turn, self.top) = (turn, Some(0));
        if self.pictures.contains_key(&key) {
            return;
        }
        cx.spawn(async move |_, post: Post<Self>| {
            let draw = |smiles: String| {
                Molecule::parse(&smiles)
                    .ok()
                    .map(|molecule| (smiles, Drawing::of_molecule(&molecule)))
            };
            let drawn = tokio::task::spawn_blocking(move || {
                dialogue
                    .structures(turn)
                    .into_iter()
                    .take(STRUCTURES_DRAWN)
                    .filter_map(draw)
                    .collect()
            });
            let drawn = drawn.await?;
            post.send(|view, _| drop(view.pictures.insert(key, drawn)));
            Ok(())
        });
    }

    fn scroll(&mut self, rows: isize) {
        self.top = Some(self.top.unwrap_or(self.drawn_top).saturating_add_signed(rows));
    }
}

impl View for Cases {
    fn tab(&self) -> Action {
        action::SHOW_CASES
    }

    fn actions(&self) -> &'static [Action] {
        ACTIONS
    }

    fn scopes(&self) -> [&'static str; 2] {
        [SCOPE; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Action> {
        match (&self.live, self.player.is_playing()) {
            (Some(_), _) => vec![action::CANCEL, NEXT_TURN, action::NEXT_PANE],
            (None, true) => vec![Action { hint: "pause", ..PLAY }, FASTER, SLOWER, NEXT_TURN],
            _ => vec![
                PLAY,
                NEXT_TURN,
                RUN_LIVE,
                FORK,
                ASK_MORE,
                WITH_AND_WITHOUT,
                COMPARE_BRANCHES,
                action::NEXT_PANE,
                EXPORT_CASE,
            ],
        }
    }

    fn act(&mut self, action: Action, cx: &mut Cx) -> bool {
        match (action, rows_moved(action)) {
            (_, Some(rows)) if self.reading || rows.unsigned_abs() > 1 => self.scroll(rows),
            (_, Some(rows)) => self.select(moved(self.index(), rows, self.all.len()), cx),
            (action::NEXT_PANE | action::PREVIOUS_PANE, _) => self.reading ^= true,
            (action::CANCEL, _) => {
                return self.live.as_ref().map(|live| live.stop.cancel()).is_some();
            }
            (PREVIOUS_TURN | NEXT_TURN, _) => {
                self.player.stop();
                self.go_to(
                    self.turn.saturating_add_signed(if action == NEXT_TURN { 1 } else { -1 }),
                    cx,
                );
            }
            (PLAY, _) => self.play_or_pause(cx),
            (FASTER | SLOWER, _) => self.player.change_speed(action == FASTER),
            _ if ACTIONS.contains(&action) => self
                .dialogue()
                .cloned()
                .into_iter()
                .for_each(|dialogue| self.act_on(dialogue, action, cx)),
            _ => return false,
        }
        true
    }

    fn input(&mut self, input: Input, cx: &mut Cx) {
        match input {
            Input::Mouse(mouse) if mouse.column > self.list.1.right() => {
                self.scroll(widgets::wheel(mouse).unwrap_or(0) * 2)
            }
            Input::Mouse(mouse) => {
                self.select(widgets::pointed(mouse, self.list, self.index(), self.all.len()), cx)
            }
            _ => {}
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        let session = cx.setup.session.clone();
        cx.query_first(move |engine| {
            let stored = engine.dialogues(&session)?;
            Ok(to(|view: &mut Self, cx| {
                let files = std::mem::replace(&mut view.all, stored)
                    .into_iter()
                    .filter(|dialogue| dialogue.source == Source::File);
                files.for_each(|dialogue| view.put(dialogue));
                view.pictures.clear();
                view.go_to(view.turn, cx);
            }))
        });
    }

    fn leave(&mut self, _: &mut Cx) {
        self.player.stop();
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        draw::draw(self, area, buffer, cx);
        None
    }
}

//! What the Cases view holds, and moving within it.

use std::collections::{HashMap, HashSet};

use tokio_util::sync::CancellationToken;

use super::player::Player;
use crate::engine::dialogue::Dialogue;
use crate::tui::action::moved;
use crate::tui::context::Cx;
use crate::tui::figure::Figure;
use crate::tui::inbox::Inbox;
use crate::tui::reply_view::ReplyView;
use crate::tui::widgets::Viewport;

/// Dialogues that are being asked of a model.
pub struct Live {
    pub stop: CancellationToken,
    /// By dialogue.
    pub turns: HashMap<String, LiveTurn>,
}

/// The turn being asked, and its reply so far.
pub struct LiveTurn {
    pub turn: usize,
    pub model: String,
    pub reply: ReplyView,
}

#[derive(Default)]
pub struct Cases {
    pub(super) all: Vec<Dialogue>,
    /// By name, since the list changes.
    pub(super) selected: String,
    /// The dialogue in the second column, where it is not the reference.
    pub(super) beside: Option<String>,
    pub(super) turn: usize,
    /// How far the turn is scrolled; `None` follows the reply's end.
    pub(super) top: Option<usize>,
    pub(super) drawn_top: usize,
    pub(super) reading: bool,
    pub(super) list: Viewport,
    pub(super) player: Player,
    pub(super) live: Option<Live>,
    /// By dialogue and turn: the structures that it mentions.
    pub(super) pictures: HashMap<(String, usize), Vec<Figure>>,
    pub(super) inbox: Inbox<Self>,
}

impl Cases {
    pub(super) fn index(&self) -> usize {
        self.all.iter().position(|dialogue| dialogue.name == self.selected).unwrap_or(0)
    }

    pub(super) fn dialogue(&self) -> Option<&Dialogue> {
        self.all.get(self.index())
    }

    /// The dialogue in the second column.
    pub(super) fn partner(&self) -> Option<&Dialogue> {
        let own = self.dialogue()?;
        let name = self.beside.as_ref().unwrap_or(&own.case_name);
        self.all.iter().find(|other| other.name == *name && other.name != own.name)
    }

    /// The selected dialogue, and the one beside it.
    pub(super) fn columns(&self) -> Vec<&Dialogue> {
        self.dialogue().into_iter().chain(self.partner()).collect()
    }

    /// Adds the dialogue after the others of its case, or replaces the one of its name.
    pub(super) fn put(&mut self, dialogue: Dialogue) {
        let known = self.all.iter().find(|known| known.name == dialogue.name);
        self.pictures.retain(|(name, turn), _| {
            *name != dialogue.name || known.is_some_and(|known| is_same_at(known, &dialogue, *turn))
        });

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

    pub(super) fn select(&mut self, index: usize, cx: &mut Cx) {
        let Some(next) = self.all.get(index).filter(|next| next.name != self.selected) else {
            return;
        };
        // Branches of one case are compared turn by turn.
        let turn = if self.dialogue().is_some_and(|last| last.case_name == next.case_name) {
            self.turn
        } else {
            0
        };

        self.selected = next.name.clone();
        self.beside = None;
        self.player.stop();
        self.go_to(turn, cx);
    }

    pub(super) fn go_to(&mut self, turn: usize, cx: &mut Cx) {
        let Some(dialogue) = self.dialogue().cloned() else { return };
        self.turn = moved(turn, 0, dialogue.case.turns.len());
        self.top = Some(0);

        if !self.pictures.contains_key(&(dialogue.name.clone(), self.turn)) {
            self.lay_out(dialogue, cx);
        }
    }

    /// Has the pictures of this turn made. They are dropped if a reply arrives meanwhile.
    fn lay_out(&self, dialogue: Dialogue, cx: &mut Cx) {
        let turn = self.turn;
        let inbox = self.inbox.clone();
        let work = move || {
            let all = dialogue.illustrations(turn, &mut HashSet::new());
            let figures =
                all.into_iter().map(|one| Figure::new(one.caption, one.drawing)).collect();
            inbox.update(move |view, _| {
                let known = view.all.iter().find(|known| known.name == dialogue.name);
                if known.is_some_and(|known| is_same_at(known, &dialogue, turn)) {
                    view.pictures.insert((dialogue.name, turn), figures);
                }
            })
        };

        cx.spawn(async move |_, post| {
            post.send(tokio::task::spawn_blocking(work).await?);
            Ok(())
        });
    }

    pub(super) fn scroll(&mut self, rows: isize) {
        self.top = Some(self.top.unwrap_or(self.drawn_top).saturating_add_signed(rows));
    }
}

fn is_same_at(one: &Dialogue, other: &Dialogue, turn: usize) -> bool {
    one.case.turns.get(turn) == other.case.turns.get(turn)
        && one.outcomes.get(&turn) == other.outcomes.get(&turn)
}

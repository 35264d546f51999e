//! Asking the chosen model the turns of dialogues.

use std::collections::HashMap;

use tokio_util::sync::CancellationToken;

use super::state::{Cases, Live, LiveTurn};
use crate::engine::Agreed;
use crate::engine::dialogue::{Dialogue, Pace, Talk, TalkEvent};
use crate::llm::Delta;
use crate::tui::consent;
use crate::tui::context::Cx;
use crate::tui::reply_view::ReplyView;

impl Cases {
    /// Asks these turns of one dialogue, or of two side by side.
    pub fn ask_turns(&mut self, turns: Vec<(Dialogue, Vec<usize>)>, cx: &mut Cx) {
        if self.live.is_some() {
            return cx.complain("a dialogue is still running; wait for it or cancel it");
        }

        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let prepared =
                engine.prepare_talk(&setup.workspace.session, turns, setup.settings())?;
            Ok(consent::ask(prepared, move |talk, cx| {
                inbox.update(|view, cx| view.converse(talk, cx))(cx)
            }))
        });
    }

    fn converse(&mut self, talk: Agreed<Talk>, cx: &mut Cx) {
        let stop = CancellationToken::new();
        self.live = Some(Live { stop: stop.clone(), turns: HashMap::new() });
        self.player.stop();

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let listener = |dialogue: &Dialogue, event| match event {
                TalkEvent::Delta(delta) => {
                    let name = dialogue.name.clone();
                    post.send(inbox.update(move |view, _| view.on_delta(&name, delta)));
                }
                event => {
                    let dialogue = dialogue.clone();
                    post.send(inbox.update(move |view, cx| view.advance(dialogue, event, cx)));
                }
            };
            let outcome = engine.converse(talk, Pace::SideBySide, &stop, &listener).await;
            post.send(inbox.update(|view, _| view.live = None));
            outcome.map(drop)
        });
    }

    /// The first dialogue is selected, and the second or else its parent stands beside it.
    fn begin(&mut self, dialogue: Dialogue, place: usize, turn: usize, cx: &mut Cx) {
        if place == 0 {
            self.selected = dialogue.name.clone();
            self.beside = dialogue.fork.as_ref().map(|fork| fork.parent.clone());
        } else {
            self.beside = Some(dialogue.name.clone());
        }
        self.put(dialogue);
        self.go_to(if place == 0 { turn } else { self.turn }, cx);
    }

    fn on_delta(&mut self, name: &str, delta: Delta) {
        if let Some(asked) = self.live.as_mut().and_then(|live| live.turns.get_mut(name)) {
            asked.reply.hear(delta);
        }
    }

    /// The view goes along from turn to turn, unless the user has stepped away.
    fn advance(&mut self, dialogue: Dialogue, event: TalkEvent, cx: &mut Cx) {
        let Some(live) = &mut self.live else { return };
        let name = dialogue.name.clone();
        let shown = match event {
            TalkEvent::Asked { turn, model } => {
                let asked = LiveTurn { turn, model, reply: ReplyView::default() };
                let last = live.turns.insert(name.clone(), asked);
                last.is_none_or(|last| last.turn == self.turn).then_some(turn)
            }
            TalkEvent::Ended { turn } => (turn == self.turn).then_some(turn),
            TalkEvent::Begun { place, turn } => return self.begin(dialogue, place, turn, cx),
            TalkEvent::Delta(_) | TalkEvent::Over { .. } => None,
        };

        self.put(dialogue);
        if name == self.selected
            && let Some(turn) = shown
        {
            self.go_to(turn, cx);
            self.top = None;
        }
    }
}

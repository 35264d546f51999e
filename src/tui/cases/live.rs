//! Holding dialogues with the chosen model.

use std::collections::HashMap;

use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::state::{Cases, Live, LiveTurn};
use crate::engine::dialogue::{Dialogue, Talk, TalkEvent};
use crate::llm::Delta;
use crate::tui::context::Cx;
use crate::tui::reply_view::ReplyView;

impl Cases {
    /// Asks these turns of one dialogue, or of two side by side.
    pub fn hold(&mut self, mut held: Vec<(Dialogue, Vec<usize>)>, cx: &mut Cx) {
        if self.live.is_some() {
            return cx.complain("a dialogue is still running; wait for it or cancel it");
        }
        let setup = cx.setup.clone();
        let talk = Talk {
            session: setup.session,
            model: setup.model,
            settings: setup.settings,
            stop: CancellationToken::new(),
        };
        self.live = Some(Live { stop: talk.stop.clone(), turns: HashMap::new() });
        self.player.stop();

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let converse = async |(dialogue, turns): &mut (Dialogue, Vec<usize>)| {
                let mut listener = |dialogue: &Dialogue, event| match (dialogue.name.clone(), event)
                {
                    (name, TalkEvent::Delta(delta)) => {
                        post.send(inbox.update(move |view, _| view.hear(&name, delta)))
                    }
                    (_, event) => {
                        let dialogue = dialogue.clone();
                        post.send(inbox.update(move |view, cx| view.advance(dialogue, event, cx)));
                    }
                };
                engine.converse(&talk, dialogue, turns, &mut listener).await
            };
            let mut outcome = held
                .iter_mut()
                .try_for_each(|(dialogue, _)| engine.record(&talk.session, dialogue));
            if outcome.is_ok() {
                let begun = held.iter().map(|(dialogue, _)| dialogue.clone()).collect();
                let turn = held[0].1.first().copied();
                post.send(inbox.update(move |view, cx| view.begin(begun, turn.unwrap_or(0), cx)));
                outcome = join_all(held.iter_mut().map(converse)).await.into_iter().collect();
            }
            post.send(inbox.update(|view, _| view.live = None));
            outcome
        });
    }

    fn begin(&mut self, dialogues: Vec<Dialogue>, turn: usize, cx: &mut Cx) {
        let parent = dialogues[0].fork.as_ref().map(|fork| fork.parent.clone());
        self.selected = dialogues[0].name.clone();
        self.beside = dialogues.get(1).map(|second| second.name.clone()).or(parent);
        dialogues.into_iter().for_each(|dialogue| self.put(dialogue));
        self.go_to(turn, cx);
    }

    fn hear(&mut self, name: &str, delta: Delta) {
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
                let last = live
                    .turns
                    .insert(name.clone(), LiveTurn { turn, model, reply: ReplyView::default() });
                last.is_none_or(|last| last.turn == self.turn).then_some(turn)
            }
            TalkEvent::Ended { turn } => (turn == self.turn).then_some(turn),
            TalkEvent::Delta(_) => None,
        };
        self.put(dialogue);
        if let Some(turn) = shown.filter(|_| name == self.selected) {
            self.go_to(turn, cx);
            self.top = None;
        }
    }
}

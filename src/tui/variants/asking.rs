//! Asking the variants: one question, or all in a race.

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::{Chosen, Reply, Variants};
use crate::engine::race::{Race, Racing};
use crate::engine::{Agreed, Event, Run, RunId, Work};
use crate::tui::action::VariantsAction;
use crate::tui::consent;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::Pager;
use crate::tui::reply_view::ReplyView;
use crate::tui::request::Request;
use crate::tui::widgets::{self, PLAIN};

impl Variants {
    pub(super) fn ask(&mut self, cx: &mut Cx) {
        let Some(Chosen { setup, lineup }) = self.chosen.clone() else { return };
        self.stop_replies();

        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let question = setup.question().context("no question is selected")?;
            let prepared = engine.prepare_side_by_side(&lineup, question)?;
            Ok(consent::ask(prepared, move |plans, cx| {
                cx.query_first(move |engine| {
                    let works = engine.start_each(plans)?;
                    Ok(inbox.update(move |view, cx| view.begin(works, cx)))
                });
            }))
        });
    }

    fn begin(&mut self, works: Vec<Work>, cx: &mut Cx) {
        self.stop_replies();
        self.scrolled_up = 0;

        for work in works {
            let run = work.run.id;
            let stop = work.stop.clone();
            self.replies.push(Reply { run, stop, view: ReplyView::default(), answer: None });

            let inbox = self.inbox.clone();
            cx.spawn(async move |engine, post| {
                let listener =
                    |event| post.send(inbox.update(move |view, _| view.on_event(run, event)));
                let outcome = engine.work(work, &listener).await;
                post.send(inbox.update(move |view, _| view.end(run, outcome)));
                Ok(())
            });
        }
    }

    fn reply_of(&mut self, run: RunId) -> Option<&mut Reply> {
        self.replies.iter_mut().find(|reply| reply.run == run)
    }

    fn on_event(&mut self, run: RunId, event: Event) {
        let Some(reply) = self.reply_of(run) else { return };
        match event {
            Event::Delta { position: 0, delta } => reply.view.hear(delta),
            Event::Responded { position: 0, response } => reply.view.respond(&response),
            Event::Answered(answer) => {
                if let Some(ballot) = answer.winning_ballot() {
                    let read = answer.words_read(ballot.position);
                    reply.view = ReplyView::of_ballot(ballot.clone(), read);
                }
                if let Some(error) = &answer.error {
                    reply.view.break_off(error);
                }
                reply.answer = Some(*answer);
            }
            _ => {}
        }
    }

    fn end(&mut self, run: RunId, outcome: Result<Run>) {
        let failure = outcome.map_or_else(|error| Some(format!("{error:#}")), |run| run.message);
        if let Some(reply) = self.reply_of(run) {
            reply.view.break_off(failure.as_deref().unwrap_or("cancelled"));
        }
    }

    /// Shows the cost, and asks.
    pub(super) fn offer_race(&mut self, cx: &mut Cx) {
        let Some(Chosen { lineup, .. }) = self.chosen.clone() else { return };
        if self.racing.is_some() {
            return cx.say("The race is on already.");
        }

        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let prepared = engine.prepare_race(&lineup, None)?;
            let cost = format!("At most {}.", consent::summary(&prepared.preview));
            let start = inbox.update(move |view, cx| {
                let racing = consent::agree(prepared, cx);
                view.start_race(racing, cx);
            });
            let pager = Pager::new("Race on all materials?", widgets::lines(&cost, PLAIN));
            Ok(to_cx(move |cx| cx.open(pager.choice("y", "start", start))))
        });
    }

    fn start_race(&mut self, racing: Agreed<Racing>, cx: &mut Cx) {
        let stop = CancellationToken::new();
        self.racing = Some(stop.clone());
        self.race = None;

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let listener = |race: &Race| {
                let race = race.clone();
                post.send(inbox.update(move |view, _| view.race = Some(race)));
            };
            let outcome = engine.race(racing, &stop, &listener).await;
            post.send(inbox.update(move |view, cx| view.end_race(outcome, cx)));
            Ok(())
        });
    }

    fn end_race(&mut self, outcome: Result<Race>, cx: &mut Cx) {
        self.racing = None;
        cx.request(Request::BatchEnded);
        let race = match outcome {
            Ok(race) => race,
            Err(error) => return cx.complain(error),
        };

        if race.is_done() {
            cx.say(race.conclusion());
        } else {
            let key = cx.keymap.label(VariantsAction::Race);
            cx.say(format!("Stopped. {key} races again, from the cache as far as it goes."));
        }
        self.selected = race.leader.unwrap_or(self.selected);
        self.race = Some(race);
    }
}

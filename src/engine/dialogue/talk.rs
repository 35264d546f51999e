//! Asking a model the turns of a dialogue, one after another.

use std::sync::Mutex;

use anyhow::Result;
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::{Dialogue, GradedReply, Outcome, Speaker};
use crate::engine::Engine;
use crate::engine::call::{Account, Call, Caller, Fault};
use crate::engine::consent::{Agreed, Prepared};
use crate::engine::estimate::Estimate;
use crate::engine::models::locked;
use crate::engine::settings::Settings;
use crate::engine::solver::{Ask, Solver, SolverEvent, Step};
use crate::llm::{Delta, FailureKind, Urgency};
use crate::store::{Ballot, Session};

/// Dialogues to hold, each with the turns to ask.
pub struct Talk {
    session: Session,
    caller: Caller,
    dialogues: Vec<(Dialogue, Vec<usize>)>,
}

/// How several dialogues are held.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pace {
    InTurn,
    SideBySide,
}

/// What happens while dialogues are held.
#[derive(Debug, Clone)]
pub enum TalkEvent {
    /// The dialogue has its name. `place` is its index in the talk, and `turn` its first to ask.
    Begun {
        place: usize,
        turn: usize,
    },
    Asked {
        turn: usize,
        model: String,
    },
    Delta(Delta),
    /// The turn is graded and stored.
    Ended {
        turn: usize,
    },
    /// The dialogue is over. It is whole if every turn that was to be asked has a reply.
    Over {
        is_whole: bool,
    },
}

type Listener<'a> = &'a (dyn Fn(&Dialogue, TalkEvent) + Sync);

/// The solver of one turn: its transcript is the dialogue so far.
struct NextTurn<'a> {
    dialogue: &'a Dialogue,
    turn: usize,
    model: &'a str,
}

impl Dialogue {
    fn call(&self, turn: usize) -> Call {
        Call {
            messages: self.messages(turn),
            // The same for every branch, so that they meet the same luck and share the cache.
            subject: format!("{}/{turn}", self.case_name),
            stop_at_answer: self.case.turns[turn].checkpoint.is_some(),
            one_line: false,
            ..Call::default()
        }
    }
}

impl Solver for NextTurn<'_> {
    type Outcome = GradedReply;

    fn next(&self, transcript: &[Ballot]) -> Step<GradedReply> {
        let Some(Ballot { reply, cached, .. }) = transcript.first() else {
            return Step::Ask(vec![Ask::opening(0, self.dialogue.call(self.turn))]);
        };
        let speaker = Speaker::Model(self.model.to_owned());
        let said = GradedReply::new(speaker, reply.clone(), &self.dialogue.case.turns[self.turn]);
        Step::Done(GradedReply { cached: *cached, ..said })
    }
}

impl Engine {
    /// Checkpoints are graded by rule, so no judge takes part.
    pub fn prepare_talk(
        &self,
        session: &Session,
        dialogues: Vec<(Dialogue, Vec<usize>)>,
        settings: &Settings,
    ) -> Result<Prepared<Talk>> {
        let Settings { conditions, limits, .. } = settings;
        let account =
            Account { session: Some(session.id), ..Account::new(*limits, Urgency::Interactive) };
        let caller = self.caller(&conditions.model, &conditions.params, &account)?;

        let turns = || {
            dialogues
                .iter()
                .flat_map(|(dialogue, turns)| turns.iter().map(move |turn| (dialogue, *turn)))
        };
        let mut estimate = Estimate::of_questions(turns().count());
        estimate.add(&caller, turns().map(|(dialogue, turn)| Ok(vec![dialogue.call(turn)])))?;

        Ok(Prepared {
            preview: self.preview(estimate, [&conditions.model], *limits)?,
            work: Talk { session: session.clone(), caller, dialogues },
        })
    }

    /// Holds the dialogues and gives those that were begun, as recorded.
    pub async fn converse(
        &self,
        Agreed(mut talk): Agreed<Talk>,
        pace: Pace,
        stop: &CancellationToken,
        listener: Listener<'_>,
    ) -> Result<Vec<Dialogue>> {
        let mut waiting = std::mem::take(&mut talk.dialogues).into_iter().enumerate();
        let at_once = if pace == Pace::SideBySide { usize::MAX } else { 1 };

        let mut held = Vec::new();
        while waiting.len() > 0 && !stop.is_cancelled() {
            let mut begun = Vec::new();
            for (place, (mut dialogue, turns)) in waiting.by_ref().take(at_once) {
                if dialogue.name.is_empty() {
                    dialogue = self.recorded(&talk.session, dialogue).await?;
                }
                listener(
                    &dialogue,
                    TalkEvent::Begun { place, turn: turns.first().copied().unwrap_or(0) },
                );
                begun.push(self.hold(&talk, dialogue, turns, stop, listener));
            }
            for dialogue in join_all(begun).await {
                held.push(dialogue?);
            }
        }
        Ok(held)
    }

    async fn recorded(&self, session: &Session, mut dialogue: Dialogue) -> Result<Dialogue> {
        let session = session.clone();
        self.blocking(move |engine| engine.record(&session, &mut dialogue).map(|()| dialogue)).await
    }

    /// Records the dialogue after each turn. A turn that fails is passed over, unless the later
    /// ones would fail too.
    async fn hold(
        &self,
        talk: &Talk,
        mut dialogue: Dialogue,
        turns: Vec<usize>,
        stop: &CancellationToken,
        listener: Listener<'_>,
    ) -> Result<Dialogue> {
        let session = talk.session.clone();
        let name = dialogue.name.clone();
        let _claim = self.blocking(move |engine| engine.claim_dialogue(&session, &name)).await?;

        for &turn in &turns {
            dialogue.outcomes.remove(&turn);
            listener(
                &dialogue,
                TalkEvent::Asked { turn, model: talk.caller.model.spec().to_owned() },
            );
            let (outcome, goes_on) = ask(&talk.caller, &dialogue, turn, stop, listener).await;

            dialogue.outcomes.insert(turn, outcome);
            dialogue = self.recorded(&talk.session, dialogue).await?;
            listener(&dialogue, TalkEvent::Ended { turn });
            if !goes_on {
                break;
            }
        }

        let is_whole = turns.iter().all(|turn| dialogue.said(*turn).is_some());
        listener(&dialogue, TalkEvent::Over { is_whole });
        Ok(dialogue)
    }
}

/// How the turn ended, and whether the next can be asked.
async fn ask(
    caller: &Caller,
    dialogue: &Dialogue,
    turn: usize,
    stop: &CancellationToken,
    listener: Listener<'_>,
) -> (Outcome, bool) {
    let model = caller.model.spec();
    let arrived = Mutex::new(String::new());
    let on_event = |event: SolverEvent| {
        let SolverEvent::Delta { delta, .. } = event else { return };
        match &delta {
            Delta::Text(more) => locked(&arrived).push_str(more),
            Delta::Retry { .. } => locked(&arrived).clear(),
            Delta::Reasoning(_) | Delta::Progress { .. } => {}
        }
        listener(dialogue, TalkEvent::Delta(delta));
    };

    let solver = NextTurn { dialogue, turn, model };
    match stop.run_until_cancelled(caller.solve(&solver, &mut Vec::new(), None, &on_event)).await {
        Some(Ok(said)) => (Outcome::Replied(Box::new(said)), true),
        Some(Err(Fault::Model(failure))) if failure.kind == FailureKind::TooLong => {
            let error = format!(
                "the dialogue is too long for the context of {model} at turn {}. Fork an earlier \
                 turn, leave out the knowledge or choose a model with a larger context ({failure})",
                turn + 1
            );
            (Outcome::Failed { error }, false)
        }
        Some(Err(fault)) => {
            (Outcome::Failed { error: format!("{fault:#}") }, !fault.stops_the_run())
        }
        None => (Outcome::Cancelled { text: locked(&arrived).clone() }, false),
    }
}

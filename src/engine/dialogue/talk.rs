//! Asking a model the turns of a dialogue, one after another.

use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{Dialogue, Outcome, Said, Speaker};
use crate::engine::{Budget, Call, Caller, Engine, Fault};
use crate::llm::{Delta, FailureKind, Urgency};
use crate::store::{Session, Settings};

/// Who is asked, and how.
#[derive(Clone)]
pub struct Talk {
    pub session: Session,
    pub model: String,
    pub settings: Settings,
    pub stop: CancellationToken,
}

/// What happens while a dialogue is held.
#[derive(Debug, Clone)]
pub enum TalkEvent {
    Asked {
        turn: usize,
        model: String,
    },
    Delta(Delta),
    /// The turn is graded and stored.
    Ended {
        turn: usize,
    },
}

impl Engine {
    /// Asks these turns and records the dialogue after each. A turn that fails is passed over,
    /// unless the later ones would fail too.
    pub async fn converse(
        &self,
        talk: &Talk,
        dialogue: &mut Dialogue,
        turns: &[usize],
        listener: &mut (dyn FnMut(&Dialogue, TalkEvent) + Send),
    ) -> Result<()> {
        let model = self.model(&talk.model, talk.settings.base_url.as_deref())?;
        let budget = Arc::new(Budget::new(talk.settings.budget, None));
        let caller = Caller::new(&self.store, model, &talk.settings, Urgency::Interactive, budget)?;
        if dialogue.name.is_empty() {
            self.record(&talk.session, dialogue)?;
        }
        let _claim = self.claim_dialogue(&talk.session, &dialogue.name)?;
        for &turn in turns {
            dialogue.outcomes.remove(&turn);
            listener(dialogue, TalkEvent::Asked { turn, model: talk.model.clone() });
            let (outcome, goes_on) = ask(&caller, talk, dialogue, turn, listener).await;
            dialogue.outcomes.insert(turn, outcome);
            self.record(&talk.session, dialogue)?;
            listener(dialogue, TalkEvent::Ended { turn });
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}

/// How the turn ended, and whether the next can be asked.
async fn ask(
    caller: &Caller,
    talk: &Talk,
    dialogue: &Dialogue,
    turn: usize,
    listener: &mut (dyn FnMut(&Dialogue, TalkEvent) + Send),
) -> (Outcome, bool) {
    let script = &dialogue.case.turns[turn];
    // The same for every branch, so that they meet the same luck and share the cache.
    let subject = format!("{}/{turn}", dialogue.case_name);
    let call = Call {
        messages: dialogue.messages(turn),
        subject: &subject,
        stop_at_answer: script.checkpoint.is_some(),
        ..Call::default()
    };
    let mut text = String::new();
    let mut sink = |delta: Delta| {
        match &delta {
            Delta::Text(more) => text += more,
            Delta::Retry { .. } => text.clear(),
            _ => {}
        }
        listener(dialogue, TalkEvent::Delta(delta));
    };
    match talk.stop.run_until_cancelled(caller.reply(call, None, &mut sink)).await {
        Some(Ok((reply, cached))) => {
            let said = Said::new(Speaker::Model(talk.model.clone()), reply, script);
            (Outcome::Replied(Said { cached, ..said }), true)
        }
        Some(Err(Fault::Model(failure))) if failure.kind == FailureKind::TooLong => {
            let error = format!(
                "the dialogue is too long for the context of {} at turn {}. Fork an earlier turn, \
                 leave out the knowledge or choose a model with a larger context ({failure})",
                talk.model,
                turn + 1
            );
            (Outcome::Failed { error }, false)
        }
        Some(Err(fault)) => {
            (Outcome::Failed { error: format!("{fault:#}") }, !fault.stops_the_run())
        }
        None => (Outcome::Cancelled { text }, false),
    }
}

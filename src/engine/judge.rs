//! Putting replies before a model that judges them.

use std::sync::Arc;

use super::{Budget, Call, Caller, Engine, Fault};
use crate::dataset::Rubric;
use crate::error::BadInput;
use crate::grade::Grade;
use crate::grade::judge::{Scope, hearing};
use crate::llm::{Failure, FailureKind, Params, Urgency};
use crate::store::{RunId, Settings};

/// A model that grades, and how much it is asked to.
pub struct Judge {
    caller: Caller,
    scope: Scope,
}

impl Engine {
    /// The judge that the settings name, if any. Its requests are charged to the run.
    pub fn judge(
        &self,
        settings: &Settings,
        budget: Arc<Budget>,
        run: Option<RunId>,
    ) -> Result<Option<Judge>, BadInput> {
        let Some(spec) = &settings.judge else { return Ok(None) };
        let model = self.model(spec, settings.judge_url.as_deref())?;
        let params = Params { temperature: Some(0.0), ..Params::default() };
        let steady = Settings { params, concurrency: settings.concurrency, ..Settings::default() };
        let mut caller = Caller::new(&self.store, model, &steady, Urgency::Batch, budget)?;
        caller.run = run;
        Ok(Some(Judge { caller, scope: settings.judge_scope }))
    }
}

impl Judge {
    pub fn concurrency(&self) -> usize {
        self.caller.concurrency
    }

    /// The judge's grade, or `None` when the rule's is enough. An unreadable verdict is a fault.
    pub async fn grade(
        &self,
        rubric: &Rubric,
        reply: &str,
        by_rule: &Grade,
    ) -> Result<Option<Grade>, Fault> {
        let Some(hearing) = hearing(rubric, reply, by_rule, self.scope) else { return Ok(None) };
        let mut repeat = 0;
        loop {
            let call = Call {
                messages: hearing.messages.clone(),
                subject: "judge",
                repeat,
                ..Call::default()
            };
            let (verdict, cached) = self.caller.reply(call, None, &mut drop).await?;
            match hearing.verdict(rubric, &verdict.text) {
                Ok(grade) => return Ok(Some(grade)),
                // A cached verdict that could not be read must not stand for ever.
                Err(_) if cached => repeat += 1,
                Err(why) => {
                    let message = format!("the judge's verdict cannot be read: {why}");
                    return Err(Failure { kind: FailureKind::Request, message }.into());
                }
            }
        }
    }
}

//! A model reads what a prompt got wrong and rewrites one of its sections.

use anyhow::{Result, anyhow};

use super::Engine;
use super::call::{Account, Call, Caller, Fault};
use super::consent::{Agreed, Prepared};
use super::estimate::Estimate;
use super::settings::Settings;
use super::weak_spots;
use super::workspace::Workspace;
use crate::dataset::Split;
use crate::error::{BadInput, bad_input};
use crate::grade::without_thinking;
use crate::llm::{Params, Reply, Sink, Urgency};
use crate::prompt::{Leak, Marker, Message, Prompt, Role, has_marker};
use crate::store::{Answer, ModelRef, Owner};
use crate::text::fit;

const REQUEST: &str = include_str!("../../assets/reflect.txt");
/// A small model's context holds only a few questions with their replies.
const MISSES_SHOWN: usize = 3;
const REPLY_CHARACTERS: usize = 700;

/// A model that rewrites prompts.
pub struct Reflector {
    caller: Caller,
    /// Where the prompt is known to fail on `dev`, a line each.
    weak_spots: Vec<String>,
}

/// A changed prompt, for the user to accept or not.
#[derive(Debug, Clone)]
pub struct Suggestion {
    pub before: String,
    pub after: String,
    pub leaks: Vec<Leak>,
}

/// A miss that a model is to be asked about.
pub struct Consultation {
    reflector: Reflector,
    prompt: Prompt,
    miss: Answer,
    attempt: u32,
}

impl Engine {
    pub(super) fn reflector(
        &self,
        model: &ModelRef,
        answering: &Params,
        account: &Account,
        weak_spots: Vec<String>,
    ) -> Result<Reflector, BadInput> {
        // A limit that keeps answers short would cut a rewrite off.
        let params =
            Params { seed: answering.seed, reasoning: answering.reasoning, ..Params::default() };
        let mut caller = self.caller(model, &params, account)?;
        caller.raise_cap(answering.max_tokens);
        Ok(Reflector { caller, weak_spots })
    }

    /// Prepares to propose new knowledge for the prompt `text` after a miss. Each `attempt` is a
    /// new sample.
    pub fn prepare_suggestion(
        &self,
        workspace: &Workspace,
        text: &str,
        miss: Answer,
        settings: &Settings,
        attempt: u32,
    ) -> Result<Prepared<Consultation>> {
        if miss.question.material.split == Split::Test {
            let name = &miss.question.material.name;
            return Err(bad_input!("{name} is in the test split, which is never tuned on").into());
        }
        if miss.score().is_none_or(|score| score >= 1.0) {
            return Err(bad_input!("a suggestion needs a graded answer that scored below 1").into());
        }
        let prompt = Prompt::parse(text).map_err(|error| bad_input!("the prompt, {error}"))?;

        let model = settings.reflector.as_ref().unwrap_or(&miss.trial.conditions.model);
        let account = Account {
            session: Some(workspace.session.id),
            ..Account::new(settings.limits, Urgency::Interactive)
        };
        // A miss by one expert alone is about the same prompt as a batch with all.
        let mut trial = (*miss.trial).clone();
        trial.conditions.quick = settings.conditions.quick;
        let spots = weak_spots::told(&self.dev_answers(workspace, &trial)?);
        let reflector = self.reflector(model, &settings.conditions.params, &account, spots)?;

        let mut estimate = Estimate::of_questions(1);
        let call = call(&prompt, &Marker::Knowledge, &[&miss], &reflector.weak_spots, attempt);
        let is_asked = estimate.add(&reflector.caller, [Ok(vec![call])])?;
        Ok(Prepared {
            preview: self.preview(estimate, is_asked.then_some(model), settings.limits)?,
            work: Consultation { reflector, prompt, miss, attempt },
        })
    }

    pub async fn suggest(
        &self,
        Agreed(consultation): Agreed<Consultation>,
        sink: Sink<'_>,
    ) -> Result<Suggestion> {
        let Consultation { reflector, prompt, miss, attempt } = consultation;
        let unusable = |why: String| anyhow!("the model's suggestion is unusable: {why}");

        let after = reflector.rewrite(&prompt, &Marker::Knowledge, &[&miss], attempt, sink).await?;
        let after = after.map_err(unusable)?;
        let changed = Prompt::parse(&after).map_err(|error| unusable(error.to_string()))?;
        changed
            .render(&miss.question, &miss.trial.examples)
            .map_err(|error| unusable(error.to_string()))?;

        Ok(Suggestion {
            before: prompt.source().to_owned(),
            leaks: changed.leaks(&miss.question),
            after,
        })
    }
}

fn section_text<'a>(prompt: &'a Prompt, marker: &Marker) -> &'a str {
    prompt.section(marker).map_or("", |section| prompt.body(section)).trim()
}

fn call(
    prompt: &Prompt,
    marker: &Marker,
    misses: &[&Answer],
    weak_spots: &[String],
    attempt: u32,
) -> Call {
    let task = misses.first().map_or("", |miss| &miss.question.task().name);
    let records: Vec<String> = misses.iter().take(MISSES_SHOWN).map(|miss| record(miss)).collect();
    let spots = match weak_spots {
        [] => String::new(),
        lines => {
            format!("\n\nOver many materials, it does worst on these:\n- {}", lines.join("\n- "))
        }
    };

    // In one pass, since the texts may hold these very names.
    let filled = REQUEST.split(['{', '}']).map(|part| match part {
        "task" => task.to_owned(),
        "section" => section_text(prompt, marker).to_owned(),
        "misses" => records.join("\n\n"),
        "spots" => spots.clone(),
        text => text.to_owned(),
    });
    let messages = vec![Message::new(Role::User, filled.collect::<String>().trim_end())];
    Call { messages, subject: "reflection".into(), repeat: attempt, ..Call::default() }
}

impl Reflector {
    /// The whole prompt with that section rewritten, or why the model's reply is of no use.
    pub async fn rewrite(
        &self,
        prompt: &Prompt,
        marker: &Marker,
        misses: &[&Answer],
        attempt: u32,
        sink: Sink<'_>,
    ) -> Result<Result<String, String>, Fault> {
        let owner = self.caller.account.session.map_or(Owner::Nobody, Owner::Session);
        let call = call(prompt, marker, misses, &self.weak_spots, attempt);
        let (reply, _) = self.caller.reply(call, owner, sink).await?;

        let old = section_text(prompt, marker);
        Ok(match new_text(&reply) {
            "" => Err("it is empty".into()),
            same if same == old => Err("it changes nothing".into()),
            text if has_marker(text) => Err("it holds a marker line".into()),
            text => Ok(prompt.with_body(marker, text)),
        })
    }
}

fn record(miss: &Answer) -> String {
    let reply = miss.winning_ballot().map_or("", |ballot| ballot.reply.text.as_str());
    format!(
        "Question: {}\nModel's reply: {}\nGrader: {}\nTrue answer: {}",
        miss.question.text,
        fit(without_thinking(reply).trim(), REPLY_CHARACTERS),
        miss.grade().map_or("", |grade| &grade.why),
        miss.question.rubric.answer_text().unwrap_or_default(),
    )
}

/// What stands in the last tags or code fence; small models write neither.
fn new_text(reply: &Reply) -> &str {
    let text = without_thinking(&reply.text);
    let text = text.rsplit_once("<text>").map_or(text, |(_, rest)| rest);
    let fenced = || text.split("```").nth(1)?.split_once('\n').map(|(_, body)| body);
    match text.split_once("</text>") {
        Some((text, _)) => text,
        None if reply.finish.is_cut_off() => text.rsplit_once('\n').map_or("", |(whole, _)| whole),
        None => fenced().unwrap_or(text),
    }
    .trim()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::Finish;

    #[test]
    fn the_new_text_is_found_however_it_is_wrapped() {
        let read = |text: &str, finish| {
            new_text(&Reply { text: text.into(), finish, ..Reply::default() }).to_owned()
        };
        assert_eq!(
            read("<think><text>no</text></think>Here: <text>\nrule\n</text> Done.", Finish::Stop),
            "rule"
        );
        assert_eq!(read("Try this:\n```text\nrule\n```", Finish::Stop), "rule");
        assert_eq!(read("rule", Finish::Stop), "rule");
        assert_eq!(read("<text>rule\nhalf a ru", Finish::Length), "rule");
    }
}

//! A model reads what a prompt got wrong and rewrites one of its sections.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::{Budget, Call, Caller, Engine, Fault, is_embedded};
use crate::error::{BadInput, bad_input};
use crate::grade::split_thinking;
use crate::llm::{Params, Reply, Sink, Urgency, provider_of};
use crate::prompt::{Leak, Marker, Message, Prompt, Role, has_marker};
use crate::store::{Answer, Settings};
use crate::text::fit;

const REQUEST: &str = include_str!("../../assets/reflect.txt");
/// A small model's context holds only a few questions with their replies.
const MISSES_SHOWN: usize = 3;
const REPLY_CHARACTERS: usize = 700;

/// A model that rewrites prompts.
pub struct Reflector(Caller);

/// A changed prompt, for the user to accept or not.
#[derive(Debug, Clone)]
pub struct Suggestion {
    pub before: String,
    pub after: String,
    pub leaks: Vec<Leak>,
}

impl Engine {
    /// The reflection model that the settings name, or else the answering one.
    pub fn reflector(
        &self,
        model: &str,
        settings: &Settings,
        urgency: Urgency,
        budget: Arc<Budget>,
    ) -> Result<Reflector, BadInput> {
        let spec = settings.reflector.as_deref().unwrap_or(model);
        // Another provider's key must not go to the answering model's address.
        let shares = is_embedded(model) || provider_of(spec) == provider_of(model);
        let model = self.model(spec, settings.base_url.as_deref().filter(|_| shares))?;
        // A limit that keeps answers short would cut a rewrite off.
        let params = Params { seed: settings.params.seed, ..Params::default() };
        Caller::new(
            &self.store,
            model,
            &Settings { params, ..Settings::default() },
            urgency,
            budget,
        )
        .map(Reflector)
    }

    /// Proposes new knowledge for the prompt `text` after a miss. Each `attempt` is a new sample.
    pub async fn suggest(
        &self,
        text: &str,
        miss: &Answer,
        settings: &Settings,
        attempt: u32,
        sink: Sink<'_>,
    ) -> Result<Suggestion> {
        if miss.score().is_none_or(|score| score >= 1.0) {
            return Err(bad_input!("a suggestion needs a graded answer that scored below 1").into());
        }
        let prompt = Prompt::parse(text).map_err(|error| bad_input!("the prompt, {error}"))?;
        let reflector =
            self.reflector(&miss.trial.model, settings, Urgency::Interactive, Arc::default())?;
        let after = reflector.rewrite(&prompt, &Marker::Knowledge, &[miss], attempt, sink).await?;
        let unusable = |why: String| anyhow!("the model's suggestion is unusable: {why}");
        let after = after.map_err(unusable)?;
        let changed = Prompt::parse(&after).map_err(|error| unusable(error.to_string()))?;
        changed
            .render(&miss.question, &miss.trial.examples)
            .map_err(|error| unusable(error.to_string()))?;
        Ok(Suggestion { before: text.to_owned(), leaks: changed.leaks(&miss.question), after })
    }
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
        let old = prompt.section(marker).map_or("", |section| prompt.body(section)).trim();
        let task = misses.first().map_or("", |miss| &miss.question.task().name);
        let records: Vec<String> =
            misses.iter().take(MISSES_SHOWN).map(|miss| record(miss)).collect();
        // In one pass, since the texts may hold these very names.
        let filled = REQUEST.split(['{', '}']).map(|part| match part {
            "task" => task.to_owned(),
            "section" => old.to_owned(),
            "misses" => records.join("\n\n"),
            text => text.to_owned(),
        });
        let messages = vec![Message::new(Role::User, filled.collect::<String>().trim_end())];
        let call = Call { messages, subject: "reflection", repeat: attempt, ..Call::default() };
        let (reply, _) = self.0.reply(call, None, sink).await?;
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
        fit(reply[split_thinking(reply).1].trim(), REPLY_CHARACTERS),
        miss.grade().map_or("", |grade| &grade.why),
        miss.question.rubric.answer_text().unwrap_or_default(),
    )
}

/// What stands in the last tags or code fence; small models write neither.
fn new_text(reply: &Reply) -> &str {
    let text = &reply.text[split_thinking(&reply.text).1];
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

//! Checking a prompt while it is written.

use super::Engine;
use super::setup::Setup;
use crate::dataset::{Dataset, Question};
use crate::error::BadInput;
use crate::prompt::{Examples, Leak, Prompt, PromptError, Rendered};
use crate::tools;

/// A larger table is checked in full when it is run.
const OTHERS_CHECKED: usize = 300;

pub struct Review {
    pub requests: Vec<Rendered>,
    /// A line on each tool or server that they offer.
    pub tools: Vec<String>,
    /// On this question first, then on the task's other materials in its split.
    pub leaks: Vec<Leak>,
    pub caution: Option<&'static str>,
}

impl Engine {
    /// Blocks while a pool is built, if the prompt shows analogues.
    pub fn review(
        &self,
        setup: &Setup,
        text: &str,
        question: &Question,
    ) -> Result<Review, PromptError> {
        let prompt = Prompt::parse(text)?;
        let dataset = &setup.workspace.dataset;
        let examples = Examples::find(&prompt, dataset, &question.task().id)?;

        let asked = match prompt.analogues() {
            Some((count, line)) => self
                .with_analogues(setup, question, count)
                .map_err(|error| PromptError { line, cause: error.0 })?,
            None => question.clone(),
        };
        let mut tools = tools::outline(&prompt.tools(), &self.config)?;
        let requests = if setup.settings().conditions.direct {
            tools.clear();
            prompt.render_direct(&asked, &examples)?
        } else {
            prompt.render(&asked, &examples)?
        };

        let leaks = leaks(&prompt, dataset, question, setup.seed());
        Ok(Review { requests, tools, leaks, caution: prompt.caution() })
    }

    fn with_analogues(
        &self,
        setup: &Setup,
        question: &Question,
        count: usize,
    ) -> Result<Question, BadInput> {
        let sources =
            self.pool_sources(&setup.workspace, &setup.settings().conditions.pool_paths)?;
        let pool = self.pool(&sources, question)?;
        Ok(pool.map_or_else(|| question.clone(), |pool| pool.with_analogues(question, count)))
    }
}

fn leaks(prompt: &Prompt, dataset: &Dataset, question: &Question, seed: u64) -> Vec<Leak> {
    let mut leaks = prompt.leaks(question);
    if let Some(domain) = dataset.domain(&question.domain) {
        let others = domain
            .materials
            .iter()
            .filter(|m| m.split == question.material.split && m.name != question.material.name);
        let others = others
            .take(OTHERS_CHECKED)
            .map(|material| domain.question(material, &question.rubric.task, seed));
        leaks.extend(others.flat_map(|other| prompt.leaks(&other)));
    }
    leaks.dedup_by(|one, other| one.line == other.line && one.why == other.why);
    leaks
}

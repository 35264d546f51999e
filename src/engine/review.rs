//! Checking a prompt while it is written.

use crate::dataset::{Dataset, Question};
use crate::prompt::{Examples, Leak, Prompt, PromptError, Rendered};

/// A larger table is checked in full when it is run.
const OTHERS_CHECKED: usize = 300;

pub struct Review {
    pub requests: Vec<Rendered>,
    /// On this question first, then on the task's other materials in its split.
    pub leaks: Vec<Leak>,
    pub caution: Option<&'static str>,
}

pub fn review(
    text: &str,
    dataset: &Dataset,
    question: &Question,
    seed: u64,
) -> Result<Review, PromptError> {
    let prompt = Prompt::parse(text)?;
    let requests =
        prompt.render(question, &Examples::find(&prompt, dataset, &question.task().id)?)?;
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
    leaks.dedup_by(|one, other| (one.line, &one.why) == (other.line, &other.why));
    Ok(Review { requests, leaks, caution: prompt.caution() })
}

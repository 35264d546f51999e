//! All that decides a score besides the prompt, and how two such sets differ.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::dataset::Form;
use crate::grade::judge::Scope;
use crate::llm::{Params, provider_of};

/// A model's name with its address.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelRef {
    /// `PROVIDER:NAME`.
    pub name: String,
    /// Without any password. `None` means the provider's own, or the one in the config.
    pub address: Option<String>,
    /// A digest of what the name and address led to, the config's parameters included. `None`
    /// until the model is opened, and in trials of format 1.
    pub endpoint: Option<String>,
}

/// The conditions of a trial. The database holds them in this shape.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    pub model: ModelRef,
    pub params: Params,
    /// Only the first expert is asked.
    pub quick: bool,
    /// The answer alone is asked for, in one request.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub direct: bool,
    /// The further datasets that analogues are drawn from. Only what they hold is compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pool_paths: Vec<PathBuf>,
    /// For a prompt that shows analogues: the edition of the pool that it drew on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// How the task was asked, if it is numerical.
    pub form: Option<Form>,
    /// After a reply with no readable answer, the model is asked once for its answer line.
    pub clarify: bool,
    pub judge: Option<ModelRef>,
    pub judge_scope: Scope,
    /// What format 1 did not keep about this trial. Such a trial is paired with none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<String>,
}

/// One condition that is not the same on two sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Difference {
    pub name: &'static str,
    pub before: String,
    pub after: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} → {}", self.name, self.before, self.after)
    }
}

impl ModelRef {
    pub fn new(name: &str, address: Option<String>) -> Self {
        Self { name: name.to_owned(), address, endpoint: None }
    }

    /// A model that helps this one: at this address if it is of the same provider, and else
    /// where it was `before`.
    pub fn beside(&self, name: &str, before: Option<&Self>) -> Self {
        let mut known = [Some(self), before].into_iter().flatten();
        let sibling = known.find(|model| provider_of(&model.name) == provider_of(name));
        Self::new(name, sibling.and_then(|model| model.address.clone()))
    }

    /// How the servers of two models of one name differ, if they do.
    fn other_server(&self, after: &Self) -> Option<[String; 2]> {
        let is_same = match (&self.endpoint, &after.endpoint) {
            (Some(before), Some(after)) => before == after,
            _ => self.address == after.address,
        };
        if is_same || self.name != after.name {
            return None;
        }

        let address = |model: &Self| model.address.clone().unwrap_or("as configured".into());
        Some(match self.address == after.address {
            true => ["as configured then".into(), "as configured now".into()],
            false => [address(self), address(after)],
        })
    }
}

impl Conditions {
    /// What differs on the other side. Two answers are paired only where this is empty.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        let mut note = |name, [before, after]: [String; 2]| {
            differences.push(Difference { name, before, after });
        };

        for ((name, before), (_, after)) in self.named().into_iter().zip(after.named()) {
            if before != after {
                note(name, [before, after]);
            }
        }
        if let Some(servers) = self.model.other_server(&after.model) {
            note("server", servers);
        }
        if let (Some(before), Some(after)) = (&self.judge, &after.judge)
            && let Some(servers) = before.other_server(after)
        {
            note("judge_server", servers);
        }
        if let (Some(before), Some(after)) = (self.form, after.form)
            && before != after
        {
            note("form", [before.to_string(), after.to_string()]);
        }
        if let (Some(before), Some(after)) = (&self.pool, &after.pool)
            && before != after
        {
            note("pool", [before.clone(), after.clone()]);
        }
        if self.lost.is_some() || after.lost.is_some() {
            let known = |side: &Self| match &side.lost {
                Some(what) => format!("{what} not recorded"),
                None => "recorded".to_owned(),
            };
            note("unknown", [known(self), known(after)]);
        }
        differences
    }

    /// Whether the same models are asked with the same parameters.
    pub fn asks_like(&self, other: &Self) -> bool {
        self.model == other.model
            && self.params == other.params
            && self.judge == other.judge
            && self.judge_scope == other.judge_scope
    }

    /// The conditions that compare as they read.
    fn named(&self) -> Vec<(&'static str, String)> {
        fn or_default(value: Option<impl ToString>) -> String {
            value.map_or("default".into(), |value| value.to_string())
        }
        let either = |is_on, on: &str, off: &str| if is_on { on } else { off }.to_owned();

        // Spelt out, so that a new condition cannot be forgotten here.
        let Self {
            model,
            params,
            quick,
            direct,
            clarify,
            judge,
            judge_scope,
            form: _,
            pool_paths: _,
            pool: _,
            lost: _,
        } = self;
        let Params { temperature, max_tokens, seed, reasoning } = params;
        let judges_all = judge.is_some() && *judge_scope == Scope::All;
        vec![
            ("model", model.name.clone()),
            ("temperature", or_default(*temperature)),
            ("max_tokens", or_default(*max_tokens)),
            ("reasoning", or_default(*reasoning)),
            ("seed", seed.to_string()),
            ("experts", either(*quick, "one", "all")),
            ("direct", either(*direct, "on", "off")),
            ("clarify", either(*clarify, "on", "off")),
            ("judge", judge.as_ref().map_or("none".into(), |judge| judge.name.clone())),
            ("judge_scope", either(judges_all, "all", "needed")),
        ]
    }
}

/// How fast a run may ask, and how much it may spend. None of it changes a score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// Asks again even what the cache could answer.
    pub no_cache: bool,
    pub concurrency: Option<usize>,
    /// In dollars, over the whole run.
    pub budget: Option<f64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(address: Option<&str>, endpoint: Option<&str>) -> Conditions {
        let model = ModelRef {
            name: "lab:m".into(),
            address: address.map(str::to_owned),
            endpoint: endpoint.map(str::to_owned),
        };
        Conditions { model, ..Conditions::default() }
    }

    fn names(before: &Conditions, after: &Conditions) -> Vec<&'static str> {
        before.differences(after).iter().map(|difference| difference.name).collect()
    }

    #[test]
    fn a_server_is_known_by_its_endpoint_and_else_by_its_address() {
        assert!(names(&at(Some("a"), Some("1")), &at(None, Some("1"))).is_empty());
        assert_eq!(names(&at(None, Some("1")), &at(None, Some("2"))), ["server"]);
        assert!(names(&at(Some("a"), None), &at(Some("a"), Some("2"))).is_empty());
        assert_eq!(names(&at(Some("a"), None), &at(Some("b"), Some("2"))), ["server"]);
    }

    #[test]
    fn lost_conditions_equal_none() {
        let lost = Conditions { lost: Some("judge".into()), ..at(None, None) };
        assert_eq!(names(&lost, &lost), ["unknown"]);
    }
}

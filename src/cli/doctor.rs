//! The `doctor` command: checks the set-up and says what to fix.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::json;
use tokio::sync::Notify;

use super::{Exit, Shared, models, out};
use crate::engine::Engine;
use crate::llm::{self, Config, Delta, Failure, Model, Params, Request, Urgency};
use crate::prompt::{Message, Role};
use crate::text;

const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// Worth knowing, but chemprompt works.
    Note,
    Problem,
}

#[derive(Debug)]
struct Finding {
    status: Status,
    /// What was found, and what to do about it.
    detail: String,
}

impl Finding {
    fn ok(detail: impl Into<String>) -> Self {
        Self { status: Status::Ok, detail: detail.into() }
    }

    fn note(detail: impl Into<String>) -> Self {
        Self { status: Status::Note, detail: detail.into() }
    }

    fn problem(detail: impl Into<String>) -> Self {
        Self { status: Status::Problem, detail: detail.into() }
    }
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    status: Status,
    detail: String,
}

/// Collects the checks, and shows each when it is done, since a server may take a while.
struct Report {
    as_json: bool,
    checks: Vec<Check>,
}

impl Report {
    fn add(&mut self, check: &'static str, finding: Result<Finding>) -> Result<()> {
        let Finding { status, detail } =
            finding.unwrap_or_else(|error| Finding::problem(format!("{error:#}")));
        if !self.as_json {
            out::line(format!("{:<8} {check:<9} {detail}", format!("{status:?}").to_lowercase()))?;
        }
        self.checks.push(Check { check, status, detail });
        Ok(())
    }
}

pub async fn run(_args: Args, shared: &Shared) -> Result<Exit> {
    let mut report = Report { as_json: shared.json, checks: Vec::new() };
    let loaded = shared.config();
    let config = loaded.as_ref().ok().cloned();
    report.add("config", loaded.map(|config| describe_config(&config)))?;

    let database = shared.db_path().and_then(|path| Engine::check_database(&path));
    report.add("database", database.map(Finding::ok))?;
    report.add("terminal", Ok(Terminal::current().check()))?;
    match &config {
        Some(config) => check_models(&mut report, config, shared).await?,
        None => report.add("model", Ok(Finding::note("not checked without the config")))?,
    }

    let ok = report.checks.iter().all(|check| check.status != Status::Problem);
    if shared.json {
        out::json(&json!({"ok": ok, "checks": report.checks}))?;
    }
    Ok(if ok { Exit::Done } else { Exit::Failed })
}

fn describe_config(config: &Config) -> Finding {
    let path = config.path.display();
    if !config.path.exists() {
        return Finding::ok(format!("no file at {path}, so the defaults hold"));
    }
    Finding::ok(format!("{path}, with {}", text::count(config.endpoints.len(), "endpoint")))
}

async fn check_models(report: &mut Report, config: &Config, shared: &Shared) -> Result<()> {
    let base_url = shared.base_url.as_deref();
    let mut chosen: Vec<_> = shared.model.iter().map(String::as_str).collect();
    if chosen.is_empty() && base_url.is_some() {
        let provider = models::provider_at_base_url(shared);
        let offered = llm::list_models(config, provider, base_url).await;
        let found =
            |names: Vec<_>| Finding::ok(format!("offers {}", text::count(names.len(), "model")));
        return report.add("server", offered.map(found).map_err(Into::into));
    }

    if chosen.is_empty() {
        chosen.push(config.model.as_deref().unwrap_or(llm::DEFAULT_MODEL));
    }
    for spec in chosen {
        report.add("model", check_model(spec, base_url, config).await)?;
    }
    if let Some(spec) = &config.judge {
        report.add("judge", check_model(spec, base_url, config).await)?;
    }
    Ok(())
}

async fn check_model(spec: &str, base_url: Option<&str>, config: &Config) -> Result<Finding> {
    let model = Model::open(spec, base_url, config)?;
    let Some(address) = model.address() else {
        return Ok(check_embedded(&model));
    };

    let started = Instant::now();
    let Ok(answered) = tokio::time::timeout(LONGEST_WAIT, first_token(&model, config)).await else {
        let seconds = LONGEST_WAIT.as_secs();
        let advice = "It may be busy or still loading";
        return Ok(Finding::problem(format!("{address} sent nothing in {seconds} s. {advice}")));
    };
    answered?;
    let ms = started.elapsed().as_millis();

    let mut remarks = model.adaptations();
    if model.price().is_none() {
        remarks.push("it has no price in the config, so costs are unknown");
    }
    let status = if remarks.is_empty() { Status::Ok } else { Status::Note };
    let remarks: String = remarks.iter().map(|remark| format!("; {remark}")).collect();
    Ok(Finding { status, detail: format!("{spec} at {address} answered in {ms} ms{remarks}") })
}

fn check_embedded(model: &Model) -> Finding {
    let spec = model.spec();
    let size = match model.download_size() {
        None => return Finding::ok(format!("{spec} is on disk")),
        Some(0) => String::new(),
        Some(bytes) => format!(" ({})", DecimalBytes(bytes)),
    };
    Finding::note(format!("{spec} is not on disk; the first question downloads it{size}"))
}

/// Starts a real request, because a list of models can succeed with a wrong key or no quota.
async fn first_token(model: &Model, config: &Config) -> Result<(), Failure> {
    let request = Request {
        messages: vec![Message::new(Role::User, "Reply with the word OK.")],
        params: Params {
            temperature: config.temperature,
            max_tokens: config.max_tokens,
            reasoning: config.reasoning,
            seed: 0,
        },
        tools: Vec::new(),
        urgency: Urgency::Interactive,
        stop_at_answer: false,
        one_line: false,
    };

    let began = Notify::new();
    let mut sink = |delta| {
        if matches!(delta, Delta::Text(_) | Delta::Reasoning(_)) {
            began.notify_one();
        }
    };
    tokio::select! {
        reply = model.complete(&request, &mut sink) => reply.map(drop),
        () = began.notified() => Ok(()),
    }
}

/// What the TUI depends on.
struct Terminal {
    /// Columns and rows, when standard output is a terminal.
    size: Option<(u16, u16)>,
    name: String,
    locale: String,
}

impl Terminal {
    fn current() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let size = || crossterm::terminal::size().unwrap_or_default();
        Self {
            size: std::io::stdout().is_terminal().then(size),
            name: variable("TERM").unwrap_or_default(),
            locale: ["LC_ALL", "LC_CTYPE", "LANG"]
                .into_iter()
                .find_map(variable)
                .unwrap_or_default(),
        }
    }

    fn check(&self) -> Finding {
        let Some((columns, rows)) = self.size else {
            return Finding::note("the output is not a terminal; only the TUI needs one");
        };
        let found = format!("{}, {columns}×{rows}", self.name);
        if matches!(self.name.as_str(), "" | "dumb") {
            let advice = "Set it to your terminal's type, such as xterm-256color";
            Finding::problem(format!("TERM is not set, or is \"dumb\". {advice}"))
        } else if columns < 80 || rows < 24 {
            Finding::note(format!("{found}. Enlarge it to 80×24 or more to see all four panes"))
        } else if !self.locale.to_lowercase().replace('-', "").contains("utf8") {
            Finding::note(format!("{found}. If borders look garbled, set LANG=C.UTF-8"))
        } else {
            Finding::ok(format!("{found}, UTF-8"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shortcoming_of_a_terminal_has_its_advice() {
        for (size, name, locale, status, saying) in [
            ((80, 24), "xterm", "en_GB.utf8", Status::Ok, "xterm, 80×24"),
            ((80, 24), "dumb", "C.UTF-8", Status::Problem, "xterm-256color"),
            ((79, 24), "xterm", "C.UTF-8", Status::Note, "Enlarge"),
            ((80, 24), "xterm", "C", Status::Note, "LANG"),
        ] {
            let found =
                Terminal { size: Some(size), name: name.into(), locale: locale.into() }.check();
            assert!(found.status == status && found.detail.contains(saying), "{found:?}");
        }
    }
}

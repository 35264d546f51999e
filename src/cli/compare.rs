//! `compare`: the paired difference between two runs.

use anyhow::Result;

use super::batch::{follow, start};
use super::{Exit, Shared, out, report};
use crate::engine::{Detail, Engine, Run, RunId, RunKind, Withheld};
use crate::error::{BadInput, bad_input};
use crate::report::{Paired, Report, Series};

#[derive(clap::Args)]
pub struct Args {
    /// The first run. If it has several strategies or models: RUN:STRATEGY, RUN:MODEL or RUN:STRATEGY:MODEL
    #[arg(value_parser = pick)]
    before: Pick,
    /// The second run, named in the same way
    #[arg(value_parser = pick)]
    after: Pick,
    /// First run the prompt of BEFORE on the questions of AFTER, under its conditions
    #[arg(long)]
    rerun: bool,
}

/// A run, and perhaps one of its strategies or models.
#[derive(Clone)]
struct Pick {
    run: RunId,
    part: Option<String>,
}

fn pick(text: &str) -> Result<Pick, &'static str> {
    let (run, part) = text.split_once(':').map_or((text, None), |(run, part)| (run, Some(part)));
    let run = run.parse().map_err(|_| "give a run's number, as in 12 or 12:zero-shot")?;
    Ok(Pick { run, part: part.map(str::to_owned) })
}

fn names(series: &Series) -> [String; 3] {
    let Series { strategy, model, .. } = series;
    [strategy.clone(), model.clone(), format!("{strategy}:{model}")]
}

impl Pick {
    fn among<'a>(&self, report: &'a Report) -> Result<&'a Series, BadInput> {
        let run = self.run;
        let own = || report.series.iter().filter(|series| series.run == run);
        let called = |name: Option<&String>| -> Vec<_> {
            own().filter(|series| name.is_none_or(|name| names(series).contains(name))).collect()
        };

        let problem = match (&called(self.part.as_ref())[..], &self.part) {
            (&[only], _) => return Ok(only),
            _ if own().next().is_none() => {
                return Err(bad_input!("no answer of run {run} fits the selectors; drop one"));
            }
            ([], Some(part)) => format!("has no strategy or model \"{part}\""),
            _ => "holds several strategies or models".to_owned(),
        };

        let shortest =
            |series| names(series).into_iter().find(|name| called(Some(name)).len() == 1);
        let picks: Vec<_> =
            own().filter_map(shortest).map(|name| format!("{run}:{name}")).collect();
        Err(bad_input!("run {run} {problem}. Name one of {}", picks.join(", ")))
    }
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let Args { mut before, after, rerun } = args;
    let engine = if rerun { shared.engine()? } else { shared.reading_engine()? };
    let mut report = report::load(&engine, &[before.run, after.run], Detail::Grades, shared)?;
    if rerun {
        let again =
            run_again(&engine, before.among(&report)?, after.among(&report)?, shared).await?;
        before = Pick { run: again.id, part: None };
        let runs = vec![again, engine.run(after.run)?];
        let again = Report::load(&engine, runs[..1].to_vec(), Detail::Grades)?;
        let answers =
            again.answers().chain(&after.among(&report)?.answers).cloned().collect::<Vec<_>>();
        report = Report::new(runs, answers);
    }

    report.warnings().iter().for_each(out::note);
    for run in report.runs.iter().filter(|run| run.kind != RunKind::Batch) {
        out::note(format!("warning: run {} is no batch; `chemprompt runs` lists those", run.id));
    }

    let before = before.among(&report)?;
    let after = after.among(&report)?;
    let offer = "add --rerun to run the first prompt on the second's questions and conditions";
    let paired = Paired::new(before, after).map_err(|why| bad_input!("{why}; {offer}"))?;
    if shared.json {
        out::json(&paired)?
    } else {
        out::write(&paired.text())?
    }

    if paired.withheld == Some(Withheld::Conditions) || paired.reworded > 0 {
        out::note(offer);
    }
    Ok(Exit::Done)
}

async fn run_again(
    engine: &Engine,
    before: &Series,
    after: &Series,
    shared: &Shared,
) -> Result<Run> {
    let run = engine.run(after.run)?;
    let order = engine.order_again(&before.answers, &after.answers, &run, &shared.choices())?;
    let prepared = engine.prepare(&shared.workspace_of(engine, &run)?, &order)?;
    follow(engine, start(engine, prepared, shared)?).await
}

//! `report`: the metrics of runs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Exit, Shared, out};
use crate::engine::{Answer, Detail, Engine, Run, RunId};
use crate::error::bad_input;
use crate::report::{Contents, Format, Grouping, Metric, Report};

#[derive(clap::Args)]
pub struct Args {
    /// The runs [default: the latest]
    #[arg(value_name = "RUN")]
    runs: Vec<RunId>,
    /// Split by task, domain, output, paradigm, complexity, material, a trait or smarts:PATTERN
    #[arg(long, value_name = "GROUPING")]
    by: Vec<String>,
    /// [default: by the extension of --output, else table]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw one metric as bars [default: accuracy]
    #[arg(long, value_name = "METRIC", num_args = 0..=1, default_missing_value = "accuracy", ignore_case = true)]
    chart: Option<Metric>,
    /// Show this task's confusion matrix: answers against truths
    #[arg(long, value_name = "TASK")]
    confusion: Option<String>,
    /// Show the score of each material on each task
    #[arg(long, alias = "heatmap")]
    heat_map: bool,
    /// List the groups of dev materials with the largest errors, or with errors in one direction
    #[arg(long)]
    weak_spots: bool,
    /// List the N worst answers
    #[arg(long, value_name = "N")]
    worst: Option<std::num::NonZeroUsize>,
    /// Plot each answer against its truth, for tasks in value form
    #[arg(long)]
    parity: bool,
}

/// The format that the flags choose, if it can hold what they ask for.
fn chosen_format(args: &Args, as_json: bool) -> Result<Format> {
    let format = match (args.format, as_json) {
        (None | Some(Format::Json), true) => Format::Json,
        (_, true) => return Err(bad_input!("--json means --format json; give only one").into()),
        (named, _) => {
            named.or_else(|| Format::of_file(args.output.as_ref()?)).unwrap_or(Format::Table)
        }
    };

    let tables = [
        args.confusion.is_some(),
        args.heat_map,
        args.parity,
        args.weak_spots,
        args.worst.is_some(),
    ];
    if format == Format::Csv && tables.into_iter().filter(|is_asked| *is_asked).count() > 1 {
        let flags = "--confusion, --heat-map, --parity, --weak-spots or --worst";
        return Err(bad_input!("CSV holds one table; give {flags}").into());
    }
    Ok(format)
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let format = chosen_format(&args, shared.json)?;
    let report = load(&shared.reading_engine()?, &args.runs, format.detail(), shared)?;
    if args.parity && report.series.iter().all(|series| series.parities().is_empty()) {
        return Err(bad_input!(
            "{} has no value to plot; `run --form value` asks for values",
            report.name()
        )
        .into());
    }

    let named: Vec<&str> = args.by.iter().flat_map(|list| Grouping::ids(list)).collect();
    let ids = if named.is_empty() { vec!["all"] } else { named };
    let breakdowns = ids.iter().map(|id| report.grouping(id).map(|by| report.breakdown(&by)));
    let contents = Contents {
        breakdowns: breakdowns.collect::<Result<_, _>>()?,
        chart: args.chart,
        confusion: args.confusion.map(|task| report.closed_task(&task)).transpose()?,
        heat_map: args.heat_map,
        weak_spots: args.weak_spots,
        worst: args.worst.map(usize::from),
        parity: args.parity,
    };

    if format != Format::Table || args.output.is_some() {
        report.warnings().iter().for_each(out::note);
    }
    deliver(&report.render(format, &contents)?, args.output.as_deref())
}

/// The named runs or else the latest, narrowed by the selectors.
pub fn load(engine: &Engine, ids: &[RunId], detail: Detail, shared: &Shared) -> Result<Report> {
    if shared.select.limit.is_some() {
        return Err(bad_input!("--limit samples questions to ask, not stored answers").into());
    }
    let runs = match ids {
        [] => vec![shared.run(engine, None)?],
        _ => ids.iter().map(|&id| engine.run(id)).collect::<Result<_>>()?,
    };
    Ok(Report::load(engine, runs, detail)?.narrow(
        &shared.select.selection(),
        &shared.strategy,
        shared.named_models(),
    )?)
}

/// Writes text that is already safe to the file, or else to standard output.
pub fn deliver(text: &str, output: Option<&Path>) -> Result<Exit> {
    let Some(path) = output.filter(|path| *path != Path::new("-")) else {
        out::write_exact(text)?;
        return Ok(Exit::Done);
    };
    crate::report::save(text, path)?;
    out::note(format!("wrote {}", path.display()));
    Ok(Exit::Done)
}

/// Prints a run's results, and gives the lowest accuracy among them.
pub fn print_results(run: &Run, answers: &[Answer], as_json: bool) -> Result<Option<f64>> {
    let report = Report::new(vec![run.clone()], answers.iter().cloned());
    let overall = report.breakdown(&Grouping::All);
    let figures = overall.groups.iter().flat_map(|group| group.figures.iter().flatten());
    let lowest = figures.filter_map(|figures| figures.metrics.accuracy).reduce(f64::min);
    let contents = Contents { breakdowns: vec![overall], ..Contents::default() };
    let format = if as_json { Format::Json } else { Format::Table };
    out::write_exact(&report.render(format, &contents)?)?;
    Ok(lowest)
}

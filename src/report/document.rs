//! A report written out: as a table, JSON, CSV, Markdown or a page.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use super::json_line;
use super::{Breakdown, Confusion, Figures, HeatMap, Metric, Parity, Report, Series};
use crate::engine::{Detail, Run};
use crate::error::bad_input;
use crate::file::{self, Mode, has_extension};

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    #[value(alias = "txt")]
    Table,
    Json,
    Csv,
    #[value(alias = "markdown")]
    Md,
    #[value(alias = "htm")]
    Html,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }

    /// How much of the answers it shows.
    pub fn detail(self) -> Detail {
        if self == Self::Html { Detail::Replies } else { Detail::Grades }
    }
}

/// What to write. The page holds every analysis, whatever is asked for here.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub breakdowns: Vec<Breakdown>,
    /// Bars of this metric, in place of the table of all.
    pub chart: Option<Metric>,
    /// The id of a task.
    pub confusion: Option<String>,
    pub heat_map: bool,
    pub weak_spots: bool,
    /// How many of the worst answers of each series.
    pub worst: Option<usize>,
    pub parity: bool,
}

/// An analysis, with the series that it is about.
#[derive(Serialize)]
pub(super) struct About<'a, T> {
    #[serde(flatten)]
    pub series: &'a Series,
    #[serde(flatten)]
    pub analysis: T,
}

#[derive(Serialize)]
pub(super) struct GroupResult<'a> {
    by: &'a str,
    group: &'a str,
    #[serde(flatten)]
    pub figures: &'a Figures,
}

impl Report {
    pub fn render(&self, format: Format, contents: &Contents) -> Result<String> {
        match format {
            Format::Table => Ok(self.text(contents)),
            Format::Md => Ok(self.markdown(contents)),
            Format::Json => self.json(contents),
            Format::Csv => self.csv(contents),
            Format::Html => self.page(contents),
        }
    }

    pub(super) fn results<'a>(&'a self, contents: &'a Contents) -> Vec<About<'a, GroupResult<'a>>> {
        let mut results = Vec::new();
        for Breakdown { by, groups, .. } in &contents.breakdowns {
            for (index, series) in self.series.iter().enumerate() {
                results.extend(groups.iter().filter_map(|group| {
                    let figures = group.figures[index].as_ref()?;
                    let analysis = GroupResult { by: by.id(), group: &group.name, figures };
                    Some(About { series, analysis })
                }));
            }
        }
        results
    }

    pub(super) fn confusions(&self, task: &str) -> Vec<About<'_, Confusion>> {
        let all = self.series.iter();
        all.filter_map(|series| Some(About { series, analysis: series.confusion(task)? })).collect()
    }

    pub(super) fn heat_maps(&self) -> Vec<About<'_, HeatMap>> {
        let maps = self.series.iter().flat_map(|series| {
            series.heat_maps().into_iter().map(move |analysis| About { series, analysis })
        });
        maps.collect()
    }

    pub(super) fn parities(&self) -> Vec<About<'_, Parity>> {
        let plots = self.series.iter().flat_map(|series| {
            series.parities().into_iter().map(move |analysis| About { series, analysis })
        });
        plots.collect()
    }

    fn json(&self, contents: &Contents) -> Result<String> {
        let runs = self.runs.iter().map(|run| {
            let Run { total, graded, errors, .. } = run;
            json!({"run": run.id, "state": run.state, "total": total, "graded": graded, "errors": errors, "notes": run.notes})
        });
        let mut all = json!({
            "run": self.runs.last().map(|run| run.id),
            "state": self.runs.last().map(|run| run.state),
            "results": self.results(contents),
            "runs": runs.collect::<Vec<_>>(),
        });

        if let Some(task) = &contents.confusion {
            all["confusion"] = json!(self.confusions(task));
        }
        if contents.heat_map {
            all["heat_maps"] = json!(self.heat_maps());
        }
        if contents.parity {
            all["parity"] = json!(self.parities());
        }
        if contents.weak_spots {
            all["weak_spots"] = json!(self.weak_spots(contents));
        }
        if let Some(most) = contents.worst {
            all["worst"] = json!(self.worst(most));
        }
        json_line(&all)
    }
}

/// Writes text to a file, unless its name promises a format that is not text.
pub fn save(text: &str, path: &Path) -> Result<()> {
    if has_extension(path, &["xlsx", "xls", "ods", "pdf", "docx", "tsv"]) {
        let name = path.display();
        let advice = "spreadsheets open .csv, and browsers .html";
        return Err(bad_input!("{name} would not be of that format; {advice}").into());
    }
    file::write(path, text, Mode::Replace).map_err(|error| bad_input!("{error:#}").into())
}

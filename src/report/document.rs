//! A report written out: as a table, JSON, CSV, Markdown or a page.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Breakdown, Confusion, Figures, HeatMap, Metric, Parity, Report, Series};
use super::{csv, json_line};
use crate::engine::Detail;
use crate::error::bad_input;
use crate::file::{self, Mode, has_extension};

const CSV_FIELDS: &str = "run state strategy model by group n errors capability accuracy \
    accuracy_low accuracy_high f1 hallucination_drop baseline pending unscored \
    leaky tool_assisted judged overridden rule_accuracy unanswered mae mae_low \
                          mae_high rmse bias r2 spearman error_unit constant_mae balanced_accuracy mcc \
    neighbours_accuracy neighbours_mae tool_calls tool_errors";
const MARK_FIELDS: &str = "leaky tool_assisted judged overridden";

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
struct GroupResult<'a> {
    by: &'a str,
    group: &'a str,
    #[serde(flatten)]
    figures: &'a Figures,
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

    fn results<'a>(&'a self, contents: &'a Contents) -> Vec<About<'a, GroupResult<'a>>> {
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
            let (total, graded, errors) = (run.total, run.graded, run.errors);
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

    /// One table, with a line for each cell of a matrix or map where that is asked for.
    fn csv(&self, contents: &Contents) -> Result<String> {
        let mut lines = Vec::new();
        let fields = if let Some(task) = &contents.confusion {
            for About { series, analysis: matrix } in self.confusions(task) {
                for (truth, counts) in matrix.truths.iter().zip(&matrix.counts) {
                    lines.extend(matrix.answers.iter().zip(counts).map(|(answer, n)| {
                        let cell = json!({"task": task, "truth": truth, "answer": answer, "n": n});
                        merged(&About { series, analysis: matrix.marks }, cell)
                    }));
                }
            }
            format!("run state strategy model task truth answer n {MARK_FIELDS}")
        } else if contents.weak_spots {
            lines.extend(self.weak_spots(contents).iter().map(|spot| json!(spot)));
            "run state strategy model task group n mae bias accuracy".to_owned()
        } else if let Some(most) = contents.worst {
            lines.extend(self.worst(most).iter().map(|miss| json!(miss)));
            "run state strategy model task material truth answer error score".to_owned()
        } else if contents.heat_map {
            for About { series, analysis: map } in self.heat_maps() {
                for (material, cells) in map.materials.iter().zip(&map.cells) {
                    lines.extend(map.tasks.iter().zip(cells).filter_map(|(task, cell)| {
                        let place =
                            json!({"domain": map.domain, "material": material, "task": task});
                        Some(merged(&About { series, analysis: cell.as_ref()? }, place))
                    }));
                }
            }
            format!("run state strategy model domain material task outcome score {MARK_FIELDS}")
        } else if contents.parity {
            for About { series, analysis: plot } in self.parities() {
                let about = json!({"task": plot.task, "unit": plot.unit});
                lines.extend(
                    plot.points
                        .iter()
                        .map(|point| merged(&About { series, analysis: point }, about.clone())),
                );
            }
            "run state strategy model task material truth bound answer unit error".to_owned()
        } else {
            lines.extend(self.results(contents).iter().map(|result| {
                let metrics = &result.analysis.figures.metrics;
                let end = |interval: Option<[f64; 2]>, at: usize| interval.map(|ends| ends[at]);
                let flat = json!({
                    "accuracy_low": end(metrics.accuracy_ci, 0),
                    "accuracy_high": end(metrics.accuracy_ci, 1),
                    "mae_low": end(metrics.mae_ci, 0),
                    "mae_high": end(metrics.mae_ci, 1),
                    "constant_mae": metrics.baselines.constant.mae,
                "neighbours_accuracy": metrics.baselines.neighbours.figures.accuracy,
                "neighbours_mae": metrics.baselines.neighbours.figures.mae,
                });
                merged(result, flat)
            }));
            CSV_FIELDS.to_owned()
        };
        csv(&fields.split_whitespace().collect::<Vec<_>>(), lines)
    }
}

fn merged(record: &impl Serialize, more: Value) -> Value {
    let fields = [json!(record), more].map(|part| part.as_object().cloned().unwrap_or_default());
    fields.into_iter().flatten().collect()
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

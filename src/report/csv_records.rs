//! A report as one CSV table, with a line for each cell of a matrix or map that is asked for.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::document::About;
use super::{Contents, Report, csv};

const RESULT_FIELDS: &str = "run state strategy model by group n errors capability accuracy \
                             accuracy_low accuracy_high f1 hallucination_drop baseline pending \
                             unscored leaky tool_assisted judged overridden rule_accuracy \
                             unanswered mae mae_low mae_high rmse bias r2 spearman error_unit \
                             constant_mae balanced_accuracy mcc neighbours_accuracy \
                             neighbours_mae tool_calls tool_errors";
const CONFUSION_FIELDS: &str = "run state strategy model task truth answer n \
                                leaky tool_assisted judged overridden";
const HEAT_MAP_FIELDS: &str = "run state strategy model domain material task outcome score \
                               leaky tool_assisted judged overridden";
const WEAK_SPOT_FIELDS: &str = "run state strategy model task group n mae bias accuracy";
const WORST_FIELDS: &str = "run state strategy model task material truth answer error score";
const PARITY_FIELDS: &str = "run state strategy model task material truth bound answer unit error";

impl Report {
    pub(super) fn csv(&self, contents: &Contents) -> Result<String> {
        let (fields, records) = if let Some(task) = &contents.confusion {
            (CONFUSION_FIELDS, self.confusion_records(task))
        } else if contents.weak_spots {
            (WEAK_SPOT_FIELDS, self.weak_spots(contents).iter().map(|spot| json!(spot)).collect())
        } else if let Some(most) = contents.worst {
            (WORST_FIELDS, self.worst(most).iter().map(|miss| json!(miss)).collect())
        } else if contents.heat_map {
            (HEAT_MAP_FIELDS, self.heat_map_records())
        } else if contents.parity {
            (PARITY_FIELDS, self.parity_records())
        } else {
            (RESULT_FIELDS, self.result_records(contents))
        };
        csv(&fields.split_whitespace().collect::<Vec<_>>(), records)
    }

    fn confusion_records(&self, task: &str) -> Vec<Value> {
        let mut records = Vec::new();
        for About { series, analysis: matrix } in self.confusions(task) {
            for (truth, counts) in matrix.truths.iter().zip(&matrix.counts) {
                for (answer, n) in matrix.answers.iter().zip(counts) {
                    let cell = json!({"task": task, "truth": truth, "answer": answer, "n": n});
                    records.push(merged(&About { series, analysis: matrix.marks }, cell));
                }
            }
        }
        records
    }

    fn heat_map_records(&self) -> Vec<Value> {
        let mut records = Vec::new();
        for About { series, analysis: map } in self.heat_maps() {
            for (material, cells) in map.materials.iter().zip(&map.cells) {
                for (task, cell) in map.tasks.iter().zip(cells) {
                    let Some(cell) = cell else { continue };
                    let place = json!({"domain": map.domain, "material": material, "task": task});
                    records.push(merged(&About { series, analysis: cell }, place));
                }
            }
        }
        records
    }

    fn parity_records(&self) -> Vec<Value> {
        let mut records = Vec::new();
        for About { series, analysis: plot } in self.parities() {
            for point in &plot.points {
                let about = json!({"task": plot.task, "unit": plot.unit});
                records.push(merged(&About { series, analysis: point }, about));
            }
        }
        records
    }

    fn result_records(&self, contents: &Contents) -> Vec<Value> {
        let mut records = Vec::new();
        for result in self.results(contents) {
            let metrics = &result.analysis.figures.metrics;
            let flat = json!({
                "accuracy_low": metrics.accuracy_ci.map(|[low, _]| low),
                "accuracy_high": metrics.accuracy_ci.map(|[_, high]| high),
                "mae_low": metrics.mae_ci.map(|[low, _]| low),
                "mae_high": metrics.mae_ci.map(|[_, high]| high),
                "constant_mae": metrics.baselines.constant.mae,
                "neighbours_accuracy": metrics.baselines.neighbours.figures.accuracy,
                "neighbours_mae": metrics.baselines.neighbours.figures.mae,
            });
            records.push(merged(&result, flat));
        }
        records
    }
}

fn merged(record: &impl Serialize, more: Value) -> Value {
    let fields = [json!(record), more].map(|part| part.as_object().cloned().unwrap_or_default());
    fields.into_iter().flatten().collect()
}

//! A report as headings, tables and notes, for a terminal or for Markdown.

use super::document::About;
use super::table::{Table, markdown};
use super::{
    Breakdown, Confusion, Contents, Figures, Grouping, HeatMap, Marks, Metric, Report, figure,
};
use crate::text::fit;

/// A piece of a report in text.
enum Block {
    Heading(String),
    Lines(Vec<String>),
    Table(Table),
}

impl Report {
    pub(super) fn text(&self, contents: &Contents) -> String {
        plain(&self.blocks(contents, true))
    }

    pub(super) fn markdown(&self, contents: &Contents) -> String {
        marked_down(&self.blocks(contents, false))
    }

    /// `is_narrow` trades a column of group names for headings, and long names for short.
    fn blocks(&self, contents: &Contents, is_narrow: bool) -> Vec<Block> {
        let heading = format!("{} · {}", self.name(), self.subject());
        let mut blocks = vec![Block::Heading(heading), Block::Lines(self.warnings())];
        let mut notes = Vec::new();
        if contents.confusion.is_none() && !contents.heat_map || contents.has_groups() {
            let tables =
                contents.breakdowns.iter().map(|b| self.table(b, contents.chart, is_narrow));
            blocks.extend(tables.map(Block::Table));
            notes.push(match contents.chart {
                None => "baseline: the best constant answer; drop: hallucination drop".into(),
                Some(Metric::Accuracy) => "│ ┃ baseline: the best constant answer".into(),
                Some(metric) => format!("{}: {}", metric.name(), metric.meaning()),
            });
        }
        if let Some(task) = &contents.confusion {
            for About { series, analysis: matrix } in self.confusions(task) {
                let title = matrix.marks.after(&format!("{task} · {}", series.label));
                blocks.extend([Block::Heading(title), Block::Table(confusion_table(&matrix))]);
            }
            notes.push("other: an answer outside these; none: no answer".into());
        }
        if contents.heat_map {
            for About { series, analysis: map } in self.heat_maps() {
                blocks.push(Block::Heading(format!("{} · {}", map.domain, series.label)));
                blocks.extend(heat_blocks(&map));
            }
            notes.push(HeatMap::LEGEND.into());
        }
        notes.extend(Marks::of(self.answers()).legend());
        blocks.push(Block::Lines(notes));
        blocks
    }

    fn table(&self, breakdown: &Breakdown, chart: Option<Metric>, is_narrow: bool) -> Table {
        let (is_split, is_single) = (breakdown.by != Grouping::All, self.series.len() == 1);
        let is_nested = is_narrow && is_split && !is_single;
        let series_title = if self.varies(|series| &series.model) { "series" } else { "strategy" };
        let names = [breakdown.by.id(), if is_nested { breakdown.by.id() } else { series_title }];
        let columns = match chart {
            None => vec![
                "n",
                "errors",
                "accuracy",
                "95% CI",
                "baseline",
                "by rule",
                "capability",
                "F1",
                "drop",
            ],
            Some(metric) => vec![metric.name(), "", "baseline", "n"],
        };
        let mut table = Table::new(names.into_iter().chain(columns));
        for group in &breakdown.groups {
            if is_nested {
                table.push([group.title()]);
            }
            let name = if is_narrow { fit(&group.name, 24) } else { group.title() };
            for (series, figures) in self.series.iter().zip(&group.figures) {
                let Some(figures) = figures else { continue };
                let names = match (is_nested, is_split, is_single) {
                    (true, ..) => [String::new(), format!(" {}", series.label)],
                    (_, false, _) => [String::new(), series.label.clone()],
                    (_, _, true) => [name.clone(), String::new()],
                    _ => [name.clone(), series.label.clone()],
                };
                let cells = chart.map_or_else(|| all_cells(figures), |m| bar_cells(figures, m));
                table.push(names.into_iter().chain(cells));
            }
        }
        table
    }
}

impl Contents {
    fn has_groups(&self) -> bool {
        self.chart.is_some() || self.breakdowns.iter().any(|one| one.by != Grouping::All)
    }
}

fn all_cells(Figures { metrics, marks, rule_accuracy, .. }: &Figures) -> Vec<String> {
    vec![
        metrics.n.to_string(),
        if metrics.errors > 0 { metrics.errors.to_string() } else { String::new() },
        marks.after(&figure(metrics.accuracy)),
        metrics.accuracy_ci.map_or(figure(None), |[low, high]| format!("{low:.2}–{high:.2}")),
        figure(metrics.baseline),
        rule_accuracy.map(|rule| figure(Some(rule))).unwrap_or_default(),
        figure(metrics.capability),
        figure(metrics.f1),
        figure(metrics.hallucination_drop),
    ]
}

fn bar_cells(Figures { metrics, marks, .. }: &Figures, metric: Metric) -> Vec<String> {
    let bar = metric.bar(metrics);
    vec![
        bar.drawn(30).into_iter().collect(),
        marks.after(&figure(bar.value)),
        bar.baseline.map(|baseline| figure(Some(baseline))).unwrap_or_default(),
        metrics.n.to_string(),
    ]
}

fn confusion_table(matrix: &Confusion) -> Table {
    let answers = matrix.answers.iter().map(|answer| fit(answer, 7));
    let mut table = Table::new(["truth ↓ answer →".to_owned()].into_iter().chain(answers));
    for (row, counts) in matrix.counts.iter().enumerate() {
        let cells = counts.iter().map(|&n| if n == 0 { "·".into() } else { n.to_string() });
        table.push([matrix.row_title(row)].into_iter().chain(cells));
    }
    table
}

/// Tasks go by number, since their names would not fit across.
fn heat_blocks(map: &HeatMap) -> [Block; 2] {
    let numbers = (1..=map.tasks.len()).map(|number| format!("{number:<2}"));
    let mut table = Table::new(["material".to_owned()].into_iter().chain(numbers));
    for (material, cells) in map.materials.iter().zip(&map.cells) {
        let cells = cells.iter().map(|cell| match cell {
            Some(cell) => format!("{:<2}", cell.symbol() + &cell.marks.letters()),
            None => " ".into(),
        });
        table.push([fit(material, 30)].into_iter().chain(cells));
    }
    let named: Vec<_> = (1..).zip(&map.tasks).map(|(n, task)| format!("{n} {task}")).collect();
    [Block::Table(table), Block::Lines(named.chunks(3).map(|line| line.join(" · ")).collect())]
}

fn plain(blocks: &[Block]) -> String {
    let mut out = String::new();
    for block in blocks {
        match block {
            Block::Heading(line) => out += &format!("\n{}\n", fit(line, usize::MAX)),
            Block::Lines(lines) => {
                out.extend(lines.iter().map(|line| fit(line, usize::MAX) + "\n"))
            }
            Block::Table(table) => out += &format!("\n{}\n", table.text()),
        }
    }
    out.trim_start().replace("\n\n\n", "\n\n")
}

fn marked_down(blocks: &[Block]) -> String {
    let written = blocks.iter().enumerate().map(|(at, block)| match block {
        Block::Heading(line) => {
            format!("{} {}\n", if at == 0 { "##" } else { "###" }, markdown(line))
        }
        Block::Lines(lines) => lines.iter().map(|line| format!("- {}\n", markdown(line))).collect(),
        Block::Table(table) => table.markdown(),
    });
    written.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

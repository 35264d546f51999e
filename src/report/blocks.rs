//! A report as headings, tables and notes, for a terminal or for Markdown.

use super::document::About;
use super::failures::{Miss, NO_SPOT, Spot};
use super::figure_tables::Columns;
use super::table::{Table, markdown};
use super::{
    Breakdown, Confusion, Contents, Grouping, HeatMap, Marks, Metric, Parity, Report, distinct,
};
use crate::text::{amount, fit, signed};

/// A piece of a report in text.
enum Block {
    Heading(String),
    Lines(Vec<String>),
    Table(Table),
    /// Lines whose columns must stay aligned.
    Drawing(Vec<String>),
}

impl Report {
    pub(super) fn text(&self, contents: &Contents) -> String {
        to_text(&self.blocks(contents, true))
    }

    pub(super) fn markdown(&self, contents: &Contents) -> String {
        to_markdown(&self.blocks(contents, false))
    }

    /// `is_narrow` trades a column of group names for headings, and long names for short.
    fn blocks(&self, contents: &Contents, is_narrow: bool) -> Vec<Block> {
        let heading = format!("{} · {}", self.name(), self.subject());
        let mut blocks = vec![Block::Heading(heading), Block::Lines(self.warnings())];
        let mut notes = Vec::new();

        if (contents.confusion.is_none() && !contents.heat_map && !contents.parity)
            || contents.has_groups()
        {
            for breakdown in &contents.breakdowns {
                self.add_tables(breakdown, contents.chart, is_narrow, &mut blocks, &mut notes);
            }
            notes.extend(self.against_neighbours());
            notes.extend(self.tool_use());
        }

        if contents.parity {
            for About { series, analysis: plot } in self.parities() {
                blocks.push(Block::Heading(format!("{} · {}", plot.task, series.label)));
                blocks.extend(parity_blocks(&plot));
                let run = series.run;
                let task = &plot.task;
                notes.push(format!("`chemprompt export {run} --task {task} --material NAME` gives a point's replies"));
            }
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

        if contents.weak_spots {
            blocks.push(match &self.weak_spots(contents)[..] {
                [] => Block::Lines(vec![NO_SPOT.into()]),
                spots => Block::Table(self.table_of(Spot::HEADING, spots, Spot::cells)),
            });
        }
        if let Some(most) = contents.worst {
            blocks.push(match &self.worst(most)[..] {
                [] => Block::Lines(vec!["No answer is wrong.".into()]),
                misses => Block::Table(self.table_of(Miss::HEADING, misses, Miss::cells)),
            });
        }

        notes.extend(Marks::of(self.answers()).legend());
        blocks.push(Block::Lines(notes));
        blocks
    }

    /// Adds each kind of table that has a row, with the note that explains it.
    fn add_tables(
        &self,
        breakdown: &Breakdown,
        chart: Option<Metric>,
        is_narrow: bool,
        blocks: &mut Vec<Block>,
        notes: &mut Vec<String>,
    ) {
        let mut add = |breakdown: &Breakdown, columns: Columns| {
            if breakdown.figures().all(|figures| columns.cells(figures).is_none()) {
                return;
            }
            blocks.push(Block::Table(self.table(breakdown, columns, is_narrow)));
            let own = explanation(breakdown, columns);
            for note in own {
                if !notes.contains(&note) {
                    notes.push(note);
                }
            }
        };
        if let Some(metric) = chart {
            return add(breakdown, Columns::Bars { metric, scale: breakdown.full_bar(metric) });
        }

        add(breakdown, Columns::Scores);
        // An error has one unit, so tasks that are mixed get a row each.
        let is_mixed = breakdown.by == Grouping::All
            && breakdown.figures().all(|figures| figures.metrics.mae.is_none());
        let has_values = self.answers().any(|answer| answer.question.rubric.is_value_form());
        match is_mixed && has_values {
            true => add(&self.breakdown(&Grouping::Task), Columns::Errors),
            false => add(breakdown, Columns::Errors),
        }
        add(breakdown, Columns::Classes);
    }

    fn table(&self, breakdown: &Breakdown, columns: Columns, is_narrow: bool) -> Table {
        let is_split = breakdown.by != Grouping::All;
        let is_single = self.series.len() == 1;
        let is_nested = is_narrow && is_split && !is_single;
        let series_title = if self.varies(|series| &series.model) { "series" } else { "strategy" };
        let names = [breakdown.by.id(), if is_nested { breakdown.by.id() } else { series_title }];

        let mut table = Table::new(names.into_iter().chain(columns.header()));
        for group in &breakdown.groups {
            let series = self.series.iter().zip(&group.figures);
            let rows: Vec<_> = series
                .filter_map(|(series, own)| {
                    Some((series, own.as_ref()?, columns.cells(own.as_ref()?)?))
                })
                .collect();
            if is_nested && !rows.is_empty() {
                table.push([group.title()]);
            }

            let name = if is_narrow { fit(&group.name, 24) } else { group.title() };
            let names = |label: &str| match (is_nested, is_split) {
                (true, _) => [String::new(), format!(" {label}")],
                (_, false) => [String::new(), label.to_owned()],
                _ => [name.clone(), label.to_owned()],
            };
            let mut baselines = Vec::new();
            for (series, figures, cells) in rows {
                table.push(
                    names(if is_split && is_single { "" } else { &series.label })
                        .into_iter()
                        .chain(cells),
                );
                for row in columns.baseline_rows(&figures.metrics) {
                    if !baselines.contains(&row) {
                        baselines.push(row);
                    }
                }
            }
            for (name, cells) in baselines {
                let names = if is_split && is_single {
                    [format!(" {name}"), String::new()]
                } else {
                    names(name)
                };
                table.push(names.into_iter().chain(cells));
            }
        }
        table
    }
}

fn explanation(breakdown: &Breakdown, columns: Columns) -> Vec<String> {
    match columns {
        Columns::Scores => {
            vec!["baseline: the best constant answer; drop: hallucination drop".into()]
        }
        Columns::Classes => vec!["constant: the commonest class".into()],
        Columns::Bars { metric: Metric::Accuracy | Metric::Mae, .. } => {
            vec!["│ ┃ baseline: the best constant answer".into()]
        }
        Columns::Bars { metric, .. } => vec![format!("{}: {}", metric.name(), metric.meaning())],
        Columns::Errors => explain_errors(breakdown),
    }
}

fn explain_errors(breakdown: &Breakdown) -> Vec<String> {
    let units =
        distinct(breakdown.figures().filter_map(|figures| figures.metrics.error_unit.as_deref()));
    let unit = match &units[..] {
        _ if breakdown.by == Grouping::Task && breakdown.groups.len() > 1 => {
            "errors are in each task's unit; ".to_owned()
        }
        [only] => format!("errors are in {only}; "),
        _ => String::new(),
    };

    let mut notes = vec![format!("{unit}bias: answer − truth; constant: the truths' median")];
    if breakdown.figures().any(|figures| figures.metrics.charged > 0) {
        notes.push("an unanswered question is charged as the worst answer".into());
    }
    notes
}

/// The plot, in which letters stand for the largest errors, and those errors.
fn parity_blocks(plot: &Parity) -> [Block; 2] {
    let width = 51;
    let height = 21;
    let mut grid = plot.grid(width, height);
    let mut table = Table::new(["", "material", "truth", "answer", "error"]);
    let mut lettered = Vec::new();
    for (letter, point) in ('a'..='j').zip(&plot.points) {
        let (column, row) = point.cell(width, height);
        // Points that share a cell share its letter.
        if !lettered.contains(&(column, row)) {
            lettered.push((column, row));
            grid[row][column] = letter;
        }
        let cells = [
            fit(&point.material, 40),
            point.truth_text(),
            amount(point.answer),
            signed(point.error),
        ];
        table.push([grid[row][column].to_string()].into_iter().chain(cells));
    }

    let rows = plot
        .side(height)
        .into_iter()
        .zip(grid)
        .map(|(label, marks)| label + &String::from_iter(marks));
    let lines = [plot.caption()].into_iter().chain(rows).chain(plot.foot(width));
    [Block::Drawing(lines.map(|line| line.trim_end().to_owned()).collect()), Block::Table(table)]
}

impl Contents {
    fn has_groups(&self) -> bool {
        self.chart.is_some() || self.breakdowns.iter().any(|one| one.by != Grouping::All)
    }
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

fn to_text(blocks: &[Block]) -> String {
    let mut out = String::new();
    for block in blocks {
        match block {
            Block::Heading(line) => out += &format!("\n{}\n", fit(line, usize::MAX)),
            Block::Lines(lines) | Block::Drawing(lines) => {
                out.extend(lines.iter().map(|line| fit(line, usize::MAX) + "\n"))
            }
            Block::Table(table) => out += &format!("\n{}\n", table.text()),
        }
    }
    out.trim_start().replace("\n\n\n", "\n\n")
}

fn to_markdown(blocks: &[Block]) -> String {
    let written = blocks.iter().enumerate().map(|(at, block)| match block {
        Block::Heading(line) => {
            format!("{} {}\n", if at == 0 { "##" } else { "###" }, markdown(line))
        }
        Block::Lines(lines) => lines.iter().map(|line| format!("- {}\n", markdown(line))).collect(),
        Block::Table(table) => table.markdown(),
        Block::Drawing(lines) => {
            lines.iter().map(|line| format!("    {}\n", fit(line, usize::MAX))).collect()
        }
    });
    written.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

//! The report as one HTML page that needs no script and no network.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::Engine as _;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use sha2::{Digest, Sha256};

use super::breakdown::Group;
use super::document::About;
use super::failures::{Miss, NO_SPOT, Spot, WORST_LISTED};
use super::figure_tables::Columns;
use super::figures::{judge_score, rule_score};
use super::heat_map::Cell;
use super::parity::{Parity, Point};
use super::{Contents, Figures, Grouping, HeatMap, Marks, Metric, Paired, Report, Series, figure};
use crate::engine::{Answer, Ballot, Run};
use crate::text;

/// It ends in `.html`, which makes minijinja escape every value.
const TEMPLATE_NAME: &str = "page.html";
const TEMPLATE: &str = include_str!("../../assets/report/page.html");
const STYLE: &str = include_str!("../../assets/report/style.css");

fn list<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> Value) -> Value {
    Value::from(items.into_iter().map(each).collect::<Vec<_>>())
}

impl Report {
    pub(super) fn page(&self, contents: &Contents) -> Result<String> {
        let mut env = Environment::new();
        env.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        env.add_filter("figure", figure);
        env.add_filter("percent", |share: f64| format!("{:.1}%", 100.0 * share));

        let style = text::safe(STYLE);
        let style_hash = base64::prelude::BASE64_STANDARD.encode(Sha256::digest(&*style));
        let prompts = self.prompts();
        let values = context! {
            style => Value::from_safe_string(style.into_owned()),
            style_hash => Value::from_safe_string(style_hash),
            version => env!("CARGO_PKG_VERSION"),
            name => self.name(),
            has_scores => self.answers().any(|answer| !answer.question.rubric.is_value_form()),
            subject => self.subject(),
            warnings => self.warnings(),
            against_neighbours => self.against_neighbours(),
            tool_use => self.tool_use(),
            legend => Marks::of(self.answers()).legend(),
            heat_legend => HeatMap::LEGEND,
            runs => list(&self.runs, |run| self.run_details(run)),
            metrics => list(Metric::SHARES, |metric| context! {
                name => metric.name(),
                meaning => metric.meaning(),
                chosen => metric == contents.chart.unwrap_or_default(),
            }),
            series => list(self.series.iter().enumerate(), |(at, one)| self.overview(at, one)),
            errors => self.figure_table(Columns::Errors),
            classes => self.figure_table(Columns::Classes),
            parities => list(self.parities(), |plot| parity(&plot.analysis, plot.series)),
            charts => self.charts(contents),
            failures => self.failures(contents),
            confusions => list(self.closed_tasks(), |task| self.matrices(task, contents)),
            prompts => list(&prompts, |prompt| context! {
                label => prompt.label, body => prompt.text, tasks => prompt.tasks.clone(),
            }),
            questions => self.questions(&prompts),
        };

        let page = env.render_named_str(TEMPLATE_NAME, TEMPLATE, values)?;
        Ok(text::safe(&page).into_owned() + "\n")
    }

    fn failures(&self, contents: &Contents) -> Value {
        let row = |series: &Series, cells: Vec<String>, answer: Option<i64>| {
            context! { label => series.label.as_str(), cells, answer }
        };
        let spot =
            |About::<Spot> { series, analysis }| row(series, analysis.cells(), analysis.answer_id);
        let miss = |About::<Miss> { series, analysis }| {
            row(series, analysis.cells(), Some(analysis.answer_id))
        };
        context! {
            no_spot => NO_SPOT,
            spot_heading => Spot::HEADING.to_vec(),
            spots => list(self.weak_spots(contents), spot),
            worst_heading => Miss::HEADING.to_vec(),
            worst => list(self.worst(contents.worst.unwrap_or(WORST_LISTED)), miss),
        }
    }

    fn run_details(&self, run: &Run) -> Value {
        let first = self.answers().find(|answer| answer.run == run.id);
        let conditions = first.map(|answer| &answer.trial.conditions);
        context! {
            id => run.id,
            session => run.session.name.as_str(),
            created => text::moment(run.created),
            state => run.state.to_string().replace('_', " "),
            seconds => text::duration(run.seconds),
            spent => text::dollars(run.spent),
            params => conditions.map(|own| Serde(own.params.clone())).map(Value::from),
            judge => conditions.and_then(|own| Some(own.judge.as_ref()?.name.as_str())),
        }
    }

    fn overview(&self, at: usize, series: &Series) -> Value {
        let paired = if at > 0 { Paired::new(&self.series[0], series).ok() } else { None };
        context! {
            label => series.label.as_str(),
            marks => Marks::of(&series.answers).names(),
            figures => bars(&Figures::of(&series.answers.iter().collect::<Vec<_>>())),
            paired => paired.map(|paired| context! {
                verdict => paired.verdict_text(),
                difference => paired.difference_text(),
                n => paired.n,
            }),
            maps => list(series.heat_maps(), |map| context! {
                rows => list(map.materials.iter().zip(&map.cells), |(material, cells)| context! {
                    material => material.as_str(),
                    cells => list(cells, |cell| cell.as_ref().map(|c| tile(c, series)).into()),
                }),
                domain => map.domain,
                tasks => map.tasks,
            }),
        }
    }

    /// A row for each task and series that has these figures, and for each baseline.
    fn figure_table(&self, columns: Columns) -> Value {
        let mut rows = Vec::new();
        for group in self.breakdown(&Grouping::Task).groups {
            let series = self.series.iter().zip(&group.figures);
            let mut baselines = Vec::new();
            for (series, figures) in
                series.filter_map(|(series, own)| Some((series, own.as_ref()?)))
            {
                let Some(cells) = columns.cells(figures) else { continue };
                let unit = figures.metrics.error_unit.as_deref();
                rows.push(context! { task => group.name.as_str(), unit, label => series.label.as_str(), cells });
                for row in columns.baseline_rows(&figures.metrics) {
                    if !baselines.contains(&row) {
                        baselines.push(row);
                    }
                }
            }
            rows.extend(baselines.into_iter().map(|(label, cells)| context! { label, cells }));
        }
        context! { header => columns.header(), rows }
    }

    /// Every grouping that splits the answers, but materials only on request: the map has them.
    fn charts(&self, contents: &Contents) -> Value {
        let is_asked = |by: &Grouping| contents.breakdowns.iter().any(|one| one.by == *by);
        let mut groupings = self.groupings();
        groupings.retain(|by| *by != Grouping::All && (*by != Grouping::Material || is_asked(by)));
        groupings.sort_by_key(|by| !is_asked(by));
        let charts = groupings.iter().map(|by| self.breakdown(by));
        let group = |group: &Group| {
            context! {
                name => group.name.as_str(),
                meaning => group.meaning,
                cells => list(&group.figures, |figures| figures.as_ref().map(bars).into()),
            }
        };
        list(charts.filter(|chart| chart.groups.len() > 1 || is_asked(&chart.by)), |chart| {
            context! { groups => list(&chart.groups, group), title => chart.title }
        })
    }

    fn matrices(&self, task: &str, contents: &Contents) -> Value {
        let matrices = list(self.confusions(task), |about| {
            let matrix = &about.analysis;
            let row = |(at, counts): (usize, &Vec<usize>)| {
                let total = counts.iter().sum::<usize>().max(1) as f64;
                let cell = |&n: &usize| context! { n, shade => shade(n as f64 / total) };
                context! { title => matrix.row_title(at), cells => list(counts, cell) }
            };
            context! {
                label => matrix.marks.after(&about.series.label),
                answers => matrix.answers.clone(),
                rows => list(matrix.counts.iter().enumerate(), row),
            }
        });
        context! { task, matrices, chosen => contents.confusion.as_deref() == Some(task) }
    }

    /// Each series' distinct prompts, with the tasks and revisions that have them.
    fn prompts(&self) -> Vec<UsedPrompt<'_>> {
        let mut prompts = Vec::<UsedPrompt>::new();
        for series in &self.series {
            let trials: BTreeMap<_, _> =
                series.answers.iter().map(|answer| (&answer.trial.task, &answer.trial)).collect();
            for (task, trial) in trials {
                let task = format!("{task} r{}", trial.revision);
                match prompts.iter_mut().find(|known| known.is(series, &trial.prompt)) {
                    Some(known) => known.tasks.push(task),
                    None => prompts.push(UsedPrompt {
                        label: &series.label,
                        text: &trial.prompt,
                        tasks: vec![task],
                    }),
                }
            }
        }
        prompts
    }

    /// Each question once, with all that was answered to it.
    fn questions(&self, prompts: &[UsedPrompt]) -> Value {
        let mut questions = BTreeMap::<_, Vec<_>>::new();
        for series in &self.series {
            for answer in series.answers.iter().filter(|answer| !answer.is_pending()) {
                let question = &answer.question;
                let key = (&question.id, &question.text, &question.rubric.truth);
                questions.entry(key).or_default().push((series, answer));
            }
        }

        list(questions.into_values(), |answers| {
            let (_, first) = answers[0];
            let question = &first.question;
            let is_repeated = answers.iter().any(|(_, answer)| answer.repeat > 0);
            context! {
                material => question.material.name.as_str(),
                task => question.task().id.as_str(),
                text => question.text.as_str(),
                truth => question.rubric.answer_text(),
                key => question.rubric.key().map(|key| key.to_string()),
                is_repeated,
                answers => list(&answers, |(series, answer)| {
                    let prompt = prompts.iter().position(|known| known.is(series, &answer.trial.prompt));
                    card(series, answer, prompt)
                }),
            }
        })
    }
}

/// A prompt of the series with this label, and the tasks that it was used for.
struct UsedPrompt<'a> {
    label: &'a str,
    text: &'a str,
    tasks: Vec<String>,
}

impl UsedPrompt<'_> {
    fn is(&self, series: &Series, text: &str) -> bool {
        self.label == series.label && self.text == text
    }
}

/// From 0 to 5, and only a share of nothing is 0.
fn shade(share: f64) -> u8 {
    (share * 5.0 - 1e-9).ceil().max(0.0) as u8
}

fn bars(figures: &Figures) -> Value {
    context! {
        n => figures.metrics.n,
        errors => figures.metrics.errors,
        letters => figures.marks.letters(),
        rule => figures.rule_accuracy,
        neighbours => figures.metrics.baselines.neighbours.figures.accuracy,
        bars => list(Metric::SHARES, |metric| Serde(metric.bar(&figures.metrics)).into()),
    }
}

fn parity(plot: &Parity, series: &Series) -> Value {
    let point = |point: &Point| {
        context! {
            x => format!("{:.1}", 100.0 * point.x),
            y => format!("{:.1}", 100.0 * (1.0 - point.y.clamp(0.0, 1.0))),
            is_exact => point.mark() == '●',
            answer => point.answers.first().copied(),
            title => format!("{}: {} for {}", point.material, text::amount(point.answer), point.truth_text()),
        }
    };
    context! {
        title => format!("{} · {}", plot.task, series.label),
        caption => plot.caption(),
        low => text::amount(plot.range[0]),
        high => text::amount(plot.range[1]),
        points => list(&plot.points, point),
    }
}

fn tile(cell: &Cell, series: &Series) -> Value {
    context! {
        answer => series.answers[cell.answer].id,
        symbol => cell.symbol(),
        shade => shade(cell.score.unwrap_or(0.0)),
        letters => cell.marks.letters(),
    }
}

fn card(series: &Series, answer: &Answer, prompt: Option<usize>) -> Value {
    let marks = Marks::of([answer]);
    context! {
        id => answer.id,
        label => series.label.as_str(),
        repeat => answer.repeat,
        prompt,
        score => answer.score(),
        shade => shade(answer.score().unwrap_or(0.0)),
        why => answer.error.as_deref().or(answer.grade().map(|grade| grade.why.as_str())),
        is_error => answer.grade().is_none(),
        marks => marks.names(),
        rule => rule_score(answer).filter(|_| marks.is_regraded()),
        judge => judge_score(answer),
        replies => list(&answer.ballots, |ballot| reply(answer, ballot)),
    }
}

/// A reply in three parts, of which the middle is what the rules read as its answer.
fn reply(answer: &Answer, ballot: &Ballot) -> Value {
    let text = &ballot.reply.text;
    let span = answer.words_read(ballot.position);
    let span = span.filter(|span| text.get(span.clone()).is_some()).unwrap_or(0..0);
    context! {
        expert => ballot.expert.as_deref(),
        calls => list(ballot.tool_calls(), |(call, result)| context! {
            name => call.name.as_str(),
            arguments => call.arguments.as_str(),
            result => result.map(|result| result.text.as_str()),
            failed => result.is_none_or(|result| result.is_error),
        }),
        reasoning => ballot.reply.reasoning.as_str(),
        parts => list([0..span.start, span.clone(), span.end..text.len()], |part| text[part].into()),
    }
}

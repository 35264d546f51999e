//! Draws an enzyme: its reaction, and its active site along the chain.

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::Ink;
use super::canvas::{Canvas, centre_of};
use super::point::point;
use super::svg::{Anchor, LETTER, Svg};
use crate::text;

const MAX_ITEMS: usize = 40;
const CODES: &str = "ARNDCQEGHILKMFPSTWYVU";
const NAMES: [&str; 21] = [
    "Ala", "Arg", "Asn", "Asp", "Cys", "Gln", "Glu", "Gly", "His", "Ile", "Leu", "Lys", "Met",
    "Phe", "Pro", "Ser", "Thr", "Trp", "Tyr", "Val", "Sec",
];

#[derive(Debug, Clone)]
pub struct Enzyme {
    /// Substrates, then products.
    sides: [Vec<String>; 2],
    ec: Option<String>,
    /// In the order of the chain.
    site: Vec<Residue>,
    length: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Residue {
    position: u32,
    code: char,
    name: &'static str,
}

impl Residue {
    /// Reads `H-267`, `His267` or `HIS 267`.
    fn parse(text: &str) -> Option<Self> {
        let (kind, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let kind = kind.trim_end_matches(['-', ' ']);
        let (code, name) = CODES.chars().zip(NAMES).find(|(code, name)| {
            kind.eq_ignore_ascii_case(name) || kind.eq_ignore_ascii_case(&code.to_string())
        })?;
        let position = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some(Self { position, code, name })
    }

    fn long(&self) -> String {
        format!("{}{}", self.name, self.position)
    }

    fn short(&self) -> String {
        format!("{}{}", self.code, self.position)
    }

    /// The ink of the atom that does its chemistry.
    fn ink(&self) -> Ink {
        match self.code {
            'D' | 'E' | 'S' | 'T' | 'Y' => Ink::Oxygen,
            'H' | 'K' | 'R' | 'N' | 'Q' | 'W' => Ink::Nitrogen,
            'C' | 'M' | 'U' => Ink::Sulfur,
            _ => Ink::Other,
        }
    }
}

impl Enzyme {
    pub fn of(values: &BTreeMap<String, String>) -> Option<Self> {
        let list = |id: &str, dividers: &[char]| -> Vec<String> {
            let items = values.get(id).into_iter().flat_map(|list| list.split(dividers));
            let items = items.map(str::trim).filter(|item| !item.is_empty());
            items.take(MAX_ITEMS).map(|item| text::fit(item, 120)).collect()
        };

        let site = list("active_site", &['/', ';', ',', '|']);
        let mut site: Vec<_> = site.iter().filter_map(|text| Residue::parse(text)).collect();
        site.sort();
        site.dedup();

        let sides = ["substrate", "product"].map(|id| list(id, &['/', ';', '|']));
        let length = values.get("amino_acids").and_then(|n| n.trim().parse::<f64>().ok());
        let length = length.filter(|n| *n >= 1.0).map(|n| n as u32);
        let ec =
            list("ec", &[';']).first().map(|ec| format!("EC {}", ec.trim_start_matches("EC ")));

        let enzyme = Self { sides, ec, site, length };
        (enzyme.has_reaction() || enzyme.has_chain()).then_some(enzyme)
    }

    fn has_reaction(&self) -> bool {
        self.sides.iter().any(|side| !side.is_empty())
    }

    fn has_chain(&self) -> bool {
        !self.site.is_empty() || self.length.is_some()
    }

    /// How far along the chain a residue is, from 0 to 1.
    fn share(&self, residue: &Residue) -> f64 {
        let last = self.site.last().map(|last| last.position).max(self.length).unwrap_or(1);
        f64::from(residue.position.saturating_sub(1)) / f64::from(last.max(2) - 1)
    }

    fn caption(&self) -> Option<String> {
        self.length.map(|length| text::count(length as usize, "residue"))
    }

    /// The residues named above (0) or below (1) the chain, with the middle of each name. Names are
    /// pushed apart to lie `pitch` from each other within `span`.
    fn lane(&self, lane: usize, lanes: usize, span: f64, pitch: f64) -> Vec<(&Residue, f64)> {
        let residues = self.site.iter().skip(lane).step_by(lanes);
        let wanted: Vec<_> = residues.map(|r| (r, self.share(r) * span)).collect();

        let mut rightwards = wanted.clone();
        let mut leftwards = wanted;
        push_apart(rightwards.iter_mut(), f64::MIN, pitch);
        push_apart(leftwards.iter_mut().rev(), f64::MAX, -pitch);

        let both = rightwards.into_iter().zip(leftwards);
        let mut names: Vec<_> =
            both.map(|((residue, right), (_, left))| (residue, right.midpoint(left))).collect();
        push_apart(names.iter_mut(), 0.0, pitch);
        push_apart(names.iter_mut().rev(), span, -pitch);
        names
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let width = canvas.columns.min(110);
        let chain_rows = match canvas.rows {
            _ if !self.has_chain() => 0,
            13.. => 7,
            9.. => 4,
            6.. => 3,
            _ if self.has_reaction() => 0,
            _ => 3,
        };

        let mut row = 0;
        if self.has_reaction() {
            for (line, ink) in self.reaction(width as usize, (canvas.rows - chain_rows) as usize) {
                canvas.write_centred((row, width / 2), &line, ink);
                row += 1;
            }
            row += i32::from(row + chain_rows < canvas.rows || chain_rows > 3);
        }
        if chain_rows > 0 && width >= 12 {
            self.draw_chain(canvas, row, width);
        }
    }

    /// The reaction from top to bottom, in at most this many lines if three will do.
    fn reaction(&self, width: usize, rows: usize) -> Vec<(String, Ink)> {
        let [substrates, products] = self.sides.each_ref().map(|side| wrap(side, width));
        let spare = rows.saturating_sub(1).max(2);
        let above =
            substrates.len().min(spare.div_ceil(2).max(spare.saturating_sub(products.len())));

        let cut = |mut lines: Vec<String>, keep: usize| {
            if lines.len() > keep {
                let rest = lines.split_off(keep - 1).join(" ");
                lines.push(text::fit(&rest, width));
            }
            lines.into_iter().map(|line| (line, Ink::Label))
        };
        // Blanks as wide as the number keep the arrow in the middle.
        let arrow = match self.ec.as_ref().filter(|ec| 2 * ec.width() + 3 <= width) {
            Some(ec) => format!("{} ↓ {ec}", " ".repeat(ec.width())),
            None => "↓".to_owned(),
        };
        cut(substrates, above)
            .chain([(arrow, Ink::Dim)])
            .chain(cut(products, spare - above))
            .collect()
    }

    fn draw_chain(&self, canvas: &mut Canvas, top: i32, width: i32) {
        let span = width - 7;
        let lanes = self.site.len().clamp(1, 2);
        let pitch = |name: fn(&Residue) -> String| {
            self.site.iter().map(|residue| name(residue).len() as i32 + 1).max().unwrap_or(0)
        };
        let fits = |name| pitch(name) * (self.site.len().div_ceil(2) as i32 - 1) <= span;
        let name = if width >= 40 && fits(Residue::long) { Residue::long } else { Residue::short };

        let reach = if canvas.rows - top >= 6 { 2 } else { 1 };
        let row = if self.site.is_empty() { top } else { top + reach };
        canvas.write((row, 0), &format!("N {} C", "━".repeat(span as usize + 3)), Ink::Dim);

        let column = |along: f64| 3 + (along + 1e-6).round() as i32;
        for lane in 0..lanes {
            let names = self.lane(lane, lanes, span.into(), pitch(name).into());
            let way = if lane == 0 { -1 } else { 1 };
            for (residue, middle) in names {
                let mark = (row, column(self.share(residue) * f64::from(span)));
                let label = (row + way * reach, column(middle));
                canvas.write(mark, "●", residue.ink());
                // A name pushed off the end is left out, but its mark stays.
                if middle > -0.5 {
                    canvas.write_centred(label, &name(residue), residue.ink());
                    if reach > 1 {
                        let inset = point(0.0, 2.5 * f64::from(way));
                        canvas.line(
                            [centre_of(mark) + inset, centre_of(label) - inset],
                            residue.ink(),
                        );
                    }
                }
            }
        }

        if let Some(caption) = self.caption() {
            let (below, _) = canvas.foot();
            canvas.write_centred((below, width / 2), &caption, Ink::Dim);
        }
    }

    pub fn svg(&self, svg: &mut Svg) {
        if self.has_reaction() {
            self.svg_reaction(svg);
        }
        if self.has_chain() {
            self.svg_chain(svg);
        }
    }

    fn svg_reaction(&self, svg: &mut Svg) {
        let [substrates, products] = self.sides.each_ref().map(|side| wrap(side, 60));
        let tip = point(0.0, 48.0);
        let above = substrates.iter().rev().zip((0..).map(|n| -20.0 - 24.0 * f64::from(n)));
        let below = products.iter().zip((0..).map(|n| tip.y + 20.0 + 24.0 * f64::from(n)));
        for (line, y) in above.chain(below) {
            svg.text(point(0.0, y), Anchor::Middle, line, Ink::Label);
        }
        svg.line([point(0.0, 0.0), tip - point(0.0, 8.0)], Ink::Line);
        svg.polygon(&[tip, tip - point(5.0, 12.0), tip - point(-5.0, 12.0)], Ink::Line, 1.0);
        if let Some(ec) = &self.ec {
            svg.text(point(12.0, 20.0), Anchor::Start, ec, Ink::Dim);
        }
    }

    fn svg_chain(&self, svg: &mut Svg) {
        let pitch = LETTER * 7.5;
        let span = (pitch * self.site.len().div_ceil(2) as f64).max(560.0);
        let start = point(-span / 2.0, svg.foot().y + 84.0);

        let bar = [(0.0, -3.0), (span, -3.0), (span, 3.0), (0.0, 3.0)];
        svg.polygon(&bar.map(|(x, y)| start + point(x, y)), Ink::Dim, 0.5);
        svg.text(start - point(10.0, 0.0), Anchor::End, "N", Ink::Dim);
        svg.text(start + point(span + 10.0, 0.0), Anchor::Start, "C", Ink::Dim);

        for (lane, way) in [(0, -1.0), (1, 1.0)] {
            for (residue, middle) in self.lane(lane, 2, span, pitch) {
                let mark = start + point(self.share(residue) * span, 0.0);
                svg.line([mark, start + point(middle, 28.0 * way)], residue.ink());
                svg.disc(mark, 5.5, residue.ink());
                svg.text(
                    start + point(middle, 41.0 * way),
                    Anchor::Middle,
                    &residue.long(),
                    residue.ink(),
                );
            }
        }

        if let Some(caption) = self.caption() {
            svg.text(point(0.0, svg.foot().y + 22.0), Anchor::Middle, &caption, Ink::Dim);
        }
    }
}

/// Moves each name on until it is a `step` past the one before, the first not short of `limit`.
fn push_apart<'a, T: 'a>(names: impl Iterator<Item = &'a mut (T, f64)>, mut limit: f64, step: f64) {
    for (_, at) in names {
        *at = if step > 0.0 { at.max(limit) } else { at.min(limit) };
        limit = *at + step;
    }
}

/// `A + B` on as many lines as it needs. A side that is unknown is a question mark.
fn wrap(side: &[String], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (index, item) in side.iter().enumerate() {
        let term = if index == 0 { item.clone() } else { format!("+ {item}") };
        let whole = term.width() <= width;
        let parts = term.split_inclusive(|c| !whole && matches!(c, ' ' | '-'));
        for (at, part) in parts.enumerate() {
            let gap = if at == 0 { " " } else { "" };
            match lines.last_mut().filter(|line| line.width() + gap.len() + part.width() <= width) {
                Some(line) => *line += &format!("{gap}{part}"),
                None => lines.push(part.to_owned()),
            }
        }
    }
    if lines.is_empty() { vec!["?".to_owned()] } else { lines }
}

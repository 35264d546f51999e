//! An SVG page that grows around what is drawn on it, and its conversion to pixels.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use resvg::usvg::fontdb::Database;
use resvg::{tiny_skia, usvg};
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthStr;

use super::Ink;
use super::point::{Point, bounds, point};
use crate::text;

pub const FONT_SIZE: f64 = 16.0;
/// A generous guess at the width of a character, since the viewer chooses the font.
pub const LETTER: f64 = 0.62 * FONT_SIZE;
const MARGIN: f64 = 20.0;
const SCREEN_MARGIN: f64 = 4.0;
const STROKE: f64 = 1.6;
const FONTS: [&str; 5] = ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans"];
const MAX_PIXELS: f32 = 4000.0;

/// Why no PNG could be made.
#[derive(Debug, thiserror::Error)]
pub enum PngError {
    #[error("no font is installed to letter a PNG. Install one, such as DejaVu Sans, or save SVG")]
    NoFont,
    #[error("the picture cannot be made into a PNG. Save SVG instead")]
    Failed,
}

/// Which part of a text stands at its point.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A part of a terminal's screen, to draw pixels for.
#[derive(Debug, Clone, Copy)]
pub struct Paper {
    pub width: u32,
    pub height: u32,
    /// The height of a row of text, which sets the size of the letters.
    pub row_height: u32,
    /// Red, green and blue.
    pub colour: [u8; 3],
}

impl Paper {
    /// Pixels for a unit of the page, at which its letters are as large as the terminal's.
    fn zoom(self) -> f64 {
        f64::from(self.row_height.max(1)) / (1.2 * FONT_SIZE)
    }

    fn size(self) -> Point {
        point(self.width.into(), self.height.into())
    }

    fn is_dark(self) -> bool {
        let [red, green, blue] = self.colour.map(f64::from);
        0.3 * red + 0.59 * green + 0.11 * blue < 128.0
    }
}

/// By default it is white, for a file.
#[derive(Default)]
pub struct Svg {
    /// What a screen has room for. A file is as large as its picture.
    pub room: Option<Point>,
    is_dark: bool,
    body: String,
    extent: Vec<Point>,
}

impl Svg {
    pub fn on(paper: Paper) -> Self {
        let room = paper.size() * (1.0 / paper.zoom()) - point(2.0, 2.0) * SCREEN_MARGIN;
        Self { room: Some(room), is_dark: paper.is_dark(), ..Self::default() }
    }

    fn colour(&self, ink: Ink) -> &'static str {
        let (on_light, on_dark) = match ink {
            Ink::Line | Ink::Label => ("#1f2328", "#e6edf3"),
            Ink::Dim => ("#6e7781", "#9da7b3"),
            Ink::Oxygen => ("#d1242f", "#ff7b72"),
            Ink::Nitrogen => ("#0550ae", "#79c0ff"),
            Ink::Sulfur => ("#9a6700", "#e3b341"),
            Ink::Marked => ("#8a3800", "#ffd8a8"),
            Ink::Halogen => ("#1a7f37", "#56d364"),
            Ink::Other => ("#8250df", "#d2a8ff"),
        };
        if self.is_dark { on_dark } else { on_light }
    }

    /// A marker pen's stroke, to draw over.
    pub fn highlight(&mut self, ends: [Point; 2], width: f64) {
        let colour = if self.is_dark { "#7a4300" } else { "#ffd8a8" };
        self.path(&ends, &format!(r#"stroke="{colour}" stroke-width="{width:.1}""#));
        let reach = point(width, width) * 0.5;
        self.extent.extend(ends.into_iter().flat_map(|end| [end - reach, end + reach]));
    }

    /// A solid line, or a dashed one in dim ink.
    pub fn line(&mut self, ends: [Point; 2], ink: Ink) {
        let dashes = if ink == Ink::Dim { r#" stroke-dasharray="3 5""# } else { "" };
        self.path(&ends, &format!(r#"stroke="{}"{dashes}"#, self.colour(ink)));
    }

    /// A filled shape.
    pub fn polygon(&mut self, corners: &[Point], ink: Ink, opacity: f64) {
        self.path(corners, &format!(r#"fill="{}" fill-opacity="{opacity}""#, self.colour(ink)));
    }

    fn path(&mut self, points: &[Point], style: &str) {
        let steps: Vec<_> = points.iter().map(|p| format!("{:.1} {:.1}", p.x, p.y)).collect();
        let _ = writeln!(self.body, r#"<path d="M{}" {style}/>"#, steps.join("L"));
        self.extent.extend(points);
    }

    /// Its rim sets it off from a disc behind it.
    pub fn disc(&mut self, at: Point, radius: f64, ink: Ink) {
        let Point { x, y } = at;
        let fill = self.colour(ink);
        let rim = if self.is_dark { "black" } else { "white" };
        let _ = writeln!(
            self.body,
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{fill}" stroke="{rim}" stroke-width="1"/>"#
        );
        self.extent.extend([at - point(radius, radius), at + point(radius, radius)]);
    }

    /// A few small letters, centred on the point.
    pub fn note(&mut self, at: Point, words: &str, ink: Ink) {
        self.body += r#"<g font-size="11" font-style="italic">"#;
        self.text(at - point(0.0, 2.0), Anchor::Middle, words, ink);
        self.body += "</g>";
    }

    /// A line of text, its capitals centred on the height of the point.
    pub fn text(&mut self, at: Point, anchor: Anchor, words: &str, ink: Ink) {
        let words = text::fit(words, 200).replace(['\u{fffe}', '\u{ffff}'], "");
        let width = words.width() as f64 * LETTER;
        let (anchor, before) = match anchor {
            Anchor::Start => ("start", 0.0),
            Anchor::Middle => ("middle", width / 2.0),
            Anchor::End => ("end", width),
        };
        let corner = at - point(before, FONT_SIZE / 2.0);
        self.extent.extend([corner, corner + point(width, FONT_SIZE)]);
        let _ = writeln!(
            self.body,
            r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}" fill="{}">{}</text>"#,
            at.x,
            at.y + 0.36 * FONT_SIZE,
            self.colour(ink),
            scripts(&words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")),
        );
    }

    /// The middle of the lower edge of everything drawn so far.
    pub fn foot(&self) -> Point {
        let (corner, size) = bounds(&self.extent);
        corner + point(size.x / 2.0, size.y)
    }

    /// The corner and the size of the page.
    fn page(&self) -> (Point, Point) {
        let margin = point(1.0, 1.0) * if self.room.is_some() { SCREEN_MARGIN } else { MARGIN };
        let (corner, size) = bounds(&self.extent);
        ((corner - margin).rounded(), (size + margin * 2.0).rounded())
    }

    pub fn finish(self) -> String {
        self.document(STROKE, "white")
    }

    fn document(&self, stroke: f64, background: &str) -> String {
        let (Point { x, y }, Point { x: width, y: height }) = self.page();
        let fonts = FONTS.join(", ");
        let body = &self.body;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" font-family="{fonts}, sans-serif" font-size="{FONT_SIZE}" stroke-width="{stroke}" stroke-linecap="round">
<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{background}"/>
{body}</svg>
"#
        )
    }

    /// The page in the middle of the paper, as opaque RGBA.
    pub fn pixels(self, paper: Paper) -> Result<Vec<u8>, PngError> {
        let (_, size) = self.page();
        let fitting = (paper.size().x / size.x).min(paper.size().y / size.y);
        let scale = fitting.min(2.0 * paper.zoom());
        // However small the picture, a line keeps a whole pixel.
        let tree = parse(&self.document(STROKE.max(1.0 / scale), "none"))?;

        let [red, green, blue] = paper.colour;
        let mut pixels =
            tiny_skia::Pixmap::new(paper.width, paper.height).ok_or(PngError::Failed)?;
        pixels.fill(tiny_skia::Color::from_rgba8(red, green, blue, u8::MAX));

        let corner = (paper.size() - size * scale) * 0.5;
        let placing = tiny_skia::Transform::from_scale(scale as f32, scale as f32)
            .post_translate(corner.x as f32, corner.y as f32);
        resvg::render(&tree, placing, &mut pixels.as_mut());
        Ok(pixels.take())
    }
}

/// Sets subscripts and superscripts as small shifted characters, since many fonts lack them.
fn scripts(words: &str) -> String {
    let shift = |c: &char| match c {
        '₀'..='₉' => 4,
        '⁰' | '¹' | '²' | '³' | '⁴'..='⁻' => -6,
        _ => 0,
    };

    let mut markup = String::new();
    let mut level = 0;
    for run in words.chars().collect::<Vec<_>>().chunk_by(|a, b| shift(a) == shift(b)) {
        let next = shift(&run[0]);
        let run = run.iter().copied();
        let _ = match (next - level, next) {
            (0, _) => write!(markup, "{}", String::from_iter(run)),
            (dy, 0) => write!(markup, r#"<tspan dy="{dy}">{}</tspan>"#, String::from_iter(run)),
            (dy, _) => {
                let plain = String::from_iter(run.nfkc());
                write!(markup, r#"<tspan dy="{dy}" font-size="11">{plain}</tspan>"#)
            }
        };
        level = next;
    }
    markup
}

fn parse(svg: &str) -> Result<usvg::Tree, PngError> {
    static INSTALLED: LazyLock<Arc<Database>> = LazyLock::new(|| {
        let mut fonts = Database::new();
        fonts.load_system_fonts();
        // With none of our fonts installed, any font is better than no letters.
        let any = fonts.faces().find_map(|face| Some(face.families.first()?.0.clone()));
        fonts.set_sans_serif_family(any.unwrap_or_default());
        Arc::new(fonts)
    });
    if INSTALLED.is_empty() && svg.contains("<text") {
        return Err(PngError::NoFont);
    }
    let font = usvg::FontdbResolver::new(|| INSTALLED.clone());
    let resolvers = usvg::Resolvers { font: &font, ..usvg::Resolvers::default() };
    usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(|_| PngError::Failed)
}

pub fn to_png(svg: &str) -> Result<Vec<u8>, PngError> {
    let tree = parse(svg)?;
    let size = [tree.size().width(), tree.size().height()];
    let scale = (MAX_PIXELS / size[0].max(size[1])).min(2.0);
    let [width, height] = size.map(|side| (side * scale).ceil() as u32);
    let mut pixels = tiny_skia::Pixmap::new(width, height).ok_or(PngError::Failed)?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(|_| PngError::Failed)
}

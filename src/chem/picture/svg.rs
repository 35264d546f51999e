//! An SVG page that grows around what is drawn on it, and its conversion to PNG.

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

#[derive(Default)]
pub struct Svg {
    body: String,
    extent: Vec<Point>,
}

fn colour(ink: Ink) -> &'static str {
    match ink {
        Ink::Line | Ink::Label => "#1f2328",
        Ink::Dim => "#7d8590",
        Ink::Oxygen => "#d1242f",
        Ink::Nitrogen => "#0550ae",
        Ink::Sulfur => "#9a6700",
        Ink::Marked => "#bc4c00",
        Ink::Halogen => "#1a7f37",
        Ink::Other => "#8250df",
    }
}

impl Svg {
    /// A solid line, or a dashed one in dim ink.
    pub fn line(&mut self, ends: [Point; 2], ink: Ink) {
        let dashes = if ink == Ink::Dim { r#" stroke-dasharray="3 5""# } else { "" };
        self.path(&ends, &format!(r#"stroke="{}"{dashes}"#, colour(ink)));
    }

    /// A filled shape.
    pub fn polygon(&mut self, corners: &[Point], ink: Ink, opacity: f64) {
        self.path(corners, &format!(r#"fill="{}" fill-opacity="{opacity}""#, colour(ink)));
    }

    fn path(&mut self, points: &[Point], style: &str) {
        let steps: Vec<_> = points.iter().map(|p| format!("{:.1} {:.1}", p.x, p.y)).collect();
        let _ = writeln!(self.body, r#"<path d="M{}" {style}/>"#, steps.join("L"));
        self.extent.extend(points);
    }

    pub fn disc(&mut self, Point { x, y }: Point, ink: Ink) {
        let fill = colour(ink);
        let _ = writeln!(self.body, r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="{fill}"/>"#);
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
            colour(ink),
            scripts(&words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")),
        );
    }

    /// The middle of the lower edge of everything drawn so far.
    pub fn foot(&self) -> Point {
        let (corner, size) = bounds(&self.extent);
        corner + point(size.x / 2.0, size.y)
    }

    pub fn finish(self) -> String {
        let (corner, size) = bounds(&self.extent);
        let Point { x, y } = (corner - point(MARGIN, MARGIN)).rounded();
        let Point { x: width, y: height } = (size + point(MARGIN, MARGIN) * 2.0).rounded();
        let (fonts, body) = (FONTS.join(", "), self.body);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" font-family="{fonts}, sans-serif" font-size="{FONT_SIZE}" stroke-width="1.6" stroke-linecap="round">
<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="white"/>
{body}</svg>
"#
        )
    }
}

/// Sets subscripts and superscripts as small shifted characters, since many fonts lack them.
fn scripts(words: &str) -> String {
    let shift = |c: &char| match c {
        '₀'..='₉' => 4,
        '⁰' | '¹' | '²' | '³' | '⁴'..='⁻' => -6,
        _ => 0,
    };
    let (mut markup, mut level) = (String::new(), 0);
    for run in words.chars().collect::<Vec<_>>().chunk_by(|a, b| shift(a) == shift(b)) {
        let (next, run) = (shift(&run[0]), run.iter().copied());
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

pub fn to_png(svg: &str) -> Result<Vec<u8>, PngError> {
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
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
        .map_err(|_| PngError::Failed)?;
    let size = [tree.size().width(), tree.size().height()];
    let scale = (MAX_PIXELS / size[0].max(size[1])).min(2.0);
    let [width, height] = size.map(|side| (side * scale).ceil() as u32);
    let mut pixels = tiny_skia::Pixmap::new(width, height).ok_or(PngError::Failed)?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(|_| PngError::Failed)
}

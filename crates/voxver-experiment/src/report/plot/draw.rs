//! A plot as SVG.
//!
//! plotters escapes text and writes no ids or style sheets, so any number of plots can share a
//! page. It does not remove control characters, and without font files it cannot measure text.

use std::f64::consts::TAU;

use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use textwrap::core::display_width;

use super::model::{Plot, Point, Series};
use crate::report::sanitise::to_single_line;

/// One pixel. plotters rounds to whole units, which would make curves ragged if they were pixels.
const PX: i32 = 10;
const WIDTH: i32 = 460 * PX;
const MARGIN: i32 = 12 * PX;
/// The height of a line of text, and a generous width for one of its characters.
const LINE_HEIGHT: i32 = 19 * PX;
const CHARACTER_WIDTH: i32 = 7 * PX;
/// The space for the ticks and title of the horizontal axis.
const X_LABEL_HEIGHT: i32 = 44 * PX;
/// The length of a line's sample in the legend, and the gap after it.
const LEGEND_SAMPLE_WIDTH: i32 = 40 * PX;
const GAP: i32 = 8 * PX;

const TEXT_COLOUR: RGBColor = RGBColor(26, 26, 26);
const GRID_COLOUR: RGBColor = RGBColor(226, 226, 226);

/// How many series one plot can distinguish.
pub(super) const STYLE_COUNT: usize = 8;

/// The colours are Okabe and Ito's for colour-blind readers, with grey in place of their yellow,
/// which is faint on white. Dashes and markers keep the series apart in black and white too.
const STYLES: [Style; STYLE_COUNT] = [
    Style { colour: RGBColor(0, 114, 178), dashes: None, corners: 16, attempt_index: 0.0 },
    Style { colour: RGBColor(213, 94, 0), dashes: Some((7, 3)), corners: 4, attempt_index: 0.125 },
    Style { colour: RGBColor(0, 158, 115), dashes: Some((2, 2)), corners: 3, attempt_index: 0.0 },
    Style { colour: RGBColor(0, 0, 0), dashes: Some((13, 4)), corners: 4, attempt_index: 0.0 },
    Style { colour: RGBColor(204, 121, 167), dashes: None, corners: 3, attempt_index: 0.5 },
    Style { colour: RGBColor(230, 159, 0), dashes: Some((4, 4)), corners: 3, attempt_index: 0.25 },
    Style {
        colour: RGBColor(86, 180, 233),
        dashes: Some((10, 2)),
        corners: 3,
        attempt_index: 0.75,
    },
    Style { colour: RGBColor(128, 128, 128), dashes: Some((2, 5)), corners: 5, attempt_index: 0.0 },
];

struct Style {
    colour: RGBColor,
    /// The lengths of a dash and of a gap, in pixels.
    dashes: Option<(i32, i32)>,
    /// The marker is a regular polygon, with its first corner this fraction of a turn from the top.
    corners: u8,
    attempt_index: f64,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type DrawResult = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Pixel = (i32, i32);

/// Where the parts of a plot go. From the top: the heading, the axes, the legend.
struct Layout {
    heading: Vec<String>,
    /// The space for the ticks and title of the vertical axis.
    y_label_width: i32,
    axes_top: i32,
    axes_bottom: i32,
    /// For each series, where its sample starts, and the lines of its label.
    legend: Vec<(Pixel, Vec<String>)>,
    height: i32,
}

impl Layout {
    fn new(plot: &Plot) -> Self {
        let heading = wrap_text(&plot.heading, WIDTH - 2 * MARGIN);
        let max_label_width =
            plot.y.ticks.iter().map(|(_, label)| measure_text(label)).max().unwrap_or(0);
        let y_label_width = max_label_width.max(4 * CHARACTER_WIDTH) + 32 * PX;
        let axes_top = MARGIN + LINE_HEIGHT * heading.len() as i32;
        let axes_width = WIDTH - 3 * MARGIN - y_label_width;
        let axes_bottom =
            axes_top + X_LABEL_HEIGHT + if plot.square { axes_width } else { axes_width * 5 / 8 };

        let max_label_width =
            plot.series.iter().map(|series| measure_text(&series.label)).max().unwrap_or(0);
        let (available_width, column) =
            (WIDTH - 2 * MARGIN, LEGEND_SAMPLE_WIDTH + 3 * GAP + max_label_width);
        let columns = (available_width / column).clamp(1, plot.series.len().max(1) as i32);
        let left = MARGIN + (available_width - columns * column).max(0) / 2;
        let mut legend = Vec::new();
        let mut top = axes_bottom + GAP;
        for row in plot.series.chunks(columns as usize) {
            let labels = row
                .iter()
                .map(|series| wrap_text(&series.label, available_width - LEGEND_SAMPLE_WIDTH - GAP))
                .collect_vec();
            let lines = labels.iter().map(Vec::len).fold(1, usize::max);
            legend.extend(
                (0..).map(|index| (left + index * column, top + LINE_HEIGHT / 2)).zip(labels),
            );
            top += LINE_HEIGHT * lines as i32;
        }
        Self { heading, y_label_width, axes_top, axes_bottom, legend, height: top + MARGIN }
    }
}

impl Plot {
    /// A whole SVG document, which can also stand in a page. Its white background suits dark pages.
    pub(crate) fn to_svg(&self) -> Markup {
        let layout = Layout::new(self);
        let mut drawing = String::new();
        let size = (WIDTH as u32, layout.height as u32);
        self.draw(&SVGBackend::with_string(&mut drawing, size).into_drawing_area(), &layout)
            .expect("drawing into a string does not fail");
        html! {
            svg xmlns="http://www.w3.org/2000/svg" role="img" stroke-linejoin="round"
                width=(WIDTH / PX) height=(layout.height / PX)
                viewBox={ "0 0 " (WIDTH) " " (layout.height) } {
                title { (to_single_line(&format!("{} against {}", self.y.title, self.x.title))) }
                (PreEscaped(drawing))
            }
        }
    }

    fn draw(&self, canvas: &Canvas<'_>, layout: &Layout) -> DrawResult {
        canvas.fill(&WHITE)?;
        draw_lines(canvas, &layout.heading, (WIDTH / 2, MARGIN), HPos::Center)?;
        let mut chart = ChartBuilder::on(canvas)
            .margin_top(layout.axes_top)
            .margin_bottom(layout.height - layout.axes_bottom)
            .margin_left(MARGIN)
            .margin_right(2 * MARGIN)
            .x_label_area_size(X_LABEL_HEIGHT)
            .y_label_area_size(layout.y_label_width)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(GRID_COLOUR.stroke_width(PX as u32))
            .axis_style(TEXT_COLOUR.stroke_width(PX as u32))
            .set_all_tick_mark_size(4 * PX)
            .label_style(create_font(12))
            .axis_desc_style(create_font(14))
            .x_desc(to_single_line(&self.x.title))
            .y_desc(&self.y.title)
            .draw()?;

        let to_pixels = |points: &[Point]| {
            points.iter().map(|point| chart.backend_coord(point)).dedup().collect_vec()
        };
        for series in &self.series {
            let style = &STYLES[series.style];
            style.draw_line(canvas, to_pixels(&series.line), series.filled)?;
            series.bars.iter().try_for_each(|ends| style.draw_bar(canvas, to_pixels(ends)))?;
        }
        for (series, (start, label)) in self.series.iter().zip(&layout.legend) {
            to_pixels(&series.markers)
                .into_iter()
                .try_for_each(|position| STYLES[series.style].draw_marker(canvas, position))?;
            series.draw_legend_sample(canvas, *start)?;
            draw_lines(canvas, label, (start.0 + LEGEND_SAMPLE_WIDTH + GAP, start.1), HPos::Left)?;
        }
        Ok(())
    }
}

impl Series {
    /// Draws its sample for the legend.
    fn draw_legend_sample(&self, canvas: &Canvas<'_>, (x, y): Pixel) -> DrawResult {
        let style = &STYLES[self.style];
        if !self.line.is_empty() || self.markers.is_empty() {
            style.draw_line(canvas, vec![(x, y), (x + LEGEND_SAMPLE_WIDTH, y)], false)?;
        }
        if !self.markers.is_empty() {
            style.draw_marker(canvas, (x + LEGEND_SAMPLE_WIDTH / 2, y))?;
        }
        Ok(())
    }
}

impl Style {
    fn draw_line(&self, canvas: &Canvas<'_>, points: Vec<Pixel>, filled: bool) -> DrawResult {
        if filled {
            canvas.draw(&Polygon::new(points.clone(), self.colour.mix(0.15)))?;
        }
        let stroke = self.colour.stroke_width(7 * PX as u32 / 4);
        match self.dashes {
            None => canvas.draw(&PathElement::new(points, stroke)),
            Some((dash, gap)) => {
                canvas.draw(&DashedPathElement::new(points, dash * PX, gap * PX, stroke))
            }
        }
    }

    fn draw_bar(&self, canvas: &Canvas<'_>, ends: Vec<Pixel>) -> DrawResult {
        let create_cap = |&(x, y): &Pixel| [(x, y), (x - 2 * PX, y), (x + 2 * PX, y), (x, y)];
        let path = ends.iter().flat_map(create_cap).collect_vec();
        canvas.draw(&PathElement::new(path, self.colour.stroke_width(PX as u32)))
    }

    fn draw_marker(&self, canvas: &Canvas<'_>, (x, y): Pixel) -> DrawResult {
        let corners = f64::from(self.corners);
        // Every shape has the same area, in square pixels, so that none stands out.
        let radius = f64::from(PX) * (2.0 * 48.0 / (corners * (TAU / corners).sin())).sqrt();
        let compute_corner = |index: u8| {
            let (sin, cos) = (TAU * (self.attempt_index + f64::from(index) / corners)).sin_cos();
            (x + (radius * sin).round() as i32, y - (radius * cos).round() as i32)
        };
        canvas.draw(&Polygon::new((0..self.corners).map(compute_corner).collect_vec(), self.colour))
    }
}

fn draw_lines(canvas: &Canvas<'_>, lines: &[String], (x, y): Pixel, anchor: HPos) -> DrawResult {
    let style = create_font(13).pos(Pos::new(anchor, VPos::Center));
    (0..)
        .zip(lines)
        .try_for_each(|(index, line)| canvas.draw_text(line, &style, (x, y + index * LINE_HEIGHT)))
}

fn create_font(pixels: i32) -> TextStyle<'static> {
    // plotters divides a font's size by 1.24.
    ("Helvetica, Arial, sans-serif", 1.24 * f64::from(pixels * PX)).into_font().color(&TEXT_COLOUR)
}

fn measure_text(text: &str) -> i32 {
    CHARACTER_WIDTH * display_width(text) as i32
}

fn wrap_text(text: &str, available_width: i32) -> Vec<String> {
    let text = to_single_line(text);
    let lines = textwrap::wrap(&text, (available_width / CHARACTER_WIDTH) as usize);
    lines.into_iter().filter(|line| !line.is_empty()).map(String::from).collect()
}

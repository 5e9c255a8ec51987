//! A self-contained HTML page.

use html_escape::{encode_double_quoted_attribute as attribute, encode_text as text};

use crate::plot::Chart;
use crate::statistics::{Estimate, round_to_significant_digits};

/// The directory to which a [`Page`] writes its files.
pub trait FileSink {
    /// The error of a failed write.
    type Error;

    /// Writes `content` to the relative `path`, creating its parent directories.
    ///
    /// # Errors
    /// If the write fails.
    fn write_file(&self, path: &str, content: &str) -> Result<(), Self::Error>;
}

/// A builder of `report.html`. All text is escaped.
pub struct Page<'a, S> {
    output_directory: &'a S,
    html: String,
}

impl<'a, S: FileSink> Page<'a, S> {
    /// Starts a page whose files are written to `output_directory`.
    pub fn new(output_directory: &'a S, title: &str) -> Self {
        let (title, style) = (text(title), include_str!("page.css"));
        let html = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n"
        );
        Self {
            output_directory,
            html,
        }
    }

    fn add_element(&mut self, tag: &str, content: &str) {
        self.html += &format!("<{tag}>{}</{tag}>\n", text(content));
    }

    /// Starts a section.
    pub fn heading(&mut self, content: &str) {
        self.add_element("h2", content);
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, content: &str) {
        self.add_element("p", content);
    }

    /// Adds preformatted text.
    pub fn listing(&mut self, lines: &str) {
        self.add_element("pre", lines);
    }

    /// Adds a line of links to `files`, which are relative to the output directory.
    pub fn links(&mut self, files: &[&str]) {
        let links: Vec<_> = files.iter().map(|file| format_link(file)).collect();
        self.html += &format!("<p>{}</p>\n", links.join(" · "));
    }

    /// Adds a table.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        self.html += "<table>\n<tr>";
        header.iter().for_each(|name| self.add_element("th", name));
        for row in rows {
            self.html += "<tr>";
            row.iter().for_each(|cell| self.add_element("td", cell));
        }
        self.html += "</table>\n";
    }

    /// Adds a collapsible section, initially expanded if `open`, whose content `add_content` adds.
    pub fn fold<T>(
        &mut self,
        title: &str,
        open: bool,
        add_content: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.html += if open { "<details open>" } else { "<details>" };
        self.add_element("summary", title);
        let result = add_content(self);
        self.html += "</details>\n";
        result
    }

    /// Adds a plot, unless it is empty, and saves it as `plots/NAME.svg`.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn chart(&mut self, name: &str, chart: &Chart) -> Result<(), S::Error> {
        if chart.series.is_empty() {
            return Ok(());
        }
        self.figure(name, &chart.svg())
    }

    /// Adds any SVG document, which is not escaped, and saves it as `plots/NAME.svg`.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn figure(&mut self, name: &str, svg: &str) -> Result<(), S::Error> {
        let file = format!("plots/{name}.svg");
        self.html += &format!(
            "<figure>{svg}<figcaption>{}</figcaption></figure>\n",
            format_link(&file)
        );
        self.output_directory.write_file(&file, svg)
    }

    /// Writes `report.html`.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn finish(self) -> Result<(), S::Error> {
        self.output_directory
            .write_file("report.html", &(self.html + "</html>\n"))
    }
}

fn format_link(file: &str) -> String {
    format!("<a href=\"./{}\">{}</a>", attribute(file), text(file))
}

/// Formats `estimate` for display, such as `71.3 ± 2.1`; `None` becomes a dash.
pub fn format_estimate(estimate: Option<Estimate>) -> String {
    let Some(Estimate { value, interval }) = estimate else {
        return "–".into();
    };
    let half_width = interval.map(|[low, high]| (high - low) / 2.0);
    let magnitude = round_to_significant_digits(value.abs().max(half_width.unwrap_or(0.0)), 3);
    let decimals = [100.0, 10.0, 1.0, 0.1, 0.01]
        .iter()
        .filter(|&&threshold| magnitude < threshold && magnitude > 0.0);
    let decimals = decimals.count();
    let half_width = half_width.map_or_else(String::new, |half_width| {
        format!(" ± {half_width:.decimals$}")
    });
    format!("{value:.decimals$}{half_width}")
}

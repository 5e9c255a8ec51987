//! Progress display.

use indicatif::{ProgressBar, ProgressStyle};

/// Creates a progress bar with an ETA on standard error; it is hidden unless that is a terminal.
pub fn create_progress_bar(title: String, step_count: u64) -> ProgressBar {
    let template = "{msg} [{wide_bar}] {pos}/{len}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(step_count).with_message(title);
    bar.with_style(style.progress_chars("=> "))
}

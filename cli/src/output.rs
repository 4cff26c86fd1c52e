//! Results go to standard output, and progress to standard error.

use std::io::{ErrorKind, Write};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print(self, json: serde_json::Value, text: &str) -> Result<()> {
        let shown = if self.json { harmless(&serde_json::to_string_pretty(&json)?) } else { harmless(text) };
        unless_closed(writeln!(std::io::stdout(), "{}", shown.trim_end()))
    }
}

/// A reader may stop early, as `head` does.
pub fn unless_closed(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// It is drawn only on a terminal.
pub fn progress_bar(title: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {eta} {wide_msg}")
        .expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style.progress_chars("=> ")).with_prefix(title);
    bar.enable_steady_tick(std::time::Duration::from_millis(200));
    bar
}

/// Text from production must not drive the terminal, nor turn the line round. JSON means the same afterwards.
pub fn harmless(text: &str) -> String {
    let drives =
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if drives(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

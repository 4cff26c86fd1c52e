//! Puts the project's text into a prompt, within a budget and as material.

use std::fmt;

/// Source code has few tokens that are longer. It errs towards too many.
pub const BYTES_A_TOKEN: usize = 3;

/// The paper's budgets, in tokens, and one for code from other classes.
pub const METHOD: usize = 3_000;
pub const TESTS: usize = 4_000;
pub const INPUT: usize = 1_000;
pub const RELATED: usize = 1_000;

/// A code block, whose fence is longer than any in the text, which so cannot close it.
pub struct Block<'a>(&'a str);

impl<'a> Block<'a> {
    pub fn new(text: &'a str, tokens: usize) -> Self {
        Block(within(text, tokens).trim())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fence = "`".repeat(self.0.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        write!(f, "{fence}java\n{}\n{fence}", self.0)
    }
}

pub fn within(text: &str, tokens: usize) -> &str {
    &text[..text.floor_char_boundary(tokens * BYTES_A_TOKEN)]
}

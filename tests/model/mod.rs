//! What is asked of a language model.

mod eval;
mod script;

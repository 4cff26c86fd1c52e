//! Ranks pieces of code by their likeness to another.

use std::collections::HashMap;

use bm25::{Embedder, EmbedderBuilder, Scorer, Tokenizer};
use heck::ToSnakeCase;

use crate::{Client, prompt::within};

/// Only so many of the best by their words are embedded, which bounds the cost in a large project.
const MOST_EMBEDDED: usize = 100;
const EMBEDDED_TOKENS: usize = 500;

pub struct Index {
    pub texts: Vec<String>,
    embedder: Embedder<u32, Words>,
    scorer: Scorer<usize>,
}

/// Splits names into their words.
#[derive(Default)]
struct Words;

impl Tokenizer for Words {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.to_snake_case().split('_').filter(|word| !word.is_empty()).map(String::from).collect()
    }
}

impl Index {
    pub fn new(texts: Vec<String>) -> Index {
        let corpus = Vec::from_iter(texts.iter().map(String::as_str));
        let embedder = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Words, &corpus).build();
        let mut scorer = Scorer::new();
        texts.iter().enumerate().for_each(|(position, text)| scorer.upsert(&position, embedder.embed(text)));
        Index { texts, embedder, scorer }
    }

    /// Every position, the most alike first. By embeddings if there is a client with a model for them that answers.
    pub async fn rank(&self, query: &str, client: Option<&Client>, service: &str) -> Vec<usize> {
        let matches = self.scorer.matches(&self.embedder.embed(query));
        let mut ranked = Vec::from_iter(0..self.texts.len());
        sort(&mut ranked, matches.into_iter().map(|each| (each.id, each.score)).collect());
        let best = &mut ranked[..MOST_EMBEDDED.min(self.texts.len())];
        let texts = [query].into_iter().chain(best.iter().map(|&position| self.texts[position].as_str()));
        let texts = Vec::from_iter(texts.map(|text| within(text, EMBEDDED_TOKENS)));
        if let Some(client) = client.filter(|_| best.len() > 1)
            && let Some(name) = &client.model().embedding_name
            && let Ok(vectors) = client.embed(service, name, &texts).await
        {
            let scores =
                best.iter().zip(&vectors[1..]).map(|(&position, vector)| (position, cosine(&vectors[0], vector)));
            let scores = scores.collect();
            sort(best, scores);
        }
        ranked
    }
}

fn sort(positions: &mut [usize], scores: HashMap<usize, f32>) {
    let score = |position: &usize| scores.get(position).copied().unwrap_or(0.0);
    positions.sort_by(|a, b| score(b).total_cmp(&score(a)));
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f32::MIN_POSITIVE)
}

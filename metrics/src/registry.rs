//! The three kinds of metric, each with at most one label.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use hdrhistogram::Histogram;

/// Agents choose some labels, so they must be bounded.
const MOST_LABELS: usize = 100;
const LONGEST_LABEL: usize = 120;

/// Quantiles are of the last one to two of these.
const WINDOW: Duration = Duration::from_secs(300);
const LONGEST_MICROS: u64 = 24 * 3_600 * 1_000_000;

pub struct Counter(pub Metric<u64>);
pub struct Gauge(pub Metric<i64>);
pub struct Latency(pub Metric<Timings>);

pub struct Metric<T> {
    name: &'static str,
    /// Empty if it has none. Its one series then has the empty value.
    label: &'static str,
    help: &'static str,
    series: Mutex<BTreeMap<String, T>>,
}

pub struct Timings {
    /// This window's, and the one before.
    micros: [Histogram<u64>; 2],
    since: Instant,
    count: u64,
    sum: Duration,
}

impl Counter {
    pub fn add(&self, label: &str, more: u64) {
        self.0.change(label, |count| *count = count.saturating_add(more));
    }

    pub(crate) fn render(&self) -> String {
        self.0.render("counter", |count| vec![("", String::new(), count.to_string())])
    }
}

impl Gauge {
    pub fn set(&self, label: &str, value: i64) {
        self.0.change(label, |old| *old = value);
    }

    pub fn add(&self, label: &str, change: i64) {
        self.0.change(label, |value| *value += change);
    }

    pub(crate) fn render(&self) -> String {
        self.0.render("gauge", |value| vec![("", String::new(), value.to_string())])
    }
}

impl Latency {
    pub fn record(&self, label: &str, taken: Duration) {
        self.0.change(label, |timings| {
            timings.age();
            timings.micros[0].saturating_record(taken.as_micros() as u64);
            timings.count += 1;
            timings.sum += taken;
        });
    }

    pub(crate) fn render(&self) -> String {
        self.0.render("summary", |timings| {
            timings.age();
            let recent = timings.micros[0].clone() + &timings.micros[1];
            let seconds =
                |quantile| if recent.is_empty() { f64::NAN } else { recent.value_at_quantile(quantile) as f64 / 1e6 };
            let quantiles = [0.5, 0.9, 0.99, 1.0].map(|q| ("", format!("quantile=\"{q}\""), seconds(q).to_string()));
            let totals = [("_sum", timings.sum.as_secs_f64().to_string()), ("_count", timings.count.to_string())];
            quantiles.into_iter().chain(totals.map(|(suffix, value)| (suffix, String::new(), value))).collect()
        })
    }
}

impl<T: Default> Metric<T> {
    pub(crate) const fn new(name: &'static str, label: &'static str, help: &'static str) -> Self {
        Metric { name, label, help, series: Mutex::new(BTreeMap::new()) }
    }

    fn change(&self, label: &str, change: impl FnOnce(&mut T)) {
        let mut series = self.series.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = series.contains_key(label) || (series.len() < MOST_LABELS && label.len() <= LONGEST_LABEL);
        change(series.entry(if fits { label } else { "other" }.into()).or_default());
    }

    /// `samples` gives, for each line of a series, the name's suffix, a further label and the value.
    fn render(&self, kind: &str, samples: impl Fn(&mut T) -> Vec<(&'static str, String, String)>) -> String {
        let Metric { name, label, help, .. } = self;
        if label.is_empty() {
            self.change("", |_| {});
        }
        let mut text = format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        for (value, series) in self.series.lock().unwrap_or_else(PoisonError::into_inner).iter_mut() {
            let escaped = value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
            let own = if label.is_empty() { String::new() } else { format!("{label}=\"{escaped}\"") };
            for (suffix, more, number) in samples(series) {
                let labels = [&own, &more].into_iter().filter(|pair| !pair.is_empty()).cloned().collect::<Vec<_>>();
                let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
                text += &format!("{name}{suffix}{labels} {number}\n");
            }
        }
        text
    }
}

impl Timings {
    fn age(&mut self) {
        let windows = self.since.elapsed().as_secs() / WINDOW.as_secs();
        for _ in 0..windows.min(2) {
            self.micros.swap(0, 1);
            self.micros[0].reset();
            self.since = Instant::now();
        }
    }
}

impl Default for Timings {
    fn default() -> Self {
        let histogram = || Histogram::new_with_bounds(1, LONGEST_MICROS, 2).expect("the bounds are valid");
        Timings { micros: [histogram(), histogram()], since: Instant::now(), count: 0, sum: Duration::ZERO }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_stay_text_and_are_bounded() {
        let drops = Counter(Metric::new("drops", "reason", "Help."));
        drops.add("a\"} 1\nforged", 2);
        (0..1_000).for_each(|n| drops.add(&n.to_string(), 1));
        let text = drops.render();
        assert!(text.contains("drops{reason=\"a\\\"} 1 forged\"} 2\n") && text.contains("{reason=\"other\"} 901\n"));
    }

    #[test]
    fn a_latency_is_a_summary_in_seconds() {
        let latency = Latency(Metric::new("t", "", "Help."));
        (1..=100).for_each(|micros| latency.record("", Duration::from_micros(micros)));
        let text = latency.render();
        assert!(
            text.contains("t{quantile=\"0.9\"} 0.00009\n") && text.ends_with("t_sum 0.00505\nt_count 100\n"),
            "{text}"
        );
    }
}

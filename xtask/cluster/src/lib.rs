//! Real servers on loopback, for the chores and the tests. Each ends when it is dropped. Kafka and ClickHouse keep their
//! ports and their data when they are killed and started again.

mod clickhouse;
mod gpt2;
mod kafka;
mod ollama;

pub use clickhouse::ClickHouse;
pub use kafka::{Kafka, Secured};
pub use ollama::Ollama;

/// Ports that the system hands out by itself may be taken while their server is down, so these are from below them.
pub fn free_port() -> u16 {
    use std::sync::atomic::{AtomicU32, Ordering};
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let next = || {
        20_000
            + (std::process::id().wrapping_mul(257).wrapping_add(NEXT.fetch_add(1, Ordering::Relaxed)) % 10_000) as u16
    };
    std::iter::repeat_with(next).find(|&port| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap_or(0)
}

//! A real Kafka broker and a ClickHouse server on loopback, for `cargo xtask cluster` and the tests. Each keeps its port
//! and its data when it is killed and started again, and ends when it is dropped.

mod clickhouse;
mod kafka;

pub use clickhouse::ClickHouse;
pub use kafka::{Kafka, Secured};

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

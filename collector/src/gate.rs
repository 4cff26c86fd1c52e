//! How many agents and services are let in, and how fast each service may send.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use evertest_metrics::{AGENTS, DROPS};
use tonic::Status;

const MOST_SERVICES: usize = 1_000;
/// A service may send this long's worth at once, as its agents do when they start.
const BURST: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Gate(Mutex<HashMap<String, Traffic>>);

struct Traffic {
    agents: u32,
    /// When all that it has sent is within its rate.
    paid_at: Instant,
}

/// An agent's place, for as long as its stream lasts.
pub struct Pass {
    gate: Arc<Gate>,
    service: String,
}

impl Gate {
    pub fn enter(self: &Arc<Self>, service: &str, most_agents: u32) -> Result<Pass, Status> {
        let (mut services, now) = (self.services(), Instant::now());
        services.retain(|_, traffic| traffic.agents > 0 || traffic.paid_at > now);
        if services.values().map(|traffic| traffic.agents).sum::<u32>() >= most_agents {
            return Err(refusal("too many agents", format!("{most_agents} agents (`collector.agents`)")));
        }
        if services.len() >= MOST_SERVICES && !services.contains_key(service) {
            return Err(refusal("too many services", format!("{MOST_SERVICES} services")));
        }
        services.entry(service.into()).or_insert(Traffic { agents: 0, paid_at: now }).agents += 1;
        AGENTS.add("", 1);
        Ok(Pass { gate: self.clone(), service: service.into() })
    }

    fn services(&self) -> MutexGuard<'_, HashMap<String, Traffic>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pass {
    /// A batch may overdraw, or a large one would never get in.
    pub fn spend(&self, items: usize, per_second: u32) -> Result<(), Status> {
        let (mut services, now) = (self.gate.services(), Instant::now());
        let Some(traffic) = services.get_mut(&self.service).filter(|_| items > 0) else { return Ok(()) };
        if traffic.paid_at > now + BURST {
            let limit =
                format!("{per_second} scenarios and counts a second from a service (`collector.items_per_second`)");
            return Err(refusal("batch past the rate", limit));
        }
        traffic.paid_at = traffic.paid_at.max(now) + Duration::from_secs_f64(items as f64 / f64::from(per_second));
        Ok(())
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.gate.services().entry(self.service.clone()).and_modify(|traffic| traffic.agents -= 1);
        AGENTS.add("", -1);
    }
}

fn refusal(reason: &str, limit: String) -> Status {
    DROPS.add(reason, 1);
    Status::resource_exhausted(format!("this collector takes at most {limit}. Try again later"))
}

//! The live rules.

use std::collections::BTreeMap;

use axum::{
    Extension, Json,
    extract::{Query, State},
};
use evertest_config::{KEYS, Rule, check_scope};
use evertest_store::{Action, Change, LiveRule};
use serde::{Deserialize, Serialize};

use crate::{
    Web,
    failure::{Failure, Reply},
    guard::Caller,
    service::Service,
};

/// They all travel to each agent in one message.
const MOST_RULES: usize = 1_000;
const CHANGES_SHOWN: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct Sampling {
    pub service: String,
    pub scope: String,
    /// Each key's value for that scope.
    pub in_force: BTreeMap<String, String>,
    pub live_rules: Vec<LiveRule>,
    pub config_rules: Vec<Rule>,
    /// An agent that reports this one has these rules.
    pub revision: u64,
    /// The latest first.
    pub changes: Vec<Change>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    pub scope: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    pub scope: String,
    pub set: BTreeMap<String, String>,
    pub unset: Vec<String>,
}

pub(crate) async fn show(
    State(web): State<Web>,
    Service(service): Service,
    Query(Scope { scope }): Query<Scope>,
) -> Reply<Json<Sampling>> {
    check_scope(&scope)?;
    let config = &web.loaded().config;
    let live = web.store.live_rules().await?.remove(&service).unwrap_or_default();
    let values = config.in_force(&service, &live.plain(), &scope);
    Ok(Json(Sampling {
        in_force: KEYS.iter().map(|(key, _)| key.to_string()).zip(values).collect(),
        config_rules: config.sampling.rules_of(&service),
        changes: web.store.changes(&service, CHANGES_SHOWN).await?,
        live_rules: live.rules,
        revision: live.revision,
        service,
        scope,
    }))
}

/// All of an edit is made, or nothing.
pub(crate) async fn change(
    State(web): State<Web>,
    Service(service): Service,
    Extension(Caller(who)): Extension<Caller>,
    Json(Edit { scope, set, unset }): Json<Edit>,
) -> Reply<Json<Sampling>> {
    check_scope(&scope)?;
    let live = web.store.live_rules().await?.remove(&service).unwrap_or_default().plain();
    let is_set = |key: &str| live.iter().any(|rule| rule.scope == scope && rule.key == key);
    if let Some(key) = unset.iter().find(|key| !is_set(key) || set.contains_key(*key)) {
        let place = if scope.is_empty() { "the whole service" } else { &scope };
        return Err(Failure::mistake(format!(
            "no live rule sets `{key}` for {place}. `evertest sampling show` lists them"
        )));
    }
    if live.len() + set.keys().filter(|key| !is_set(key)).count() > MOST_RULES + unset.len() {
        return Err(Failure::mistake(format!(
            "a service has at most {MOST_RULES} live rules. Unset some, or use wider scopes"
        )));
    }
    let rule = |key, value| Rule { scope: scope.clone(), key, value };
    let mut changes: Vec<_> = set.into_iter().map(|(key, value)| (Action::Set, rule(key, value))).collect();
    changes.iter().try_for_each(|(_, rule)| rule.check())?;
    changes.extend(unset.into_iter().map(|key| (Action::Unset, rule(key, String::new()))));
    web.store.add_changes(&service, &who.to_string(), &changes).await?;
    for (action, Rule { scope, key, value }) in changes {
        tracing::info!(service, %who, ?action, scope, key, value, "sampling changed");
    }
    show(State(web), Service(service), Query(Scope { scope })).await
}

//! Deleting on request.

use axum::{Extension, Json, extract::State};
use evertest_config::{Rule, check_scope};
use evertest_store::Action;
use serde::{Deserialize, Serialize};

use crate::{Web, failure::Reply, guard::Caller, service::Service};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Erasure {
    /// A method, a class or a package. Empty for the whole service.
    pub scope: String,
}

#[derive(Serialize, Deserialize)]
pub struct Erased {
    pub service: String,
    pub scenarios: u64,
}

pub(crate) async fn erase(
    State(web): State<Web>,
    Service(service): Service,
    Extension(Caller(who)): Extension<Caller>,
    Json(Erasure { scope }): Json<Erasure>,
) -> Reply<Json<Erased>> {
    check_scope(&scope)?;
    // As a task, so that it is not left half done if the caller goes away.
    let erasing = tokio::spawn(async move {
        let scenarios = evertest_analyzer::upkeep::erase(&web.loaded().config, &web.store, &service, &scope).await?;
        web.store
            .add_changes(&service, &who.to_string(), &[(Action::Erase, Rule { scope, ..Rule::default() })])
            .await?;
        Ok(Json(Erased { service, scenarios }))
    });
    erasing.await?
}

//! The service that a request is about.

use axum::{
    extract::{FromRequestParts, Query},
    http::request::Parts,
};
use evertest_config::check_service;
use evertest_core::words::some_of;
use serde::Deserialize;

use crate::{
    Web,
    failure::{Failure, Reply},
};

/// That of `?service=`, or else the project's, or else the only one.
pub struct Service(pub String);

impl FromRequestParts<Web> for Service {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Service> {
        if let Some(service) = named(parts, web)? {
            return Ok(Service(service));
        }
        match &web.store.services().await?[..] {
            [only] => Ok(Service(only.clone())),
            [] => Err(Failure::mistake("no service is known yet. Name one with --service, or ?service=")),
            all => Err(Failure::mistake(format!("name one of {} with --service, or ?service=", some_of(all, 10)))),
        }
    }
}

pub fn named(parts: &Parts, web: &Web) -> Reply<Option<String>> {
    #[derive(Deserialize)]
    struct Named {
        service: Option<String>,
    }
    let Query(Named { service }) =
        Query::try_from_uri(&parts.uri).map_err(|error| Failure::mistake(error.body_text()))?;
    let config = &web.loaded().config;
    let service = service.or(config.has_project().then(|| config.project.name.clone()));
    service.iter().try_for_each(|service| check_service(service))?;
    Ok(service)
}

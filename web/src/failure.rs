//! An error, as JSON for the API and as a page for a browser.

use askama::Template;
use axum::{
    Json,
    body::to_bytes,
    extract::Request,
    http::{StatusCode, header},
    middleware::Next,
    response::{Html, IntoResponse, Response},
};
use evertest_config::ConfigError;
use evertest_metrics::DROPS;

pub type Reply<T> = Result<T, Failure>;

pub struct Failure(pub StatusCode, pub String);

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage {
    status: StatusCode,
    message: String,
}

impl Failure {
    pub fn mistake(message: impl Into<String>) -> Failure {
        Failure(StatusCode::BAD_REQUEST, message.into())
    }

    pub fn missing(message: impl Into<String>) -> Failure {
        Failure(StatusCode::NOT_FOUND, message.into())
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        let error = error.into();
        let is_mistake = error.is::<ConfigError>();
        Failure(
            if is_mistake { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR },
            format!("{error:#}"),
        )
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

pub async fn no_such_route() -> Failure {
    Failure::missing("there is nothing at this address")
}

/// It also takes the errors that axum answers with by itself.
pub async fn dress(request: Request, next: Next) -> Response {
    let is_for_program = request.uri().path().starts_with("/api/")
        || request.headers().get(header::ACCEPT).is_none_or(|accepted| !accepted.as_bytes().starts_with(b"text/html"));
    let response = next.run(request).await;
    let (status, is_text) = (response.status(), response.headers().get(header::CONTENT_TYPE));
    if status.as_u16() < 400 || is_text.is_some_and(|kind| !kind.as_bytes().starts_with(b"text/plain")) {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let mut message = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap_or_default()).into_owned();
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        DROPS.add("request too large", 1);
        message = "a request has at most 2 MiB, a chunk 4 MiB and a baseline 16 MiB".into();
    }
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    if is_for_program {
        return (parts, Json(serde_json::json!({ "error": message }))).into_response();
    }
    (parts, Html(FailurePage { status, message }.render().unwrap_or_default())).into_response()
}

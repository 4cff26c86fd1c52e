//! The list of scenarios, and one of them.

use askama::Template;
use axum::{
    Extension, Form, Json,
    extract::{Path, Query},
    response::Redirect,
};
use evertest_core::{
    describe::{caveats, values},
    verdict::QUESTIONS,
    words::thousands,
};
use serde::Deserialize;

use super::{
    Frame, Page, TABS, page,
    source::{Line, excerpt},
};
use crate::{
    api::scenarios::{self as api, Dismissal, Entry, Listing, Search},
    failure::Reply,
    guard::Right,
};

const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "scenarios.html")]
struct List {
    frame: Frame,
    search: Search,
    listing: Listing,
}

#[derive(Template)]
#[template(path = "scenario.html")]
struct One {
    frame: Frame,
    entry: Entry,
    source: Vec<Line>,
}

#[derive(Deserialize)]
pub struct Choice {
    dismissed: bool,
}

pub async fn list(frame: Frame, Query(search): Query<Search>) -> Page {
    let Json(listing) =
        api::list(frame.state(), frame.service(), Query(Search { limit: Some(ROWS), ..search.clone() })).await?;
    page(List { frame, search, listing })
}

pub async fn show(frame: Frame, id: Path<String>) -> Page {
    let Json(entry) = api::one(frame.state(), frame.service(), id).await?;
    let text = frame.web.store.source(&frame.service, &entry.analysis).await?;
    page(One { source: excerpt(&text.unwrap_or_default(), &entry.analysis), frame, entry })
}

pub async fn dismiss(
    frame: Frame,
    Path(id): Path<String>,
    Form(Choice { dismissed }): Form<Choice>,
) -> Reply<Redirect> {
    let dismissal = Json(Dismissal { ids: vec![id], dismissed });
    let Json(done) = api::dismiss(frame.state(), frame.service(), Extension(frame.caller.clone()), dismissal).await?;
    Ok(Redirect::to(&frame.scenario(&done.ids.concat())))
}

impl List {
    fn next(&self) -> Option<String> {
        let Search { verdict, method, .. } = &self.search;
        let link = |after: &String| {
            self.frame.link_with("/scenarios", &[("verdict", verdict), ("method", method), ("after", after)])
        };
        self.listing.next.as_ref().map(link)
    }
}

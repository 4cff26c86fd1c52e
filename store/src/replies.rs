//! What a model has answered, so that no question is paid for twice.

use anyhow::Result;
use clickhouse::Row;
use serde::Serialize;

use crate::{Store, fetch, now};

#[derive(Row, Serialize)]
struct ReplyRow {
    service: String,
    request: String,
    method: String,
    text: String,
    stored_at: i64,
}

impl Store {
    pub async fn put_reply(&self, service: &str, method: &str, request: &str, text: &str) -> Result<()> {
        let [service, method, request, text] = [service, method, request, text].map(String::from);
        self.insert("replies", &[ReplyRow { service, request, method, text, stored_at: now() }]).await
    }

    pub async fn reply(&self, service: &str, request: &str) -> Result<Option<String>> {
        let query = self.query("SELECT text FROM replies FINAL WHERE service = ? AND request = ?");
        Ok(fetch(query.bind(service).bind(request)).await?.pop())
    }
}

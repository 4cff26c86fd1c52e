//! A model's server on loopback, which answers from a script and keeps what it was asked.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};

use crate::deployed::rig::block_on;

#[derive(Clone, Default)]
pub struct Script {
    pub url: String,
    /// Past its end, a request is never answered.
    replies: Arc<Mutex<VecDeque<Response>>>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Script {
    pub fn start() -> Script {
        let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let script = Script { url: format!("http://{}/v1", listener.local_addr().unwrap()), ..Script::default() };
        let own = script.clone();
        let answer = async move |headers: HeaderMap, Json(mut request): Json<Value>| {
            request["authorization"] = headers.get("authorization").map(|value| value.to_str().unwrap()).into();
            own.requests.lock().unwrap().push(request);
            let reply = own.replies.lock().unwrap().pop_front();
            match reply {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        };
        // A text's vector says only whether it has the word `Special` or `discounted`.
        let embed = async |Json(request): Json<Value>| {
            let is_special =
                |text: &Value| ["Special", "discounted"].iter().any(|word| text.to_string().contains(word));
            let vector = |text| json!({"embedding": if is_special(text) { [1, 0] } else { [0, 1] }});
            Json(json!({"data": Vec::from_iter(request["input"].as_array().unwrap().iter().map(vector))}))
        };
        let routes = Router::new().route("/v1/chat/completions", post(answer)).route("/v1/embeddings", post(embed));
        block_on(async { drop(tokio::spawn(axum::serve(listener, routes).into_future())) });
        script
    }

    pub fn then(&self, reply: impl IntoResponse) -> &Script {
        self.replies.lock().unwrap().push_back(reply.into_response());
        self
    }

    pub fn says(&self, content: &str) -> &Script {
        self.then(completion(content, "stop", 900))
    }

    pub fn fails(&self, status: u16, message: &str) -> &Script {
        let status = StatusCode::from_u16(status).unwrap();
        self.then((status, [("retry-after", "0")], Json(json!({"error": {"message": message}}))))
    }

    /// Those since it was last asked.
    pub fn requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

pub fn completion(content: &str, finish_reason: &str, prompt_tokens: u64) -> Json<Value> {
    Json(json!({
        "choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 30},
    }))
}

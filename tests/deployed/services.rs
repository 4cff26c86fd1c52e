//! Tests the settings that managed Kafka and replicated ClickHouse need.

use std::time::Duration;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use evertest_cluster::{ClickHouse, Kafka, SecureListener, free_port};
use rdkafka::{
    ClientConfig,
    producer::{FutureProducer, FutureRecord},
};
use serde_json::json;

use super::{harness::*, security::make_certificate};
use crate::sandbox::*;

/// Serves unsigned tokens to the client `evertest` with this secret, and returns the address.
fn token_endpoint(secret: &str) -> String {
    let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("evertest:{secret}")));
    let issue = async move |headers: HeaderMap| {
        let now = jiff::Timestamp::now().as_second();
        let parts = [json!({"alg": "none"}), json!({"sub": "evertest", "iat": now - 60, "exp": now + 3_600})];
        let token = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()) + ".").concat();
        let is_known = headers.get("authorization").is_some_and(|given| *given == expected);
        is_known.then(|| Json(json!({"access_token": token}))).ok_or(StatusCode::UNAUTHORIZED)
    };
    let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/token", listener.local_addr().unwrap());
    let routes = Router::new().route("/token", post(issue));
    block_on(async { drop(tokio::spawn(axum::serve(listener, routes).into_future())) });
    url
}

#[test]
fn notices_flow_through_a_broker_with_oauth_and_zstd() {
    let project = fleet_project(0, 0);
    make_certificate(&project);
    project.write("identity.pem", &(project.read("server.key") + &project.read("server.crt")));
    let port = free_port();
    let secure_listener = SecureListener { port, identity: &project.path("identity.pem"), password: "unused" };
    let kafka = Kafka::start(&project.path("kafka"), Some(secure_listener)).unwrap();
    project.configure(&format!(
        "{}[kafka]\nbrokers = ['127.0.0.1:{port}']\n[kafka.settings]\nsecurity.protocol = 'SASL_SSL'\nssl.ca.location = {:?}
        compression.type = 'zstd'\nsasl.mechanism = 'OAUTHBEARER'\nsasl.oauthbearer.method = 'oidc'
        sasl.oauthbearer.client.id = 'evertest'\nsasl.oauthbearer.token.endpoint.url = '{}'",
        listen_config(),
        project.path("ca.crt"),
        token_endpoint("open-sesame"),
    ));
    let with_secret = |command: &str, secret: &str| {
        let mut command = project.evertest(&[command]);
        command.env("EVERTEST_KAFKA_PASSWORD", secret).env("no_proxy", "127.0.0.1");
        command
    };
    let daemon = Daemon::start(&project, with_secret("serve", "open-sesame"));
    until("it has joined its group", || daemon.metric("kafka_partitions") == 16.0);
    assert_contains(&stdout(&with_secret("doctor", "wrong").output().unwrap()), "FAIL kafka");

    let mut application = Application::start(&project, &daemon.agents, "", &[]);
    application.call("Rates band 500");
    until("its notice is finished with", || daemon.metric("kafka_notices_total{step=\"finished\"") > 0.0);

    // A notice is too short to be worth compressing, and this message is not.
    let mut plain = ClientConfig::new();
    plain.set("bootstrap.servers", format!("127.0.0.1:{}", kafka.port)).set("compression.type", "zstd");
    let (producer, payload) = (plain.create::<FutureProducer>().unwrap(), vec![0xff; 10_000]);
    let message = FutureRecord::to("evertest.scenarios").key("k").payload(&payload);
    block_on(producer.send(message, Duration::from_secs(60))).unwrap();
    until("it is unpacked and read", || daemon.metric("drops_total{reason=\"unreadable Kafka message\"") == 1.0);
}

#[test]
fn a_cluster_that_the_server_lacks_is_refused() {
    let project = fleet_project(0, 0);
    let server = ClickHouse::start(&project.path("server"), env!("CARGO_BIN_EXE_evertest").as_ref()).unwrap();
    project.configure(&(server.config() + "cluster = 'replicas'"));
    let mut listing = project.evertest(&["scenarios"]);
    let output = listing.env("EVERTEST_STORE_PASSWORD", &server.address.password).output().unwrap();
    assert_contains(&stderr(&output), "`store.cluster` is \"replicas\", and its clusters are");
}

//! Tests the pages in a browser.

use std::{
    io::{Read, Write},
    net::TcpListener,
    thread,
};

use fantoccini::key::Key;
use serde_json::json;

use super::{browser::Browser, harness::*};

#[test]
fn a_tester_and_an_operator_need_only_a_keyboard() {
    let (project, machine) = (fleet_project(0, 0), server_sandbox(&listen_config()));
    let (mut daemon, browser) = (Daemon::serve(&machine), Browser::open(&machine));
    for (path, hint) in [
        ("", "-javaagent"),
        ("scenarios", "-javaagent"),
        ("bundles", "None has been cut"),
        ("agents", "-javaagent"),
        ("sampling", "none is known"),
    ] {
        browser.go(&format!("{}/{path}", daemon.web));
        browser.shows(".empty", hint);
        browser.check_and_screenshot(&format!("empty-{path}"));
    }

    daemon.upload(&project);
    let markup = "<img/src=x/onerror=document.title=1>";
    let mut application = Application::start(
        &project,
        &daemon.agents,
        ",version=<img/src>,redact_keep=img;src;x;onerror;document;title",
        &[],
    );
    for line in [
        "Rates band 20",
        "Rates band 500",
        // Of the two tests of `label`, the bundle takes the one that production runs more often.
        &format!("Rates label {markup}"),
        &format!("Rates label {markup}"),
        "Rates label *60000",
        "Rates perItem 10 0",
    ] {
        application.call(line);
    }
    until("all have verdicts", || daemon.scenarios().iter().filter(|entry| entry["verdict"].is_string()).count() == 5);
    browser.go(&daemon.web);
    browser.shows("main > :nth-child(2)", "ArithmeticException");
    browser.check_and_screenshot("findings");
    browser.shows(".chart .number", "Production|Tested|6|3");

    browser.use_keys("fleet.Rates#perItem", "\n");
    browser.shows(".source .throws", "return total / items;");
    browser.shows("pre", "assertDoesNotCrash(ArithmeticException.class, () -> Rates.perItem(10, 0));");
    browser.check_and_screenshot("finding");
    browser.use_keys("Dismiss", "\n");
    browser.shows("[role=status]", "stays out of later bundles");
    assert_eq!(daemon.stored("#perItem")["dismissed"], true);
    browser.use_keys("Findings", "\n");
    browser.shows(".findings .tag", "dismissed");
    browser.use_keys("Undo", "\n");
    browser.shows("#crash .tag", "open");
    browser.use_keys("Findings", "\n");
    browser.shows(".findings .tag", "open");

    browser.use_keys("need-test", "\n");
    browser.shows("table", "fleet.Rates#label");
    browser.check_and_screenshot("scenarios");
    browser.use_keys("method", "BAND\n");
    until("one is left", || browser.run("return document.querySelectorAll('td a').length") == 1);
    browser.use_keys("fleet.Rates#band", "\n");
    browser.shows(".source .untested", "grams > 100");
    browser.shows(".source .tested", "grams > 2_000");
    browser.shows(".pairs", "no test takes its branches at Rates.java:14");
    browser.shows(".catches ins", "grams");
    browser.check_and_screenshot("scenario");
    let marked_up = daemon.of("#label").into_iter().find(|entry| entry.to_string().contains("onerror")).unwrap();
    browser.go(&format!("{}/scenarios/{}", daemon.web, marked_up["id"].as_str().unwrap()));
    browser.shows(".pairs", markup);
    assert_eq!(browser.run("return document.images.length"), 0);

    browser.use_keys("Sampling", "\n");
    browser.shows("h1", "Sampling");
    browser.use_keys("scope", "fleet.Rates");
    browser.use_keys("value", "off\n");
    browser.shows("[role=alert]", "Set it to true or false");
    browser.run("document.querySelector('[name=value]').select()");
    browser.press(&format!("false{}", Key::Enter));
    browser.shows("#changes", "set enabled=false for fleet.Rates");
    browser.check_and_screenshot("sampling");
    until("the agent has the rule", || daemon.api("agents")[0]["rules_revision"] == 1);
    browser.use_keys("Unset", "\n");
    browser.shows(".empty", "There are none");

    browser.use_keys("Agents", "\n");
    browser.shows("td", "|<img/src>|");
    browser.shows("td", "127.0.0.1");
    browser.check_and_screenshot("agents");
    daemon.stop();
    daemon.start_again(&[("EVERTEST_DAYS_AHEAD", "7")]);
    let week = eventually("a bundle is cut", || daemon.api("bundles")[0]["week"].as_str().map(String::from));
    browser.use_keys("Bundles", "\n");
    browser.shows("td", "added, 0 changed, 0 retired");
    browser.check_and_screenshot("bundles");
    browser.use_keys(&week, "\n");
    browser.shows(".texts", markup);
    browser.check_and_screenshot("report");
    browser.go(&format!("{}/scenarios/ffff", daemon.web));
    browser.shows("[role=alert]", "no scenario has the id");
}

#[test]
fn a_page_on_another_port_of_loopback_can_neither_read_nor_change() {
    let machine = server_sandbox(&listen_config());
    let (daemon, browser) = (Daemon::start(&machine, machine.evertest(&["collector"])), Browser::open(&machine));
    let other_site = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, web) = (format!("http://{}", other_site.local_addr().unwrap()), &daemon.web);
    let page = format!(
        "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<iframe src='{web}/'></iframe><a href='{web}/'>link</a>
        <form method=post action='{web}/sampling?service=app'><input name=scope><input name=key value=depth><input name=value value=3></form>
        <script>Promise.allSettled([
            fetch('{web}/api/v1/services'),
            fetch('{web}/api/v1/erasures?service=app', {{method: 'POST', mode: 'no-cors', body: '{{\"scope\": \"\"}}'}}),
        ]).then(all => document.body.append(all.map(each => each.status).join()))</script>"
    );
    thread::spawn(move || {
        for mut stream in other_site.incoming().flatten() {
            let page = page.clone();
            thread::spawn(move || stream.read(&mut [0; 8_192]).and_then(|_| stream.write_all(page.as_bytes())));
        }
    });
    browser.go(&url);
    browser.shows("body", "rejected,rejected");
    browser.run("document.forms[0].submit()");
    browser.shows("[role=alert]", "a page on another origin may not use evertest");
    assert_eq!(daemon.api("sampling?service=app")["changes"], json!([]));
    assert_eq!(daemon.metric("drops_total{reason=\"request from another origin\""), 4.0);

    browser.go(&url);
    browser.use_keys("link", "\n");
    browser.shows("h1", "Nothing is recorded yet");
}

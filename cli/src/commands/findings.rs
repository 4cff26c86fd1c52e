//! `evertest findings`: lists the known crashes.

use anyhow::Result;
use evertest_core::words::thousands;
use evertest_web::api::findings::{Finding, Findings};

use crate::{api::Api, output::Output};

pub async fn run(api: &Api, output: Output) -> Result<()> {
    let all = list(api).await?;
    let text = match all.is_empty() {
        true => "No crash is known. `evertest analyze` finds them in what is recorded.".into(),
        false => format!("{:<18}{:<11}{:>10}  {:<12}METHOD\n", "ID", "STATE", "CALLS", "LAST SEEN"),
    };
    output.print(serde_json::to_value(&all)?, &all.iter().map(lines).fold(text, |text, more| text + &more))
}

pub async fn list(api: &Api) -> Result<Vec<Finding>> {
    let (mut all, mut next) = (Vec::new(), Some(String::new()));
    while let Some(after) = next {
        let page: Findings = api.get("/findings", &[("after", &after)]).await?;
        all.extend(page.findings);
        next = page.next;
    }
    Ok(all)
}

fn lines(finding: &Finding) -> String {
    let Finding { id, state, method, problem, .. } = finding;
    let calls =
        format!("{}{}", if finding.calls_are_exact || finding.calls == 0 { "" } else { "~" }, thousands(finding.calls));
    let day = finding.last_seen.split('T').next().filter(|_| finding.calls > 0).unwrap_or("never");
    let notes = [(finding.swallowed, "; swallowed by a catch-all"), (!finding.has_test, "; no test")];
    let notes = String::from_iter(notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| *note));
    format!("{id:<18}{state:<11}{calls:>10}  {day:<12}{method}\n{:<53}{problem}{notes}\n", "")
}

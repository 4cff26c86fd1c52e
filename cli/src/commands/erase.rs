use anyhow::Result;
use evertest_core::words::count;
use evertest_web::api::erasures::{Erased, Erasure};

use crate::{api::Api, output::Output};

pub async fn run(api: &Api, method: Option<&str>, output: Output) -> Result<()> {
    let erased: Erased = api.post("/erasures", &Erasure { scope: method.unwrap_or_default().into() }).await?;
    let (scenarios, service) = (count(erased.scenarios, "scenario"), &erased.service);
    let text = match method {
        Some(method) => format!(
            "Erased {scenarios} of {method} in {service}, with their tests, in stored bundles too.\n\
             To keep agents from recording it again: evertest sampling set enabled=false --scope '{method}'"
        ),
        None => {
            format!("Erased {scenarios} of {service}, with its baseline, tests and bundles. Its sampling rules stay.")
        }
    };
    output.print(serde_json::to_value(&erased)?, &text)
}

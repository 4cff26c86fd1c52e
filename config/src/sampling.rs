//! The `[sampling]` table and sampling rules, and how they combine into the `Rules` that a service's agents are sent.

use std::collections::{BTreeMap, BTreeSet};

use evertest_proto::{Limits, Rules, ScopedRules, covers};
use serde::{Deserialize, Serialize};

use crate::{Config, ConfigError, load::is_java_name};

/// The keys that a rule may set, each with a description of its value for users.
pub const KEYS: [(&str, &str); 10] = [
    ("enabled", "true or false"),
    ("captures_per_second", "in each JVM, 1 to 1,000,000"),
    ("scenarios_per_behaviour", "how many to keep, 1 to 100"),
    ("depth", "objects deeper than this are cut, 1 to 32"),
    ("elements", "of each array and collection, 1 to 10,000"),
    ("scenario_kib", "a scenario's size, 1 to 2,048"),
    ("queue_mib", "waiting in each JVM, 1 to 4,096; for a whole service"),
    ("overhead_percent", "of one processor, for the agent; 0 for no limit; for a whole service"),
    ("redact_names", "fields, parameters and map keys, with commas between"),
    ("redact_types", "classes or packages, with commas between"),
];

const JVM_WIDE_KEYS: [&str; 2] = ["queue_mib", "overhead_percent"];
const MAX_TEXT_BYTES: usize = 1_000;

const DEFAULT_CAPTURES_PER_SECOND: u32 = 100;
const DEFAULT_QUEUE_MIB: u32 = 16;
const DEFAULT_OVERHEAD_PERCENT: f64 = 5.0;

/// How much agents capture. A rule overrides these values for one service or one scope.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    /// Whether agents capture scenarios.
    pub enabled: bool,
    /// The most captures in a second in each JVM, from 1 to 1,000,000. By default it is 100, and 10,000 under `evertest
    /// record`.
    pub captures_per_second: Option<u32>,
    /// The share of one processor that the agent may take apart from its probes, or 0 for no limit. By default it is 5,
    /// and there is no limit under `evertest record`.
    pub overhead_percent: Option<f64>,
    /// How many scenarios to keep of each behaviour, from 1 to 100.
    pub scenarios_per_behaviour: u32,
    /// The depth, from 1 to 32, below which objects are cut from a scenario.
    pub depth: u32,
    /// The most elements that are captured of each array and collection, from 1 to 10,000.
    pub elements: u32,
    /// The largest size of a scenario in KiB, from 1 to 2,048.
    pub scenario_kib: u32,
    /// How many MiB may wait in each JVM to be sent, from 1 to 4,096. By default it is 16, and 512 under
    /// `evertest record`.
    pub queue_mib: Option<u32>,
    /// Any number of rules, each with some of [the keys of a sampling rule](#keys-of-a-sampling-rule) beside the two
    /// below. The narrowest scope wins, and within one scope a live rule wins over these.
    rules: Vec<RuleTable>,
}

/// One `[[sampling.rules]]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
struct RuleTable {
    /// The service that the rule is for. By default it is for every service.
    service: Option<String>,
    /// The package, class or method that the rule is for, as in `com.acme.Pricing#total`. By default it is for the
    /// whole service.
    #[serde(default)]
    scope: String,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    values: BTreeMap<String, toml::Value>,
}

/// One key's value, for a package, a class or a method. The empty scope is the whole service.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule {
    pub scope: String,
    pub key: String,
    pub value: String,
}

impl Rule {
    /// Checks the rule's scope, key and value.
    pub fn check(&self) -> Result<(), ConfigError> {
        check_scope(&self.scope)?;
        if !self.scope.is_empty() && JVM_WIDE_KEYS.contains(&self.key.as_str()) {
            return Err(ConfigError(format!("`{}` holds for a whole JVM. Set it without a scope", self.key)));
        }
        Sampling::default().set(&self.key, &self.value).map_err(ConfigError)
    }

    /// Returns whether the value is a list of names. Lists add up, while other values replace each other.
    pub fn is_list(&self) -> bool {
        ["redact_names", "redact_types"].contains(&self.key.as_str())
    }

    /// Returns the rule that is in force once this one is set in place of `earlier`. A list keeps the earlier names, so
    /// that setting one never exposes what was redacted.
    pub fn merged_with(self, earlier: Option<&Rule>) -> Rule {
        let Some(earlier) = earlier.filter(|_| self.is_list()) else { return self };
        let added = split_names(&self.value).filter(|name| split_names(&earlier.value).all(|old| old != *name));
        Rule { value: Vec::from_iter(split_names(&earlier.value).chain(added)).join(","), ..self }
    }

    /// Returns this list's value without `names`, or `None` if the list lacks one of them.
    pub fn without(&self, names: &str) -> Option<String> {
        let has_all = split_names(names).all(|name| self.is_list() && split_names(&self.value).any(|own| own == name));
        let is_kept = |own: &&str| split_names(names).all(|name| name != *own);
        has_all.then(|| Vec::from_iter(split_names(&self.value).filter(is_kept)).join(","))
    }
}

/// Checks that a scope is empty, or names a package, a class or a method.
pub fn check_scope(scope: &str) -> Result<(), ConfigError> {
    let (class, method) = scope.split_once('#').unwrap_or((scope, "<init>"));
    let is_method = method == "<init>" || (is_java_name(method) && !method.contains('.'));
    if scope.is_empty() || (scope.len() <= MAX_TEXT_BYTES && is_java_name(class) && is_method) {
        return Ok(());
    }
    Err(ConfigError(format!(
        "{scope:?} is no package, class or method. Write it like com.acme, com.acme.Pricing or com.acme.Pricing#total"
    )))
}

impl Config {
    /// Returns the rules that a service's agents are sent. The narrowest scope wins, and within one scope a `live` rule
    /// wins over the config's.
    pub fn rules(&self, service: &str, live: &[Rule]) -> Rules {
        let all = self.all_rules(service, live);
        let scopes: BTreeSet<_> = all.iter().map(|rule| &rule.scope).filter(|scope| !scope.is_empty()).collect();
        let scoped = |scope: &String| {
            let own = self.sampling.for_scope(scope, &all);
            let sets_rate = |rule: &&Rule| rule.key == "captures_per_second" && covers(&rule.scope, scope);
            ScopedRules {
                scope: scope.clone(),
                enabled: own.enabled,
                captures_per_second: own.captures_per_second.unwrap_or(DEFAULT_CAPTURES_PER_SECOND),
                rate_scope: all.iter().rfind(sets_rate).map(|rule| rule.scope.clone()).unwrap_or_default(),
                scenarios_per_behaviour: own.scenarios_per_behaviour,
                limits: Some(own.limits()),
            }
        };
        // A secret travels on to other methods, so redaction holds for the whole JVM whatever its scope.
        let added = |key: &str, own: &[String]| {
            let lists = all.iter().filter(|rule| rule.key == key).flat_map(|rule| split_names(&rule.value));
            own.iter().cloned().chain(lists.map(String::from)).collect()
        };
        let general = self.sampling.for_scope("", &all);
        Rules {
            generation: 0,
            enabled: general.enabled,
            captures_per_second: general.captures_per_second.unwrap_or(DEFAULT_CAPTURES_PER_SECOND),
            scenarios_per_behaviour: general.scenarios_per_behaviour,
            limits: Some(general.limits()),
            redact_mode: evertest_proto::redaction::Mode::from(self.redact.mode).into(),
            redact_names: added("redact_names", &self.redact.names),
            redact_types: added("redact_types", &self.redact.types),
            collaborators: self.collaborators.add.clone(),
            not_collaborators: self.collaborators.remove.clone(),
            overhead_percent: general.overhead_percent.unwrap_or(DEFAULT_OVERHEAD_PERCENT),
            // Agents take the first scope that matches. A scope sorts after all that contain it, so the order is
            // reversed.
            scoped: scopes.into_iter().rev().map(scoped).collect(),
            revision: 0,
        }
    }

    /// Returns the value that each of `KEYS` has for a scope, in their order.
    pub fn in_force(&self, service: &str, live: &[Rule], scope: &str) -> [String; 10] {
        let (own, rules) = (self.sampling.for_scope(scope, &self.all_rules(service, live)), self.rules(service, live));
        [
            own.enabled.to_string(),
            own.captures_per_second.unwrap_or(DEFAULT_CAPTURES_PER_SECOND).to_string(),
            own.scenarios_per_behaviour.to_string(),
            own.depth.to_string(),
            own.elements.to_string(),
            own.scenario_kib.to_string(),
            own.queue_mib.unwrap_or(DEFAULT_QUEUE_MIB).to_string(),
            rules.overhead_percent.to_string(),
            rules.redact_names.join(","),
            rules.redact_types.join(","),
        ]
    }

    /// Returns the config's rules and the live ones, ordered so that of two rules the later one wins.
    fn all_rules(&self, service: &str, live: &[Rule]) -> Vec<Rule> {
        let mut all = [self.sampling.rules_of(service), live.into()].concat();
        all.sort_by_key(|rule| rule.scope.len());
        all
    }
}

impl Sampling {
    /// Returns the config's rules that apply to a service. Those that name the service come last, and so win.
    pub fn rules_of(&self, service: &str) -> Vec<Rule> {
        let of = |name| self.written().filter(move |(owner, _)| *owner == name).map(|(_, rule)| rule);
        of("").chain(of(service).filter(|_| !service.is_empty())).collect()
    }

    /// Returns each key of each `[[sampling.rules]]` as a rule, with its service or else the empty string.
    pub fn written(&self) -> impl Iterator<Item = (&str, Rule)> {
        self.rules.iter().flat_map(|table| {
            table.values.iter().map(|(key, value)| {
                let rule =
                    Rule { scope: table.scope.clone(), key: key.clone(), value: crate::load::to_rule_value(value) };
                (table.service.as_deref().unwrap_or_default(), rule)
            })
        })
    }

    /// Returns these values as changed by the rules whose scopes cover `scope`.
    fn for_scope(&self, scope: &str, rules: &[Rule]) -> Sampling {
        let mut sampling = Sampling { rules: Vec::new(), ..*self };
        for rule in rules.iter().filter(|rule| covers(&rule.scope, scope)) {
            // A rule was checked when it was made, so an error here means a key from a newer version. That is ignored.
            let _ = sampling.set(&rule.key, &rule.value);
        }
        sampling
    }

    /// Parses and checks one key's value, and sets it. The redaction lists are only checked, since `Config::rules`
    /// gathers those.
    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let wrong = |wanted: &str| format!("`{key}` is {}. {wanted}", if value.is_empty() { "empty" } else { value });
        let number = |max: u32| {
            let number = value.parse().ok().filter(|number| (1..=max).contains(number));
            number.ok_or_else(|| wrong(&format!("Set it between 1 and {max}")))
        };
        match key {
            _ if value.len() > MAX_TEXT_BYTES => return Err(format!("`{key}` has over {MAX_TEXT_BYTES} characters")),
            "enabled" => self.enabled = value.parse().map_err(|_| wrong("Set it to true or false"))?,
            "captures_per_second" => self.captures_per_second = Some(number(1_000_000)?),
            "scenarios_per_behaviour" => self.scenarios_per_behaviour = number(100)?,
            "depth" => self.depth = number(32)?,
            "elements" => self.elements = number(10_000)?,
            // gRPC takes messages of up to 4 MiB.
            "scenario_kib" => self.scenario_kib = number(2_048)?,
            "queue_mib" => self.queue_mib = Some(number(4_096)?),
            "overhead_percent" => {
                let share = value.parse().ok().filter(|share| *share == 0.0 || (0.001..=100.0).contains(share));
                self.overhead_percent =
                    Some(share.ok_or_else(|| wrong("Set it between 0.001 and 100, or to 0 for no limit"))?);
            }
            "redact_names" | "redact_types" if split_names(value).all(|name| is_java_name(&name.replace('-', "_"))) => {
            }
            "redact_names" | "redact_types" => return Err(wrong("List names, with commas between and no wildcard")),
            _ => return Err(format!("there is no key `{key}`. The keys are {}", KEYS.map(|(key, _)| key).join(", "))),
        }
        Ok(())
    }

    fn limits(&self) -> Limits {
        Limits {
            depth: self.depth,
            elements: self.elements,
            scenario_bytes: self.scenario_kib << 10,
            queue_bytes: u64::from(self.queue_mib.unwrap_or(DEFAULT_QUEUE_MIB)) << 20,
        }
    }
}

/// Splits the value of a list rule into its names.
fn split_names(value: &str) -> impl Iterator<Item = &str> {
    value.split([',', ';']).map(str::trim)
}

impl Default for Sampling {
    fn default() -> Self {
        Sampling {
            enabled: true,
            captures_per_second: None,
            overhead_percent: None,
            scenarios_per_behaviour: 3,
            depth: 8,
            elements: 1_000,
            scenario_kib: 256,
            queue_mib: None,
            rules: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(scope: &str, key: &str, value: &str) -> Rule {
        Rule { scope: scope.into(), key: key.into(), value: value.into() }
    }

    #[test]
    fn the_narrowest_scope_wins_and_then_the_live_rule() {
        let text = "[sampling]\ndepth = 2\n[redact]\nnames = ['own']\n\
            [[sampling.rules]]\nservice = 'shop'\nscope = 'a.B'\ndepth = 4\nelements = 7\nredact_names = ['x', 'y']\n\
            [[sampling.rules]]\nservice = 'other'\nenabled = false";
        let config: Config = toml::from_str(text).unwrap();
        let live = [
            rule("a.B#c", "enabled", "false"),
            rule("a.B", "elements", "9"),
            rule("a", "captures_per_second", "5"),
            rule("", "depth", "3"),
        ];
        let rules = config.rules("shop", &live);
        let seen = |own: &ScopedRules| {
            let limits = own.limits.unwrap();
            format!(
                "{} {} {}/{} {} {}",
                own.scope, own.enabled, own.captures_per_second, own.rate_scope, limits.depth, limits.elements
            )
        };
        let scoped: Vec<_> = rules.scoped.iter().map(seen).collect();
        assert_eq!(scoped, ["a.B#c false 5/a 4 9", "a.B true 5/a 4 9", "a true 5/a 3 1000"]);
        assert_eq!((rules.enabled, rules.redact_names.join(" ").as_str()), (true, "own x y"));
        assert_eq!(config.in_force("shop", &live, "a.B#count")[0], "true");
    }

    #[test]
    fn a_mistake_in_a_rule_is_named() {
        for (rule, expected) in [
            (rule("", "include", "java"), "there is no key `include`"),
            (rule("", "enabled", "off"), "true or false"),
            (rule("", "overhead_percent", "NaN"), "between 0.001 and 100"),
            (rule("a", "queue_mib", "1"), "without a scope"),
            (rule("a.*", "depth", "1"), "no package, class or method"),
            (rule("", "redact_names", "a,,b"), "with commas between"),
        ] {
            assert!(rule.check().unwrap_err().0.contains(expected), "{rule:?}");
        }
    }
}

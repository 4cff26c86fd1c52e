//! Who may do what: a file for each token, listed under its role.

use std::{
    fmt, fs,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use evertest_proto::chunk_id;
use serde::Deserialize;

use crate::ConfigError;

const SHORTEST_TOKEN: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TokenFiles {
    pub agents: Vec<PathBuf>,
    pub readers: Vec<PathBuf>,
    pub ci: Vec<PathBuf>,
    pub operators: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Agent,
    Reader,
    Ci,
    Operator,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    /// That of the token's file, without its extension.
    pub name: String,
    pub role: Role,
}

/// Only hashes are kept, so the time that a comparison takes says nothing about a token.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tokens(Vec<(String, Holder)>);

impl TokenFiles {
    pub fn read(&self) -> Result<Tokens, ConfigError> {
        let mut tokens = Tokens::default();
        let lists = [&self.agents, &self.readers, &self.ci, &self.operators];
        for (role, files) in [Role::Agent, Role::Reader, Role::Ci, Role::Operator].into_iter().zip(lists) {
            for file in files {
                let (token, place) = (read_token(file)?, file.display());
                if token.len() < SHORTEST_TOKEN {
                    return Err(ConfigError(format!(
                        "the token in {place} is under {SHORTEST_TOKEN} characters. Make one with `openssl rand -hex 32`"
                    )));
                }
                if let Some(other) = tokens.holder(&token) {
                    return Err(ConfigError(format!(
                        "the token in {place} is also that of {other}. Give each its own"
                    )));
                }
                tokens.add(&token, Holder { name: file.file_stem().unwrap_or_default().display().to_string(), role });
            }
        }
        Ok(tokens)
    }
}

pub fn read_token(file: &Path) -> Result<String, ConfigError> {
    let place = file.display();
    let text =
        fs::read_to_string(file).map_err(|error| ConfigError(format!("cannot read the token in {place}: {error}")))?;
    let token = text.trim_start_matches('\u{feff}').trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(ConfigError(format!("{place} must hold one token, of ASCII with no spaces, and nothing else")));
    }
    Ok(token.into())
}

impl Tokens {
    pub fn add(&mut self, token: &str, holder: Holder) {
        self.0.push((chunk_id(token.as_bytes()), holder));
    }

    pub fn holder(&self, token: &str) -> Option<&Holder> {
        let hash = chunk_id(token.as_bytes());
        self.0.iter().find(|(known, _)| *known == hash).map(|(_, holder)| holder)
    }

    /// Whether the agents' port asks for a token.
    pub fn guard_collector(&self) -> bool {
        self.0.iter().any(|(_, holder)| holder.role == Role::Agent)
    }

    pub fn guard_web(&self) -> bool {
        self.0.iter().any(|(_, holder)| holder.role != Role::Agent)
    }

    /// Only loopback may do without tokens. A daemon that has no collector has no address for one.
    pub fn check_cover(&self, collector: Option<SocketAddr>, web: SocketAddr) -> Result<(), ConfigError> {
        for (address, is_guarded, keys) in [
            (collector, self.guard_collector(), "`agents`"),
            (Some(web), self.guard_web(), "`readers`, `ci` or `operators`"),
        ] {
            if let Some(address) = address.filter(|address| !address.ip().is_loopback() && !is_guarded) {
                return Err(ConfigError(format!(
                    "{address} can be reached from other machines, so it needs tokens. List their files in {keys} under [tokens]"
                )));
            }
        }
        Ok(())
    }
}

impl Tls {
    /// The certificate chain and the key, as PEM.
    pub fn read(&self) -> Result<(Vec<u8>, Vec<u8>), ConfigError> {
        let read = |file: &Path| {
            fs::read(file).map_err(|error| ConfigError(format!("cannot read {}, of [tls]: {error}", file.display())))
        };
        Ok((read(&self.certificate)?, read(&self.key)?))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.name, format!("{:?}", self.role).to_lowercase())
    }
}

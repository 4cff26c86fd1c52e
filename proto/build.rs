use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=evertest");
    let files =
        ["analysis", "baseline", "bundle", "collector", "verifier"].map(|name| format!("evertest/v1/{name}.proto"));
    let descriptors = protox::compile(files, ["."])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    let mut config = tonic_prost_build::Config::new();
    config.btree_map(["."]).enable_type_names();
    tonic_prost_build::configure().codec_path("crate::bounded::Codec").compile_fds_with_config(descriptors, config)?;
    Ok(())
}

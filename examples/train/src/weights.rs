//! Finding pretrained weights.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ureq::tls::{RootCerts, TlsConfig};

use crate::common::tell;

const FILE: &str = "model.safetensors";

/// The weights in a file or folder, or those of a Hugging Face model, downloaded once.
pub fn locate(source: &str) -> Result<PathBuf> {
    let path = Path::new(source);
    if path.exists() {
        return Ok(if path.is_dir() {
            path.join(FILE)
        } else {
            path.to_owned()
        });
    }
    let is_name = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        source
            .split_once('/')
            .is_some_and(|(owner, name)| is_name(owner) && is_name(name)),
        "--weights {source} is neither a path that exists nor a model's name"
    );

    let folder = std::env::home_dir()
        .context("there is no home folder to keep weights in")?
        .join(".cache/bgmix")
        .join(source);
    if !folder.join(FILE).exists() {
        let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = format!("{hub}/{source}/resolve/main/{FILE}");
        tell!("Downloading {url}");
        download(&url, &folder).with_context(|| {
            format!("downloading {url}; --weights also takes a folder, or `none`")
        })?;
    }
    Ok(folder.join(FILE))
}

fn download(url: &str, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    let agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_global(Some(std::time::Duration::from_mins(20)))
        .build()
        .new_agent();
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    std::io::copy(
        &mut agent.get(url).call()?.into_body().into_reader(),
        &mut partial,
    )?;
    partial.persist(folder.join(FILE))?;
    Ok(())
}

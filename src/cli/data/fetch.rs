//! `data fetch`: downloads files and checks their checksums.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};

use super::Files;
use crate::error::bad_input;
use crate::file::{self, Mode};
use crate::llm;

/// Far above the size of any of the paper's files.
const MAX_DOWNLOAD: usize = 1 << 20;

/// Downloads the files, each given by name and SHA-256, from the address into the folder.
pub(super) async fn fetch(address: &str, wanted: &[(&str, &str)], folder: &Path) -> Result<Files> {
    if !reqwest::Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(
            bad_input!("--from (CHEMPROMPT_PAPER_URL) is not an http or https address.").into()
        );
    }

    let client = llm::http_client(address).timeout(Duration::from_secs(60)).build()?;
    let mut files = Files::default();
    for (name, checksum) in wanted {
        let path = folder.join(name);
        if std::fs::read(&path).is_ok_and(|content| sha256(&content) == *checksum) {
            files.keep(&path);
            continue;
        }

        let url = format!("{}/{name}", address.trim_end_matches('/'));
        let advice = || format!("cannot download {name} (--from names another source)");
        let content = download(&client, &url).await.with_context(advice)?;
        let found = sha256(&content);
        ensure!(
            found == *checksum,
            "{name} has the checksum {found}, not {checksum}, so it was not saved."
        );

        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot write {}", path.display()))?;
        file::write(&path, &content, Mode::Edit)?;
        files.written.push(path.display().to_string());
    }
    Ok(files)
}

async fn download(client: &reqwest::Client, url: &str) -> Result<Vec<u8>> {
    // An address may hold a password.
    let hidden = |error: reqwest::Error| anyhow!(error.without_url());
    let mut response = client.get(url).send().await.map_err(hidden)?;
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(hidden)? {
        content.extend(chunk);
        ensure!(content.len() <= MAX_DOWNLOAD, "the server sends far more than the file holds");
    }
    Ok(content)
}

fn sha256(content: &[u8]) -> String {
    format!("{:x}", Sha256::digest(content))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// Answers one request for each body, then closes its port.
    fn serve(bodies: Vec<Vec<u8>>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/data/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for body in bodies {
                let (mut stream, _) = listener.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                assert_eq!(head[0], "GET /data/a.csv HTTP/1.1");
                let _ = stream.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &body[..]].concat());
            }
        });
        address
    }

    #[tokio::test]
    async fn only_a_file_with_the_right_checksum_is_kept_and_it_is_fetched_once() {
        let content = b"name,logp\nurea,-2.11\n";
        let address = serve(vec![b"other".into(), vec![0; 2 * MAX_DOWNLOAD], content.into()]);
        let folder = tempfile::tempdir().unwrap();
        let checksum = sha256(content);
        let wanted = [("a.csv", checksum.as_str())];
        let path = folder.path().join("a.csv");
        std::fs::write(&path, "damaged").unwrap();

        for cause in ["has the checksum", "far more"] {
            let error = fetch(&address, &wanted, folder.path()).await.unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
            assert_eq!(std::fs::read(&path).unwrap(), b"damaged");
        }
        assert_eq!(fetch(&address, &wanted, folder.path()).await.unwrap().written.len(), 1);
        assert_eq!(std::fs::read(&path).unwrap(), content);
        assert_eq!(fetch(&address, &wanted, folder.path()).await.unwrap().kept.len(), 1);
    }
}

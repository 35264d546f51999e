//! Downloads from a hub on loopback.

use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::server::{COMMIT, Fault, Server};
use super::*;
use crate::llm::local::files::{PartialFile, WEIGHTS};
use crate::llm::local::source::Source;
use crate::llm::local::{LocalModel, PRESETS, fixture};
use crate::llm::{Delta, Stage};

fn hub(variables: &[(&str, &str)]) -> Hub {
    Hub::new(&|name| {
        variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).into())
    })
}

struct Setup {
    server: Arc<Server>,
    hub: Hub,
    home: TempDir,
}

impl Setup {
    fn new(kind: &str, faults: &[Fault]) -> Self {
        let server = Server::start(kind);
        let home = tempfile::tempdir().unwrap();
        server.faults.lock().unwrap().extend(faults);
        let hub = hub(&[
            ("HF_HOME", home.path().to_str().unwrap()),
            ("HF_ENDPOINT", &server.url),
            ("HF_TOKEN", "secret"),
        ]);
        Self { server, hub, home }
    }

    async fn download(&self, name: &str) -> Result<PathBuf, String> {
        let outcome = self.hub.download(&Repository::parse(name).unwrap(), &|_, _| Ok(())).await;
        outcome.map_err(|error| format!("{error:#}"))
    }

    async fn assert_downloads(&self, name: &str) {
        let folder = self.download(name).await.unwrap();
        for file in self.server.model.path().read_dir().unwrap().flatten() {
            assert!(
                fs::read(folder.join(file.file_name())).unwrap() == fs::read(file.path()).unwrap()
            );
        }
        let repository = Repository::parse(name).unwrap();
        assert_eq!(self.hub.cached(&repository), Some(folder));
        assert_eq!(self.hub.unfinished_bytes(&repository), 0);
    }

    async fn assert_fails(&self, saying: &str) {
        let error = self.download("lab/tiny").await.unwrap_err();
        assert!(error.contains(saying) && !error.contains("secret"), "{error}");
        assert_eq!(self.hub.cached(&Repository::parse("lab/tiny").unwrap()), None);
    }

    fn open(&self, name: &str) -> LocalModel {
        LocalModel::open_from(Source::parse(name).unwrap(), self.hub.clone()).unwrap()
    }
}

#[test]
fn the_standard_variables_place_the_cache() {
    let mut variables = Vec::new();
    for (name, value, cache) in [
        ("HOME", "/u", "/u/.cache/huggingface/hub"),
        ("XDG_CACHE_HOME", "/x", "/x/huggingface/hub"),
        ("HF_HOME", "~/hf", "/u/hf/hub"),
        ("HUGGINGFACE_HUB_CACHE", "/old", "/old"),
        ("HF_HUB_CACHE", "/new", "/new"),
    ] {
        variables.push((name, value));
        assert_eq!(hub(&variables).cache, Path::new(cache));
    }
    for (value, offline) in [("1", true), ("on", true), ("Yes", true), ("TRUE", true), ("0", false)]
    {
        assert_eq!(hub(&[("HOME", "/u"), ("HF_HUB_OFFLINE", value)]).offline, offline);
    }
}

#[test]
fn the_token_comes_from_its_variable_or_else_its_file() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("token"), "usual\n").unwrap();
    fs::write(home.path().join("other"), "named").unwrap();
    let mut variables = vec![("HOME", home.path().to_str().unwrap())];
    for (name, value, token) in [
        ("HF_HOME", "~/", "usual"),
        ("HF_TOKEN_PATH", "~/other", "named"),
        ("HF_TOKEN", "set", "set"),
    ] {
        variables.push((name, value));
        assert_eq!(hub(&variables).token.as_deref(), Some(token));
    }
    variables.push(("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"));
    assert_eq!(hub(&variables).token, None);
}

#[tokio::test]
async fn a_download_fills_the_standard_layout_and_keeps_the_token_from_the_store() {
    let setup = Setup::new("qwen2", &[]);
    setup.assert_downloads("lab/tiny").await;
    let root = setup.home.path().join("hub/models--lab--tiny");
    assert_eq!(fs::read_to_string(root.join("refs/main")).unwrap(), COMMIT);
    let link = root.join("snapshots").join(COMMIT).join("first.safetensors").read_link().unwrap();
    assert_eq!(link.parent().unwrap(), Path::new("../../blobs"));
    let server = &setup.server;
    assert_eq!((server.seen("/store/").len(), server.seen("/resolve/main/").len()), (2, 1));
    assert_eq!(server.seen("bearer secret"), server.seen("/resolve/"));
    assert_eq!(server.seen("accept-encoding: identity"), server.seen(""));
}

#[tokio::test]
async fn a_renamed_repository_and_a_revision_with_slashes_are_found() {
    let setup = Setup::new("llama", &[]);
    setup.assert_downloads("lab/old@refs/pr/1").await;
    assert_eq!(setup.server.seen("head /lab/tiny/resolve/refs%2fpr%2f1/config.json").len(), 1);
}

#[tokio::test]
async fn a_broken_connection_resumes_or_restarts_as_the_server_allows() {
    for then in [Fault::Busy, Fault::IgnoreRange] {
        let setup = Setup::new("llama", &[Fault::Cut, then]);
        setup.assert_downloads("lab/tiny").await;
        assert!(setup.server.seen("/store/").last().unwrap().contains("range: bytes=1000-"));
    }
}

#[tokio::test]
async fn a_silent_server_is_given_up_on_and_asked_again() {
    let mut setup = Setup::new("llama", &[Fault::Stall]);
    setup.hub.timeout = Duration::from_secs(1);
    setup.assert_downloads("lab/tiny").await;
}

#[tokio::test]
async fn a_download_that_gave_up_resumes_later() {
    let setup = Setup::new("llama", &[Fault::Cut; 4]);
    setup.assert_fails("try again to resume").await;
    setup.assert_downloads("lab/tiny").await;
    assert!(setup.server.seen("/store/")[4].contains("range: bytes=4000-"));
}

#[tokio::test]
async fn a_damaged_file_is_discarded() {
    let setup = Setup::new("llama", &[Fault::Corrupt]);
    setup.assert_fails("wrong checksum").await;
    setup.assert_downloads("lab/tiny").await;
}

#[tokio::test]
async fn refusals_say_what_to_do() {
    let setup = Setup::new("llama", &[]);
    for (refusal, saying) in [
        ("403 No\r\nx-error-code: GatedRepo", "accept its terms"),
        ("404 No\r\nx-error-code: RepoNotFound", "no such folder or repository"),
        ("401 No", "no such folder or repository"),
        ("404 No\r\nx-error-code: RevisionNotFound", "no revision main"),
        ("404 No\r\nx-error-code: EntryNotFound", "no config.json"),
        ("200 OK\r\netag: \"abc\"\r\nx-repo-commit: main", "check HF_ENDPOINT"),
        ("429 Slow\r\nratelimit: \"resolvers\";r=0;t=900", "for 900 s more"),
        ("307 Again\r\nlocation: /again", "keeps redirecting"),
    ] {
        *setup.server.refusal.lock().unwrap() = Some(refusal.into());
        setup.assert_fails(saying).await;
    }
}

#[tokio::test]
async fn no_weights_are_fetched_for_a_model_that_cannot_run() {
    let setup = Setup::new("llama", &[]);
    let write = |name, text: String| fs::write(setup.server.model.path().join(name), text).unwrap();
    fs::remove_file(setup.server.model.path().join(WEIGHTS)).unwrap();
    write(files::INDEX, format!(r#"{{"weight_map": {{"a": "../{WEIGHTS}"}}}}"#));
    setup.assert_fails("lie beside it").await;
    fs::remove_dir_all(&setup.hub.cache).unwrap();
    write("config.json", fixture::config("gpt2").to_string());
    setup.assert_fails("not \"gpt2\"").await;
    assert!(setup.server.seen("/store/").is_empty());
}

#[tokio::test]
async fn offline_nothing_is_asked() {
    let mut setup = Setup::new("llama", &[]);
    setup.hub.offline = true;
    setup.assert_fails("HF_HUB_OFFLINE").await;
    assert!(setup.server.seen("").is_empty());
}

#[tokio::test]
async fn a_cancelled_download_resumes_with_the_next_request_and_then_serves_offline() {
    let mut setup = Setup::new("llama", &[Fault::Stall]);
    let model = setup.open("lab/tiny");
    let request = fixture::request("salt");
    let identity = model.identity();
    assert_eq!(model.download_size(), Some(0));
    assert_eq!(setup.open("smollm2-1.7b").download_size(), Some(PRESETS[0].download_bytes));

    let repository = Repository::parse("lab/tiny").unwrap();
    let until = async |done: &dyn Fn() -> bool| {
        while !done() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let stalled = || {
        !setup.server.seen("/store/").is_empty() && setup.hub.unfinished_bytes(&repository) == 1000
    };
    let mut ignore = drop;
    tokio::select! {
        outcome = model.complete(&request, &mut ignore) => panic!("{outcome:?}"),
        () = until(&stalled) => {}
    }
    until(&|| !setup.server.seen("hung up").is_empty()).await;

    let mut downloaded = Vec::new();
    let mut sink = |delta| {
        if let Delta::Progress { stage: Stage::Download, done, total } = delta {
            downloaded.push((done, total));
        }
    };
    let reply = model.complete(&request, &mut sink).await.unwrap();
    let size = setup.server.model.path().join(WEIGHTS).metadata().unwrap().len();
    assert_eq!((downloaded[0], downloaded.pop().unwrap()), ((1000, size), (size, size)));
    assert_eq!((model.download_size(), model.identity()), (None, identity));

    setup.hub.offline = true;
    assert_eq!(
        setup.open("lab/tiny").complete(&request, &mut drop).await.unwrap().text,
        reply.text
    );
}

#[test]
fn two_writers_of_one_file_leave_each_other_alone() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("blob");
    let first = PartialFile::resume(&target).unwrap();
    let second = PartialFile::resume(&target).unwrap();
    assert!(first.path != second.path && first.path.exists());
    second.finish().unwrap();
    first.finish().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_rate_limit_is_waited_out() {
    let setup = Setup::new("llama", &[Fault::Limited]);
    let started = std::time::Instant::now();
    setup.assert_downloads("lab/tiny").await;
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn no_weights_are_fetched_for_a_template_that_cannot_run() {
    for template in ["{% frobnicate %}", "{{ messages.frobnicate() }}"] {
        let setup = Setup::new("llama", &[]);
        fs::write(setup.server.model.path().join("chat_template.jinja"), template).unwrap();
        setup.assert_fails("chat template").await;
        assert!(setup.server.seen("/store/").is_empty());
    }
}

#[tokio::test]
async fn a_snapshot_that_another_client_left_partial_is_completed() {
    let setup = Setup::new("llama", &[]);
    let write = |name, text| fs::write(setup.server.model.path().join(name), text).unwrap();
    write("tokenizer_config.json", "{}");
    write("chat_template.jinja", "{{ messages[0].content }}");
    write(files::GENERATION, r#"{"eos_token_id": 257}"#);

    let folder = setup.download("lab/tiny").await.unwrap();
    for name in ["chat_template.jinja", files::GENERATION] {
        fs::remove_file(folder.join(name)).unwrap();
        assert_eq!(setup.hub.cached(&Repository::parse("lab/tiny").unwrap()), None);
        setup.assert_downloads("lab/tiny").await;
    }
    assert_eq!(setup.server.seen("/store/").len(), 1);
}

#[tokio::test]
async fn one_file_of_weights_beats_a_stale_index() {
    let setup = Setup::new("llama", &[]);
    let model = setup.server.model.path();
    fs::write(model.join(files::INDEX), r#"{"weight_map": {"a": "gone.safetensors"}}"#).unwrap();
    assert_eq!(files::weight_names(model).unwrap(), [WEIGHTS]);
    assert!(setup.download("lab/tiny").await.unwrap().join(WEIGHTS).exists());
}

#[tokio::test]
async fn a_download_that_python_has_locked_is_left_alone() {
    use sha2::Digest;

    let setup = Setup::new("llama", &[]);
    let weights = fs::read(setup.server.model.path().join(WEIGHTS)).unwrap();
    let digest = format!("{:x}", sha2::Sha256::digest(&weights));
    let theirs = setup.hub.cache.join(format!("models--lab--tiny/blobs/{digest}.1a2b.incomplete"));
    let lock = setup.hub.cache.join(format!(".locks/models--lab--tiny/{digest}.lock"));
    for path in [&theirs, &lock] {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, &weights[..10]).unwrap();
    }
    let lock = fs::File::open(lock).unwrap();
    lock.lock().unwrap();

    setup.download("lab/tiny").await.unwrap();
    assert_eq!(fs::read(theirs).unwrap(), weights[..10]);
}

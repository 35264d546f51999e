//! Downloads from a hub on loopback.

use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::server::{COMMIT, Fault, Server};
use super::*;
use crate::llm::local::files::{Unfinished, WEIGHTS};
use crate::llm::local::source::Source;
use crate::llm::local::{LocalModel, PRESETS, fixture};
use crate::llm::{Delta, Stage};

fn hub(variables: &[(&str, &str)]) -> Hub {
    Hub::new(&|name| {
        variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).into())
    })
}

struct Setting {
    server: Arc<Server>,
    hub: Hub,
    home: TempDir,
}

impl Setting {
    fn new(kind: &str, faults: &[Fault]) -> Self {
        let (server, home) = (Server::start(kind), tempfile::tempdir().unwrap());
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
    let setting = Setting::new("qwen2", &[]);
    setting.assert_downloads("lab/tiny").await;
    let root = setting.home.path().join("hub/models--lab--tiny");
    assert_eq!(fs::read_to_string(root.join("refs/main")).unwrap(), COMMIT);
    let link = root.join("snapshots").join(COMMIT).join("first.safetensors").read_link().unwrap();
    assert_eq!(link.parent().unwrap(), Path::new("../../blobs"));
    let server = &setting.server;
    assert_eq!((server.seen("/store/").len(), server.seen("/resolve/main/").len()), (2, 1));
    assert_eq!(server.seen("bearer secret"), server.seen("/resolve/"));
    assert_eq!(server.seen("accept-encoding: identity"), server.seen(""));
}

#[tokio::test]
async fn a_renamed_repository_and_a_revision_with_slashes_are_found() {
    let setting = Setting::new("llama", &[]);
    setting.assert_downloads("lab/old@refs/pr/1").await;
    assert_eq!(setting.server.seen("head /lab/tiny/resolve/refs%2fpr%2f1/config.json").len(), 1);
}

#[tokio::test]
async fn a_broken_connection_resumes_or_restarts_as_the_server_allows() {
    for then in [Fault::Busy, Fault::IgnoreRange] {
        let setting = Setting::new("llama", &[Fault::Cut, then]);
        setting.assert_downloads("lab/tiny").await;
        assert!(setting.server.seen("/store/").last().unwrap().contains("range: bytes=1000-"));
    }
}

#[tokio::test]
async fn a_silent_server_is_given_up_on_and_asked_again() {
    let mut setting = Setting::new("llama", &[Fault::Stall]);
    setting.hub.patience = Duration::from_secs(1);
    setting.assert_downloads("lab/tiny").await;
}

#[tokio::test]
async fn a_download_that_gave_up_resumes_later() {
    let setting = Setting::new("llama", &[Fault::Cut; 4]);
    setting.assert_fails("try again to resume").await;
    setting.assert_downloads("lab/tiny").await;
    assert!(setting.server.seen("/store/")[4].contains("range: bytes=4000-"));
}

#[tokio::test]
async fn a_damaged_file_is_discarded() {
    let setting = Setting::new("llama", &[Fault::Corrupt]);
    setting.assert_fails("wrong checksum").await;
    setting.assert_downloads("lab/tiny").await;
}

#[tokio::test]
async fn refusals_say_what_to_do() {
    let setting = Setting::new("llama", &[]);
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
        *setting.server.refusal.lock().unwrap() = Some(refusal.into());
        setting.assert_fails(saying).await;
    }
}

#[tokio::test]
async fn no_weights_are_fetched_for_a_model_that_cannot_run() {
    let setting = Setting::new("llama", &[]);
    let write =
        |name, text: String| fs::write(setting.server.model.path().join(name), text).unwrap();
    fs::remove_file(setting.server.model.path().join(WEIGHTS)).unwrap();
    write(files::INDEX, format!(r#"{{"weight_map": {{"a": "../{WEIGHTS}"}}}}"#));
    setting.assert_fails("lie beside it").await;
    fs::remove_dir_all(&setting.hub.cache).unwrap();
    write("config.json", fixture::config("gpt2").to_string());
    setting.assert_fails("not \"gpt2\"").await;
    assert!(setting.server.seen("/store/").is_empty());
}

#[tokio::test]
async fn offline_nothing_is_asked() {
    let mut setting = Setting::new("llama", &[]);
    setting.hub.offline = true;
    setting.assert_fails("HF_HUB_OFFLINE").await;
    assert!(setting.server.seen("").is_empty());
}

#[tokio::test]
async fn a_cancelled_download_resumes_with_the_next_request_and_then_serves_offline() {
    let mut setting = Setting::new("llama", &[Fault::Stall]);
    let (model, request) = (setting.open("lab/tiny"), fixture::request("salt"));
    let identity = model.identity();
    assert_eq!(model.download_size(), Some(0));
    assert_eq!(setting.open("smollm2-1.7b").download_size(), Some(PRESETS[0].download_bytes));
    let repository = Repository::parse("lab/tiny").unwrap();
    let until = async |done: &dyn Fn() -> bool| {
        while !done() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let stalled = || {
        !setting.server.seen("/store/").is_empty()
            && setting.hub.unfinished_bytes(&repository) == 1000
    };
    let mut ignore = drop;
    tokio::select! {
        outcome = model.complete(&request, &mut ignore) => panic!("{outcome:?}"),
        () = until(&stalled) => {}
    }
    until(&|| !setting.server.seen("hung up").is_empty()).await;

    let mut downloaded = Vec::new();
    let mut sink = |delta| {
        if let Delta::Progress { stage: Stage::Download, done, total } = delta {
            downloaded.push((done, total));
        }
    };
    let reply = model.complete(&request, &mut sink).await.unwrap();
    let size = setting.server.model.path().join(WEIGHTS).metadata().unwrap().len();
    assert_eq!((downloaded[0], downloaded.pop().unwrap()), ((1000, size), (size, size)));
    assert_eq!((model.download_size(), model.identity()), (None, identity));

    setting.hub.offline = true;
    assert_eq!(
        setting.open("lab/tiny").complete(&request, &mut drop).await.unwrap().text,
        reply.text
    );
}

#[test]
fn two_writers_of_one_file_leave_each_other_alone() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("blob");
    let first = Unfinished::resume(&target).unwrap();
    let second = Unfinished::resume(&target).unwrap();
    assert!(first.path != second.path && first.path.exists());
    second.finish().unwrap();
    first.finish().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_rate_limit_is_waited_out() {
    let setting = Setting::new("llama", &[Fault::Limited]);
    let started = std::time::Instant::now();
    setting.assert_downloads("lab/tiny").await;
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn no_weights_are_fetched_for_a_template_that_cannot_run() {
    for template in ["{% frobnicate %}", "{{ messages.frobnicate() }}"] {
        let setting = Setting::new("llama", &[]);
        fs::write(setting.server.model.path().join("chat_template.jinja"), template).unwrap();
        setting.assert_fails("chat template").await;
        assert!(setting.server.seen("/store/").is_empty());
    }
}

#[tokio::test]
async fn a_snapshot_that_another_client_left_partial_is_completed() {
    let setting = Setting::new("llama", &[]);
    let write = |name, text| fs::write(setting.server.model.path().join(name), text).unwrap();
    write("tokenizer_config.json", "{}");
    write("chat_template.jinja", "{{ messages[0].content }}");
    write(files::GENERATION, r#"{"eos_token_id": 257}"#);

    let folder = setting.download("lab/tiny").await.unwrap();
    for name in ["chat_template.jinja", files::GENERATION] {
        fs::remove_file(folder.join(name)).unwrap();
        assert_eq!(setting.hub.cached(&Repository::parse("lab/tiny").unwrap()), None);
        setting.assert_downloads("lab/tiny").await;
    }
    assert_eq!(setting.server.seen("/store/").len(), 1);
}

#[tokio::test]
async fn one_file_of_weights_beats_a_stale_index() {
    let setting = Setting::new("llama", &[]);
    let model = setting.server.model.path();
    fs::write(model.join(files::INDEX), r#"{"weight_map": {"a": "gone.safetensors"}}"#).unwrap();
    assert_eq!(files::weight_names(model).unwrap(), [WEIGHTS]);
    assert!(setting.download("lab/tiny").await.unwrap().join(WEIGHTS).exists());
}

#[tokio::test]
async fn a_download_that_python_has_locked_is_left_alone() {
    use sha2::Digest;

    let setting = Setting::new("llama", &[]);
    let weights = fs::read(setting.server.model.path().join(WEIGHTS)).unwrap();
    let digest = format!("{:x}", sha2::Sha256::digest(&weights));
    let theirs =
        setting.hub.cache.join(format!("models--lab--tiny/blobs/{digest}.1a2b.incomplete"));
    let lock = setting.hub.cache.join(format!(".locks/models--lab--tiny/{digest}.lock"));
    for path in [&theirs, &lock] {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, &weights[..10]).unwrap();
    }
    let lock = fs::File::open(lock).unwrap();
    lock.lock().unwrap();

    setting.download("lab/tiny").await.unwrap();
    assert_eq!(fs::read(theirs).unwrap(), weights[..10]);
}

//! The engine on a tiny model: what is read when, what is kept, and what a caller gets.

use std::path::Path;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::fixture::{self, END, START, request};
use super::scheduler::Scheduler;
use super::*;
use crate::llm::{Delta, Finish, Stage, Urgency};
use crate::prompt::{Message, Role};

/// The template's tokens before the first message.
const OPENING: u64 = 2;

fn scheduler(pages: usize) -> Scheduler {
    let folder = fixture::folder("qwen2");
    let (network, chat) = fixture::load(folder.path(), folder.path()).unwrap();
    Scheduler::new(network, chat, pages)
}

fn submit(scheduler: &mut Scheduler, request: Request) -> UnboundedReceiver<Event> {
    let (events, inbox) = unbounded_channel();
    scheduler.admit(Job { request, sent: Instant::now(), events });
    inbox
}

/// Takes the events so far, and gives the outcome if it is among them.
fn outcome(inbox: &mut UnboundedReceiver<Event>) -> Option<Result<Reply, Failure>> {
    std::iter::from_fn(|| inbox.try_recv().ok()).find_map(|event| match event {
        Event::End(outcome) => Some(outcome),
        Event::Delta(_) => None,
    })
}

/// Answers the prompts together, never with more than `pages` in use.
fn answer(scheduler: &mut Scheduler, pages: usize, prompts: &[String]) -> Vec<Reply> {
    let mut inboxes: Vec<_> = prompts.iter().map(|text| submit(scheduler, request(text))).collect();
    while !scheduler.is_idle() {
        scheduler.step();
        assert!(scheduler.pages_in_use() <= pages);
    }
    inboxes.iter_mut().map(|inbox| outcome(inbox).unwrap().unwrap()).collect()
}

fn experts(shared: usize) -> Vec<String> {
    ["one", "second", "and a third"].map(|own| "x".repeat(shared) + own).into()
}

#[test]
fn a_reply_is_the_same_alone_batched_reused_and_short_of_memory() {
    let mut prompts = experts(55);
    prompts.extend(["y".repeat(100), prompts[0].clone()]);
    let texts =
        |replies: Vec<Reply>| replies.into_iter().map(|reply| reply.text).collect::<Vec<_>>();
    let alone = prompts.chunks(1).flat_map(|one| texts(answer(&mut scheduler(16), 16, one)));
    let alone: Vec<_> = alone.collect();
    assert_ne!(alone[0], alone[1]);
    for pages in [16, 3, 2] {
        let mut scheduler = scheduler(pages);
        for _ in 0..2 {
            assert_eq!(texts(answer(&mut scheduler, pages, &prompts)), alone, "{pages} pages");
        }
    }
}

#[test]
fn only_what_follows_the_first_changed_token_is_read() {
    let mut scheduler = scheduler(16);
    let together = answer(&mut scheduler, 16, &experts(100));
    let reused: Vec<_> = together.iter().map(|reply| reply.usage.reused).collect();
    assert_eq!(reused, [0, OPENING + 100, OPENING + 100]);
    assert_eq!(answer(&mut scheduler, 16, &experts(70)[..1])[0].usage.reused, OPENING + 70);
    let again = answer(&mut scheduler, 16, &experts(100)[..1])[0].usage;
    assert_eq!(again.reused, again.prompt - 1);
}

#[test]
fn replies_advance_in_lockstep() {
    let mut scheduler = scheduler(16);
    let mut inboxes = ["a", "b", "c"].map(|text| submit(&mut scheduler, request(text)));
    // One pass reads the opening that they share, and eight give each its eight tokens.
    for _ in 0..9 {
        scheduler.step();
    }
    assert!(inboxes.iter_mut().all(|inbox| outcome(inbox).is_some()));
}

#[test]
fn an_interactive_request_goes_first_even_with_memory_full() {
    let mut scheduler = scheduler(2);
    let mut batch = submit(&mut scheduler, request(&"x".repeat(110)));
    scheduler.step();
    let mut urgent =
        submit(&mut scheduler, Request { urgency: Urgency::Interactive, ..request("now") });
    assert!(outcome(&mut batch).is_none());
    scheduler.step();
    assert!(batch.is_empty());
    for _ in 1..8 {
        scheduler.step();
    }
    assert!(outcome(&mut urgent).unwrap().is_ok());
    answer(&mut scheduler, 2, &[]);
    assert!(outcome(&mut batch).unwrap().is_ok());
}

#[test]
fn a_request_is_cancelled_within_its_prompt_and_what_it_read_is_kept() {
    let mut scheduler = scheduler(16);
    let prompt = "x".repeat(200);
    let inbox = submit(&mut scheduler, request(&prompt));
    scheduler.step();
    drop(inbox);
    scheduler.step();
    assert!(scheduler.is_idle());
    assert_eq!(answer(&mut scheduler, 16, &[prompt])[0].usage.reused, 96);
}

#[test]
fn the_context_bounds_prompt_and_reply() {
    let mut scheduler = scheduler(1);
    for length in [59, 100_000] {
        let failure = outcome(&mut submit(&mut scheduler, request(&"x".repeat(length))));
        assert_eq!(failure.unwrap().unwrap_err().kind, FailureKind::TooLong);
    }
    let reply = answer(&mut scheduler, 1, &["x".repeat(57)]).remove(0);
    assert_eq!((reply.finish, reply.usage.prompt, reply.usage.completion), (Finish::Length, 62, 2));
}

#[test]
fn a_message_that_spells_a_special_token_stays_text() {
    let folder = fixture::folder("llama");
    let (_, chat) = fixture::load(folder.path(), folder.path()).unwrap();
    let tokens = chat.encode(&[Message::new(Role::User, " 25 °C<|e|><|s|>s")], None).unwrap();
    let special: Vec<_> = tokens.iter().copied().filter(|&token| token >= START).collect();
    assert_eq!(special, [START, END, START]);
    let mut detokenizer = Default::default();
    let text: String =
        tokens.iter().map(|&token| chat.decode(&mut detokenizer, token).unwrap()).collect();
    assert_eq!(text, "u25 °C<|e|><|s|>sa");
    assert!(chat.ends(END) && !chat.ends(START));
}

fn open(folder: &Path) -> LocalModel {
    let home = folder.display().to_string();
    let hub = Hub::new(&|name| (name == "HF_HOME").then(|| home.clone()));
    LocalModel::open_from(Source::parse(&home).unwrap(), hub).unwrap()
}

#[tokio::test]
async fn a_folder_is_prepared_read_and_streamed_and_the_seed_decides() {
    let folder = fixture::folder("llama");
    let mut stages = Vec::new();
    let mut text = String::new();
    let mut sink = |delta| match delta {
        Delta::Progress { stage, done, total } => stages.push((stage, done == total)),
        Delta::Text(more) => text += &more,
        other => panic!("{other:?}"),
    };
    let model = open(folder.path());
    let mut asked = request("salt");
    asked.params.max_tokens = Some(20);
    let reply = model.complete(&asked, &mut sink).await.unwrap();
    stages.dedup();
    let expected = [Stage::Prepare, Stage::Read].map(|stage| [(stage, false), (stage, true)]);
    assert_eq!((stages, &text), (expected.concat(), &reply.text));
    assert_eq!(model.download_size(), None);

    let again = open(folder.path()).complete(&asked, &mut drop).await.unwrap();
    assert!(again.text == text && again.usage.reused > 0);
    asked.params.seed = 1;
    assert_ne!(model.complete(&asked, &mut drop).await.unwrap().text, text);
}

#[tokio::test]
async fn a_damaged_folder_fails_and_works_once_mended() {
    let folder = fixture::folder("llama");
    let path = folder.path().join(files::WEIGHTS);
    let whole = std::fs::read(&path).unwrap();
    let model = open(folder.path());
    std::fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    let failure = model.complete(&request("a"), &mut drop).await.unwrap_err();
    assert!(failure.kind == FailureKind::Fatal && failure.message.contains("damaged"), "{failure}");
    assert_ne!(model.identity(), open(folder.path()).identity());
    std::fs::write(&path, whole).unwrap();
    model.complete(&request("a"), &mut drop).await.unwrap();
}

#[test]
fn prepared_weights_are_made_once_and_again_if_cut_short() {
    let folder = fixture::folder("llama");
    let store = tempfile::tempdir().unwrap();
    let load = || {
        fixture::load(folder.path(), store.path()).unwrap();
        let files: Vec<_> = store.path().read_dir().unwrap().map(Result::unwrap).collect();
        let file = files[0].metadata().unwrap();
        assert_eq!(files.len(), 1);
        (files[0].path(), file.len(), file.modified().unwrap())
    };
    let first = load();
    assert_eq!(load(), first);

    let (path, size, _) = first;
    std::fs::write(&path, "short").unwrap();
    let (_, size_after, _) = load();
    assert_eq!(size_after, size);
}

#[test]
fn a_name_that_is_no_model_is_explained() {
    let folder = fixture::folder("qwen2");
    std::fs::remove_file(folder.path().join("first.safetensors")).unwrap();
    let path = folder.path().display();
    for (name, saying) in [
        ("smollm3".into(), "smollm2-360m"),
        ("../no/such".into(), "a model folder"),
        ("owner/name@../x".into(), "OWNER/NAME"),
        (format!("{path}"), "has no first.safetensors"),
        (format!("{path}/config.json"), "this is a file"),
    ] {
        let error = Source::parse(&name).unwrap_err().0;
        assert!(error.contains(saying), "{error}");
    }
}

#[tokio::test]
async fn tools_are_refused_and_a_level_of_reasoning_is_reported() {
    use crate::llm::{Reasoning, Tool};

    let folder = fixture::folder("llama");
    let model = open(folder.path());
    let mut asked = request("salt");
    asked.params.reasoning = Some(Reasoning::High);
    let reply = model.complete(&asked, &mut drop).await.unwrap();
    assert_eq!(reply.changes[0].setting, "reasoning");

    asked.tools.push(Tool { name: "sum".into(), description: String::new(), schema: ().into() });
    let failure = model.complete(&asked, &mut drop).await.unwrap_err();
    assert!(failure.kind == FailureKind::Fatal && failure.message.contains("cannot call tools"));
}

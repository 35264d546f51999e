//! Many requests at once, and the throttle, whose timing is tested on a paused clock.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use rand::Rng;
use tokio::time::{Instant, sleep};

use super::*;
use crate::llm::throttle::Throttle;

const SECOND: Duration = Duration::from_secs(1);

/// What a simulated batch went through.
#[derive(Debug, Default)]
struct Tally {
    seconds: f64,
    refusals: u32,
    most_refusals_of_one: u32,
}

/// Runs 1,280 requests of about a second, 32 at a time, on a server that `refuses` by its load.
/// A refused request waits a second. Without a throttle, everything is let through.
async fn simulate(throttle: Option<&Throttle>, refuses: impl Fn(u32) -> bool) -> Tally {
    let (load, started) = (Cell::new(0), Instant::now());
    let one = async |number: u32| {
        for refusals in 0.. {
            let permit = match throttle {
                Some(throttle) => Some(throttle.enter().await),
                None => None,
            };
            if !refuses(load.get()) {
                load.set(load.get() + 1);
                sleep(SECOND / 2 + SECOND * (number * 37 % 100) / 100).await;
                load.set(load.get() - 1);
                permit.into_iter().for_each(|permit| permit.served());
                return refusals;
            }
            sleep(SECOND / 50).await;
            permit.into_iter().for_each(|permit| permit.refused(SECOND));
            sleep(SECOND).await;
        }
        unreachable!()
    };
    let refusals: Vec<u32> = stream::iter(0..1280).map(one).buffer_unordered(32).collect().await;
    Tally {
        seconds: started.elapsed().as_secs_f64(),
        refusals: refusals.iter().sum(),
        most_refusals_of_one: refusals.into_iter().max().unwrap(),
    }
}

#[tokio::test(start_paused = true)]
async fn the_gate_settles_at_a_servers_capacity() {
    for capacity in [1, 4, 16] {
        let tally = simulate(Some(&Throttle::new(None)), |load| load >= capacity).await;
        assert!(tally.seconds < 1.25 * 1280.0 / f64::from(capacity), "{tally:?}");
        assert!(tally.refusals < 320 && tally.most_refusals_of_one <= 6, "{tally:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn chance_refusals_do_not_make_a_batch_crawl() {
    let chance = || {
        let rng = RefCell::new(crate::seed::rng(0, &[]));
        move |_| rng.borrow_mut().random_bool(0.3)
    };
    let (throttled, free) = (Throttle::new(None), simulate(None, chance()).await);
    let throttled = simulate(Some(&throttled), chance()).await;
    assert!(throttled.seconds < 1.25 * free.seconds, "{throttled:?} against {free:?}");
}

#[tokio::test(start_paused = true)]
async fn the_gate_waits_out_a_closed_window_and_opens_again() {
    let started = Instant::now();
    let tally =
        simulate(Some(&Throttle::new(None)), |_| (5..35).contains(&started.elapsed().as_secs()))
            .await;
    assert!(tally.seconds < 85.0 && tally.most_refusals_of_one <= 4, "{tally:?}");
}

#[tokio::test(start_paused = true)]
async fn requests_per_minute_space_the_requests() {
    let tally = simulate(Some(&Throttle::new(120.try_into().ok())), |_| false).await;
    assert!((639.5..645.0).contains(&tally.seconds), "{tally:?}");
}

#[tokio::test(start_paused = true)]
async fn a_stalled_stream_does_not_hold_the_gate_shut() {
    let throttle = Throttle::new(None);
    let _stalled = throttle.enter().await;
    throttle.enter().await.refused(SECOND);
    assert!(tokio::time::timeout(SECOND, throttle.enter()).await.is_ok());
}

#[tokio::test]
async fn a_single_question_does_not_queue_behind_a_batch() {
    let mock = Mock::replying("C");
    let server = server(&mock, "requests_per_minute = 1");
    ask(&server).await.unwrap();
    let urgent = Request { urgency: Urgency::Interactive, ..request("urgent") };
    tokio::select! {
        biased;
        _ = ask(&server) => panic!("the batch went first"),
        (reply, _) = complete(&server, &urgent) => assert!(reply.is_ok()),
    }
}

#[tokio::test]
async fn hundreds_of_streams_are_open_at_once() {
    crate::llm::http::allow_many_connections();
    let all_arrived = Arc::new(Barrier::new(512));
    let mock = Mock::start(move |_| {
        all_arrived.wait();
        Response::text("Answer: C")
    });
    let server = server(&mock, "retries = 0\nconnect_timeout = 60\nfirst_token_timeout = 90");
    // Staggered, since a listener's queue is short and a dropped connection costs a second.
    let one = async |number: u32| {
        sleep(SECOND * number / 2000).await;
        ask(&server).await
    };
    for reply in join_all((0..512).map(one)).await {
        assert_eq!(reply.unwrap().text, "Answer: C");
    }
}

#[tokio::test]
async fn every_reply_arrives_whole_though_three_in_ten_attempts_fail() {
    let mock = Mock::start(|request| {
        let reply = Response::text(&format!("It is {}", request.question()));
        match crate::seed::number(request.number as u64, &[]) % 100 {
            0..7 => Response::rate_limited("0"),
            7..14 => Response::error(500, "oops"),
            14..21 => reply.cut(),
            21..28 => reply.failing(),
            28..30 => reply.stalled(),
            30..40 => reply.split(),
            _ => reply,
        }
    });
    let server = server(&mock, "stall_timeout = 0.3\nfirst_token_timeout = 60\nretries = 20");
    let one = async |number: u32| {
        let (reply, deltas) = complete(&server, &request(&format!("№{number}"))).await;
        assert_eq!(reply.unwrap().text, format!("It is №{number}"));
        assert_eq!(shown(&deltas), format!("It is №{number}"));
    };
    stream::iter(0..300).map(one).buffer_unordered(32).count().await;
    assert!(mock.requests().len() > 360);
}

#[test]
fn a_reply_can_be_awaited_on_another_thread() {
    let mock = Mock::replying("C");
    let model = Model::open("lmstudio:m", Some(&mock.url()), &Config::default()).unwrap();
    let reply = async move { model.complete(&request(""), &mut |_| {}).await };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let reply = std::thread::spawn(move || runtime.block_on(reply)).join().unwrap();
    assert_eq!(reply.unwrap().text, "C");
}

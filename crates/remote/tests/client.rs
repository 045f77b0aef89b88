//! The client against a mock on loopback.

mod mock;

use std::time::Duration;

use futures_util::future::{Either, join_all, select};
use llvm_components_remote::{Address, Blob, Error, ErrorKind, Job, Options, Server, Traffic};
use tonic::Code;

use mock::{Fault, MADE, Mock, State};

/// The mock's batches hold 16 KiB.
const IN_BATCH: usize = 1000;
const IN_STREAM: usize = 100_000;

fn run(test: impl Future<Output = ()>) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().build().unwrap().block_on(test);
}

async fn connect_with_timeout(url: &str, seconds: f64) -> Result<Server, Error> {
    let mut options = Options::new(url);
    options.timeout = Duration::from_secs_f64(seconds);
    Server::connect(Address::new(options)?).await
}

async fn connect(mock: &Mock) -> Server {
    connect_with_timeout(&mock.url(), 20.0).await.unwrap()
}

/// A value that starts with its key.
fn value(key: &str, size: usize) -> Vec<u8> {
    let mut bytes = key.as_bytes().to_vec();
    bytes.resize(size, b'.');
    bytes
}

async fn get(server: &Server, key: &str) -> Result<Option<Vec<u8>>, Error> {
    Ok(server.get(key).await?.map(|value| value.to_vec()))
}

fn job() -> Job {
    let mut job = Job::default();
    job.arguments = vec!["tool".into()];
    let input = Blob::new(value("MARKED", IN_BATCH));
    job.inputs.add_file("input", input, false);
    job.outputs = vec!["output".into()];
    job.patience = Duration::from_secs(60);
    job
}

/// So many that the marked one shares its batch.
fn keys() -> Vec<String> {
    let mut keys: Vec<String> = (0..30).map(|number| format!("key{number}")).collect();
    keys.insert(20, "MARKED".into());
    keys
}

async fn put_all(server: &Server, size: usize) -> Vec<Result<(), Error>> {
    join_all(keys().iter().map(|key| server.put(key, value(key, size)))).await
}

#[track_caller]
fn check_only_marked_failed<T>(results: &[Result<T, Error>], words: &str) {
    for (key, result) in keys().iter().zip(results) {
        match result {
            Ok(_) => assert_ne!(key, "MARKED", "{words}"),
            Err(error) => {
                assert_eq!(key, "MARKED", "{error}");
                assert!(error.is_isolated(), "{error}");
                assert!(error.to_string().contains(words), "{error}");
            }
        }
    }
}

#[test]
fn values_of_any_size_come_back() {
    run(async {
        for compresses in [false, true] {
            let mock = Mock::with_fault(Fault::None);
            mock.state().compresses = compresses;
            let server = connect(&mock).await;
            assert_eq!(get(&server, "key").await, Ok(None));
            for size in [0, 1, IN_BATCH, 16 << 10, IN_STREAM, 600_000] {
                server.put("key", value("key", size)).await.unwrap();
                assert!(get(&server, "key").await == Ok(Some(value("key", size))));
            }
            assert_eq!(server.traffic(), Traffic::Idle);
        }
    });
}

#[test]
fn a_refused_blob_spares_the_rest_of_its_batch() {
    let check = |fault, words| async move {
        let mock = Mock::with_fault(fault);
        let server = connect(&mock).await;
        check_only_marked_failed(&put_all(&server, IN_BATCH).await, words);

        mock.state().fault = Fault::None;
        let marked = value("MARKED", IN_BATCH);
        server.put("MARKED", marked).await.unwrap();
        mock.state().fault = fault;
        let values = join_all(keys().iter().map(|key| get(&server, key))).await;
        check_only_marked_failed(&values, words);
        assert!(!values.contains(&Ok(None)));
    };
    let mut checks = Vec::new();
    for (code, words) in [
        (Code::Internal, "Internal"),
        (Code::DataLoss, "DataLoss"),
        (Code::ResourceExhausted, "ResourceExhausted"),
    ] {
        checks.push(check(Fault::RefusesMarked(code), words));
        checks.push(check(Fault::RefusesCallsWithMarked(code), words));
    }
    run(async { _ = join_all(checks).await });
}

#[test]
fn a_damaged_blob_is_mended_though_the_server_ignores_its_digest() {
    run(async {
        for size in [IN_BATCH, IN_STREAM] {
            let mock = Mock::with_fault(Fault::None);
            let server = connect(&mock).await;
            put_all(&server, size).await;
            mock.state().damage(|blob| blob.starts_with(b"MARKED"));
            let values = join_all(keys().iter().map(|key| get(&server, key))).await;
            check_only_marked_failed(&values, "digest");

            server.put("MARKED", value("MARKED", size)).await.unwrap();
            let mended = get(&connect(&mock).await, "MARKED").await;
            assert!(mended == Ok(Some(value("MARKED", size))));
        }
    });
}

#[test]
fn a_value_that_ends_like_a_mended_one_stays_whole() {
    run(async {
        let mock = Mock::with_fault(Fault::None);
        let server = connect(&mock).await;
        let bytes = b"value\0llvm-components salt\0sixteen letters.".to_vec();
        server.put("key", bytes.clone()).await.unwrap();
        assert_eq!(get(&server, "key").await, Ok(Some(bytes)));
    });
}

#[test]
fn an_oversized_reply_is_cut_off() {
    run(async {
        for (fault, size, compresses, words) in [
            (Fault::PadsMarked, IN_BATCH, false, "too large"),
            (Fault::PadsMarked, IN_STREAM, false, "more bytes"),
            // The padding shrinks to almost nothing on the way.
            (Fault::PadsMarked, IN_BATCH, true, "digest"),
            (Fault::PadsMarked, IN_STREAM, true, "digest"),
            (Fault::InlinesMarked, IN_BATCH, false, "too large"),
        ] {
            let mock = Mock::with_fault(Fault::None);
            mock.state().compresses = compresses;
            let server = connect(&mock).await;
            put_all(&server, size).await;
            mock.state().fault = fault;
            let values = join_all(keys().iter().map(|key| get(&server, key))).await;
            check_only_marked_failed(&values, words);
        }
    });
}

#[test]
fn a_short_retry_delay_is_waited_out_and_a_long_one_is_passed_on() {
    run(async {
        let mock = Mock::with_fault(Fault::None);
        let server = connect(&mock).await;
        // It is longer than the client's own pauses together.
        mock.state().ask_for_pause(Duration::from_millis(800));
        assert_eq!(get(&server, "key").await, Ok(None));
        assert_eq!(mock.state().calls_in_pause, 1);

        let minute = Duration::from_secs(60);
        mock.state().ask_for_pause(minute);
        for _ in 0..2 {
            let error = get(&server, "key").await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unavailable);
            assert_eq!(error.retry_delay(), Some(minute));
        }
        assert_eq!(mock.state().calls_in_pause, 1);
    });
}

#[test]
fn a_stalled_server_is_unavailable() {
    run(async {
        let mock = Mock::with_fault(Fault::Stalls);
        let error = connect_with_timeout(&mock.url(), 0.2).await.err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().contains("no answer"), "{error}");
    });
}

#[test]
fn small_calls_pass_a_large_upload_that_outlasts_the_timeout() {
    run(async {
        let mock = Mock::with_fault(Fault::None);
        let url = mock.url_over_slow_line(200_000);
        let server = connect_with_timeout(&url, 1.0).await.unwrap();
        let large = Box::pin(server.put("large", value("large", 700_000)));
        let small = Box::pin(async {
            while server.traffic() != Traffic::Uploading {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            server.put("small", value("small", 100)).await.unwrap();
            get(&server, "small").await
        });
        let Either::Right((small, large)) = select(large, small).await else {
            panic!("the small calls waited for the large one");
        };
        assert_eq!(small, Ok(Some(value("small", 100))));
        assert_eq!(large.await, Ok(()));
    });
}

#[test]
fn a_job_gets_over_lost_inputs_and_a_cut_stream() {
    run(async {
        for fault in [
            Fault::None,
            Fault::CutStream,
            Fault::EvictsOnce,
            Fault::MissesMarkedUntilSent,
        ] {
            let mock = Mock::with_fault(fault);
            let finished = connect(&mock).await.execute(job()).await.unwrap();
            assert_eq!(finished.outputs[0].as_ref().unwrap().bytes, MADE.as_bytes());
        }
    });
}

#[test]
fn a_job_that_no_worker_finishes_says_why() {
    run(async {
        for (fault, kind, words) in [
            (Fault::NoWorkerFits, ErrorKind::NoWorker, "no such pool"),
            (Fault::NoWorkerComes, ErrorKind::Refused, "no worker took"),
            (
                Fault::StuckWorker,
                ErrorKind::Isolated,
                "a worker took over",
            ),
        ] {
            let mock = Mock::with_fault(fault);
            let server = connect_with_timeout(&mock.url(), 1.0).await.unwrap();
            let mut job = job();
            job.patience = Duration::from_millis(100);
            let error = server.execute(job).await.unwrap_err();
            assert_eq!(error.kind(), kind);
            assert!(error.to_string().contains(words), "{error}");
        }
    });
}

#[test]
fn no_error_repeats_a_token_old_or_new() {
    run(async {
        let mock = Mock::with_fault(Fault::None);
        mock.state().token = "right".into();
        let header = |token: &str| vec![("authorization".to_owned(), token.to_owned())];
        let mut options = Options::new(mock.url());
        options.headers = header("old-s3cret");
        let mut address = Address::new(options).unwrap();
        address.set_headers(&header("new-s3cret")).unwrap();
        let error = Server::connect(address.clone()).await.err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unauthenticated);
        assert_eq!(error.to_string(), "Unauthenticated: `***` is no good");
        assert_eq!(address.without_secrets("old-s3cret"), "***");

        address.set_headers(&header("right")).unwrap();
        assert!(Server::connect(address).await.is_ok());
    });
}

#[test]
#[cfg(unix)]
fn a_socket_is_named_by_its_absolute_path() {
    run(async {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a socket");
        let _mock = Mock::on_socket(State::default(), &path);
        for scheme in ["unix://", "unix:"] {
            let url = format!("{scheme}{}", path.display());
            let server = connect_with_timeout(&url, 20.0).await.unwrap();
            server.put(scheme, b"value".to_vec()).await.unwrap();
            assert_eq!(get(&server, scheme).await, Ok(Some(b"value".to_vec())));
        }
        for url in ["unix://relative", "unix:"] {
            let error = Address::new(Options::new(url)).err().unwrap();
            assert!(error.to_string().contains("must be absolute"), "{error}");
        }
    });
}

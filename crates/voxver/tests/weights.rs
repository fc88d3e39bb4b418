//! Finding and downloading weights, from a loopback mock of the hub.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;
use voxver::weights::{Hub, Weights};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
/// The SHA-256 of `abc` is the first example of FIPS 180-2.
const WEIGHTS: Weights = Weights {
    repository: "owner/name",
    file_name: "network.onnx",
    size: 3,
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    ..Weights::CAMPPLUS
};

#[derive(Clone, Copy)]
enum Response {
    /// It declares this length, and closes the connection after the body.
    Body(usize, &'static str),
    /// It sends the headers and one byte, and keeps the connection open.
    Stall,
    /// It accepts connections, and sends nothing.
    Silence,
    NotFound,
}

struct MockHub {
    hub: Hub,
    directory: TempDir,
    request_count: Arc<AtomicUsize>,
}

/// As the hub does, it redirects to a content server, and only the redirect names the commit.
fn start_hub(response: Response) -> MockHub {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let (location, request_count) = (format!("{endpoint}/content"), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&request_count);
    std::thread::spawn(move || {
        let mut open_streams = Vec::new();
        for mut stream in listener.incoming().map(Result::unwrap) {
            counter.fetch_add(1, Ordering::Relaxed);
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
            let is_resolution = request.contains(" /owner/name/resolve/main/network.onnx ");
            let (status, headers, body) = match response {
                Response::Silence => {
                    open_streams.push(stream);
                    continue;
                }
                Response::NotFound => ("404 Not Found", "Content-Length: 0".to_owned(), ""),
                _ if is_resolution => {
                    let metadata = format!(
                        "X-Repo-Commit: {COMMIT}\r\nX-Linked-Etag: \"tag\"\r\nX-Linked-Size: 3"
                    );
                    (
                        "302 Found",
                        format!("Location: {location}\r\n{metadata}\r\nContent-Length: 0"),
                        "",
                    )
                }
                Response::Body(len, body) => ("200 OK", format!("Content-Length: {len}"), body),
                Response::Stall => ("200 OK", "Content-Length: 3".to_owned(), "a"),
            };
            _ = write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n{headers}\r\n\r\n{body}");
            open_streams.extend(matches!(response, Response::Stall).then_some(stream));
        }
    });
    let directory = TempDir::new().unwrap();
    let [models_directory, cache_directory] =
        ["models", "cache"].map(|name| Some(directory.path().join(name)));
    MockHub {
        hub: Hub { models_directory, cache_directory, endpoint, is_offline: false },
        directory,
        request_count,
    }
}

#[track_caller]
fn assert_download_fails(mock: &MockHub, expected: &str) {
    let error = mock.hub.download(&WEIGHTS, |_| {}).unwrap_err();
    assert!(error.code() == "download_failed" && error.to_string().contains(expected), "{error}");
    assert_eq!(mock.directory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn download_fills_cache_and_models_directory_takes_precedence() {
    let (MockHub { hub, directory, .. }, mut byte_counts) =
        (&start_hub(Response::Body(3, "abc")), Vec::new());
    assert_eq!(hub.find(&WEIGHTS), None);
    let path = hub.download(&WEIGHTS, |byte_count| byte_counts.push(byte_count)).unwrap();
    let repository = directory.path().join("cache/models--owner--name");
    assert_eq!(path, repository.join("snapshots").join(COMMIT).join("network.onnx"));
    assert_eq!(
        [path.clone(), repository.join("refs/main")].map(|path| fs::read_to_string(path).unwrap()),
        ["abc", COMMIT]
    );
    assert_eq!((hub.find(&WEIGHTS), byte_counts.last()), (Some(path), Some(&3)));

    let own_copy = directory.path().join("models/network.onnx");
    fs::create_dir(own_copy.parent().unwrap()).unwrap();
    fs::write(&own_copy, "any").unwrap();
    assert_eq!(hub.find(&WEIGHTS), Some(own_copy));
}

#[test]
fn wrong_truncated_or_missing_file_leaves_cache_empty() {
    assert_download_fails(&start_hub(Response::Body(3, "abd")), "expected ba7816bf");
    assert_download_fails(&start_hub(Response::Body(3, "ab")), "body");
    assert_download_fails(&start_hub(Response::NotFound), "not found");
}

#[test]
fn silent_server_times_out() {
    assert_download_fails(&start_hub(Response::Silence), "sent no data");
}

#[test]
fn stalled_download_times_out() {
    assert_download_fails(&start_hub(Response::Stall), "sent no data");
}

#[test]
fn offline_hub_makes_no_connection() {
    let mut mock = start_hub(Response::Body(3, "abc"));
    mock.hub.is_offline = true;
    assert_download_fails(&mock, "HF_HUB_OFFLINE");
    assert_eq!(mock.request_count.load(Ordering::Relaxed), 0);
}

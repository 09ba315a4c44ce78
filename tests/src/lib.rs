//! End-to-end tests that drive the real binary, and the harness that they share.

mod browser;
mod client;
pub mod desk;
mod garage;
mod process;
mod relay;
mod served;
mod stack;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use browser::{Browser, keys};
pub use client::{Answer, Client};
pub use desk::files_below;
pub use garage::Garage;
pub use process::Service;
pub use relay::Relay;
pub use served::Served;
pub use stack::Stack;

/// Long enough for a loaded machine; a test that passes does not wait for it.
const DEADLINE: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// The binary under test, with none of the caller's `HULLCUT_*` settings.
pub fn hullcut() -> Command {
    let test = std::env::current_exe().unwrap();
    let program = test.ancestors().nth(2).unwrap().join("hullcut");
    assert!(program.exists(), "{} is missing; run `cargo build -p hullcut`", program.display());
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("HULLCUT_") {
            command.env_remove(name);
        }
    }
    command
}

/// Polls until `look` finds something, and fails the test if it never does.
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// A free loopback port below those that the system hands out, so that it stays free while its
/// server restarts.
pub fn free_address() -> SocketAddr {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, rand::random_range(15_000..32_000)));
    wait_for("a free port", || bind().ok()).local_addr().unwrap()
}

/// A path in the checkout.
pub fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}

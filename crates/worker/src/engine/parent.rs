//! The worker's side of the engine.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use hullcut_queue::{FailureCode, Setback};
use hullcut_spec::Progress;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{Mutex, MutexGuard};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Done, Reply, Request};
use crate::setback::Stop;
use crate::worker::Worker;

/// The engine reads users' files, so it is not given what it does not need.
const SECRET_VARIABLES: [&str; 5] = [
    "HULLCUT_DATABASE_URL",
    "HULLCUT_S3_SECRET_ACCESS_KEY",
    "HULLCUT_API_KEY",
    "AWS_SECRET_ACCESS_KEY",
    "PGPASSWORD",
];
/// A process that has closed its output is gone within this.
const EXIT_TIME: Duration = Duration::from_secs(2);
/// A panic's place, its message and the note after it.
const LAST_WORDS_LINES: usize = 3;

/// Starts its process when it is first needed, and again after it dies.
#[derive(Default)]
pub(crate) struct Engine(Mutex<Option<Process>>);

pub(crate) struct Turn<'a>(MutexGuard<'a, Option<Process>>);

impl Engine {
    pub(crate) async fn turn(&self) -> Turn<'_> {
        Turn(self.0.lock().await)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.0.try_lock().is_err()
    }

    /// Waits for the process to end, so that it leaves no zombie and its resources count as the worker's.
    pub(crate) async fn stop(&self) {
        if let Some(mut process) = self.0.lock().await.take() {
            process.kill();
            let _ = timeout(EXIT_TIME, process.child.wait()).await;
        }
    }
}

impl Turn<'_> {
    /// Dropping this future kills the process, which is how a task is stopped at once.
    pub(crate) async fn run(
        mut self,
        worker: &Worker,
        request: &Request,
        on_progress: impl Fn(Progress),
    ) -> Result<Done, Stop> {
        // A process that died while idle is not held against this task.
        let alive = self.0.take_if(|process| matches!(process.child.try_wait(), Ok(None)));
        let mut process = alive.map_or_else(|| Process::start(worker), Ok)?;
        tracing::info!(engine_pid = process.child.id(), "computing");
        let stall_time = Duration::from_secs(worker.config.stall_seconds.get().into());
        match process.ask(request, stall_time, on_progress).await {
            Ok(answer) => {
                *self.0 = Some(process);
                answer
            }
            Err(cause) => Err(Stop(process.post_mortem(cause).await)),
        }
    }
}

struct Process {
    child: Child,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    last_words: JoinHandle<String>,
}

impl Process {
    fn start(worker: &Worker) -> io::Result<Self> {
        let config = &worker.config;
        let mut command = Command::new(&worker.program);
        command.arg("engine");
        command.args(config.threads.map(|threads| format!("--threads={threads}")));
        command.args(config.job_memory_mb.map(|limit| format!("--memory-mb={limit}")));
        if let Some(dir) = &config.model {
            command.arg("--model").arg(dir);
        }
        for variable in SECRET_VARIABLES {
            command.env_remove(variable);
        }
        // A backtrace would push the cause out of its last words.
        command.env("RUST_BACKTRACE", "0");
        // In a group of its own it misses the terminal's Ctrl-C, and its decoders die with it.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        const PIPED: &str = "it was asked for";
        Ok(Self {
            requests: child.stdin.take().expect(PIPED),
            replies: BufReader::new(child.stdout.take().expect(PIPED)).lines(),
            last_words: tokio::spawn(log_errors(child.stderr.take().expect(PIPED))),
            child,
        })
    }

    /// The outer error means that the process is of no more use.
    async fn ask(
        &mut self,
        request: &Request,
        stall_time: Duration,
        on_progress: impl Fn(Progress),
    ) -> io::Result<Result<Done, Stop>> {
        self.requests.write_all((serde_json::to_string(request)? + "\n").as_bytes()).await?;
        while let Some(line) = timeout(stall_time, self.replies.next_line()).await?? {
            match serde_json::from_str(&line)? {
                Reply::Progress(progress) => on_progress(progress),
                Reply::Done(done) => return Ok(Ok(done)),
                Reply::Failed { kind, message } => return Ok(Err(kind.because(message).into())),
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    async fn post_mortem(mut self, cause: io::Error) -> Setback {
        if cause.kind() == io::ErrorKind::TimedOut {
            let message = "the job made no progress for the workers' `--stall-seconds`; check that \
                           the capture's disk answers";
            return Setback::Crash(FailureCode::Stalled.because(message));
        }
        let Ok(Ok(status)) = timeout(EXIT_TIME, self.child.wait()).await else {
            return Setback::Crash(
                FailureCode::Crashed.because(format!("the engine failed: {cause}")),
            );
        };
        let last_words = timeout(EXIT_TIME, &mut self.last_words).await;
        judge(status, &last_words.ok().and_then(Result::ok).unwrap_or_default())
    }

    fn kill(&self) {
        // There is no id once it has been reaped, so no other process can be hit.
        if let Some(pid) = self.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Logs what the engine writes to standard error, and returns the end of it.
async fn log_errors(errors: ChildStderr) -> String {
    let (mut lines, mut last) = (BufReader::new(errors).split(b'\n'), Vec::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line).into_owned();
        tracing::warn!(line, "the engine wrote an error");
        last.push(line);
        last.drain(..last.len().saturating_sub(LAST_WORDS_LINES));
    }
    last.join(" ")
}

fn judge(status: ExitStatus, last_words: &str) -> Setback {
    let signal = status.signal().and_then(Signal::from_named_raw);
    if signal == Some(Signal::TERM) {
        return Setback::HandedBack;
    }
    // The kernel kills without a word; Rust names the allocation that it was refused.
    Setback::Crash(if signal == Some(Signal::KILL) || last_words.contains("memory allocation of") {
        let message = "the job ran out of memory or was killed; give the workers more memory";
        FailureCode::OutOfMemory.because(message)
    } else {
        FailureCode::Crashed
            .because(format!("a bug in hullcut; please report it ({status}): {last_words}"))
    })
}

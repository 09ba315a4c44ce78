//! Counts of the transitions that this process made.

use std::sync::LazyLock;

use prometheus::{IntCounterVec, IntGaugeVec, register_int_counter_vec, register_int_gauge_vec};
use strum::VariantArray;

use crate::{FailureCode, Job, JobKind, JobState};

fn counters(name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
    register_int_counter_vec!(name, help, labels).expect("each metric is registered once")
}

static SUBMITTED: LazyLock<IntCounterVec> =
    LazyLock::new(|| counters("hullcut_jobs_submitted_total", "Jobs accepted.", &["kind"]));
static FINISHED: LazyLock<IntCounterVec> = LazyLock::new(|| {
    counters("hullcut_jobs_finished_total", "Jobs that ended.", &["kind", "outcome"])
});
static FAILURES: LazyLock<IntCounterVec> =
    LazyLock::new(|| counters("hullcut_job_failures_total", "Failed jobs, by cause.", &["code"]));
static RETRIES: LazyLock<IntCounterVec> = LazyLock::new(|| {
    counters("hullcut_retries_total", "Tasks put back in the queue.", &["reason"])
});
static DEPENDENCIES: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    let help = "Whether the last check of a dependency passed.";
    register_int_gauge_vec!("hullcut_dependency_up", help, &["dependency"])
        .expect("each metric is registered once")
});

/// A counter that first appears at 1 has no rate, so each starts at 0.
pub(crate) fn publish_counters() {
    for kind in [JobKind::Segment, JobKind::Inspect, JobKind::Review] {
        SUBMITTED.with_label_values(&[kind.name()]);
        for outcome in [JobState::Succeeded, JobState::Failed, JobState::Cancelled] {
            FINISHED.with_label_values(&[kind.name(), outcome.name()]);
        }
    }
    for code in FailureCode::VARIANTS {
        FAILURES.with_label_values(&[code.name()]);
    }
    for reason in ["fault", "crash", "lease_expired", "handed_back"] {
        RETRIES.with_label_values(&[reason]);
    }
}

pub(crate) fn count_submitted(kind: JobKind, jobs: usize) {
    SUBMITTED.with_label_values(&[kind.name()]).inc_by(jobs as u64);
}

pub(crate) fn count_finished(jobs: &[Job]) {
    for job in jobs {
        FINISHED.with_label_values(&[job.kind.name(), job.state.name()]).inc();
        if let Some(error) = &job.error {
            FAILURES.with_label_values(&[error.code.name()]).inc();
        }
    }
}

pub(crate) fn count_retry(reason: &str) {
    RETRIES.with_label_values(&[reason]).inc();
}

/// Records the check of a dependency in the metrics and, unless all is as well as
/// before, in the log. Returns whether it passed.
pub fn report_dependency(name: &'static str, check: Result<(), impl std::fmt::Display>) -> bool {
    let gauge = DEPENDENCIES.with_label_values(&[name]);
    let was_up = gauge.get() == 1;
    gauge.set(check.is_ok().into());
    match &check {
        Ok(()) if !was_up => tracing::info!(dependency = name, "available"),
        Ok(()) => {}
        Err(error) => tracing::warn!(dependency = name, %error, "unavailable"),
    }
    check.is_ok()
}

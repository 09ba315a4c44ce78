//! Progress as server-sent events.

use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use hullcut_queue::{QueueError, in_time};
use serde::Serialize;

use crate::state::AppState;

/// Something that a client can follow until it ends.
pub(crate) trait Followed: Clone + PartialEq + Serialize + Send + Sync + 'static {
    const EVENT: &str;
    const POLL_INTERVAL: Duration;

    fn has_ended(&self) -> bool;
    fn reread(&self, state: &AppState) -> impl Future<Output = Result<Self, QueueError>> + Send;
}

/// Sends `first`, then each change, and closes after the last or if the thing is deleted.
pub(crate) fn follow<T: Followed>(state: AppState, first: T) -> Response {
    let shutdown = state.shutdown.clone().cancelled_owned();
    let changes = stream::unfold((state, first.clone()), async |(state, last)| {
        while !last.has_ended() {
            tokio::time::sleep(T::POLL_INTERVAL).await;
            match in_time(last.reread(&state)).await {
                Ok(now) if now != last => return Some((now.clone(), (state, now))),
                Err(QueueError::NotFound(_)) => break,
                // The stream outlasts a restart of the database.
                Ok(_) | Err(_) => {}
            }
        }
        None
    });
    let values = stream::iter([first]).chain(changes).take_until(shutdown);
    let events = values.map(|value| Event::default().event(T::EVENT).json_data(value));
    // nginx holds back a stream unless it is told not to.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}

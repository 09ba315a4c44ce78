//! One file per resource.

mod archive;
mod artifacts;
mod batch_summary;
mod batches;
mod captures;
pub(crate) mod health;
mod jobs;
mod presets;
mod status;
mod uploads;
mod zip;

use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::HeaderValue;
use axum::http::header::X_CONTENT_TYPE_OPTIONS;
use axum::response::IntoResponse;
use axum::{Router, middleware};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::RequestBodyTimeoutLayer;
use utoipa_axum::router::OpenApiRouter;
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::extract::LARGEST_BODY_BYTES;
use crate::problem::Code;
use crate::state::AppState;
use crate::{dashboard, observe, openapi};

/// How long a client may fall silent in the middle of a body.
const BODY_SILENCE_LIMIT: Duration = Duration::from_secs(60);

type Routes = OpenApiRouter<AppState>;

pub(crate) fn documented() -> Routes {
    Routes::new()
        .merge(jobs::routes())
        .merge(artifacts::routes())
        .merge(archive::routes())
        .merge(batches::routes())
        .merge(batch_summary::routes())
        .merge(captures::routes())
        .merge(uploads::routes())
        .merge(presets::routes())
        .merge(status::routes())
        .merge(health::routes())
}

pub(crate) fn router(state: AppState) -> Router {
    // Swagger UI would otherwise send the document's address to a validator on the internet.
    let docs = SwaggerUi::new("/docs")
        .url("/openapi.json", openapi::document())
        .config(Config::default().validator_url("none"));
    let panicked = |_| Code::Internal.because("a bug in hullcut; please report it").into_response();
    let no_sniffing = HeaderValue::from_static("nosniff");
    Router::from(documented())
        .merge(docs)
        .merge(dashboard::routes())
        .fallback(async || Code::NotFound.because("there is no such route; see /docs/"))
        .method_not_allowed_fallback(async || Code::MethodNotAllowed.because("see /docs/"))
        .layer(DefaultBodyLimit::max(LARGEST_BODY_BYTES))
        .layer(RequestBodyTimeoutLayer::new(BODY_SILENCE_LIMIT))
        .layer(CatchPanicLayer::custom(panicked))
        .layer(SetResponseHeaderLayer::overriding(X_CONTENT_TYPE_OPTIONS, no_sniffing))
        .layer(middleware::from_fn(observe::request))
        .with_state(state)
}

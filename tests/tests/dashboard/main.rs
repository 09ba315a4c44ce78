//! The dashboard, in headless Chromium and over plain HTTP.

mod colours;
mod pages;
mod sessions;

//! Storage in S3, or in a server that speaks it.

use std::error::Error;
use std::time::Duration;

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::provider_config::ProviderConfig;
use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation,
    SharedCredentialsProvider,
};
use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::types::{CompletedMultipartUpload, CompletedPart};
use aws_sdk_s3::{Client, Config};
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::error::Operation;
use crate::{Download, Entry, Listing, S3Config, StoreError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Long enough to send one part over a slow link.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(120);
/// S3 takes at most 10,000 parts of at least 5 MiB, so this allows files of 156 GiB.
const PART_BYTES: usize = 16 << 20;
const DELETES_AT_ONCE: usize = 16;

#[derive(Clone)]
pub(crate) struct S3 {
    client: Client,
    /// Signs links for the address that clients use. It sends nothing.
    public_client: Client,
}

impl S3 {
    /// `None` if no credentials are given: the SDK is never left to look for its own.
    pub(crate) async fn connect(config: &S3Config) -> Option<Self> {
        let keys = config.s3_access_key_id.as_ref().zip(config.s3_secret_access_key.as_ref());
        if keys.is_none() && !config.s3_aws_credential_chain {
            return None;
        }
        let region = Region::new(config.s3_region.clone());
        let http = aws_smithy_http_client::Builder::new()
            .tls_provider(Provider::Rustls(CryptoMode::Ring))
            .build_https();
        let credentials = if let Some((id, secret)) = keys {
            SharedCredentialsProvider::new(Credentials::new(id, secret, None, None, "hullcut"))
        } else {
            let sources = ProviderConfig::without_region().with_http_client(http.clone());
            let chain = DefaultCredentialsChain::builder().configure(sources);
            SharedCredentialsProvider::new(chain.region(region.clone()).build().await)
        };
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(RESPONSE_TIMEOUT);
        // Servers other than Amazon's need path-style addresses and may refuse trailing checksums.
        let common = Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(http)
            .region(region)
            .credentials_provider(credentials)
            .timeout_config(timeouts.build())
            .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(100)))
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
        let client_at = |endpoint: Option<&String>| {
            let mut builder = common.clone().force_path_style(endpoint.is_some());
            builder.set_endpoint_url(endpoint.cloned());
            Client::from_conf(builder.build())
        };
        let endpoint = config.s3_endpoint.as_ref();
        let public_client = client_at(config.s3_public_endpoint.as_ref().or(endpoint));
        Some(Self { client: client_at(endpoint), public_client })
    }

    pub(crate) fn at<'a>(&'a self, bucket: &'a str, key: String) -> Key<'a> {
        Key { s3: self, bucket, key }
    }
}

/// An object's key, or a prefix of keys.
pub(crate) struct Key<'a> {
    s3: &'a S3,
    bucket: &'a str,
    key: String,
}

impl Key<'_> {
    pub(crate) async fn list(&self) -> Result<Listing, StoreError> {
        let (folders, files) = self.list_pages(Some("/")).await?;
        Ok(Listing { folders, files: files.into_iter().map(|file| file.path).collect() })
    }

    pub(crate) async fn walk(&self) -> Result<Vec<Entry>, StoreError> {
        Ok(self.list_pages(None).await?.1)
    }

    async fn list_pages(
        &self,
        delimiter: Option<&str>,
    ) -> Result<(Vec<String>, Vec<Entry>), StoreError> {
        let request = self.s3.client.list_objects_v2().bucket(self.bucket).prefix(&self.key);
        let mut pages = request.set_delimiter(delimiter.map(String::from)).into_paginator().send();
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        while let Some(page) = pages.try_next().await.map_err(self.failed(Operation::List))? {
            folders.extend(page.common_prefixes().iter().filter_map(|folder| {
                Some(folder.prefix()?.strip_prefix(&self.key)?.strip_suffix('/')?.to_owned())
            }));
            files.extend(page.contents().iter().filter_map(|object| {
                let path = object.key()?.strip_prefix(&self.key)?.to_owned();
                Some(Entry { path, size: object.size()?.try_into().ok()? })
            }));
        }
        Ok((folders, files))
    }

    pub(crate) async fn read(&self) -> Result<Download, StoreError> {
        let request = self.s3.client.get_object().bucket(self.bucket).key(&self.key);
        let object = request.send().await.map_err(self.failed(Operation::Read))?;
        Ok(Box::pin(object.body.into_async_read()))
    }

    pub(crate) async fn write(
        &self,
        mut source: impl AsyncRead + Unpin,
        media_type: &str,
    ) -> Result<(), StoreError> {
        let (client, bucket, key) = (&self.s3.client, self.bucket, &self.key);
        let mut part = read_part(&mut source).await?;
        if part.len() < PART_BYTES {
            let request = client.put_object().bucket(bucket).key(key).content_type(media_type);
            request.body(part.into()).send().await.map_err(self.failed(Operation::Write))?;
            return Ok(());
        }
        // The parts of an upload that is cut short go when its folder is deleted.
        let request = client.create_multipart_upload().bucket(bucket).key(key);
        let started = request.content_type(media_type).send().await;
        let upload_id = started.map_err(self.failed(Operation::Write))?.upload_id;
        let mut parts = CompletedMultipartUpload::builder();
        let mut number = 1;
        while !part.is_empty() {
            let request = client.upload_part().bucket(bucket).key(key).part_number(number);
            let sending = request.set_upload_id(upload_id.clone()).body(part.into()).send();
            let (sent, next) = tokio::join!(sending, read_part(&mut source));
            let tag = sent.map_err(self.failed(Operation::Write))?.e_tag;
            parts =
                parts.parts(CompletedPart::builder().part_number(number).set_e_tag(tag).build());
            (part, number) = (next?, number + 1);
        }
        let request = client.complete_multipart_upload().bucket(bucket).key(key);
        let request = request.set_upload_id(upload_id).multipart_upload(parts.build());
        request.send().await.map_err(self.failed(Operation::Write))?;
        Ok(())
    }

    /// Deletes objects one by one, since servers disagree on the checksum of a bulk delete.
    pub(crate) async fn delete_all(&self) -> Result<(), StoreError> {
        let (client, bucket) = (&self.s3.client, self.bucket);
        let delete = |file: Entry| {
            client.delete_object().bucket(bucket).key(format!("{}{}", self.key, file.path)).send()
        };
        let deletions = stream::iter(self.walk().await?).map(delete);
        let deleted = deletions.buffer_unordered(DELETES_AT_ONCE).try_for_each(async |_| Ok(()));
        deleted.await.map_err(self.failed(Operation::Delete))?;

        let request = client.list_multipart_uploads().bucket(bucket).prefix(&self.key);
        let unfinished = request.send().await.map_err(self.failed(Operation::Delete))?;
        for upload in unfinished.uploads.into_iter().flatten() {
            let request = client.abort_multipart_upload().bucket(bucket).set_key(upload.key);
            let aborted = request.set_upload_id(upload.upload_id).send().await;
            aborted.map_err(self.failed(Operation::Delete))?;
        }
        Ok(())
    }

    /// `None` with temporary credentials: the link would end with them, perhaps within seconds.
    pub(crate) async fn presign(&self, lifetime: Duration) -> Result<Option<String>, StoreError> {
        let expiry = PresigningConfig::expires_in(lifetime).expect("links last less than a week");
        let request = self.s3.public_client.get_object().bucket(self.bucket).key(&self.key);
        let signed = request.presigned(expiry).await.map_err(self.failed(Operation::Read))?;
        Ok(Some(signed.uri().to_owned()).filter(|url| !url.contains("X-Amz-Security-Token=")))
    }

    fn failed<E>(&self, operation: Operation) -> impl FnOnce(E) -> StoreError
    where
        E: Error + ProvideErrorMetadata + 'static,
    {
        move |error| {
            let location = format!("s3://{}/{}", self.bucket, self.key);
            match (operation, error.code()) {
                (Operation::List | Operation::Read, Some("NoSuchKey" | "NoSuchBucket")) => {
                    StoreError::NotFound(location)
                }
                (Operation::List | Operation::Read, Some("AccessDenied")) => {
                    let cause = error.message().unwrap_or("AccessDenied").to_owned();
                    StoreError::Denied { location, cause }
                }
                (_, Some("KeyTooLongError")) => StoreError::BadName(location),
                (_, Some("InvalidObjectState")) => StoreError::Archived(location),
                (_, Some(code)) => {
                    operation.failed(location, format!("{code}: {}", error.message().unwrap_or("")))
                }
                (_, None) => {
                    let causes = std::iter::successors(Some(&error as &dyn Error), |&e| e.source());
                    operation.failed(location, causes.last().expect("it is its own first cause"))
                }
            }
        }
    }
}

async fn read_part(source: &mut (impl AsyncRead + Unpin)) -> Result<Vec<u8>, StoreError> {
    let mut part = Vec::new();
    source.take(PART_BYTES as u64).read_to_end(&mut part).await.map_err(StoreError::Source)?;
    Ok(part)
}

//! The body of a call that changes something. It is read only once RBAC has allowed the call.

use std::collections::HashMap;

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, Query, Request},
};
use futures::{Stream, StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;

use crate::failure::Failure;

pub struct Unread(Body);

impl<S: Sync> FromRequest<S> for Unread {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        let Query(query) = Query::<HashMap<String, String>>::try_from_uri(request.uri())?;
        // To ignore it would be to do what the caller only meant to try.
        if query.contains_key("dryRun") {
            return Err(Failure::BadRequest("the queue API has no dry run".into()));
        }
        Ok(Self(request.into_body()))
    }
}

impl Unread {
    pub fn stream(
        self,
        limit: usize,
    ) -> Result<impl Stream<Item = Result<Bytes, Failure>>, Failure> {
        if HttpBody::size_hint(&self.0).lower() > limit as u64 {
            return Err(Failure::TooLarge(limit));
        }
        let mut room = limit;
        Ok(self.0.into_data_stream().map(move |chunk| {
            let chunk = chunk.map_err(unreadable)?;
            room = room.checked_sub(chunk.len()).ok_or(Failure::TooLarge(limit))?;
            Ok(chunk)
        }))
    }

    pub async fn whole(self, limit: usize) -> Result<Vec<u8>, Failure> {
        self.stream(limit)?.map_ok(Vec::from).try_concat().await
    }

    pub async fn json<T: DeserializeOwned>(self, limit: usize) -> Result<T, Failure> {
        serde_json::from_slice(&self.whole(limit).await?).map_err(unreadable)
    }
}

fn unreadable(error: impl std::error::Error) -> Failure {
    Failure::BadRequest(format!("the request's body cannot be read: {error}"))
}

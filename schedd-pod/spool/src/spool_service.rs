//! Serves users, by way of the operator.

use std::sync::Arc;

use kondor_protocol::{
    limits::{MAX_DOWNLOAD_BYTES, MAX_SAVED_FILES},
    v1::{
        AttemptId, Blob, CheckUploadsRequest, Chunk, JobAttempt, JobOutputs, ListOutputsRequest,
        MissingUploads, OutputList, ReadOutputFileRequest, Saved, SealListingReply, UploadName,
        WriteUploadReply, WriteUploadRequest, spool_server,
    },
};
use tonic::{Request, Response};

use crate::{
    Answer, Error, Spool,
    outflow::{Outflow, Replies},
    store::{View, saves::Save, uploads::Name},
    uploads::Part,
};

pub struct SpoolService(pub Arc<Spool>);

#[tonic::async_trait]
impl spool_server::Spool for SpoolService {
    type ReadUploadStream = Replies<Chunk>;

    async fn check_uploads(&self, call: Request<CheckUploadsRequest>) -> Answer<MissingUploads> {
        let CheckUploadsRequest { namespace, blobs } = call.into_inner();
        let uploads = self.0.missing_uploads(namespace, blobs).await?;
        Ok(Response::new(MissingUploads { uploads }))
    }

    async fn write_upload(&self, call: Request<WriteUploadRequest>) -> Answer<WriteUploadReply> {
        let WriteUploadRequest { namespace, blob, offset, data } = call.into_inner();
        let Blob { sha256, size } = blob.unwrap_or_default();
        let part = Part { name: Name::checked(namespace, sha256)?, size, offset, data };
        let spool = self.0.clone();
        let writing = tokio::spawn(async move { spool.write_part(part).await });
        writing.await.map_err(|_| Error::Stopping)??;
        Ok(Response::new(WriteUploadReply {}))
    }

    async fn seal_listing(&self, call: Request<UploadName>) -> Answer<SealListingReply> {
        let UploadName { namespace, sha256 } = call.into_inner();
        self.0.seal(Name::checked(namespace, sha256)?).await?;
        Ok(Response::new(SealListingReply {}))
    }

    async fn read_upload(&self, call: Request<UploadName>) -> Answer<Replies<Chunk>> {
        let UploadName { namespace, sha256 } = call.into_inner();
        let name = Name::checked(namespace, sha256)?;
        let (upload, content) = self.0.store.read(move |view| view.open_upload(&name)).await?;
        let outflow = Outflow::new(None, self.0.patience.stall);
        Ok(Response::new(outflow.chunks(content, upload.size, None)))
    }

    async fn list_outputs(&self, call: Request<ListOutputsRequest>) -> Answer<OutputList> {
        let ListOutputsRequest { batch, jobs } = call.into_inner();
        let jobs = self.0.store.read(move |view| list_outputs(view, batch, jobs)).await?;
        Ok(Response::new(OutputList { jobs }))
    }

    async fn read_output_file(&self, call: Request<ReadOutputFileRequest>) -> Answer<Chunk> {
        let ReadOutputFileRequest { batch, job, path, offset } = call.into_inner();
        let job = job.unwrap_or_default();
        let find = self.0.store.read(move |view| {
            let missing = || Error::NoSuchOutput(path.clone());
            let save = outputs(view, batch, job)?.filter(|save| save.attempt == job.attempt);
            let save = save.ok_or_else(missing)?;
            Ok((view.saved_file(save, &path)?.ok_or_else(missing)?, view.content(save.id)?))
        });
        let (file, content) = find.await?;
        let start = file.start + offset.min(file.entry.size);
        let data = content.read(start, file.end(), MAX_DOWNLOAD_BYTES).await?;
        Ok(Response::new(Chunk { data }))
    }
}

fn list_outputs(view: &View, batch: u64, jobs: Vec<JobAttempt>) -> Result<Vec<JobOutputs>, Error> {
    let (mut listed, mut count) = (Vec::new(), 0);
    for mut job in jobs {
        let mut files = Vec::new();
        if let Some(save) = outputs(view, batch, job)? {
            job.attempt = save.attempt;
            files.extend(view.saved_files(save)?.into_iter().map(|file| file.entry));
        }
        count += files.len();
        listed.push(JobOutputs { job: Some(job), files });
        if count >= MAX_SAVED_FILES {
            break;
        }
    }
    Ok(listed)
}

fn outputs(view: &View, batch: u64, job: JobAttempt) -> Result<Option<Save>, Error> {
    view.save(AttemptId { batch, index: job.index, number: job.attempt }, Saved::Outputs)
}

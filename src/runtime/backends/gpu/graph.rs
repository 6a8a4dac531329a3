//! Recorded work as one CUDA graph, which spares the gaps between its launches.

use super::api::{self, CudaApi, call};
use super::context::Context;
use crate::error::Result;
use crate::runtime::backend::{Graph, Handle};

pub(super) struct CudaGraph {
    context: &'static Context,
    cuda: &'static CudaApi,
    graph: Handle,
}

impl CudaGraph {
    pub(super) fn capture(
        context: &'static Context,
        cuda: &'static CudaApi,
        queue: &dyn Fn(Handle) -> Result<()>,
    ) -> Result<Self> {
        // A stream of its own, since other threads may wait for any that has used memory.
        let stream = context.create_stream()?;
        let captured = capture_on(context, cuda, stream, queue);
        // SAFETY: the stream is this function's own.
        let _ = context.run(|_| unsafe { call!(cuda.destroy_stream, stream) });
        let (captured, mut graph) = (captured?, Handle::NULL);
        // SAFETY: the pointer is to a local, and the graph does not refer to the capture.
        context.run(|_| unsafe { call!(cuda.instantiate, &mut graph, captured.graph, 0) })?;
        Ok(Self { context, cuda, graph })
    }
}

fn capture_on(
    context: &'static Context,
    cuda: &'static CudaApi,
    stream: Handle,
    queue: &dyn Fn(Handle) -> Result<()>,
) -> Result<Captured> {
    // SAFETY: the stream is alive.
    context.run(|_| unsafe { call!(cuda.begin_capture, stream, api::CAPTURE_RELAXED) })?;
    let queued = queue(stream);
    let mut graph = Handle::NULL;
    // SAFETY: the pointer is to a local. A capture must be ended also where it has failed.
    let ended = context.run(|_| unsafe { call!(cuda.end_capture, stream, &mut graph) });
    queued.and(ended.map(|()| Captured { context, cuda, graph }))
}

/// A graph that cannot be launched yet.
struct Captured {
    context: &'static Context,
    cuda: &'static CudaApi,
    graph: Handle,
}

impl Drop for Captured {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        let _ = self.context.run(|_| unsafe { call!(self.cuda.destroy_captured, self.graph) });
    }
}

impl Graph for CudaGraph {
    unsafe fn launch(&self, stream: Handle) -> Result<()> {
        // SAFETY: passed on to the caller.
        self.context.enqueue(|_| unsafe { call!(self.cuda.launch_graph, self.graph, stream) })
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed graph until its launches have run.
        let _ = self.context.run(|_| unsafe { call!(self.cuda.destroy_graph, self.graph) });
    }
}

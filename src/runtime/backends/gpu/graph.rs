//! Recorded work as one CUDA graph, which spares the gaps between its launches.

use super::api::{self, CudaApi, call};
use super::backend::Gpu;
use crate::error::Result;
use crate::runtime::backend::{Backend, Graph, Handle};

pub(super) struct CudaGraph {
    gpu: &'static Gpu,
    cuda: &'static CudaApi,
    graph: Handle,
}

impl CudaGraph {
    pub(super) fn capture(
        gpu: &'static Gpu,
        cuda: &'static CudaApi,
        queue: &dyn Fn(Handle) -> Result<()>,
    ) -> Result<Self> {
        // A stream of its own, since other threads may wait for any that has used memory.
        let stream = gpu.create_stream()?;
        // SAFETY: the stream is alive.
        let begun =
            gpu.run(|_| unsafe { call!(cuda.begin_capture, stream, api::CUDA_CAPTURE_RELAXED) });
        let queued = begun.and_then(|()| queue(stream));
        let (mut captured, mut graph) = (Handle::NULL, Handle::NULL);
        // SAFETY: the pointers are to locals, and each handle is destroyed once, after its last use.
        gpu.run(|_| unsafe {
            let ended = call!(cuda.end_capture, stream, &mut captured);
            ended.and(call!(cuda.destroy_stream, stream))?;
            call!(cuda.instantiate, &mut graph, captured, 0)
                .and(call!(cuda.destroy_captured, captured))
        })?;
        let graph = Self { gpu, cuda, graph };
        queued.map(|()| graph)
    }
}

impl Graph for CudaGraph {
    unsafe fn launch(&self, stream: Handle) -> Result<()> {
        // SAFETY: passed on to the caller.
        self.gpu.run(|_| unsafe { call!(self.cuda.launch_graph, self.graph, stream) })
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed graph until its launches have run.
        let _ = self.gpu.run(|_| unsafe { call!(self.cuda.destroy_graph, self.graph) });
    }
}

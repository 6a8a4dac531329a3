//! CUDA graphs, on the mock.

use crate::error::Result;
use crate::runtime::Buffer;
use crate::runtime::backend::Handle;
use crate::runtime::mock::{Fault, Mock, Model};

#[test]
fn a_capture_that_is_refused_at_any_step_gives_no_graph_and_leaks_nothing() -> Result<()> {
    // The beginning, the work, the end, and the making of the graph.
    const STEPS: usize = 4;
    for spared in 0..=STEPS {
        let mock = Mock::create();
        let (stream, backend) = (mock.device.stream()?, mock.device.backend());
        let mut ones = Buffer::upload(stream, &[1_u32; 4])?;
        let address = ones.write(stream)?;
        mock.inject(Fault::Refused, spared);
        // SAFETY: the buffer outlives the graph and its launch.
        let graph = backend.capture(&|handle| unsafe { backend.zero(handle, address, 8) });
        assert_eq!([mock.disarm(), graph.is_none()], [spared < STEPS; 2]);
        assert_eq!(ones.to_vec(stream)?, [1; 4], "captured work must not run");
        if let Some(graph) = graph {
            // SAFETY: as above.
            unsafe { graph.launch(stream.queue.handle) }?;
            drop(graph);
            assert_eq!(ones.to_vec(stream)?, [0, 0, 1, 1]);
        }
        assert_eq!([mock.ledger().graphs, mock.ledger().streams], [0, 1]);
    }
    Ok(())
}

#[test]
fn hip_gets_no_graph() {
    let nothing = |_: Handle| Ok(());
    assert!(Mock::of(Model::AMD).device.backend().capture(&nothing).is_none());
}

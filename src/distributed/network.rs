//! The ranks' network, on MPI.
//!
//! Every collective step starts with a *roll call*, in which each rank says whether it has failed.
//! A rank that fails goes to the next roll call at once, and sends an *alarm* to the others, in
//! case they are waiting for its messages. So all meet there, learn the error, and drain what is
//! still on its way.

use std::cell::{Cell, RefCell};
use std::thread::{self, ThreadId};

use mpi::datatype::PartitionMut;
use mpi::request::{Request, Scope, scope};
use mpi::topology::{CommunicatorRelation, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Count, Rank, Tag};

use crate::error::{Error, Result};
use crate::ranks::{Network, Ranks, Words};
use crate::runtime::Device;

const DATA: Tag = 0;
const ALARM: Tag = 1;
/// A rank's answer in a roll call: whether it has failed, how many words it has, and those if they
/// fit. A Krylov method's sums do.
const ANSWER_WORDS: usize = 8;
const HEAD_WORDS: usize = 2;

/// What this rank has sent through a communicator's matrices, vectors and solvers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The messages to single ranks.
    pub messages: usize,
    /// Their bytes.
    pub bytes: usize,
    /// The steps in which all ranks took part.
    pub collectives: usize,
}

struct Mpi {
    /// A duplicate of the caller's, so that their messages never meet. It lasts until MPI ends,
    /// since freeing it would be a collective call in a destructor.
    communicator: SimpleCommunicator,
    rank: usize,
    size: usize,
    /// This rank's place among those of its machine.
    local_rank: usize,
    thread: ThreadId,
    /// For each rank, the messages to it and from it.
    sent: Vec<Cell<u64>>,
    received: Vec<Cell<u64>>,
    traffic: Cell<Traffic>,
    failures: Cell<usize>,
}

// SAFETY: other threads only read the numbers that never change. `check_usable` comes before all
// else.
unsafe impl Sync for Mpi {}

thread_local! {
    static NETWORKS: RefCell<Vec<&'static Mpi>> = const { RefCell::new(Vec::new()) };
}

/// The one network of these ranks. The first call for them is collective.
fn network_of(communicator: &impl Communicator) -> &'static Mpi {
    use CommunicatorRelation::{Congruent, Identical};
    let is_same =
        |known: &&Mpi| matches!(communicator.compare(&known.communicator), Identical | Congruent);
    NETWORKS.with_borrow_mut(|networks| {
        networks.iter().copied().find(is_same).unwrap_or_else(|| {
            let (rank, size) = (communicator.rank() as usize, communicator.size() as usize);
            let new = Box::leak(Box::new(Mpi {
                communicator: communicator.duplicate(),
                rank,
                size,
                local_rank: communicator.split_shared(0).rank() as usize,
                thread: thread::current().id(),
                sent: vec![Cell::new(0); size],
                received: vec![Cell::new(0); size],
                traffic: Cell::default(),
                failures: Cell::new(0),
            }));
            networks.push(new);
            new
        })
    })
}

/// Runs collective `work` on the communicator's ranks, with this one's device.
pub(super) fn on_ranks<R>(
    communicator: &impl Communicator,
    work: impl FnOnce(Ranks, Device) -> Result<R>,
) -> Result<R> {
    check_running()?;
    let network = network_of(communicator);
    let ranks = Ranks::on(network);
    ranks.together(|| work(ranks, Device::in_turn(network.local_rank)?))
}

/// This rank's device: the one that `GPUSPARSE_DEVICE` names, or else the ranks of a machine take
/// its discrete GPUs in turn. It also becomes [`Device::current`], unless that was chosen before.
/// The call is collective.
///
/// # Errors
/// As [`Device::current`], on any rank.
pub fn device(communicator: &impl Communicator) -> Result<Device> {
    on_ranks(communicator, |_, device| Ok(device))
}

/// What this rank has sent so far. The call is collective.
///
/// # Errors
/// [`Error::Communicator`] once MPI has ended.
pub fn traffic(communicator: &impl Communicator) -> Result<Traffic> {
    check_running().map(|()| network_of(communicator).traffic.get())
}

fn check_running() -> Result<()> {
    match mpi::environment::is_finalized() {
        true => Err(Error::Communicator { reason: "MPI has ended" }),
        false => Ok(()),
    }
}

/// MPI's own waits spin, which starves the other ranks where there are more than cores.
fn wait<'a, D: ?Sized, S: Scope<'a>>(mut request: Request<'a, D, S>) {
    while let Err(pending) = request.test() {
        request = pending;
        thread::yield_now();
    }
}

fn count_of(words: usize) -> Result<Count> {
    Count::try_from(words)
        .map_err(|_| Error::Communicator { reason: "a message would pass 16 GiB" })
}

impl Mpi {
    fn count(&self, change: impl FnOnce(&mut Traffic)) {
        let mut traffic = self.traffic.get();
        change(&mut traffic);
        self.traffic.set(traffic);
    }

    fn send<'a, S: Scope<'a>>(
        &self,
        scope: S,
        to: usize,
        tag: Tag,
        words: &'a [u64],
    ) -> Request<'a, [u64], S> {
        self.sent[to].update(|count| count + 1);
        self.count(|it| (it.messages, it.bytes) = (it.messages + 1, it.bytes + size_of_val(words)));
        self.communicator.process_at_rank(to as Rank).immediate_send_with_tag(scope, words, tag)
    }

    fn receive(&self, from: usize) -> Words {
        self.received[from].update(|count| count + 1);
        self.communicator.process_at_rank(from as Rank).receive_vec().0
    }

    /// The word that each rank has for this one.
    fn swap(&self, words: &[u64]) -> Words {
        let mut theirs = vec![0; self.size];
        scope(|scope| {
            wait(self.communicator.immediate_all_to_all_into(scope, words, &mut theirs[..]))
        });
        theirs
    }

    /// Every rank's words, or else the first failed rank's, which are its message.
    fn call_roll(&self, has_failed: bool, words: &[u64]) -> Result<Vec<Words>> {
        self.count(|traffic| traffic.collectives += 1);
        let mut answer = [u64::from(has_failed), words.len() as u64].to_vec();
        answer.extend(words.iter().take(ANSWER_WORDS));
        answer.resize(ANSWER_WORDS, 0);
        let mut answers = vec![0; ANSWER_WORDS * self.size];
        scope(|scope| {
            wait(self.communicator.immediate_all_gather_into(scope, &answer[..], &mut answers[..]))
        });

        let answers = || answers.chunks(ANSWER_WORDS);
        let lengths: Vec<usize> = answers().map(|answer| answer[1] as usize).collect();
        let all = match lengths.iter().all(|&len| HEAD_WORDS + len <= ANSWER_WORDS) {
            true => Ok(answers()
                .zip(lengths)
                .map(|(answer, len)| answer[HEAD_WORDS..][..len].to_vec())
                .collect()),
            false => self.gather_long(words, &lengths),
        };
        let Some(rank) = answers().position(|answer| answer[0] != 0) else { return all };
        self.drain();
        self.failures.update(|count| count + 1);
        let message = all?[rank].iter().filter_map(|&word| char::from_u32(word as u32)).collect();
        Err(Error::OnRank { rank, message })
    }

    fn gather_long(&self, words: &[u64], lengths: &[usize]) -> Result<Vec<Words>> {
        let mut all = vec![0; count_of(lengths.iter().sum())? as usize];
        let counts: Vec<Count> = lengths.iter().map(|&len| len as Count).collect();
        let starts: Vec<Count> = counts
            .iter()
            .scan(0, |end, count| Some(std::mem::replace(end, *end + count)))
            .collect();
        let mut partition = PartitionMut::new(&mut all[..], &counts[..], &starts[..]);
        scope(|scope| {
            wait(self.communicator.immediate_all_gather_varcount_into(scope, words, &mut partition))
        });
        Ok(starts
            .iter()
            .zip(lengths)
            .map(|(&start, &len)| all[start as usize..][..len].to_vec())
            .collect())
    }

    /// Receives every message that a failure has left on its way.
    fn drain(&self) {
        let sent: Words = self.sent.iter().map(Cell::get).collect();
        for (from, count) in self.swap(&sent).into_iter().enumerate() {
            (self.received[from].get()..count).for_each(|_| drop(self.receive(from)));
        }
    }

    /// Polls until `is_done`, or else until an alarm has led to its error.
    fn watch(&self, mut is_done: impl FnMut() -> bool) -> Result<()> {
        while !is_done() {
            if self.communicator.any_process().immediate_probe_with_tag(ALARM).is_some() {
                return self.call_roll(false, &[]).map(drop);
            }
            thread::yield_now();
        }
        Ok(())
    }
}

impl Network for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn check_usable(&self) -> Result<()> {
        if thread::current().id() != self.thread {
            return Err(Error::Communicator {
                reason: "only the thread that gave the communicator may use it",
            });
        }
        check_running()
    }

    fn gather(&self, words: &[u64]) -> Result<Vec<Words>> {
        self.call_roll(false, words)
    }

    fn sources(&self, destinations: &[usize]) -> Result<Vec<usize>> {
        self.call_roll(false, &[])?;
        let mut flags = vec![0; self.size];
        destinations.iter().for_each(|&rank| flags[rank] = 1);
        Ok(self.swap(&flags).iter().enumerate().filter(|it| *it.1 != 0).map(|it| it.0).collect())
    }

    fn exchange(&self, outgoing: &[(usize, Words)], sources: &[usize]) -> Result<Vec<Words>> {
        outgoing.iter().try_for_each(|(_, words)| count_of(words.len()).map(drop))?;
        let mut incoming: Vec<Option<Words>> = vec![None; sources.len()];
        scope(|scope| {
            let mut sends: Vec<_> =
                outgoing.iter().map(|(to, words)| self.send(scope, *to, DATA, words)).collect();
            let watched = self.watch(|| {
                for (&from, slot) in sources.iter().zip(&mut incoming).filter(|it| it.1.is_none()) {
                    let arrived = self
                        .communicator
                        .process_at_rank(from as Rank)
                        .immediate_probe_with_tag(DATA);
                    *slot = arrived.map(|_| self.receive(from));
                }
                sends = sends.drain(..).filter_map(|send| send.test().err()).collect();
                sends.is_empty() && incoming.iter().all(Option::is_some)
            });
            sends.into_iter().for_each(wait);
            watched
        })?;
        Ok(incoming.into_iter().flatten().collect())
    }

    fn failures(&self) -> usize {
        self.failures.get()
    }

    fn fail(&self, message: String) -> Error {
        scope(|scope| {
            let others = (0..self.size).filter(|&rank| rank != self.rank);
            let alarms: Vec<_> = others.map(|rank| self.send(scope, rank, ALARM, &[])).collect();
            let agreed = self.call_roll(true, &message.chars().map(u64::from).collect::<Words>());
            alarms.into_iter().for_each(wait);
            agreed.expect_err("this rank has failed")
        })
    }
}

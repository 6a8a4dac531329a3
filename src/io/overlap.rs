//! Using a stream and rayon's threads at the same time.

/// [`rayon::join`], but `here` stays on the calling thread. It may so use a stream that is not
/// `Send`, such as a locked standard input or a file in an archive.
pub(super) fn overlap<A, B: Send>(
    here: impl FnOnce() -> A,
    elsewhere: impl FnOnce() -> B + Send,
) -> (A, B) {
    let mut from_elsewhere = None;
    let from_here = rayon::in_place_scope(|scope| {
        scope.spawn(|_| from_elsewhere = Some(elsewhere()));
        here()
    });
    (from_here, from_elsewhere.expect("a scope waits for its tasks"))
}
